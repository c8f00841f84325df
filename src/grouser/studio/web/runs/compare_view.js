/** The comparison of the runs that the address names. */

import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { busyState } from "../widgets/states.js";
import { commandLine, framedPage } from "./parts.js";

/**
 * @param {HTMLElement} element
 * @param {import("../frame/router.js").Context} context
 */
export async function mount(element, { query, signal, setTitle }) {
  const paths = [...query.values()];
  setTitle("Comparison");
  fill(element, busyState("Comparing…"));
  const { page, command } = await api.post("/api/runs/compare", { paths }, signal);
  fill(
    element,
    h(
      "div",
      { class: "toolbar" },
      h("h2", { class: "run-title" }, `${paths.length} runs`),
      commandLine(command),
    ),
    framedPage("Comparison", page),
  );
}
