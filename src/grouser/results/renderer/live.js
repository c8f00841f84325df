/** A canvas that shows the posts of a run as they come. It draws only when something has changed. */

import { Orbit } from "./orbit.js";
import { colourByLoad, Painter, POSE } from "./painter.js";

/**
 * @typedef {object} Frame
 * @property {number} time
 * @property {number[]} hull its position
 * @property {number[]} focus the vehicle's middle
 * @property {number} heading
 * @property {Float32Array} offsets of each body from the hull
 * @property {Float32Array} turns a quaternion for each body
 * @property {{loads: Float32Array, highest: number}[]} colourings
 * @property {Record<string, number>} readings some channels, in SI
 */
/** @typedef {import("./painter.js").Scene & {colourings: {name: string, bodies: number[]}[]}} LiveScene */

const STEADYING = 0.35; // s in which the camera follows the hull's heave and yaw
const SHARPNESS = [1, 0.75, 0.55, 0.4]; // shares of the screen's pixels along a side, for pictures in motion
const [SLOW, QUICK] = [45, 22]; // ms for a picture, beyond which the next ones are coarser or finer
const AT_REST = 400; // ms after which a coarse picture is drawn again, sharp

export class LiveCanvas {
  /** @type {LiveScene | null} */
  scene = null;
  /** @type {Frame | null} */
  frame = null;
  /** The index of the colouring that is shown; any other number shows none. */
  colouring = 0;
  /** The number of frames that have been drawn */
  drawn = 0;
  /** @type {Frame | null} */
  #lastDrawn = null;
  /** @type {{sync: WebGLSync | null, since: number} | null} */
  #unfinished = null;
  #poses = new Float32Array();
  #steady = { height: 0, heading: 0 };
  #level = 0;
  #cost = 30;
  #isStale = false;
  #isSharpening = false;
  #request = 0;
  #resting = 0;
  #canvas;
  #gl;
  #painter;
  #sizes;

  /**
   * Throws if the browser has no WebGL 2.
   * @param {HTMLCanvasElement} canvas
   */
  constructor(canvas) {
    // Without a graphics card, smooth edges would cost most of the time.
    const gl =
      canvas.getContext("webgl2", { alpha: false, failIfMajorPerformanceCaveat: true }) ??
      canvas.getContext("webgl2", { alpha: false, antialias: false });
    if (!gl) throw new Error("This browser has no WebGL 2, which the 3D view needs.");
    this.#canvas = canvas;
    this.#gl = gl;
    this.#painter = new Painter(gl);
    this.orbit = new Orbit(canvas, () => this.redraw());
    this.#sizes = new ResizeObserver(() => this.redraw());
    this.#sizes.observe(canvas);
  }

  /**
   * Takes a post of `grouser.results.live`. Those of other keys are passed over.
   * @param {string} key
   * @param {any} value
   */
  take(key, value) {
    if (key === "scene") {
      this.scene = value;
      this.frame = null;
      this.#poses = new Float32Array(POSE * (value.bodies + 1));
      this.#painter.setScene(value);
    } else if (key === "frame") this.#follow(value);
    else if (key === "tiles") this.#painter.keepTiles(value.keys);
    else if (key.startsWith("tile/")) this.#painter.setTile(key, value);
    else if (key.startsWith("mesh/")) this.#painter.setMesh(key, value);
    else return;
    this.redraw();
  }

  redraw(isSharpening = false) {
    this.#isStale = true;
    this.#isSharpening = isSharpening;
    clearTimeout(this.#resting);
    this.#request ||= requestAnimationFrame(() => this.#onFrame());
  }

  dispose() {
    cancelAnimationFrame(this.#request);
    clearTimeout(this.#resting);
    this.#sizes.disconnect();
    this.#gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  /** @param {Frame} frame */
  #follow(frame) {
    const share = this.frame ? 1 - Math.exp((this.frame.time - frame.time) / STEADYING) : 1;
    const turn = frame.heading - this.#steady.heading;
    this.#steady.heading += share * Math.atan2(Math.sin(turn), Math.cos(turn));
    this.#steady.height += share * (frame.focus[2] - this.#steady.height);
    this.frame = frame;
  }

  /** No picture is begun before the last is done, so that a slow card shows the present and not a backlog. */
  #onFrame() {
    const gl = this.#gl;
    this.#request = 0;
    if (gl.isContextLost()) return;
    if (this.#unfinished) {
      const { sync, since } = this.#unfinished;
      if (sync && gl.getSyncParameter(sync, gl.SYNC_STATUS) !== gl.SIGNALED) {
        this.#request = requestAnimationFrame(() => this.#onFrame());
        return;
      }
      gl.deleteSync(sync);
      this.#unfinished = null;
      if (since) this.#adapt(performance.now() - since);
    }
    if (!this.#isStale || !this.#draw()) return;
    this.#unfinished = {
      sync: gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0),
      since: this.#isSharpening ? 0 : performance.now(),
    };
    this.#request = requestAnimationFrame(() => this.#onFrame());
    if (this.#level && !this.#isSharpening) this.#resting = setTimeout(() => this.redraw(true), AT_REST);
  }

  /** @param {number} cost in ms, of the last picture */
  #adapt(cost) {
    this.#cost += 0.15 * (Math.min(cost, 4 * SLOW) - this.#cost);
    const level = this.#level + Number(this.#cost > SLOW) - Number(this.#cost < QUICK);
    if (level === this.#level || !(level in SHARPNESS)) return;
    this.#level = level;
    this.#cost = (SLOW + QUICK) / 2;
  }

  #draw() {
    const { scene, frame } = this;
    const canvas = this.#canvas;
    const poses = this.#poses;
    if (!scene || !frame || !canvas.clientWidth || !canvas.clientHeight) return false;
    const sharpness = this.#isSharpening ? 1 : SHARPNESS[this.#level];
    const pixels = Math.min(devicePixelRatio, 2) * sharpness;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.ceil(side * pixels));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });

    const target = [frame.focus[0], frame.focus[1], this.#steady.height];
    const view = this.orbit.view(scene, target, this.#steady.heading);
    poses.fill(0);
    for (let body = 0; body < scene.bodies; body++) {
      for (let k = 0; k < 3; k++)
        poses[POSE * body + k] = frame.hull[k] - view.focus[k] + frame.offsets[3 * body + k];
      for (let k = 0; k < 4; k++) poses[POSE * body + 4 + k] = frame.turns[4 * body + k];
    }
    scene.colourings[this.colouring]?.bodies.forEach((body, row) => {
      const { loads, highest } = frame.colourings[this.colouring];
      colourByLoad(poses, body, scene.load_colours, loads[row] / highest);
    });
    this.#painter.paint(poses, frame.time, view);
    this.#isStale = false;
    this.drawn += Number(frame !== this.#lastDrawn);
    this.#lastDrawn = frame;
    Object.assign(canvas.dataset, { drawn: this.drawn, time: frame.time, sharpness });
    return true;
  }
}
