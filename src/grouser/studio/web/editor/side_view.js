/** The vehicle from the side, with its dimensions. It follows the document, and its parts can be dragged. */

import { fill, h, loadStyle, svg } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { emptyState } from "../widgets/states.js";
import { dotted, isUnder } from "./paths.js";
import { dimensions, lengthText } from "./side/dimensions.js";
import { handleOf } from "./side/handles.js";

/** @import {Drawing, KeyPath} from "./types.js" */

await loadStyle(import.meta.resolve("./side/side.css"));

const MARGIN = { left: 46, right: 52, top: 46, bottom: 84 }; // px, for the dimensions and the buttons
const HOW = "Drag a wheel, or pick one and use the arrow keys";

/**
 * @param {HTMLElement} element
 * @param {import("./document.js").OpenDocument} doc
 * @param {{onSelect?: (path: KeyPath) => void}} [options] `onSelect` is told the table of the part that is picked.
 */
export function mountSideView(element, doc, { onSelect } = {}) {
  const [parts, measures, marks] = [
    svg("g", { class: "side-parts" }),
    svg("g", { class: "side-measures" }),
    svg("g"),
  ];
  const picture = svg("svg", { role: "group", "aria-label": "Side view" }, parts, measures, marks);
  const caption = h("span", { class: "side-caption" });
  const sides = ["Left", "Right"].map((side) => button(side, () => showSide(side.toLowerCase())));
  const fit = button("Fit the view", () => look(null), { icon: "fit", iconOnly: true });
  const tools = h("div", { class: "side-tools" }, caption, h("span", { class: "side-sides" }, sides), fit);
  const empty = emptyState({
    icon: "vehicle",
    title: "Nothing to draw yet",
    text: "Mend the error to see the vehicle.",
  });
  const view = element.appendChild(h("div", { class: "side" }, picture, tools, empty));

  let camera = { scale: 1, left: 0, top: 0 }; // px for a mm, and where the paper's origin is
  let isFitted = true;
  /** @type {{label: string, x: number, y: number} | null} */
  let dragged = null;
  /** @type {{table: KeyPath, label?: string}} */
  let picked = { table: ["none"] };
  /** @type {Map<string, ReturnType<typeof handleOf>>} */
  const handles = new Map();
  /** @type {Drawing | null} */
  let drawn = null;
  /** @type {import("./side/handles.js").Stage} */
  const stage = {
    doc,
    scale: () => camera.scale,
    nudge: () => (drawn ? drawn.box[2] - drawn.box[0] : 0) / 3e5,
    pick({ table, label }) {
      picked = { table, label };
      draw();
      onSelect?.(table);
    },
    preview(move) {
      dragged = move;
      draw();
    },
  };

  /** @param {string} side */
  function showSide(side) {
    doc.side = side;
    return doc.recheck();
  }

  /** @param {typeof camera | null} wanted */
  function look(wanted) {
    isFitted = !wanted;
    camera = wanted ?? camera;
    draw();
  }

  /** @param {number[]} box */
  function fitted([left, top, right, bottom]) {
    const width = Math.max(view.clientWidth - MARGIN.left - MARGIN.right, 20);
    const height = Math.max(view.clientHeight - MARGIN.top - MARGIN.bottom, 20);
    const scale = Math.min(width / (right - left), height / (bottom - top));
    return {
      scale,
      left: MARGIN.left + (width - scale * (left + right)) / 2,
      top: MARGIN.top + (height - scale * (top + bottom)) / 2,
    };
  }

  function draw() {
    const { drawing, outdated } = doc.state;
    empty.hidden = Boolean(drawing);
    tools.hidden = !drawing;
    view.classList.toggle("outdated", outdated);
    if (!drawing) return;
    if (isFitted && !dragged) camera = fitted(drawing.box);
    const { scale, left, top } = camera;
    const lens = {
      x: (/** @type {number} */ x) => left + scale * x,
      y: (/** @type {number} */ y) => top + scale * y,
    };
    if (drawn !== drawing) {
      fill(
        parts,
        drawing.paths.map(([layer, d]) => svg("path", { class: layer, d })),
      );
    }
    drawn = drawing;
    parts.setAttribute("transform", `translate(${left},${top})scale(${scale})`);
    fill(measures, dimensions(drawing, lens, view.clientWidth));
    sides.forEach((one, index) => {
      one.hidden = !drawing.has_sides;
      one.ariaPressed = String((drawing.side === "right") === Boolean(index));
    });

    /** @param {KeyPath} table */
    const isPicked = (table) =>
      isUnder(picked.table, table) && !(table.length === 1 && picked.table[1] === "shapes");
    const shown = drawing.handles.filter(({ mark }) => mark !== "corner" || picked.table[0] === "hull");
    const keys = shown.map(
      ({ label, table, mark }) => `${mark} ${label} ${mark === "wheel" ? "" : dotted(table)}`,
    );
    for (const [key, handle] of handles) {
      if (keys.includes(key)) continue;
      handle.element.remove();
      handles.delete(key);
    }
    let words = outdated ? "This is the last vehicle without an error" : HOW;
    shown.forEach((handle, index) => {
      const own = handles.get(keys[index]) ?? handleOf(stage, handle);
      if (!handles.has(keys[index])) marks.append(own.element);
      handles.set(keys[index], own);
      const { x, y } = dragged?.label === handle.label ? dragged : handle;
      own.place(handle, lens.x(x), lens.y(y));
      own.element.classList.toggle(
        "picked",
        picked.label ? picked.label === handle.label : isPicked(handle.table),
      );
      if (picked.label !== handle.label || outdated) return;
      words = `${handle.label}:  x ${lengthText(drawing, x)},  z ${lengthText(drawing, -y)} ${drawing.unit.name}`;
    });
    fill(caption, words);
  }

  picture.addEventListener("pointerdown", (down) => {
    const [start, moving] = [camera, new AbortController()];
    if (down.target instanceof Element && down.target.matches(".hull, .link, .pin, .guide")) {
      const track = drawn?.handles.find(({ table }) => table[0] === "track");
      picked = { table: down.target.matches(".hull") || !track ? ["hull"] : ["track", "link"] };
      draw();
      onSelect?.(picked.table);
    }
    /** @param {PointerEvent} event */
    function pan({ clientX, clientY }) {
      const [x, y] = [clientX - down.clientX, clientY - down.clientY];
      if (Math.hypot(x, y) > 4) look({ ...start, left: start.left + x, top: start.top + y });
    }
    picture.setPointerCapture(down.pointerId);
    picture.addEventListener("pointermove", pan, moving);
    picture.addEventListener("lostpointercapture", () => moving.abort(), moving);
  });
  picture.addEventListener("wheel", (event) => {
    event.preventDefault();
    const box = picture.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const least = drawn ? fitted(drawn.box).scale / 4 : camera.scale;
    const scale = Math.min(Math.max(camera.scale * 1.002 ** -event.deltaY, least), 200 * least);
    const factor = scale / camera.scale;
    look({ scale, left: x + (camera.left - x) * factor, top: y + (camera.top - y) * factor });
  });

  const observer = new ResizeObserver(draw);
  observer.observe(view);
  const unsubscribe = doc.subscribe(({ drawing, outdated }) => {
    if (drawing !== drawn || outdated !== view.classList.contains("outdated") || !drawing) draw();
  });
  return {
    /**
     * Marks the parts that a key belongs to.
     * @param {KeyPath} path
     */
    select(path) {
      picked = { table: path };
      draw();
    },
    dispose() {
      unsubscribe();
      observer.disconnect();
      view.remove();
    },
  };
}
