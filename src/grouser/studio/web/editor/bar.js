/** The toolbar of an open document, with its keys: Ctrl-Z, Ctrl-Y and Ctrl-S. */

import { fill, h, loadStyle } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { resolveConflict } from "./conflict.js";

await loadStyle(import.meta.resolve("./editor.css"));

/**
 * @param {import("./document.js").OpenDocument} doc
 * @param {...Node} extras They follow the button that saves.
 */
export function documentBar(doc, ...extras) {
  const undo = button("Undo", () => void doc.undo(), { kind: "quiet", icon: "undo", iconOnly: true });
  const redo = button("Redo", () => void doc.redo(), { kind: "quiet", icon: "redo", iconOnly: true });
  const revert = button("Revert", () => doc.setText(doc.state.saved ?? ""), {
    kind: "quiet",
    title: "Go back to the text of the saved file. This can be undone.",
  });
  const save = button("Save", () => doc.save(), { icon: "save", title: "Save (Ctrl-S)" });
  const status = h("span", { role: "status", "aria-label": "File" });
  const words = h("span");
  const banner = h(
    "div",
    { class: "editor-banner", role: "alert" },
    words,
    button("Compare", () => resolveConflict(doc)),
  );
  const title = h("h2", { class: "editor-title", title: doc.state.path }, doc.state.path);
  const spacer = h("span", { class: "spacer" });
  const bar = h("div", { class: "toolbar" }, title, status, revert, spacer, undo, redo, save, extras);

  const unsubscribe = doc.subscribe(({ path, dirty, saved, canUndo, canRedo, conflict }) => {
    undo.disabled = !canUndo;
    redo.disabled = !canRedo;
    revert.hidden = !dirty || saved === null;
    status.className = dirty ? "badge warn" : "badge";
    fill(status, dirty ? "Edited" : "Saved");
    banner.hidden = !conflict;
    fill(
      words,
      `${path} ${saved === null ? "is gone from" : "has changed on"} the disk. Your edits are kept.`,
    );
  });

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    const key = event.key.toLowerCase();
    const input = event.target instanceof HTMLInputElement ? event.target : null;
    const isTyping = input?.type === "text" && input.value !== input.defaultValue; // It has an undo of its own.
    if (key === "s") doc.save();
    else if (isTyping || (key !== "z" && key !== "y")) return;
    else if (key === "z" && !event.shiftKey) doc.undo();
    else doc.redo();
    event.preventDefault();
  }
  addEventListener("keydown", onKey);
  return {
    element: h("div", { class: "editor-bar" }, bar, banner),
    dispose() {
      unsubscribe();
      removeEventListener("keydown", onKey);
    },
  };
}
