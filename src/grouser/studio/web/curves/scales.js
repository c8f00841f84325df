/** Round numbers for axes and for dragging. */

/**
 * The greatest power of ten that is no more than a size.
 * @param {number} size
 */
export const powerBelow = (size) => 10 ** Math.floor(Math.log10(size) + 1e-9);

/**
 * @param {number} value
 * @param {number} [digits]
 */
export const tidy = (value, digits = 9) => Number(value.toPrecision(digits));

/**
 * @param {number} value
 * @param {number} step
 */
export const roundTo = (value, step) => tidy(Math.round(value / step) * step, 12);

/** An axis, from values to pixels. */
export class Scale {
  /**
   * @param {number} low
   * @param {number} high
   * @param {number} from The pixel of `low`.
   * @param {number} to
   */
  constructor(low, high, from, to) {
    this.low = low;
    this.high = high;
    this.from = from;
    this.slope = (to - from) / (high - low);
  }

  /** @param {number} value */
  pixel(value) {
    return this.from + (value - this.low) * this.slope;
  }

  /** @param {number} pixel */
  value(pixel) {
    return this.low + (pixel - this.from) / this.slope;
  }

  /** A round step of one to three pixels or less. */
  get step() {
    return powerBelow(3 / Math.abs(this.slope));
  }

  /** @param {number} gap The least pixels between two. */
  ticks(gap) {
    const least = gap / Math.abs(this.slope);
    const step =
      [1, 2, 5, 10].map((digit) => digit * powerBelow(least)).find((size) => size >= least) ?? least;
    const first = Math.ceil(this.low / step);
    const length = Math.min(Math.floor(this.high / step) - first + 1, 100);
    return Array.from({ length }, (_, index) => tidy((first + index) * step, 12));
  }
}

/**
 * The range of some values with a margin, and with zero if that is near.
 * @param {number[]} values
 */
export function rangeOf(values) {
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (low > 0 && (low < 0.7 * high || low === high)) low = 0;
  if (high < 0 && (high > 0.7 * low || low === high)) high = 0;
  const margin = 0.1 * (high - low || 10);
  return [low - (low ? margin : margin / 3), high + margin];
}
