/** Numbers as the map shows them. */

/**
 * The greatest of 1, 2 or 5 times a power of ten that is at most this.
 * @param {number} most
 */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((factor) => factor * power <= most) ?? 1);
}

/**
 * A number with the digits that a step of this size needs.
 * @param {number} value
 * @param {number} step
 */
export function toStep(value, step) {
  const digits = Math.min(9, Math.max(0, -Math.floor(Math.log10(step) + 1e-9)));
  return (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");
}

/** @param {number} metres */
export const lengthText = (metres) =>
  metres >= 1e4 ? `${Number((metres / 1e3).toPrecision(4))} km` : `${Number(metres.toPrecision(4))} m`;

/** @param {number} speed in m/s */
export const kilometresAnHour = (speed) => Number((3.6 * speed).toPrecision(3));
