/** The list of a document's errors and warnings, which is hidden while there are none. */

import { fill, h, loadStyle } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { icon } from "../widgets/icons.js";
import { dotted } from "./paths.js";

await loadStyle(import.meta.resolve("./editor.css"));

/**
 * @param {HTMLElement} element
 * @param {import("./document.js").OpenDocument} doc
 * @param {(problem: import("./types.js").Problem) => void} [onPick]
 */
export function mountProblems(element, doc, onPick) {
  const list = element.appendChild(h("ul", { class: "editor-problems", "aria-label": "Problems" }));
  let shown = "";
  /** @param {import("./types.js").Problem} problem */
  function item(problem) {
    const { severity, path, remedy, line, offer } = problem;
    const words = h(
      "button",
      { type: "button", class: "editor-problem", onclick: () => onPick?.(problem) },
      icon("warning"),
      h("span", null, path && h("b", null, `${dotted(path)}: `), remedy),
      line && h("small", null, `line ${line}`),
    );
    return h(
      "li",
      { class: severity },
      words,
      path && offer && button(offer[0], () => doc.edit([{ path, value: offer[1] }])),
    );
  }
  const dispose = doc.subscribe(({ problems }) => {
    if (shown === JSON.stringify(problems)) return;
    shown = JSON.stringify(problems);
    list.hidden = !problems.length;
    fill(list, problems.map(item));
  });
  return { dispose };
}
