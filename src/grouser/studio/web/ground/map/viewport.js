/** Which part of the map is on the screen. */

/** @typedef {import("../types.js").Place} Place */

const [FINEST, COARSEST] = [2e-4, 5e3]; // m in a pixel
const MOST_SAMPLES = 150_000; // in a window
const MOST_ALONG_A_SIDE = 600;

export class Viewport {
  /** @type {Place} */
  centre = [0, 0];
  /** Metres in a pixel. */
  pixel = 0.1;
  width = 0;
  height = 0;

  /** @type {(place: Place) => Place} */
  toScreen = ([x, y]) => [
    this.width / 2 + (x - this.centre[0]) / this.pixel,
    this.height / 2 - (y - this.centre[1]) / this.pixel,
  ];

  /** @type {(spot: Place) => Place} */
  toMap = ([x, y]) => [
    this.centre[0] + (x - this.width / 2) * this.pixel,
    this.centre[1] - (y - this.height / 2) * this.pixel,
  ];

  /**
   * Puts a place of the map at a spot of the screen.
   * @param {Place} place
   * @param {Place} spot
   */
  pin(place, spot) {
    const [x, y] = this.toMap(spot);
    const within = (/** @type {number} */ value) => Math.max(-1e7, Math.min(1e7, value));
    this.centre = [within(this.centre[0] + place[0] - x), within(this.centre[1] + place[1] - y)];
  }

  /**
   * @param {number} factor above 1 to come closer
   * @param {Place} spot stays where it is
   */
  zoom(factor, spot = [this.width / 2, this.height / 2]) {
    const place = this.toMap(spot);
    this.pixel = Math.max(FINEST, Math.min(COARSEST, this.pixel / factor));
    this.pin(place, spot);
  }

  /**
   * @param {Place[]} places
   * @param {number} margin pixels
   */
  fit(places, margin) {
    const [[left, right], [bottom, top]] = [0, 1].map((axis) =>
      places.reduce(
        ([low, high], place) => [Math.min(low, place[axis]), Math.max(high, place[axis])],
        [Infinity, -Infinity],
      ),
    );
    const room = (/** @type {number} */ size) => Math.max(size - 2 * margin, 50);
    this.centre = [(left + right) / 2, (bottom + top) / 2];
    this.pixel = Math.max((right - left) / room(this.width), (top - bottom) / room(this.height), FINEST);
    this.zoom(1);
  }

  /** @returns {import("../types.js").Window} samples that cover the screen */
  window() {
    const { width, height } = this;
    const pixels = Math.max(
      1.5,
      Math.sqrt((width * height) / MOST_SAMPLES),
      Math.max(width, height) / MOST_ALONG_A_SIDE,
    );
    const [x, y] = this.toMap([-pixels, height + pixels]);
    const count = (/** @type {number} */ size) => Math.ceil(size / pixels) + 3;
    return { x, y, step: pixels * this.pixel, columns: count(width), rows: count(height) };
  }
}
