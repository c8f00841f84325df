/** Bringing files from elsewhere into the studio's folder. */

import { api, request, withQuery } from "../frame/api.js";
import { h } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { button } from "./button.js";
import { toast } from "./toast.js";

/**
 * Uploads the files that Grouser can read. Nothing is replaced: if a name is taken, all go into a new subfolder.
 * @param {File[]} files
 * @param {string} [into] a subfolder
 * @returns {Promise<string[]>} their paths within the folder
 */
export async function upload(files, into = "") {
  const named = new Map(files.map((file) => [file.webkitRelativePath || file.name, file]));
  const sizes = Object.fromEntries([...named].map(([name, file]) => [name, file.size]));
  /** @type {{places: Record<string, string>}} */
  const { places } = await api.post("/api/files/plan-upload", { into, sizes });
  try {
    for (const [name, path] of Object.entries(places)) {
      await request(withQuery("/api/files/upload", { path }), { method: "POST", body: named.get(name) });
    }
  } finally {
    emit("files");
  }
  const left = named.size - Object.keys(places).length;
  if (left) toast(`Left out ${left} of ${named.size} files, of kinds that Grouser does not read.`, "warn");
  return Object.values(places);
}

/**
 * A button that asks for files, or for a whole folder, and uploads them.
 * @param {string} label
 * @param {{accept?: string, into?: string, multiple?: boolean, folder?: boolean} & import("./button.js").ButtonOptions} options
 * @param {(paths: string[]) => unknown} onUploaded
 */
export function uploadButton(label, { accept, into, multiple, folder, ...looks }, onUploaded) {
  const input = h("input", { type: "file", accept, multiple, webkitdirectory: folder, hidden: true });
  const element = button(label, () => input.click(), { icon: folder ? "folder" : "upload", ...looks });
  input.addEventListener("change", async () => {
    const files = [...(input.files ?? [])];
    input.value = "";
    if (!files.length) return;
    element.disabled = true;
    try {
      await onUploaded(await upload(files, into));
    } finally {
      element.disabled = false;
    }
  });
  return h("span", { style: { display: "contents" } }, element, input);
}
