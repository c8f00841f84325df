/** A canvas that shows the posts of a run as they come. It draws only when something has changed. */

import { Orbit } from "./orbit.js";
import { colourByLoad, POSE } from "./painter.js";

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
const [SLOW, QUICK] = [40, 18]; // ms for a picture, beyond which the next ones are coarser or finer
const AT_REST = 400; // ms after which a coarse picture is drawn again, sharp

export class LiveCanvas {
  /** The index of the colouring that is shown; any other number shows none. */
  colouring = 0;
  /** @type {LiveScene | null} */
  #scene = null;
  /** @type {Frame | null} */
  #frame = null;
  /** @type {{frame: Frame, sharpness: number, isAtRest: boolean} | null} The picture that is being drawn */
  #drawing = null;
  /** @type {Frame | null} */
  #lastDrawn = null;
  #steady = { height: 0, heading: 0 };
  #drawn = 0;
  #level = 0;
  #cost = (SLOW + QUICK) / 2;
  #isReady = false;
  #isStale = false;
  #request = 0;
  #resting = 0;
  #worker = new Worker(import.meta.resolve("./worker.js"), { type: "module" });
  #sizes = new ResizeObserver(() => this.redraw());
  #canvas;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(reason: string) => void} onFailure is called if nothing can be drawn
   */
  constructor(canvas, onFailure) {
    this.#canvas = canvas;
    this.orbit = new Orbit(canvas, () => this.redraw());
    this.#worker.onerror = ({ message }) => onFailure(message ?? "The renderer could not be loaded.");
    this.#worker.onmessage = ({ data }) => {
      if (data.failure) onFailure(data.failure);
      else if ("cost" in data) this.#noteDrawn(data.cost);
      else {
        this.#isReady = true;
        this.#level = data.isSlow ? SHARPNESS.length - 1 : 0;
        this.redraw();
      }
    };
    const offscreen = canvas.transferControlToOffscreen();
    this.#worker.postMessage(["canvas", offscreen], [offscreen]);
    this.#sizes.observe(canvas);
  }

  /**
   * Takes a post of `grouser.results.live`. Those of other keys are passed over.
   * @param {string} key
   * @param {any} value
   */
  take(key, value) {
    if (key === "scene") [this.#scene, this.#frame] = [value, null];
    if (key === "frame") this.#follow(value);
    else if (/^(scene$|tiles$|tile\/|mesh\/)/.test(key)) this.#worker.postMessage([key, value]);
    else return;
    this.redraw();
  }

  /** No picture is begun before the last is done, so that a slow card shows the present and not a backlog. */
  redraw() {
    this.#isStale = true;
    clearTimeout(this.#resting);
    if (this.#isReady && !this.#drawing) this.#request ||= requestAnimationFrame(() => this.#draw(false));
  }

  dispose() {
    cancelAnimationFrame(this.#request);
    clearTimeout(this.#resting);
    this.#sizes.disconnect();
    this.#worker.terminate();
  }

  /** @param {Frame} frame */
  #follow(frame) {
    const share = this.#frame ? 1 - Math.exp((this.#frame.time - frame.time) / STEADYING) : 1;
    const turn = frame.heading - this.#steady.heading;
    this.#steady.heading += share * Math.atan2(Math.sin(turn), Math.cos(turn));
    this.#steady.height += share * (frame.focus[2] - this.#steady.height);
    this.#frame = frame;
  }

  /** @param {boolean} isAtRest */
  #draw(isAtRest) {
    const [scene, frame, canvas] = [this.#scene, this.#frame, this.#canvas];
    this.#request = 0;
    if (!scene || !frame || !canvas.clientWidth || !canvas.clientHeight) return;
    const sharpness = isAtRest ? 1 : SHARPNESS[this.#level];
    const pixels = Math.min(devicePixelRatio, 2) * sharpness;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.ceil(side * pixels));
    const target = [frame.focus[0], frame.focus[1], this.#steady.height];
    const view = this.orbit.view(scene, target, this.#steady.heading);
    const poses = new Float32Array(POSE * (scene.bodies + 1));
    for (let body = 0; body < scene.bodies; body++) {
      for (let k = 0; k < 3; k++)
        poses[POSE * body + k] = frame.hull[k] - view.focus[k] + frame.offsets[3 * body + k];
      for (let k = 0; k < 4; k++) poses[POSE * body + 4 + k] = frame.turns[4 * body + k];
    }
    scene.colourings[this.colouring]?.bodies.forEach((body, row) => {
      const { loads, highest } = frame.colourings[this.colouring];
      colourByLoad(poses, body, scene.load_colours, loads[row] / highest);
    });
    this.#worker.postMessage(["picture", { poses, time: frame.time, view, width, height }], [poses.buffer]);
    this.#drawing = { frame, sharpness, isAtRest };
    this.#isStale = false;
  }

  /** @param {number} cost in ms */
  #noteDrawn(cost) {
    if (!this.#drawing) return;
    const { frame, sharpness, isAtRest } = this.#drawing;
    this.#drawn += Number(frame !== this.#lastDrawn);
    [this.#lastDrawn, this.#drawing] = [frame, null];
    Object.assign(this.#canvas.dataset, { drawn: this.#drawn, time: frame.time, sharpness });
    if (!isAtRest) this.#cost += 0.15 * (Math.min(cost, 2 * SLOW) - this.#cost);
    const level = this.#level + Number(this.#cost > SLOW) - Number(this.#cost < QUICK);
    if (level !== this.#level && level in SHARPNESS) [this.#level, this.#cost] = [level, (SLOW + QUICK) / 2];
    if (this.#isStale) this.redraw();
    else if (sharpness < 1) this.#resting = setTimeout(() => this.#draw(true), AT_REST);
  }
}
