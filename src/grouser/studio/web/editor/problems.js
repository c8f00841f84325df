/** The list of a document's errors and warnings, which is hidden while there are none. */

import { fill, h, loadStyle } from "../frame/dom.js";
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
  const dispose = doc.subscribe(({ problems }) => {
    if (shown === JSON.stringify(problems)) return;
    shown = JSON.stringify(problems);
    list.hidden = !problems.length;
    const items = problems.map((problem) =>
      h(
        "button",
        { type: "button", class: problem.severity, onclick: () => onPick?.(problem) },
        icon("warning"),
        h("span", null, problem.path && h("b", null, `${dotted(problem.path)}: `), problem.remedy),
        problem.line && h("small", null, `line ${problem.line}`),
      ),
    );
    fill(
      list,
      items.map((item) => h("li", null, item)),
    );
  });
  return { dispose };
}
