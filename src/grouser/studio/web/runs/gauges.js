/** The instruments over the 3D view. */

import { fill, h } from "../frame/dom.js";
import { fixed, newtons } from "./amounts.js";

/**
 * @typedef {object} Dial
 * @property {string} label
 * @property {string[]} channels one, or those of the left and the right side
 * @property {(value: number) => string} text
 * @property {number} [full] the value that fills a bar; by default, somewhat over the largest so far
 */

/** @type {Dial[]} */
const DIALS = [
  { label: "Slip", channels: ["slip_left", "slip_right"], text: (v) => `${fixed(100 * v, 1)} %`, full: 0.5 },
  { label: "Tension", channels: ["track_tension_left", "track_tension_right"], text: newtons },
  { label: "Top wheel load", channels: ["wheel_load"], text: newtons },
  { label: "Sinkage", channels: ["sinkage"], text: (v) => `${fixed(1000 * v, 0)} mm` },
  { label: "Engine", channels: ["crank_speed"], text: (v) => `${fixed((30 * v) / Math.PI, 0)} rpm` },
  { label: "Gear", channels: ["gear"], text: (v) => (v < 0 ? "R" : v ? fixed(v, 0) : "N") },
  { label: "Turn", channels: ["yaw_rate"], text: (v) => `${fixed((180 * v) / Math.PI, 1)} °/s` },
];

/** @param {Dial} dial */
function dialOf({ label, channels, text, full }) {
  let largest = 1e-9;
  const isPair = channels.length > 1;
  const rows = channels.map((_, side) => ({
    bar: h("i"),
    output: h("b", { role: "group", "aria-label": isPair ? `${label} ${side ? "right" : "left"}` : label }),
  }));
  const element = h(
    "div",
    { class: isPair ? "gauge pair" : "gauge" },
    h("span", { class: "gauge-label" }, label),
    rows.map(({ bar, output }, side) =>
      isPair
        ? h("div", null, h("small", null, "LR"[side]), h("span", { class: "gauge-bar" }, bar), output)
        : output,
    ),
  );
  /** @param {Record<string, number>} readings */
  function show(readings) {
    largest = Math.max(largest, ...channels.map((channel) => readings[channel]));
    rows.forEach(({ bar, output }, side) => {
      const value = readings[channels[side]];
      output.textContent = text(value);
      bar.style.width = `${Math.min(100, (100 * Math.abs(value)) / (full ?? 1.25 * largest))}%`;
      bar.className = value < 0 ? "negative" : "";
    });
  }
  return { element, show };
}

export function newGauges() {
  const speed = h("b", { role: "group", "aria-label": "Speed" });
  const clock = h("b", { role: "group", "aria-label": "Time and distance" });
  const element = h("div", {
    class: "gauges glass",
    role: "group",
    "aria-label": "Instruments",
    hidden: true,
  });
  /** @type {ReturnType<typeof dialOf>[] | null} */
  let dials = null;
  return {
    element,
    reset() {
      dials = null;
    },
    /** @param {import("../../../results/renderer/live.js").Frame} frame */
    show({ time, readings }) {
      if (!dials) {
        dials = DIALS.filter((dial) => dial.channels.every((name) => name in readings)).map(dialOf);
        const main = h(
          "div",
          { class: "gauge speed" },
          h("div", null, speed, h("small", null, "km/h")),
          clock,
        );
        fill(
          element,
          main,
          dials.map((dial) => dial.element),
        );
        element.hidden = false;
      }
      speed.textContent = fixed(3.6 * readings.speed, 1);
      clock.textContent = `${fixed(time, 1)} s · ${fixed(readings.distance, 1)} m`;
      for (const dial of dials) dial.show(readings);
    },
  };
}
