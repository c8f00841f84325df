/** The documents that are open. */

import { api } from "../frame/api.js";
import { on } from "../frame/events.js";
import { commitField, OpenDocument } from "./open_document.js";

export { OpenDocument };

/** @type {Map<string, OpenDocument>} */
const documents = new Map();

/**
 * All views share one object for each file.
 * @param {string} path
 * @param {{text?: string}} [options] The text of a file that is yet to be made, which saving makes.
 */
export async function openDocument(path, { text } = {}) {
  const known = documents.get(path);
  if (known) {
    await (text === undefined ? known.refresh().then(known.recheck) : known.setText(text));
    return known;
  }
  const answer = await (text === undefined
    ? api.get("/api/documents/open", { path })
    : api.post("/api/documents/change", { path, text, base: null }));
  const opened = documents.get(path) ?? new OpenDocument(path, answer);
  documents.set(path, opened);
  return opened;
}

/**
 * A document that is of no file and keeps no draft, for a form that is filled in once.
 * @param {string} path It names the document in errors, and other files are relative to it.
 * @param {string} text
 */
export async function scratchDocument(path, text) {
  const answer = await api.post("/api/documents/change", { path, text, base: null, scratch: true });
  return new OpenDocument(path, answer, true);
}

/**
 * Saves a file's unsaved edits, also those of an earlier visit.
 * @param {string} path A library's name is passed over.
 * @returns {Promise<boolean>} whether the disk now holds what the user sees
 */
export async function saveFirst(path) {
  if (!/\.toml$/i.test(path)) return true;
  commitField();
  await documents.get(path)?.refresh();
  if ((await api.get("/api/documents/peek", { path })).draft === null) return true;
  return (documents.get(path) ?? (await openDocument(path))).save();
}

on("closed", ({ path }) => documents.delete(path));
addEventListener("focus", () => {
  for (const opened of documents.values()) opened.refresh().catch(() => {}); // The frame tells of a lost server.
});
addEventListener("pagehide", () => {
  commitField();
  for (const opened of documents.values()) opened.flush();
});
