/** The documents that are open. */

import { api, postOnClosing } from "../frame/api.js";
import { isConnected } from "../frame/connection.js";
import { on } from "../frame/events.js";
import { toast } from "../widgets/toast.js";
import { OpenDocument } from "./open_document.js";
import { commitField } from "./sending.js";

export { OpenDocument };

const MOST_BEACON_BYTES = 60_000; // a browser sends no more than 64 KiB for a page that closes
const LAST_EDITS = "last-edits"; // their key in this tab's storage
const LONGEST_RELOAD = 60_000; // ms

// What a closing page sends may reach the server after the reloaded page has asked for the file. So it is sent again first.
const last = JSON.parse(sessionStorage.getItem(LAST_EDITS) ?? "null");
sessionStorage.removeItem(LAST_EDITS);
/** @type {unknown[]} */
const lastEdits = last && Date.now() - last.at < LONGEST_RELOAD ? last.bodies : [];
const resent = Promise.allSettled(lastEdits.map((body) => api.post("/api/documents/change", body)));

/** @type {Map<string, OpenDocument>} */
const documents = new Map();

/**
 * All views share one object for each file.
 * @param {string} path
 * @param {{text?: string}} [options] The text of a file that is yet to be made, which saving makes.
 */
export async function openDocument(path, { text } = {}) {
  await resent;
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
  await resent;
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
/** @param {unknown} body */
const asJson = (body) => new Blob([JSON.stringify(body)], { type: "application/json" });

addEventListener("beforeunload", (event) => {
  const bytes = unsent().reduce((sum, body) => sum + asJson(body).size, 0);
  if (bytes > (isConnected() ? MOST_BEACON_BYTES : 0)) event.preventDefault(); // The browser then asks.
});
addEventListener("pagehide", () => {
  const bodies = unsent();
  for (const body of bodies) postOnClosing("/api/documents/change", asJson(body));
  sessionStorage.setItem(LAST_EDITS, JSON.stringify({ at: Date.now(), bodies }));
});
