/** Numbers that change as one looks at them: few digits, in a handy unit. */

const KILO = new Set(["N", "N m", "W", "J", "Pa"]);

/**
 * The unit in which a channel is shown, and its size in SI.
 * @param {string} name
 * @param {string} unit in SI
 * @param {number} largest size among the values
 * @returns {[string, number]}
 */
export function shownUnit(name, unit, largest) {
  if (name === "speed" && unit === "m/s") return ["km/h", 1 / 3.6];
  if (name.includes("slip") && !unit) return ["%", 0.01];
  if (unit === "rad") return ["deg", Math.PI / 180];
  if (unit === "m" && largest < 0.1) return ["mm", 0.001];
  if (KILO.has(unit) && largest >= 1000) return [`k${unit}`, 1000];
  return [unit.replace("/s2", "/s²"), 1];
}

/**
 * With a true minus sign, and none before zero.
 * @param {number} value
 * @param {number} decimals
 */
export const fixed = (value, decimals) =>
  (Number(value.toFixed(decimals)) + 0).toFixed(decimals).replace("-", "−");

/** @param {number} force in N */
export const newtons = (force) =>
  Math.abs(force) >= 999.5
    ? `${fixed(force / 1000, Math.abs(force) < 1e5 ? 1 : 0)} kN`
    : `${fixed(force, 0)} N`;

/** @param {number} factor */
export const timesRealTime = (factor) => `${fixed(factor, factor < 3 ? 2 : 0)}× real time`;

/** @param {number} seconds since 1970 */
export const dateAndTime = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });
