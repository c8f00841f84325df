/** The ground under a window: its shaded picture and contours, and what lies under the pointer. */

import { roundStep } from "../format.js";
import { between, colourOf, decoded, pictureOf, ramp, sampleAt } from "./samples.js";

/** @typedef {import("../types.js").Place} Place */

/** @type {[number, string][]} From the lowest height in sight to the highest. */
const LANDSCAPE = [
  [0, "#b5cba6"],
  [0.35, "#d8ddb8"],
  [0.7, "#e6d7b8"],
  [1, "#f3eee6"],
];
/** @type {[number, string][]} For a ground without a file, with its level in the middle. */
const COURSE = [
  [0, "#b7c3cf"],
  [0.5, "#eceeea"],
  [1, "#e0c9a2"],
];
const SOIL_COLOURS = ["#c99a3c", "#8d6748", "#4f9a94", "#7f6bb3", "#6f9c45", "#c4708f"];
const LEAST_SEEN_SLOPE = 0.1; // gentler ground is shaded as if its mean slope were this
const MOST_EXAGGERATION = 12;
const CONTOURS = 7; // at least, over the heights in sight

/** @param {number} soil its index; the main soil has none */
export const soilColour = (soil) => SOIL_COLOURS[(soil + SOIL_COLOURS.length - 1) % SOIL_COLOURS.length];

export class Relief {
  /**
   * @param {{window: import("../types.js").Window, base: number, heights: string, soils: string | null,
   *   coordinates: string}} answer
   * @param {boolean} isTerrain
   */
  constructor(answer, isTerrain) {
    this.window = answer.window;
    this.base = answer.base;
    this.heights = new Float32Array(decoded(answer.heights).buffer);
    this.coordinates = new Float64Array(decoded(answer.coordinates).buffer);
    this.soils = answer.soils ? decoded(answer.soils) : null;
    const span = this.heights.reduce((most, height) => Math.max(most, height || 0), 0);
    const reach = Math.max(Math.abs(this.base), Math.abs(this.base + span));
    this.isLevel = span < 1e-5;
    this.stops = isTerrain ? LANDSCAPE : COURSE;
    /** The heights at the ends of the colours. */
    this.range = isTerrain ? [this.base, this.base + span] : [-reach, reach];
    this.interval = isTerrain && !this.isLevel ? roundStep(span / CONTOURS) : 0;
    this.picture = this.#shaded();
    this.contours = this.#contours();
  }

  /** Light comes from the upper left, as on printed maps. */
  #shaded() {
    const { heights, soils, window } = this;
    const { columns, step } = window;
    const rise = (/** @type {number} */ before, /** @type {number} */ after) =>
      (heights[after] - heights[before]) / (2 * step) || 0;
    const east = heights.map((_, i) => (i % columns && (i + 1) % columns ? rise(i - 1, i + 1) : 0));
    const north = heights.map((_, i) => rise(i - columns, i + columns));
    let [total, count] = [0, 0];
    for (let i = 0; i < heights.length; i += 1) {
      const slope = Math.hypot(east[i], north[i]);
      if (slope > 1e-6) [total, count] = [total + slope, count + 1];
    }
    const scale = Math.max(1, Math.min(MOST_EXAGGERATION, (LEAST_SEEN_SLOPE * count) / total || 1));
    const [tint, [low, high]] = [ramp(this.stops), this.range];
    const soilTints = SOIL_COLOURS.map((_, soil) => colourOf(soilColour(soil)));
    return pictureOf(window, (i) => {
      if (Number.isNaN(heights[i])) return null;
      const [p, q] = [scale * east[i], scale * north[i]];
      const lit = (1 + 0.7 * (p - q)) / Math.sqrt(1 + p * p + q * q); // 1 on the level
      const light = lit > 1 ? 1 + 0.3 * (lit - 1) : 0.45 + 0.55 * Math.max(lit, 0);
      const [r, g, b] = tint(high - low < 1e-5 ? 0.5 : (this.base + heights[i] - low) / (high - low));
      if (!soils?.[i]) return [r * light, g * light, b * light];
      const soil = soilTints[soils[i] % soilTints.length];
      return [(r + soil[0]) * light * 0.5, (g + soil[1]) * light * 0.5, (b + soil[2]) * light * 0.5];
    });
  }

  /** By marching squares, in columns and rows. */
  #contours() {
    const path = new Path2D();
    const { heights, base, interval } = this;
    const { columns, rows } = this.window;
    const [dx, dy] = [
      [0, 1, 1, 0, 0],
      [0, 0, 1, 1, 0],
    ];
    for (let row = 0; interval && row < rows - 1; row += 1) {
      for (let column = 0; column < columns - 1; column += 1) {
        const at = row * columns + column;
        const z = [
          heights[at],
          heights[at + 1],
          heights[at + columns + 1],
          heights[at + columns],
          heights[at],
        ];
        const [low, high] = [Math.min(z[0], z[1], z[2], z[3]), Math.max(z[0], z[1], z[2], z[3])];
        for (
          let level = (Math.floor((base + low) / interval) + 1) * interval - base;
          level <= high;
          level += interval
        ) {
          let isDrawing = false;
          for (let side = 0; side < 4; side += 1) {
            if (z[side] < level === z[side + 1] < level) continue;
            const share = (level - z[side]) / (z[side + 1] - z[side]);
            const x = column + dx[side] + share * (dx[side + 1] - dx[side]);
            const y = row + dy[side] + share * (dy[side + 1] - dy[side]);
            if (isDrawing) path.lineTo(x, y);
            else path.moveTo(x, y);
            isDrawing = !isDrawing;
          }
        }
      }
    }
    return path;
  }

  /**
   * The height, the ground's own coordinates and the class of soil at a place. What is not known is NaN.
   * @param {Place} place
   */
  at(place) {
    const { window, coordinates } = this;
    const posts = Math.sqrt(coordinates.length / 2);
    return {
      height: this.base + between(window, place, [window.columns, window.rows], (i) => this.heights[i]),
      typed: [0, 1].map((axis) => between(window, place, [posts, posts], (i) => coordinates[2 * i + axis])),
      soil: this.soils?.[sampleAt(window, place)] ?? 0,
    };
  }
}
