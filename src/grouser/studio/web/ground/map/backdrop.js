/** The canvas under the drawing: relief, mobility and grid. It shows what it has while it asks for the window in sight. */

import { h } from "../../frame/dom.js";
import { roundStep, toStep } from "../format.js";
import { messageOf } from "../scene.js";
import { MobilityCells } from "./mobility.js";
import { Relief } from "./relief.js";

const REST = 120; // ms without a move of the view, after which its window is asked for

export class Backdrop {
  element = h("canvas");
  /** @type {Relief | null} */
  relief = null;
  /** @type {MobilityCells | null} */
  cells = null;
  /** @type {string | null} Why there is no relief or no mobility. */
  problem = null;
  /** How many answers it waits for. */
  pending = 0;
  #wanted = { relief: "", layer: "" };
  #timer = 0;

  /**
   * @param {import("../scene.js").Scene} scene
   * @param {import("./viewport.js").Viewport} view
   * @param {() => void} onChange
   */
  constructor(scene, view, onChange) {
    this.scene = scene;
    this.view = view;
    this.onChange = onChange;
  }

  /** Asks for whatever the view, the plan or the layer has outdated. */
  update() {
    const { plan, layer, plannedText: text } = this.scene;
    if (!plan || !this.view.width) return;
    const window = this.view.window();
    const wanted = {
      relief: JSON.stringify([window, plan.ground.relief]),
      layer: JSON.stringify([window, layer?.map, layer?.band, layer?.shows]),
    };
    if (!layer) this.cells = null;
    if (this.#timer) this.pending -= 1;
    clearTimeout(this.#timer);
    this.#timer = 0;
    if (wanted.relief === this.#wanted.relief && wanted.layer === this.#wanted.layer) return;
    this.pending += 1;
    this.#timer = setTimeout(async () => {
      const had = this.#wanted;
      [this.#wanted, this.#timer, this.problem] = [wanted, 0, null];
      try {
        if (had.relief !== wanted.relief) {
          const answer = await this.scene.ask("relief", { text, window }, true);
          if (answer && plan.ground.frame === this.scene.plan?.ground.frame)
            this.relief = new Relief(answer, plan.ground.bounds !== null);
        }
        if (layer && had.layer !== wanted.layer) {
          const answer = await this.scene.ask(
            "layer",
            { text, window, map: layer.map, band: layer.band },
            true,
          );
          if (answer && layer === this.scene.layer) this.cells = new MobilityCells(answer, layer);
        }
      } catch (error) {
        [this.problem, this.cells, this.#wanted] = [messageOf(error), null, { relief: "", layer: "" }];
      }
      this.pending -= 1;
      this.onChange();
    }, REST);
  }

  draw() {
    const { width, height } = this.view;
    Object.assign(this.element, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = this.element.getContext("2d");
    if (!context) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    const { relief, cells } = this;
    if (relief) {
      if (cells) context.filter = "grayscale(1) contrast(0.5) brightness(1.42)";
      this.#within(context, relief.window, (size) => {
        context.drawImage(relief.picture, 0, 0);
        context.filter = "none";
        context.transform(1, 0, 0, -1, 0.5, relief.window.rows - 0.5);
        Object.assign(context, { lineWidth: 0.7 / size, strokeStyle: "rgb(96 78 52 / 30%)" });
        context.stroke(relief.contours);
      });
      context.filter = "none";
    }
    if (cells) {
      this.#within(context, cells.window, () => {
        Object.assign(context, {
          globalCompositeOperation: "multiply",
          globalAlpha: 0.75,
          imageSmoothingEnabled: false,
        });
        context.drawImage(cells.picture, 0, 0);
      });
    }
    if (this.scene.plan && !this.scene.plan.ground.bounds) this.#grid(context);
  }

  /**
   * Draws in the pixels of a window's picture.
   * @param {CanvasRenderingContext2D} context
   * @param {import("../types.js").Window} window
   * @param {(size: number) => void} draw takes the size of such a pixel on the screen
   */
  #within(context, { x, y, step, rows }, draw) {
    const size = step / this.view.pixel;
    context.save();
    context.transform(size, 0, 0, size, ...this.view.toScreen([x - step / 2, y + (rows - 0.5) * step]));
    draw(size);
    context.restore();
  }

  /** @param {CanvasRenderingContext2D} context */
  #grid(context) {
    const { view } = this;
    const step = roundStep(110 * view.pixel);
    const [low, high] = [view.toMap([0, view.height]), view.toMap([view.width, 0])];
    const style = getComputedStyle(this.element);
    context.font = `10.5px ${style.fontFamily}`;
    for (const axis of [0, 1]) {
      for (let count = Math.ceil(low[axis] / step); count * step < high[axis]; count += 1) {
        const at = Math.round(view.toScreen([count * step, count * step])[axis]);
        context.fillStyle = `rgb(27 36 48 / ${count ? 7 : 22}%)`;
        if (axis) context.fillRect(0, at, view.width, 1);
        else context.fillRect(at, 0, 1, view.height);
        context.fillStyle = style.color;
        if (!axis) context.fillText(toStep(count * step, step), at + 4, 13);
        else if (at > 32) context.fillText(toStep(count * step, step), 4, at - 4);
      }
    }
  }
}
