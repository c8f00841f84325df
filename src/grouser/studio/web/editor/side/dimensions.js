/** The ground line and the dimensions of a side view, in pixels. */

import { powerBelow } from "../../curves/scales.js";
import { svg } from "../../frame/dom.js";

/** @typedef {{x: (mm: number) => number, y: (mm: number) => number}} Camera */

const ROW = 21; // px between two lines of dimensions
const LETTER = 6.4; // px

/**
 * A length to about a 5,000th of the vehicle's, in the unit that its file has.
 * @param {import("../types.js").Drawing} drawing
 * @param {number} mm
 */
export function lengthText({ box, unit }, mm) {
  const decimals = Math.round(-Math.log10(powerBelow((box[2] - box[0]) / 1500 / unit.size)));
  return (mm / unit.size).toFixed(Math.min(Math.max(decimals, 0), 6));
}

/**
 * @param {import("../types.js").Drawing} drawing
 * @param {Camera} camera
 * @param {number} width
 */
export function dimensions(drawing, camera, width) {
  const { box, floor, belly, stations, spans, handles, unit } = drawing;
  const ground = camera.y(floor);
  /** @type {string[][]} */
  const [lines, leaders] = [[], []];
  /** @type {SVGElement[]} */
  const labels = [];

  /** @type {(from: number, to: number, row: number, words?: string) => void} */
  function across(from, to, row, words) {
    const [left, right, y] = [camera.x(from), camera.x(to), ground + 4 + ROW * row];
    lines.push(`M${left},${y}H${right}M${left - 3},${y + 3}l6,-6M${right - 3},${y + 3}l6,-6`);
    leaders.push(`M${left},${y + 4}V${y - ROW + 4}M${right},${y + 4}V${y - ROW + 4}`);
    const number = lengthText(drawing, to - from);
    const text = [words && `${number} ${unit.name} ${words}`, number].find(
      (one) => one && one.length * LETTER + 5 < right - left,
    );
    if (text) labels.push(svg("text", { x: (left + right) / 2, y: y - 4 }, text));
  }

  /** @type {(top: number, x: number, edge: number) => void} */
  function upward(top, x, edge) {
    const y = camera.y(top);
    lines.push(`M${x},${y}V${ground}M${x - 3},${y + 3}l6,-6M${x - 3},${ground + 3}l6,-6`);
    leaders.push(`M${edge},${y}H${x + Math.sign(x - edge) * 4}`);
    const transform = `translate(${x - 4},${(y + ground) / 2})rotate(-90)`;
    labels.push(svg("text", { transform }, lengthText(drawing, floor - top)));
  }

  for (const { x, y, mark } of handles) {
    if (mark === "wheel" && stations.includes(x))
      leaders.push(`M${camera.x(x)},${camera.y(y)}V${ground + 8}`);
  }
  for (let index = 1; index < stations.length; index++) across(stations[index - 1], stations[index], 1);
  const lengths = spans.filter(({ from, to }) => to > from);
  for (const { from, to, label } of lengths) across(from, to, 2, label);
  across(box[0], box[2], lengths.length ? 3 : 2, "overall");
  upward(box[1], camera.x(box[2]) + 30, camera.x(box[2]) - 20);
  if (belly !== null && belly < floor) upward(belly, camera.x(box[0]) - 16, camera.x(box[0]) + 20);
  return [
    svg("path", { class: "side-ground", d: `M0,${ground}H${width}` }),
    svg("path", { class: "side-leaders", d: leaders.join("") }),
    svg("path", { class: "side-lines", d: lines.join("") }),
    ...labels,
  ];
}
