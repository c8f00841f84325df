import { fill, h } from "../../frame/dom.js";

/**
 * Puts errors and warnings under their field.
 * @param {HTMLElement} element
 * @param {import("../types.js").Problem[]} problems
 */
export function showProblems(element, problems) {
  element.hidden = !problems.length;
  if (element.textContent === problems.map(({ remedy }) => remedy).join("")) return;
  fill(
    element,
    problems.map(({ severity, remedy }) => h("p", { class: severity }, remedy)),
  );
}
