/** The documents that are open. */

import { api } from "../frame/api.js";
import { isConnected } from "../frame/connection.js";
import { on } from "../frame/events.js";
import { toast } from "../widgets/toast.js";
import { OpenDocument } from "./open_document.js";
import { commitField } from "./sending.js";

export { OpenDocument };

const MOST_BEACON_BYTES = 60_000; // a browser sends no more than 64 KiB for a page that closes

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
  for (const [path, opened] of documents) {
    opened.refresh().then(
      (hasChanged) => hasChanged && toast(`${path} was changed elsewhere, and is shown as it is now.`),
      () => {}, // The frame tells of a lost server.
    );
  }
});

function unsent() {
  commitField();
  return [...documents.values()].flatMap((opened) => opened.unsent() ?? []);
}
addEventListener("beforeunload", (event) => {
  const bytes = unsent().reduce((sum, body) => sum + body.size, 0);
  if (bytes > (isConnected() ? MOST_BEACON_BYTES : 0)) event.preventDefault(); // The browser then asks.
});
addEventListener("pagehide", () => {
  for (const body of unsent()) navigator.sendBeacon("/api/documents/change", body);
});
