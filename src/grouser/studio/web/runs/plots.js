/** Live plots of chosen channels. The whole history of every channel is at hand, so a new choice shows all of it. */

import { fill, h } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { shownUnit } from "./amounts.js";
import { drawChart } from "./chart.js";

/** @typedef {{name: string, unit: string, meaning: string, has_parts: boolean}} Channel */

const USUAL = ["speed", "sprocket_torque_left", "wheel_load_left", "wheel_load", "acceleration_z"];
const [FIRST_PLOTS, MOST_PLOTS] = [3, 8];
const REMEMBERED = "grouser.plots";

export function newPlots() {
  /** @type {Channel[]} */
  let channels = [];
  /** @type {Map<string, {lows: Float32Array, highs: Float32Array}>} */
  const blocks = new Map();
  let [blockBins, bins, request] = [1, { count: 0, seconds: 1 }, 0];
  /** @type {ReturnType<typeof newPlot>[]} */
  let plots = [];
  const list = h("div", { class: "plots-list" });
  const add = button("Add a plot", () => choose([...chosen(), unplotted()[0] ?? channels[0].name], true), {
    kind: "quiet",
    icon: "plus",
    disabled: true,
  });
  const heading = h("header", { class: "row" }, h("span", { class: "caption spacer" }, "Channels"), add);
  const element = h("section", { class: "plots", "aria-label": "Plots" }, heading, list);
  const sizes = new ResizeObserver(redraw);
  sizes.observe(list);

  const chosen = () => plots.map((plot) => plot.menu.value);
  const unplotted = () => channels.map(({ name }) => name).filter((name) => !chosen().includes(name));

  /** @type {(names: string[], isByUser: boolean) => void} */
  function choose(names, isByUser) {
    plots = names.map(newPlot);
    fill(
      list,
      plots.map((plot) => plot.element),
    );
    add.disabled = names.length >= MOST_PLOTS;
    if (isByUser) remember();
    redraw();
  }

  function remember() {
    localStorage.setItem(REMEMBERED, chosen().join(" "));
    redraw();
  }

  /** @type {(name: string, place: number) => {menu: HTMLSelectElement, element: HTMLElement, draw: () => void}} */
  function newPlot(name, place) {
    const options = channels.map((channel) =>
      h("option", { value: channel.name, selected: channel.name === name }, channel.name),
    );
    const menu = h("select", { "aria-label": `Channel ${place + 1}`, onchange: remember }, options);
    const [canvas, unitText] = [h("canvas", { role: "img" }), h("span", { class: "muted spacer" })];
    const remove = button(`Remove plot ${place + 1}`, () => choose(chosen().toSpliced(place, 1), true), {
      kind: "quiet",
      icon: "close",
      iconOnly: true,
    });
    function draw() {
      const channel = channels[menu.selectedIndex];
      const [lows, highs] = [column("lows", menu.selectedIndex), column("highs", menu.selectedIndex)];
      const largest = Math.max(0, ...[...lows, ...highs].filter(Number.isFinite).map(Math.abs));
      const [unit, size] = shownUnit(channel.name, channel.unit, largest);
      unitText.textContent = [unit, channel.has_parts && "largest"].filter(Boolean).join(", ");
      menu.title = channel.meaning;
      canvas.ariaLabel = `${channel.name} against time`;
      Object.assign(canvas.dataset, { seconds: bins.count * bins.seconds, largest });
      const [shownLows, shownHighs] = [lows, highs].map((values) => values.map((value) => value / size));
      drawChart(canvas, { lows: shownLows, highs: shownHighs, seconds: bins.seconds });
    }
    const top = h("div", { class: "row" }, menu, unitText, remove);
    return { menu, draw, element: h("div", { class: "plots-plot" }, top, canvas) };
  }

  /** @type {(side: "lows" | "highs", index: number) => number[]} */
  const column = (side, index) =>
    Array.from({ length: bins.count }, (_, bin) => {
      const block = blocks.get(`samples/${Math.floor(bin / blockBins)}`);
      return block?.[side][(bin % blockBins) * channels.length + index] ?? Number.NaN;
    });

  function redraw() {
    request ||= requestAnimationFrame(() => {
      request = 0;
      if (list.clientWidth) for (const plot of plots) plot.draw();
    });
  }

  /** @param {{channels: Channel[], block: number}} opening */
  function begin(opening) {
    const names = opening.channels.map(({ name }) => name);
    const isSame = names.join() === channels.map(({ name }) => name).join();
    [channels, blockBins, bins] = [opening.channels, opening.block, { count: 0, seconds: 1 }];
    blocks.clear();
    if (isSame) return redraw();
    const known = (localStorage.getItem(REMEMBERED) ?? "").split(" ").filter((name) => names.includes(name));
    const usual = [...new Set([...USUAL.filter((name) => names.includes(name)), ...names])];
    choose(known.length ? known : usual.slice(0, FIRST_PLOTS), false);
  }

  return {
    element,
    /** @type {(key: string, value: any) => void} */
    take(key, value) {
      if (key === "channels") begin(value);
      else if (key.startsWith("samples/")) blocks.set(key, value);
      else if (key === "bins") {
        bins = value;
        redraw();
      }
    },
    dispose() {
      cancelAnimationFrame(request);
      sizes.disconnect();
    },
  };
}
