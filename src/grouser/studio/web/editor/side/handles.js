/** The parts of a side view that are picked, dragged, and nudged with the arrow keys. */

import { powerBelow, roundTo, tidy } from "../../curves/scales.js";
import { svg } from "../../frame/dom.js";
import { commitField } from "../sending.js";

/** @import {Change, Handle} from "../types.js" */
/**
 * @typedef {object} Stage
 * @property {import("../document.js").OpenDocument} doc
 * @property {() => number} scale In px for a mm.
 * @property {() => number} nudge In m.
 * @property {(handle: Handle) => void} pick
 * @property {(move: {label: string, x: number, y: number} | null) => void} preview Where a dragged part is.
 */

const SLACK = 4; // px within which a coordinate stays as it is, so that a wheel can be moved along one axis
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * The changes that move a part by these distances in x and z, in m.
 * @param {Handle} handle
 * @param {number[]} shifts
 * @returns {Change[]}
 */
function changesOf({ moves }, shifts) {
  const moved = moves.map((move, axis) => ({ ...move, shift: shifts[axis] })).filter(({ shift }) => shift);
  return [
    ...moved.flatMap(({ seed }) => (seed ? [seed] : [])),
    ...moved.map(({ path, si, shift }) => ({
      path,
      si: Math.abs(si + shift) < 1e-9 ? 0 : tidy(si + shift, 12),
      unit: "m",
    })),
  ];
}

/**
 * A step of about this size, in m, that is round in the unit of each coordinate.
 * @param {Handle} handle
 * @param {number} step
 */
const stepsOf = ({ moves }, step) => moves.map(({ size }) => size * powerBelow(step / size));

/**
 * @param {Stage} stage
 * @param {Handle} first
 */
export function handleOf(stage, first) {
  let handle = first;
  const ring = svg("circle", { class: "side-ring" });
  const glyph = {
    wheel: "M-4,0h8M0,-4v8",
    centre: "M0,0h6a6,6 0 0 1 -6,6zM0,0h-6a6,6 0 0 1 6,-6z",
    point: "",
    corner: "",
  };
  const name = svg("text", { x: 10, y: 4 }, first.mark === "point" && first.label);
  const element = svg(
    "g",
    { class: `side-handle ${first.mark}`, tabindex: 0, role: "button", "aria-label": first.label },
    svg("title", null, first.label),
    ring,
    svg("path", { d: glyph[first.mark] }),
    name,
  );

  /** Starts a gesture. It moves the part from where all earlier edits leave it, so that it takes none of them back. */
  function gesture() {
    /** @type {Handle | undefined} */
    let start;
    const options = { group: {}, fromStart: true };
    /** @param {number[]} shifts */
    return (shifts) =>
      stage.doc.edit(() => {
        start ??= handle;
        return changesOf(start, shifts);
      }, options);
  }

  element.addEventListener("pointerdown", (down) => {
    if (down.button) return;
    down.stopPropagation();
    commitField();
    stage.pick(handle);
    if (stage.doc.state.outdated) return;
    const [start, shift, moving] = [handle, gesture(), new AbortController()];
    const metres = 1 / (1000 * stage.scale());
    const steps = stepsOf(start, 3 * metres);
    let shifts = [0, 0];
    /** @param {number[]} next */
    function moveBy(next) {
      if (next.join() === shifts.join()) return;
      shifts = next;
      stage.preview({ label: start.label, x: start.x + 1000 * shifts[0], y: start.y - 1000 * shifts[1] });
      shift(shifts);
    }
    /** @param {PointerEvent} event */
    function follow({ clientX, clientY, shiftKey }) {
      const pixels = [clientX - down.clientX, down.clientY - clientY];
      if (shiftKey) pixels[Math.abs(pixels[0]) < Math.abs(pixels[1]) ? 0 : 1] = 0;
      moveBy(pixels.map((px, axis) => (Math.abs(px) < SLACK ? 0 : roundTo(px * metres, steps[axis]))));
    }
    /** @param {KeyboardEvent} event */
    function cancel({ key }) {
      if (key !== "Escape") return;
      moveBy([0, 0]);
      moving.abort();
    }
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", follow, moving);
    addEventListener("keydown", cancel, moving);
    element.onlostpointercapture = async () => {
      moving.abort();
      await stage.doc.settled();
      stage.preview(null);
    };
  });

  // Presses that come before the last has been answered add up from where the part was at the first of them.
  /** @type {{shift: ReturnType<typeof gesture>, shifts: number[], waiting: number} | null} */
  let nudging = null;
  element.addEventListener("keydown", async (event) => {
    if (event.key === "Enter" || event.key === " ") return stage.pick(handle);
    const way = ARROWS[event.key];
    if (!way || (stage.doc.state.outdated && !nudging)) return;
    event.preventDefault();
    nudging ??= { shift: gesture(), shifts: [0, 0], waiting: 0 };
    const own = nudging;
    const steps = stepsOf(handle, stage.nudge() * (event.shiftKey ? 10 : event.altKey ? 0.1 : 1));
    own.shifts = own.shifts.map((shift, axis) => roundTo(shift + way[axis] * steps[axis], 1e-12));
    own.waiting++;
    await own.shift(own.shifts).finally(() => {
      if (!--own.waiting) nudging = null;
    });
  });

  return {
    element,
    /**
     * @param {Handle} next
     * @param {number} x In px.
     * @param {number} y
     */
    place(next, x, y) {
      handle = next;
      element.setAttribute("transform", `translate(${x},${y})`);
      const size = { wheel: Math.max(next.radius * stage.scale(), 6), centre: 6, point: 4.5, corner: 4 };
      ring.setAttribute("r", String(size[next.mark]));
    },
  };
}
