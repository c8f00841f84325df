/** Values on the samples of a window, and pictures of them. */

/** @typedef {import("../types.js").Window} Window */
/** @typedef {import("../types.js").Place} Place */
/** @typedef {[number, number, number]} Colour */

/** @param {string} text in base 64 */
export function decoded(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index += 1) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

/** @type {(hex: string) => Colour} */
export function colourOf(hex) {
  const part = (/** @type {number} */ at) => Number.parseInt(hex.slice(at, at + 2), 16);
  return [part(1), part(3), part(5)];
}

/**
 * @param {[number, string][]} stops shares from 0 to 1, each with its colour
 * @returns {(share: number) => Colour}
 */
export function ramp(stops) {
  const table = Array.from({ length: 256 }, (_, level) => {
    const next = Math.max(
      1,
      stops.findIndex(([share]) => share >= level / 255),
    );
    const [[low, from], [high, to]] = [stops[next - 1], stops[next]];
    const share = Math.max(0, (level / 255 - low) / (high - low));
    return /** @type {Colour} */ (
      colourOf(from).map((value, i) => value + share * (colourOf(to)[i] - value))
    );
  });
  return (share) => table[Math.max(0, Math.min(255, Math.round(255 * share)))];
}

/** @param {[number, string][]} stops */
export const gradient = (stops) =>
  `linear-gradient(to right, ${stops.map(([share, colour]) => `${colour} ${(100 * share).toFixed(1)}%`).join()})`;

/**
 * A canvas with a pixel for each sample.
 * @param {Window} window
 * @param {(index: number) => Colour | null | undefined} colourAt
 */
export function pictureOf({ columns, rows }, colourAt) {
  const image = new ImageData(columns, rows);
  for (let index = 0; index < columns * rows; index += 1) {
    const colour = colourAt(index);
    if (!colour) continue;
    const at = 4 * ((rows - 1 - Math.floor(index / columns)) * columns + (index % columns));
    image.data.set(colour, at);
    image.data[at + 3] = 255;
  }
  const canvas = new OffscreenCanvas(columns, rows);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * The index of the sample nearest to a place, or -1.
 * @param {Window} window
 * @param {Place} place
 */
export function sampleAt({ x, y, step, columns, rows }, place) {
  const [column, row] = [Math.round((place[0] - x) / step), Math.round((place[1] - y) / step)];
  return column < 0 || row < 0 || column >= columns || row >= rows ? -1 : row * columns + column;
}

/**
 * Interpolates in a grid that has the window's corners.
 * @param {Window} window
 * @param {Place} place
 * @param {[number, number]} size the grid's columns and rows
 * @param {(index: number) => number} valueAt
 */
export function between({ x, y, step, columns, rows }, place, [wide, high], valueAt) {
  const s = ((place[0] - x) / step / (columns - 1)) * (wide - 1);
  const t = ((place[1] - y) / step / (rows - 1)) * (high - 1);
  if (!(s >= 0 && t >= 0 && s < wide - 1 && t < high - 1)) return Number.NaN;
  const first = Math.floor(t) * wide + Math.floor(s);
  const along = (/** @type {number} */ at) => valueAt(at) + (s % 1) * (valueAt(at + 1) - valueAt(at));
  return along(first) + (t % 1) * (along(first + wide) - along(first));
}
