/** The view `#/vehicle/PATH`. Any other kind of file gets its text and its form. */

import { h } from "../frame/dom.js";
import { chooseRun, startDrive } from "../runs/start.js";
import { button } from "../widgets/button.js";
import { busyState } from "../widgets/states.js";
import { documentBar } from "./bar.js";
import { openDocument } from "./document.js";
import { mountFigures } from "./figures.js";
import { mountForm } from "./form.js";
import { mountProblems } from "./problems.js";
import { mountSideView } from "./side_view.js";
import { mountText } from "./text.js";

/**
 * @param {HTMLElement} element
 * @param {import("../frame/router.js").Context} context
 */
export async function mount(element, { path, signal }) {
  element.append(busyState(`Opening ${path}`));
  const doc = await openDocument(path);
  if (signal.aborted) return;
  const drive = button("Drive", () => startDrive(path), { icon: "drive" });
  const run = button("Run…", () => chooseRun(path), { kind: "primary", icon: "play" });
  const bar = documentBar(doc, drive, run);
  const [picture, figures, keys, source, faults] = ["picture", "figures", "keys", "source", "faults"].map(
    (name) => h("div", { class: `editor-${name}` }),
  );
  const panes = h("div", { class: "editor" }, picture, figures, keys, source, faults);
  element.replaceChildren(bar.element, panes);

  const side = mountSideView(picture, doc, {
    onSelect(table) {
      form.reveal(table);
      text.reveal(table);
    },
  });
  const form = mountForm(keys, doc, {
    search: true,
    onFocus(key) {
      side.select(key);
      text.reveal(key);
    },
  });
  const text = mountText(source, doc, {
    onPick(key) {
      side.select(key);
      form.reveal(key);
    },
  });
  const problems = mountProblems(faults, doc, ({ path: key, line }) => {
    if (key) form.reveal(key);
    if (line) text.revealLine(line);
  });
  const unsubscribe = [
    mountFigures(figures, doc, signal),
    doc.subscribe(({ kind, valid }) => {
      panes.dataset.kind = kind;
      drive.hidden = run.hidden = kind !== "vehicle";
      drive.disabled = run.disabled = !valid;
    }),
  ];
  return () => {
    for (const part of [bar, side, form, text, problems]) part.dispose();
    for (const end of unsubscribe) end();
  };
}
