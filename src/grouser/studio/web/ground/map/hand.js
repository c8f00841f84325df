/** What the pointer and the keys do on the map, with each tool. */

import { distance } from "./drawing.js";

/** @typedef {import("../types.js").Place} Place */
/** @typedef {import("../types.js").Gesture} Gesture */
/** @typedef {{part: string, index: number, handle: string}} Grip */

const SLACK = 4; // pixels that a click may move
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Hand {
  /** @type {Place | null} The place under the pointer. */
  place = null;
  /** @type {Place[]} The points or corners that the tool has put down. */
  sketch = [];
  /** @type {{spot: Place, grabbed: Place, grip: Grip | null, isDrag: boolean} | null} */
  held = null;

  /**
   * @param {HTMLElement} element
   * @param {import("../scene.js").Scene} scene
   * @param {import("./viewport.js").Viewport} view
   * @param {{onView: () => void, onPointer: () => void}} listeners
   */
  constructor(element, scene, view, { onView, onPointer }) {
    this.scene = scene;
    this.view = view;
    this.onView = onView;
    /** @type {(event: MouseEvent) => Place} */
    const spotOf = ({ clientX, clientY }) => {
      const { left, top } = element.getBoundingClientRect();
      return [clientX - left, clientY - top];
    };
    element.addEventListener("pointerdown", (event) => {
      if (event.button > 1) return;
      element.setPointerCapture(event.pointerId);
      // The shape under the pointer is drawn anew at once, so the browser would not give the map the focus.
      event.preventDefault();
      element.focus({ preventScroll: true, ...{ focusVisible: false } });
      this.#press(spotOf(event), event.button ? null : event.target);
    });
    element.addEventListener("pointermove", (event) => {
      this.#move(spotOf(event));
      onPointer();
    });
    element.addEventListener("pointerup", async (event) => {
      const done = this.#release(spotOf(event), event.button === 0);
      onPointer();
      await done;
    });
    element.addEventListener("pointercancel", () => this.#cancel());
    element.addEventListener("pointerleave", () => {
      this.place = null;
      onPointer();
    });
    element.addEventListener("wheel", (event) => {
      event.preventDefault();
      view.zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), spotOf(event));
      onView();
    });
    element.addEventListener("keydown", (event) => this.#key(event));
    scene.watch(["tool"], () => {
      this.sketch = [];
    });
  }

  /**
   * @param {Place} spot
   * @param {EventTarget | null} target
   */
  #press(spot, target) {
    const { scene } = this;
    const data =
      target instanceof SVGElement &&
      /** @type {SVGElement | null} */ (target.closest("[data-part]"))?.dataset;
    /** @type {Grip | null} */
    let grip = null;
    if (data && scene.tool.name === "select" && !scene.refusal) {
      grip = { part: data.part ?? "", index: Number(data.index), handle: data.handle ?? "" };
      if (grip.part === "start" && !scene.plan?.start?.is_movable) grip = null;
    }
    this.held = { spot, grabbed: this.view.toMap(spot), grip, isDrag: false };
  }

  /** @param {Place} spot */
  #move(spot) {
    const { held, scene, view } = this;
    if (held && !held.isDrag && distance(spot, held.spot) > SLACK) {
      held.isDrag = true;
      // A zone may fill the screen, so a drag on one that is not selected moves the map.
      const { part, index } = scene.selection ?? {};
      if (held.grip?.part === "zone" && !(part === "zone" && index === held.grip.index)) held.grip = null;
      if (held.grip) this.#select(held.grip);
    }
    if (held?.isDrag && held.grip) scene.try(this.#gesture(held.grip, held.grabbed, view.toMap(spot)));
    else if (held?.isDrag) {
      view.pin(held.grabbed, spot);
      this.onView();
    }
    this.place = view.toMap(spot);
  }

  /**
   * @param {Place} spot
   * @param {boolean} isMainButton
   */
  #release(spot, isMainButton) {
    const { held, scene } = this;
    this.held = null;
    if (!held || !isMainButton) return;
    const at = this.view.toMap(spot);
    if (held.grip && (held.isDrag || held.grip.part === "between"))
      return scene.act(this.#gesture(held.grip, held.grabbed, at));
    if (held.isDrag) return;
    return scene.tool.name === "select" ? this.#select(held.grip) : this.#put(at);
  }

  #cancel() {
    this.held = null;
    this.scene.dropPreview();
  }

  /** @param {Grip | null} grip */
  #select(grip) {
    const part = /** @type {import("../types.js").Selection["part"]} */ (grip?.part);
    this.scene.select(grip && grip.part !== "between" ? { part, index: grip.index } : null);
  }

  /**
   * @param {Grip} grip
   * @param {Place} grabbed
   * @param {Place} at
   * @returns {Gesture}
   */
  #gesture({ part, index, handle }, grabbed, at) {
    if (part === "between") return { do: "add_point", index, at };
    if (part === "point") return { do: "drag_point", index, grabbed, at };
    if (part === "start") return { do: "drag_start", handle, grabbed, at };
    if (part === "zone")
      return { do: "drag_zone", index, corner: handle === "body" ? null : Number(handle), grabbed, at };
    const edge = this.scene.plan?.obstacles[index]?.handles[handle]; // It moves as far as its handle does.
    const to = edge ? at.map((value, axis) => value + edge[axis] - grabbed[axis]) : at;
    return { do: "drag_obstacle", index, handle, grabbed, at: to };
  }

  /**
   * A click with a tool that puts something down. A second click on the last place ends the drawing.
   * @param {Place} at
   */
  async #put(at) {
    const { scene, sketch } = this;
    const { name, kind } = scene.tool;
    const isNear = (/** @type {Place | undefined} */ place) =>
      place && distance(place, at) < 2 * SLACK * this.view.pixel;
    if (name === "obstacle") {
      this.#endTool();
      await scene.act({ do: "add_obstacle", kind, at });
      const count = [scene.doc.state.data.ground?.obstacles ?? []].flat().length;
      return scene.select({ part: "obstacle", index: count - 1 });
    }
    if (isNear(sketch.at(-1)) || (name === "zone" && isNear(sketch[0]))) return this.#finish();
    const start = scene.plan?.start?.at;
    sketch.push(start && !sketch.length && name !== "zone" && isNear(start) ? start : at);
    if (name === "ends" && sketch.length === 2) {
      scene.change("marks", { ends: sketch });
      this.#endTool();
    } else if (name === "route" && sketch.length === 2)
      await scene.act({ do: "draw_route", points: [...sketch] });
    else if (name === "extend" || (name === "route" && sketch.length > 2))
      await scene.act({ do: "add_point", at });
  }

  #endTool() {
    this.scene.change("tool", { tool: { name: "select" } });
  }

  async #finish() {
    const { sketch: corners, scene } = this;
    const { name, kind } = scene.tool;
    this.#endTool();
    if (name === "zone" && corners.length > 2) await scene.act({ do: "add_zone", soil: kind, corners });
  }

  /** @param {KeyboardEvent} event */
  async #key(event) {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { scene, view } = this;
    if (key === "Enter") return this.#finish();
    if (key === "Delete" || key === "Backspace") return scene.remove();
    if (key === "Escape") {
      if (this.held) return this.#cancel();
      return scene.tool.name === "select" ? scene.select(null) : this.#endTool();
    }
    if (["+", "=", "-"].includes(key)) view.zoom(key === "-" ? 1 / 1.5 : 1.5);
    else if (key in NUDGES) {
      event.preventDefault();
      const [x, y] = NUDGES[/** @type {keyof NUDGES} */ (key)];
      const { selection } = scene;
      const far = view.pixel * (selection ? (event.shiftKey ? 20 : 2) : 60);
      const from = view.centre;
      /** @type {Place} */
      const to = [from[0] + x * far, from[1] + y * far];
      if (selection) return scene.act(this.#gesture({ ...selection, handle: "body" }, from, to));
      view.centre = to;
    } else return;
    this.onView();
  }
}
