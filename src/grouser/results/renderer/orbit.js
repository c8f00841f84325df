/** A camera that follows the vehicle, and that the pointer turns, moves and zooms. */

import { FOCAL_LENGTH } from "./painter.js";
import { axesFacing, clamp, dot } from "./vectors.js";

/**
 * By name: the eye's bearing from the nose and its elevation in degrees, and its distance in vehicle radii.
 * @type {Record<string, number[]>}
 */
export const CAMERAS = {
  corner: [-58, 17, 3.7],
  side: [-90, 4, 3.4],
  behind: [-160, 22, 4.6],
  above: [-90, 88, 14],
  sprocket: [70, 10, 1],
};

export class Orbit {
  #bearing = 0;
  #elevation = 0;
  #distance = 1;
  #shift = [0, 0, 0];
  /** @type {import("./painter.js").View | null} */
  #view = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} onMove
   */
  constructor(canvas, onMove) {
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointermove = ({ buttons, shiftKey, movementX, movementY }) => {
      if (!buttons || !this.#view) return;
      if (shiftKey || buttons > 1) {
        const [right, above] = axesFacing(this.#view.back, this.#view.up);
        const metres = (2 * this.#view.distance) / FOCAL_LENGTH / canvas.clientHeight;
        this.#shift = this.#shift.map(
          (value, k) => value + metres * (movementY * above[k] - movementX * right[k]),
        );
      } else {
        this.#bearing -= 0.3 * movementX;
        this.#elevation = clamp(this.#elevation + 0.3 * movementY, -5, 89);
      }
      onMove();
    };
    /** @param {WheelEvent} event */
    const zoom = (event) => {
      event.preventDefault();
      this.#distance = clamp(this.#distance * Math.exp(event.deltaY / 600), 0.3, 1000);
      onMove();
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
  }

  /** @param {number[]} camera as in CAMERAS */
  aim(camera) {
    [this.#bearing, this.#elevation, this.#distance] = camera;
    this.#shift = [0, 0, 0];
  }

  /**
   * @param {import("./painter.js").Scene} scene
   * @param {number[]} target the point that is followed
   * @param {number} heading of the vehicle, in rad
   * @returns {import("./painter.js").View}
   */
  view(scene, target, heading) {
    /** @param {number[]} vector */
    const fromLevel = (vector) =>
      [0, 1, 2].map((k) => dot([scene.to_level[0][k], scene.to_level[1][k], scene.to_level[2][k]], vector));
    const around = heading + (this.#bearing * Math.PI) / 180;
    const up = (this.#elevation * Math.PI) / 180;
    this.#view = {
      focus: target.map((value, k) => value + this.#shift[k]),
      back: fromLevel([Math.cos(around) * Math.cos(up), Math.sin(around) * Math.cos(up), Math.sin(up)]),
      up: fromLevel([0, 0, 1]),
      distance: this.#distance * scene.reach,
    };
    return this.#view;
  }
}
