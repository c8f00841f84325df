/** Vectors of three numbers. */

/** @typedef {number[]} Vector */

/** @type {(a: ArrayLike<number>, b: ArrayLike<number>) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) => [
  a[1] * b[2] - a[2] * b[1],
  a[2] * b[0] - a[0] * b[2],
  a[0] * b[1] - a[1] * b[0],
];

/** @type {(a: Vector, factor: number) => Vector} */
export const scaled = (a, factor) => a.map((value) => value * factor);

/** @type {(a: Vector) => Vector} */
export const unit = (a) => scaled(a, 1 / Math.hypot(...a));

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/**
 * The matrix that takes a point to (row . point + constant) for each of four rows, in WebGL's order.
 * @param {number[][]} rows
 */
export const matrixOf = (rows) => [0, 1, 2, 3].flatMap((column) => rows.map((row) => row[column]));

/**
 * The axes to the right, upwards and back of an eye.
 * @param {Vector} back
 * @param {Vector} up
 */
export function axesFacing(back, up) {
  const right = unit(cross(up, back));
  return [right, cross(back, right), back];
}
