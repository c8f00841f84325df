/** The window in which the curve of a key is edited. Each change goes into the document at once. */

import { showProblems } from "../editor/fields/problems.js";
import { dotted, isUnder, spaced } from "../editor/paths.js";
import { h } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { mountCurve } from "./curve.js";
import { tidy } from "./scales.js";
import { toothBackdrop } from "./teeth.js";

/** @import {Change, Column, Field} from "../editor/types.js" */

/** @type {Record<string, string>} */
const QUANTITIES = {
  s: "time",
  m: "distance",
  "m/s": "velocity",
  "rad/s": "speed",
  rad: "angle",
  Pa: "pressure",
};
const HOW = "Drag a point, or move it with the arrow keys. A double click adds one, and Delete removes it.";

/** @param {Field} field */
const columnsOf = (field) => /** @type {Column[]} */ ([field.x, field.y]);

/**
 * @param {Field} field
 * @returns {number[][]} its points in the units that are shown
 */
export const shownPoints = (field) =>
  (field.points ?? []).map((point) =>
    point.map((value, axis) => tidy(value / columnsOf(field)[axis].size, 12)),
  );

/**
 * The changes that give a field these points. A number that has not changed stays as it is written.
 * @param {Field} field
 * @param {number[][]} points
 * @returns {Change[]}
 */
export function curveChanges(field, points) {
  const before = field.rows ? shownPoints(field) : [];
  const value = points.map((point, index) => {
    const same = before.findIndex(([x, y]) => x === point[0] && y === point[1]);
    const row = same >= 0 ? same : before.length === points.length ? index : -1;
    return columnsOf(field).map(({ bare, shown }, axis) => {
      if (before[row]?.[axis] === point[axis]) return field.rows?.[row][axis];
      return bare ? tidy(point[axis]) : `${tidy(point[axis], field.rows || field.file ? 9 : 5)} ${shown}`;
    });
  });
  const displaced = (field.displaces ?? []).map((key) => ({ path: field.path.with(-1, key), remove: true }));
  return [...(field.seed ? [field.seed] : []), { path: field.path, value }, ...displaced];
}

/**
 * @param {import("../editor/document.js").OpenDocument} doc
 * @param {Field} first
 * @param {AbortSignal} signal Closes the window.
 */
export function openCurve(doc, first, signal) {
  let [field, around, points, pending] = [first, first.around, shownPoints(first), 0];
  /** @type {ReturnType<typeof mountCurve> | undefined} */
  let curve;
  let mounted = "";
  const isOutline = first.kind === "outline";
  const stage = h("div", { class: "curve-stage" });
  const problems = h("div", { class: "form-problems" });
  const note = h("p", { class: "muted spacer" });
  const mirror = h("input", { type: "checkbox" });
  const symmetry = h("label", { class: "curve-check" }, mirror, "Keep it symmetric");
  const copy = button("Copy the points into this file", () => doc.edit(curveChanges(field, points)));
  const undo = button("Undo", () => void doc.undo(), { kind: "quiet", icon: "undo", iconOnly: true });
  const redo = button("Redo", () => void doc.redo(), { kind: "quiet", icon: "redo", iconOnly: true });
  const done = button("Done", () => element.close(), { kind: "primary" });
  const title = h(
    "div",
    { class: "spacer" },
    h("h2", null, dotted(first.path)),
    h("p", { class: "muted" }, first.help),
  );
  const element = h(
    "dialog",
    { class: "dialog curve-window", "aria-label": dotted(first.path) },
    h("div", { class: "row" }, title, undo, redo),
    stage,
    h("div", { class: "row curve-foot" }, problems, note, symmetry, copy, done),
  );

  /** @type {(changed: number[][], group: unknown) => Promise<void>} */
  async function onChange(changed, group) {
    points = changed;
    pending++;
    await doc.edit(curveChanges(field, changed), { group }).finally(() => {
      pending--;
      show();
    });
  }

  function show() {
    const now = doc.field(first.path);
    // An outline that is generated has no points while its vehicle is wrong.
    if (!now || !(now.points || isOutline)) return element.close();
    if (now.points) field = now;
    around = now.around ?? around;
    const table = first.path.length > 1 ? first.path.slice(0, -1) : first.path;
    const own = doc.state.problems.filter(({ path }) => isOutline || (path && isUnder(path, table)));
    showProblems(problems, own.slice(0, 1));
    undo.disabled = !doc.state.canUndo;
    redo.disabled = !doc.state.canRedo;
    if (pending) return; // The plot is ahead of the document.
    points = shownPoints(field);
    const readOnly = Boolean(field.file || field.count);
    const isSymmetric = points.every(
      ([x, z], i) =>
        Math.hypot(x + points[points.length - 1 - i][0], z - points[points.length - 1 - i][1]) < 1e-6,
    );
    symmetry.hidden = !isOutline || Boolean(field.closed) || readOnly || !isSymmetric;
    copy.hidden = !field.file || Boolean(field.count);
    note.hidden = own.length > 0;
    const source = field.file
      ? `These points are read from ${field.file}, which the studio does not change.`
      : "";
    note.textContent = field.count
      ? `${source} ${points.length} of its ${field.count} points are shown.`
      : source || HOW;
    const [x, y] = columnsOf(field);
    if (mounted === `${readOnly} ${x.shown} ${y.shown}`) return curve?.update(points);
    mounted = `${readOnly} ${x.shown} ${y.shown}`;
    curve?.dispose();
    const load = y.unit === "N m" ? "torque" : "force";
    const inSi = () => points.map((point) => point.map((value) => value * x.size));
    curve = mountCurve(stage, {
      points,
      x: { label: isOutline ? "x" : (QUANTITIES[x.unit] ?? "ratio"), unit: x.shown },
      y: { label: isOutline ? "z" : field.key === "table" ? load : spaced(field.key), unit: y.shown },
      onChange,
      readOnly,
      steps: field.steps,
      closed: field.closed,
      toScale: isOutline,
      isMirrored: () => mirror.checked && !symmetry.hidden,
      backdrop: isOutline ? () => toothBackdrop(around, inSi(), x.size) : undefined,
    });
  }

  mirror.checked = true;
  document.body.appendChild(element).showModal();
  done.focus();
  const unsubscribe = doc.subscribe(show);
  signal.addEventListener("abort", () => element.close());
  element.addEventListener("close", () => {
    unsubscribe();
    curve?.dispose();
    element.remove();
  });
}
