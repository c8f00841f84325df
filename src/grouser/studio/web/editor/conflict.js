/** Choosing between the edited text and a file that has changed on the disk meanwhile. */

import { api } from "../frame/api.js";
import { h } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { dialog } from "../widgets/dialog.js";
import { toast } from "../widgets/toast.js";

/** @param {import("./open_document.js").OpenDocument} doc */
export async function resolveConflict(doc) {
  const { path, text, saved, conflict } = doc.state;
  if (!conflict) return;
  const overwrite = () => doc.write(conflict.digest);
  if (saved === null) {
    await dialog(`${path} is gone`, "The file was deleted or moved while you were editing it.", [
      { label: "Save it again", kind: "primary", action: overwrite },
    ]);
    return;
  }
  async function keepBoth() {
    const copy = await api.post("/api/documents/copy", { path, text, base: null });
    emit("files");
    await doc.setText(saved ?? "");
    toast(`Your version is saved as ${copy.path}.`);
  }
  const versions = h(
    "div",
    { class: "editor-versions" },
    version("On the disk", saved, text),
    version("Yours", text, saved),
  );
  const answer = dialog(`${path} has changed on the disk`, versions, [
    { label: "Take the disk's", action: () => doc.setText(saved) },
    { label: "Overwrite with mine", kind: "danger", action: overwrite },
    { label: "Keep both", kind: "primary", action: keepBoth },
  ]);
  for (const lines of versions.querySelectorAll("pre"))
    lines.scrollTop = (lines.querySelector("mark")?.offsetTop ?? 0) - 80;
  await answer;
}

/**
 * One version, with the lines marked that the other lacks.
 * @param {string} title
 * @param {string} text
 * @param {string} other
 */
function version(title, text, other) {
  const shared = new Set(other.split("\n"));
  const lines = text
    .split("\n")
    .map((line) => (shared.has(line) ? `${line}\n` : h("mark", null, `${line}\n`)));
  return h("section", { "aria-label": title }, h("h3", null, title), h("pre", { tabindex: 0 }, lines));
}
