/** The 3D view of a run or a drive, with its instruments and its choices of camera and colour. */

import { LiveCanvas } from "../../../results/renderer/live.js";
import { CAMERAS } from "../../../results/renderer/orbit.js";
import { fill, h } from "../frame/dom.js";
import { emptyState } from "../widgets/states.js";
import { newtons } from "./amounts.js";
import { newGauges } from "./gauges.js";

/** @type {Record<string, number[]>} */
const VIEWS = {
  chase: [-152, 15, 4.4],
  corner: [-55, 17, 4.2],
  behind: [180, 16, 5.2],
  side: CAMERAS.side,
  above: [180, 88, 14],
};
const READING = 100; // ms between changes of the instruments, which could not be read at every frame

/** @param {string} firstCamera */
export function newViewport(firstCamera) {
  const canvas = h("canvas", { role: "img", "aria-label": "The vehicle on its ground" });
  const gauges = newGauges();
  const camera = h(
    "select",
    { "aria-label": "Camera", title: "Drag to turn, scroll to zoom, shift-drag to move", onchange: aim },
    Object.keys(VIEWS).map((name) => h("option", { selected: name === firstCamera }, name)),
  );
  const colouring = h("select", { "aria-label": "Colour", onchange: recolour });
  const [ramp, top] = [h("div", { class: "viewport-ramp" }), h("span")];
  const legend = h("div", { class: "viewport-legend" }, h("span", null, "0"), ramp, top);
  const choices = h(
    "div",
    { class: "viewport-choices glass", hidden: true },
    h("label", null, "Camera", camera),
    h("label", null, "Colour", colouring),
    legend,
  );
  const element = h("div", { class: "viewport" }, canvas, choices, gauges.element);
  /** @type {LiveCanvas | null} */
  let live = null;
  /** @type {import("../../../results/renderer/live.js").Frame | null} */
  let frame = null;
  let [reading, received] = [0, 0];

  /** WebGL is started only for a scene, which a rig never has. */
  function begin() {
    live = new LiveCanvas(canvas, (text) => {
      canvas.replaceWith(emptyState({ icon: "warning", title: "No 3D view", text }));
      choices.hidden = true;
    });
    choices.hidden = false;
    aim();
  }

  function aim() {
    live?.orbit.aim(VIEWS[camera.value]);
    live?.redraw();
  }

  function recolour() {
    if (live) live.colouring = colouring.selectedIndex;
    live?.redraw();
    read();
  }

  function read() {
    reading = 0;
    if (!frame) return;
    gauges.show(frame);
    const scale = frame.colourings[colouring.selectedIndex];
    legend.hidden = !scale;
    if (scale) top.textContent = `≥ ${newtons(scale.highest)}`;
  }

  return {
    element,
    /** @type {(key: string, value: any) => void} */
    take(key, value) {
      if (key === "scene") {
        if (!live) begin();
        /** @type {import("../../../results/renderer/live.js").LiveScene} */
        const scene = value;
        const names = [...scene.colourings.map(({ name }) => name), "none"];
        const chosen = colouring.value;
        fill(
          colouring,
          names.map((name) => h("option", { selected: name === chosen }, name)),
        );
        ramp.style.background = `linear-gradient(to right, ${scene.load_colours.map((rgb) => `rgb(${rgb})`)})`;
        frame = null;
        gauges.reset();
        recolour();
      } else if (key === "frame") {
        frame = value;
        Object.assign(element.dataset, { time: value.time, received: ++received });
        reading ||= setTimeout(read, READING);
      }
      live?.take(key, value);
    },
    nextCamera() {
      camera.selectedIndex = (camera.selectedIndex + 1) % camera.length;
      aim();
    },
    dispose() {
      clearTimeout(reading);
      live?.dispose();
    },
  };
}
