/** The figures of `grouser check`: at once those of the layout, and on request those of the settled vehicle. */

import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { button } from "../widgets/button.js";

/** @import {Figures} from "./types.js" */

/**
 * @param {HTMLElement} element
 * @param {import("./document.js").OpenDocument} doc
 * @param {AbortSignal} signal
 */
export function mountFigures(element, doc, signal) {
  /** @type {{text: string, figures: Figures} | null} */
  let settled = null;
  const list = h("div", { class: "editor-figure-list", tabindex: 0, role: "group", "aria-label": "Figures" });
  const busy = h("span", {
    class: "spinner",
    role: "status",
    "aria-label": "Settling the vehicle",
    hidden: true,
  });
  const title =
    "Settle the vehicle for its loads at rest, as grouser check does. The first time, this compiles.";
  const settle = button("Check at rest", check, { title });
  element.append(h("header", null, h("span", { class: "caption spacer" }, "Figures"), busy, settle), list);

  async function check() {
    await doc.settled();
    const { path, text, base } = doc.state;
    busy.hidden = false;
    try {
      const { figures, problems } = await api.post("/api/documents/settle", { path, text, base }, signal);
      settled = figures.length ? { text, figures } : null;
      doc.report(text, problems);
      list.querySelector('[aria-label="At rest"]')?.scrollIntoView({ block: "start" });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      busy.hidden = true;
    }
  }

  /** @type {Figures | null | undefined} */
  let shown;
  return doc.subscribe(({ text, figures: laidOut, broken, outdated }) => {
    settle.disabled = broken || outdated;
    const figures = settled?.text === text ? settled.figures : laidOut;
    if (figures === shown) return;
    shown = figures;
    const sections = (figures ?? []).map(([name, rows]) => {
      const pairs = rows.map(([key, amount]) => h("div", null, h("dt", null, key), h("dd", null, amount)));
      return h("section", { "aria-label": name }, h("h3", null, name), h("dl", null, pairs));
    });
    fill(list, figures ? sections : h("p", { class: "muted" }, "Mend the error to see the figures."));
  });
}
