/** The plot of a curve, whose points are dragged, added by a double click and removed by Delete. */

import { fill, h, svg } from "../frame/dom.js";
import { rangeOf, roundTo, Scale, tidy } from "./scales.js";

/** @import {CurveOptions, Editing} from "./curve.js" */

const MARGIN = { left: 62, right: 14, top: 12, bottom: 42 }; // px
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @param {{label: string, unit: string}} axis */
export const titleOf = ({ label, unit }) => (unit ? `${label} [${unit.replaceAll(" ", "\u00a0")}]` : label);

/**
 * @param {CurveOptions} options
 * @param {Editing} editing
 */
export function curvePlot(options, editing) {
  const [axes, behind, marks] = [svg("g"), svg("g"), svg("g")];
  const line = svg("path", { class: "curve-line" });
  const clip = svg("svg", null, behind, line);
  const plot = svg("svg", { role: "group", "aria-label": "Plot" }, axes, clip, marks);
  const element = h("div", { class: "curve-plot" }, plot);
  let [x, y] = [new Scale(0, 1, 0, 1), new Scale(0, 1, 1, 0)];
  let isDragging = false;

  function fit() {
    const [right, bottom] = [element.clientWidth - MARGIN.right, element.clientHeight - MARGIN.bottom];
    const [width, height] = [right - MARGIN.left, bottom - MARGIN.top];
    if (width <= 0 || height <= 0) return;
    const all = [...editing.points, ...(options.backdrop?.().extent ?? [])];
    let [across, up] = [0, 1].map((axis) => rangeOf(all.map((point) => point[axis])));
    if (options.toScale) {
      const size = Math.max((across[1] - across[0]) / width, (up[1] - up[0]) / height);
      /** @type {(range: number[], pixels: number) => number[]} */
      const widened = ([low, high], pixels) => [-1, 1].map((sign) => (low + high + sign * size * pixels) / 2);
      [across, up] = [widened(across, width), widened(up, height)];
    }
    x = new Scale(across[0], across[1], MARGIN.left, right);
    y = new Scale(up[0], up[1], bottom, MARGIN.top);
    const box = { x: MARGIN.left, y: MARGIN.top, width, height };
    for (const [name, value] of Object.entries(box)) clip.setAttribute(name, String(value));
    clip.setAttribute("viewBox", Object.values(box).join(" "));
    /** @type {(text: string | number, attributes: object) => SVGElement} */
    const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, String(text));
    /** @type {(tick: number, d: string) => SVGElement} */
    const rule = (tick, d) => svg("path", { class: tick ? "curve-grid" : "curve-zero", d });
    fill(
      axes,
      svg("rect", { class: "curve-frame", ...box }),
      x
        .ticks(64)
        .map((tick) => [
          rule(tick, `M${x.pixel(tick)},${MARGIN.top}V${bottom}`),
          label(tick, { x: x.pixel(tick), y: bottom + 16 }),
        ]),
      y
        .ticks(40)
        .map((tick) => [
          rule(tick, `M${MARGIN.left},${y.pixel(tick)}H${right}`),
          label(tick, { x: MARGIN.left - 6, y: y.pixel(tick) + 4, "text-anchor": "end" }),
        ]),
      label(titleOf(options.x), { class: "curve-title", x: MARGIN.left + width / 2, y: bottom + 35 }),
      label(titleOf(options.y), {
        class: "curve-title",
        transform: `translate(13,${MARGIN.top + height / 2})rotate(-90)`,
      }),
    );
  }

  /** @param {number[][]} points */
  const pathOf = (points) => `M${points.map(([a, b]) => `${x.pixel(a)},${y.pixel(b)}`).join(" ")}`;

  function draw() {
    if (!isDragging) fit();
    const { points } = editing;
    const corners = options.steps
      ? points.flatMap((p, i) => (i ? [[p[0], points[i - 1][1]], p] : [p]))
      : points;
    line.setAttribute("d", pathOf(corners) + (options.closed ? "z" : ""));
    const { lines = [], circles = [] } = options.backdrop?.() ?? {};
    fill(
      behind,
      lines.map(({ kind, points }) => svg("path", { class: kind, d: pathOf(points) })),
      circles.map(([a, b, r]) =>
        svg("circle", { class: "curve-pin", cx: x.pixel(a), cy: y.pixel(b), r: r * x.slope }),
      ),
    );
    const count = options.readOnly ? 0 : points.length;
    while (marks.children.length > count) marks.lastElementChild?.remove();
    while (marks.children.length < count) marks.append(mark(marks.children.length));
    [...marks.children].forEach((circle, index) => {
      circle.setAttribute("cx", String(x.pixel(points[index][0])));
      circle.setAttribute("cy", String(y.pixel(points[index][1])));
    });
  }

  /** @param {number} index */
  function mark(index) {
    const attributes = {
      class: "curve-point",
      r: 5,
      tabindex: 0,
      role: "button",
      "aria-label": `Point ${index + 1}`,
    };
    const circle = svg("circle", attributes);
    let nudging = {};
    circle.addEventListener("pointerdown", (down) => {
      const [start, group, moving] = [editing.points[index], {}, new AbortController()];
      circle.setPointerCapture(down.pointerId);
      isDragging = true;
      /** @type {(scale: Scale, from: number, pixels: number) => number} */
      const moved = (scale, from, pixels) =>
        Math.abs(pixels) < 3 ? from : roundTo(from + pixels / scale.slope, scale.step);
      circle.addEventListener(
        "pointermove",
        ({ clientX, clientY }) => {
          const place = [
            moved(x, start[0], clientX - down.clientX),
            moved(y, start[1], clientY - down.clientY),
          ];
          editing.move(index, place, group, x.step);
        },
        moving,
      );
      circle.onlostpointercapture = () => {
        moving.abort();
        isDragging = false;
        draw();
      };
    });
    circle.addEventListener("focus", () => {
      nudging = {};
      editing.focus(index);
    });
    circle.addEventListener("keydown", (event) => {
      const way = ARROWS[event.key];
      if (way) {
        const steps = [x.step, y.step].map((step, axis) => way[axis] * step * (event.shiftKey ? 10 : 1));
        const place = editing.points[index].map((value, axis) =>
          steps[axis] ? tidy(value + steps[axis]) : value,
        );
        editing.move(index, place, nudging, x.step);
      } else if (event.key === "Delete" || event.key === "Backspace") editing.remove(index);
      else if (event.key === "Insert" || event.key === "+") editing.addAfter(index);
      else return;
      event.preventDefault();
    });
    return circle;
  }

  plot.addEventListener("dblclick", (event) => {
    if (options.readOnly || marks.contains(/** @type {Node} */ (event.target))) return;
    const box = plot.getBoundingClientRect();
    editing.add([
      roundTo(x.value(event.clientX - box.left), x.step),
      roundTo(y.value(event.clientY - box.top), y.step),
    ]);
  });
  const observer = new ResizeObserver(draw);
  observer.observe(element);
  return { element, draw, dispose: () => observer.disconnect() };
}
