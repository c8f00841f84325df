/** What stands round the map: the scale bar, the compass, the legend and the readout. */

import { h, svg } from "../../frame/dom.js";
import { lengthText, roundStep, toStep } from "../format.js";
import { soilColour } from "./relief.js";
import { gradient } from "./samples.js";

/** @typedef {import("../types.js").Plan} Plan */
/** @typedef {import("../types.js").Place} Place */
/** @typedef {import("./relief.js").Relief} Relief */

/** @param {number} pixel m */
export function scaleBar(pixel) {
  const length = roundStep(130 * pixel);
  const text = length >= 1000 ? `${length / 1000} km` : lengthText(length);
  return h("div", { class: "map-scale", style: { width: `${length / pixel}px` } }, text);
}

/**
 * North on a map of the Earth, and otherwise the axes.
 * @param {import("../types.js").Ground} ground
 */
export function compass({ north, axes }) {
  if (axes[0] === "u") return null;
  const parts =
    north === null
      ? [
          svg("path", { class: "axes", d: "M-12-8v20H8m-23-16 3-4 3 4M4 9l4 3-4 3" }),
          svg("text", { x: 15, y: 15 }, "x"),
          svg("text", { x: -12, y: -13 }, "y"),
        ]
      : [
          svg(
            "g",
            { transform: `rotate(${90 - (north * 180) / Math.PI})` },
            svg("path", { d: "M0-6 7 17 0 12-7 17z" }),
            svg("text", { y: -10 }, "N"),
          ),
        ];
  const label = north === null ? "Axes" : "North";
  return svg(
    "svg",
    { class: "map-compass", viewBox: "-22 -22 44 44", role: "img", "aria-label": label },
    parts,
  );
}

/**
 * @param {string} colour
 * @param {string} text
 * @param {string} [kind]
 */
export const swatch = (colour, text, kind = "") =>
  h("span", { class: "map-key" }, h("i", { class: kind, style: { background: colour } }), text);

/**
 * @param {[number, string][]} stops
 * @param {string} low
 * @param {string} high
 */
export const rampKey = (stops, low, high) =>
  h(
    "span",
    { class: "map-ramp" },
    h("i", { style: { background: gradient(stops) } }),
    h("span", null, low),
    high,
  );

/**
 * @param {Plan} plan
 * @param {Relief | null} relief null while a mobility map covers its colours
 * @param {boolean} isDriven
 */
export function legendOf(plan, relief, isDriven) {
  const [low, high] = relief?.range ?? [0, 0];
  const step = (high - low) / 30;
  return [
    relief && !relief.isLevel && rampKey(relief.stops, toStep(low, step), `${toStep(high, step)} m`),
    relief?.interval ? h("span", null, `Contours every ${lengthText(relief.interval)}`) : null,
    plan.ground.is_tilted && h("span", null, "Heights leave out the grade and side slope"),
    ...plan.soils.slice(1, 9).map((soil, index) => swatch(soilColour(index + 1), soil.name)),
    isDriven && plan.route && swatch("var(--accent)", "route", "line"),
    isDriven && swatch("var(--danger)", "driven path", "line"),
  ];
}

/**
 * @param {Place[]} corners
 * @param {Place} place
 */
function encloses(corners, [x, y]) {
  const crossed = corners.filter(([ax, ay], index) => {
    const [bx, by] = corners[(index + 1) % corners.length];
    return ay > y !== by > y && x < ax + ((y - ay) * (bx - ax)) / (by - ay);
  });
  return crossed.length % 2 === 1;
}

/**
 * What lies at a place, as pairs of a name and a value.
 * @param {Plan} plan
 * @param {Relief | null} relief
 * @param {Place} place
 * @param {number} pixel m
 * @returns {[string, string][]}
 */
export function readings({ ground, zones, soils }, relief, place, pixel) {
  const found = relief?.at(place);
  const typed = ground.is_plain ? place : (found?.typed ?? [Number.NaN]);
  if (typed.some(Number.isNaN)) return [];
  const [step, unit] = ground.unit === "deg" ? [pixel / 1e5, "°"] : [Math.min(pixel, 1), ` ${ground.unit}`];
  const soil = soils[zones.findLast((zone) => encloses(zone.corners, place))?.soil ?? found?.soil ?? 0];
  const height = found?.height ?? Number.NaN;
  const heightText = Number.isNaN(height)
    ? "no data"
    : `${toStep(height, Math.min(1, Math.max(pixel / 10, 1e-3)))} m`;
  return [
    [ground.axes[0], toStep(typed[0], step) + unit],
    [ground.axes[1], toStep(typed[1], step) + unit],
    ["height", heightText],
    ["soil", soil?.name ?? "not known"],
  ];
}
