/** A curve's place in a form: its one value or its file, or a small picture of it that opens its editor. */

import { textInput } from "../editor/fields/inputs.js";
import { dotted } from "../editor/paths.js";
import { fill, h, svg } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { tidy } from "./scales.js";
import { curveChanges, openCurve, shownPoints } from "./window.js";

/** @import {Field} from "../editor/types.js" */

/** @type {Record<string, number[]>} */
const USUAL_RANGE = {
  s: [0, 5, 10],
  m: [0, 0.05, 0.1],
  "m/s": [-1, 0, 1],
  "rad/s": [0, 100, 200],
  Pa: [2e5, 4e5],
}; // in SI
const FORCES = ["N", "N m"];

/**
 * The points with which a curve starts: level at the value that it had, or for a spring or a damper a slope.
 * @param {Field} field
 */
function firstPoints({ key, x, y, constant }) {
  if (!x || !y) return [];
  const level = constant?.si ?? 0;
  const isSloped = !level && FORCES.includes(y.unit) && x.unit !== "s";
  const reach = x.unit.endsWith("/s") ? 1 : 0.1; // of a force element's rate or travel, in SI
  const places = key === "table" ? [-reach, 0, reach] : (USUAL_RANGE[x.unit] ?? [0, 0.5, 1]);
  const slope = 1e4 / places[places.length - 1];
  return places.map((place) => [tidy(place / x.size, 3), tidy((isSloped ? slope * place : level) / y.size)]);
}

/**
 * @param {number[][]} points
 * @param {Field} field
 */
function picture(points, { kind, closed, steps }) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.max(...ys)];
  let [width, height] = [Math.max(...xs) - left || 1, top - Math.min(...ys)];
  if (kind === "outline") width = height = Math.max(width, height * 3) || 1;
  const places = points.map(([x, y]) => [
    ((x - left) / width) * 96,
    height ? ((top - y) / height) * (kind === "outline" ? 96 : 32) : 16,
  ]);
  const d = places.map(([x, y], index) => (index && steps ? `H${x}V${y}` : `${index ? "L" : "M"}${x},${y}`));
  return svg(
    "svg",
    { viewBox: "-2 -2 100 36", "aria-hidden": true },
    svg("path", { d: d.join("") + (closed ? "z" : "") }),
  );
}

/**
 * @param {import("../editor/fields/rows.js").FormContext} context
 * @param {string} label
 * @returns {import("../editor/fields/rows.js").Control}
 */
export function curveInput(context, label) {
  const { doc, signal } = context;
  /** @type {Field} */
  let field;
  async function open() {
    await doc.settled();
    if (!field.points) await doc.edit(curveChanges(field, firstPoints(field)));
    const now = doc.field(field.path);
    if (now?.points) openCurve(doc, now, signal);
  }
  const constant = textInput(context, label);
  const start = button(`Make ${label} a curve`, open, { kind: "quiet", icon: "curve", iconOnly: true });
  const single = h("span", { class: "curve-single" }, constant.element, start);
  const preview = h("button", {
    type: "button",
    class: "curve-preview",
    "aria-label": `Edit ${label}`,
    onclick: open,
  });
  let shown = "";
  return {
    element: h("div", { class: "curve-field" }, single, preview),
    update(next) {
      field = next;
      single.hidden = !next.constant;
      start.hidden = Boolean(next.points || next.file) || next.kind === "outline";
      if (next.constant) constant.update({ ...next, ...next.constant });
      constant.input?.setAttribute("data-path", dotted(next.path));
      constant.input?.setAttribute(
        "aria-invalid",
        String(context.problemsIn(next).some((p) => p.severity === "error")),
      );
      preview.hidden = !next.points;
      const points = shownPoints(next);
      if (!points.length || shown === JSON.stringify([points, next.set])) return;
      shown = JSON.stringify([points, next.set]);
      const [low, high] = [Math.min, Math.max].map((end) => tidy(end(...points.map(([, y]) => y)), 4));
      const origin = next.set ? "" : next.inherited ? ", inherited" : ", generated";
      const range = h("small", null, `${low} to ${high} ${next.y?.shown}`);
      fill(
        preview,
        picture(points, next),
        h("span", null, `${next.count ?? points.length} points${origin}`, range),
      );
    },
  };
}
