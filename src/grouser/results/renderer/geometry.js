/** The corners of meshes and of the ground's tiles, as the shaders take them. */

import { newTriangles } from "./resources.js";

/**
 * @typedef {object} Mesh
 * @property {Float32Array} corners x, y and z of each corner of each triangle
 * @property {Uint8Array} colours for each triangle: red, green, blue, and how much of the load's colour it takes
 */
/** @typedef {Mesh & {bodies: number[]}} Part A mesh that each of these bodies carries. */
/**
 * @typedef {object} Tile
 * @property {number[]} square its least x and y, its size, and the number of posts along a side
 * @property {Float32Array} heights of the surface without ruts, row by row; NaN where that is not known
 * @property {Float32Array} [depths] of the ruts
 * @property {Float32Array} [times] at which each post is pressed; without them, it already is
 * @property {Float32Array} [firm] 1 where a ground with soil is firm
 */

/**
 * @param {WebGL2RenderingContext} gl
 * @param {Part[]} parts
 */
export function partsTriangles(gl, parts) {
  const count = parts.reduce((sum, part) => sum + (part.bodies.length * part.corners.length) / 3, 0);
  const values = new Float32Array(8 * count);
  let at = 0;
  for (const { corners, colours, bodies } of parts)
    for (const body of bodies)
      for (let corner = 0; 3 * corner < corners.length; corner++) {
        for (let k = 0; k < 3; k++) values[at++] = corners[3 * corner + k];
        for (let k = 0; k < 4; k++) values[at++] = colours[4 * Math.floor(corner / 3) + k];
        values[at++] = body;
      }
  return newTriangles(gl, values, [3, 4, 1]);
}

/**
 * A tile, with x and y from its own corner. A ring of posts hangs round it, to close the cracks against coarser
 * neighbours.
 * @param {WebGL2RenderingContext} gl
 * @param {Tile} tile
 * @param {number} reach of the vehicle
 */
export function tileTriangles(gl, { square: [, , size, posts], heights, depths, times, firm }, reach) {
  const cell = size / (posts - 1);
  const side = posts + 2;
  const values = new Float32Array(11 * side * side);
  const indices = [];
  /** @param {number} index */
  const held = (index) => Math.min(Math.max(index, 0), posts - 1);
  /** @type {(field: Float32Array | undefined, i: number, j: number) => number} */
  const at = (field, i, j) => (field ? field[held(j) * posts + held(i)] : 0);
  let next = 0;
  for (let row = -1; row <= posts; row++)
    for (let column = -1; column <= posts; column++) {
      const i = held(column);
      const j = held(row);
      const drop = i !== column || j !== row ? Math.min(size / 16, reach) : 0;
      values[next++] = i * cell + ((column - i) * drop) / 2;
      values[next++] = j * cell + ((row - j) * drop) / 2;
      values[next++] = at(heights, i, j) - drop;
      for (const field of [heights, depths]) {
        values[next++] =
          (at(field, i + 1, j) - at(field, i - 1, j)) / (held(i + 1) - held(i - 1)) / cell || 0;
        values[next++] =
          (at(field, i, j + 1) - at(field, i, j - 1)) / (held(j + 1) - held(j - 1)) / cell || 0;
      }
      values[next++] = at(depths, i, j);
      values[next++] = at(times, i, j);
      values[next++] = at(depths, i, j)
        ? at(times, i, j)
        : Math.max(at(times, i + 1, j), at(times, i - 1, j), at(times, i, j + 1), at(times, i, j - 1));
      values[next++] = at(firm, i, j);
      if (row < 0 || column < 0) continue;
      const k = (row + 1) * side + column + 1;
      const sum = values[11 * k + 2] + values[11 * (k - 1) + 2];
      if (!Number.isNaN(sum + values[11 * (k - side) + 2] + values[11 * (k - side - 1) + 2]))
        indices.push(k, k - 1, k - side, k - 1, k - side - 1, k - side);
    }
  return newTriangles(gl, values, [3, 4, 4], new Uint16Array(indices));
}

/**
 * By how much a tile would be off, in m, if only every second, fourth or eighth post were drawn. A rut counts for
 * more than its depth, since it also has a colour.
 * @param {Tile} tile
 */
export function coarseningErrors({ square: [, , , posts], heights, depths, firm }) {
  return [2, 4, 8].map((stride) => {
    if ((posts - 1) % stride || firm?.includes(0)) return Number.POSITIVE_INFINITY;
    let worst = 0;
    for (const field of depths ? [heights, depths] : [heights])
      for (let index = 0; index < field.length; index++) {
        const [i, j] = [(index % posts) % stride, Math.floor(index / posts) % stride];
        const first = index - i - j * posts;
        const [right, above] = [i && stride, j && stride * posts];
        const low = field[first] + ((field[first + right] - field[first]) * i) / stride;
        const high =
          field[first + above] + ((field[first + above + right] - field[first + above]) * i) / stride;
        const error = Math.abs(low + ((high - low) * j) / stride - field[index]);
        worst = Math.max(worst, field === depths ? 3 * error : error);
      }
    return Number.isNaN(worst) ? Number.POSITIVE_INFINITY : worst;
  });
}

/**
 * @param {Tile} tile
 * @param {number} stride
 * @returns {Tile}
 */
export function coarsened({ square: [x, y, size, posts], heights, depths, times, firm }, stride) {
  const kept = (posts - 1) / stride + 1;
  /** @param {Float32Array} field */
  const thinned = (field) =>
    new Float32Array(kept * kept).map((_, k) => field[stride * (Math.floor(k / kept) * posts + (k % kept))]);
  return {
    square: [x, y, size, kept],
    heights: thinned(heights),
    depths: depths && thinned(depths),
    firm: firm && thinned(firm),
    times: times && thinned(times),
  };
}
