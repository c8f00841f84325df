/** A curve's editor: a plot, and the table of its points beside it. */

import { h, loadStyle } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { curvePlot, titleOf } from "./plot.js";
import { tidy } from "./scales.js";

await loadStyle(import.meta.resolve("./curves.css"));

/**
 * @typedef {object} Backdrop
 * @property {{kind: string, points: number[][]}[]} lines
 * @property {number[][]} circles Each is x, y and radius.
 * @property {number[][]} extent Points that must be in view.
 */
/**
 * @typedef {object} CurveOptions
 * @property {number[][]} points In the units of the axes.
 * @property {{label: string, unit: string}} x
 * @property {{label: string, unit: string}} y
 * @property {(points: number[][], group: unknown) => void} onChange The changes of one drag share a group.
 * @property {boolean} [toScale] An outline: both axes have one scale, and x need not rise.
 * @property {boolean} [closed]
 * @property {boolean} [steps] Each value holds until the next.
 * @property {boolean} [readOnly]
 * @property {() => boolean} [isMirrored] Whether a point's image about x = 0 changes with it.
 * @property {() => Backdrop} [backdrop]
 */
/** @typedef {ReturnType<typeof editingOf>} Editing */

/**
 * The changes that the plot and the table can make.
 * @param {CurveOptions} options
 * @param {() => void} draw
 * @param {(index: number) => void} focus
 */
function editingOf(options, draw, focus) {
  /** @type {(points: number[][], group?: unknown) => void} */
  function change(points, group) {
    if (JSON.stringify(points) === JSON.stringify(editing.points)) return;
    editing.points = points;
    draw();
    options.onChange(points, group);
  }
  /** @param {number} index */
  const imageOf = (index) => (options.isMirrored?.() ? editing.points.length - 1 - index : index);
  const editing = {
    points: options.points,
    fewest: options.toScale ? 3 : 2,
    focus,
    /**
     * @param {number} index
     * @param {number[]} place
     * @param {unknown} [group]
     * @param {number} [gap] That a dragged point keeps from its neighbours. One that is typed is sorted in.
     */
    move(index, [x, y], group, gap) {
      const points = [...editing.points];
      const [was, image] = [points[index][0], imageOf(index)];
      if (gap && !options.toScale && x !== was) {
        const [before, after] = [points[index - 1]?.[0] ?? -Infinity, points[index + 1]?.[0] ?? Infinity];
        x =
          x < was
            ? Math.max(x, Math.min(tidy(before + gap), was))
            : Math.min(x, Math.max(tidy(after - gap), was));
      }
      points[image] = [-x, y];
      points[index] = [options.isMirrored?.() && image === index ? 0 : x, y];
      change(options.toScale ? points : points.sort((a, b) => a[0] - b[0]), group);
    },
    /** @param {number[]} place */
    add(place) {
      const { points } = editing;
      if (options.toScale) return editing.insert(nearestPiece(points, place, options.closed) + 1, place);
      if (points.every(([x]) => x !== place[0])) change([...points, place].sort((a, b) => a[0] - b[0]));
    },
    /** @param {number} index */
    addAfter(index) {
      const { points } = editing;
      const [here, next, before] = [points[index], points[index + 1], points[index - 1]];
      const beyond = [tidy(before ? 2 * here[0] - before[0] : here[0] + 1, 6), here[1]];
      editing.insert(index + 1, next ? here.map((value, axis) => tidy((value + next[axis]) / 2, 6)) : beyond);
    },
    /**
     * @param {number} index
     * @param {number[]} place
     */
    insert(index, [x, y]) {
      const image = editing.points.length - index;
      const points = editing.points.toSpliced(index, 0, [x, y]);
      if (options.isMirrored?.() && x)
        points.splice(image + Number(image > index || (image === index && x < 0)), 0, [-x, y]);
      change(points);
    },
    /** @param {number} index */
    remove(index) {
      const points = editing.points.filter((_, other) => other !== index && other !== imageOf(index));
      if (points.length >= editing.fewest) change(points);
    },
  };
  return editing;
}

/**
 * @param {number[][]} points
 * @param {number[]} place
 * @param {boolean} [closed]
 */
function nearestPiece(points, [x, y], closed) {
  const distances = points.slice(0, closed ? undefined : -1).map(([a, b], index) => {
    const [c, d] = points[(index + 1) % points.length];
    const along = ((x - a) * (c - a) + (y - b) * (d - b)) / ((c - a) ** 2 + (d - b) ** 2 || 1);
    const share = Math.min(Math.max(along, 0), 1);
    return Math.hypot(a + share * (c - a) - x, b + share * (d - b) - y);
  });
  return distances.indexOf(Math.min(...distances));
}

/**
 * @param {HTMLElement} element
 * @param {CurveOptions} options
 */
export function mountCurve(element, options) {
  const body = h("tbody");
  const editing = editingOf(options, draw, (index) => {
    for (const line of body.rows) line.classList.toggle("picked", line.sectionRowIndex === index);
    body.rows[index]?.scrollIntoView({ block: "nearest" });
  });
  const plot = curvePlot(options, editing);

  /** @param {number} index */
  function tableRow(index) {
    const cells = [options.x, options.y].map(({ label }, axis) => {
      const name = `${label} of point ${index + 1}`;
      const input = h("input", {
        type: "text",
        inputmode: "decimal",
        "aria-label": name,
        readonly: options.readOnly,
      });
      input.addEventListener("change", () => {
        const value = input.value.trim() ? Number(input.value) : Number.NaN;
        input.ariaInvalid = String(!Number.isFinite(value));
        if (!Number.isFinite(value) || input.value === input.defaultValue) return;
        input.defaultValue = input.value;
        editing.move(index, editing.points[index].with(axis, value));
      });
      return h("td", null, input);
    });
    const quiet = /** @type {const} */ ({ kind: "quiet", iconOnly: true });
    const add = button(`Add a point after point ${index + 1}`, () => editing.addAfter(index), {
      ...quiet,
      icon: "plus",
    });
    const remove = button(`Remove point ${index + 1}`, () => editing.remove(index), {
      ...quiet,
      icon: "close",
    });
    return h("tr", null, cells, h("td", null, !options.readOnly && [add, remove]));
  }

  function draw() {
    plot.draw();
    while (body.rows.length > editing.points.length) body.lastElementChild?.remove();
    while (body.rows.length < editing.points.length) body.append(tableRow(body.rows.length));
    body.querySelectorAll("input").forEach((input, index) => {
      const text = String(tidy(editing.points[index >> 1][index & 1], 6));
      if (input.defaultValue === text) return;
      input.value = input.defaultValue = text;
      input.ariaInvalid = null;
    });
  }

  const titles = [options.x, options.y].map((axis) => h("th", { scope: "col" }, titleOf(axis)));
  const table = h(
    "table",
    { "aria-label": "Points" },
    h("thead", null, h("tr", null, titles, h("td"))),
    body,
  );
  const editor = element.appendChild(
    h("div", { class: "curve" }, plot.element, h("div", { class: "curve-table" }, table)),
  );
  draw();
  return {
    /** @param {number[][]} points */
    update(points) {
      editing.points = points;
      draw();
    },
    dispose() {
      plot.dispose();
      editor.remove();
    },
  };
}
