/** What the folder and the library hold. */

import { icon } from "../widgets/icons.js";
import { api } from "./api.js";
import { h } from "./dom.js";
import { on } from "./events.js";

/**
 * @typedef {{path: string, kind: "vehicle" | "scenario" | "plan" | "other" | "data" | "draft", description?: string,
 *   modified: number, bytes: number}} FileEntry
 * @typedef {{path: string, status: string, trial: string, vehicle: string, modified: number}} RunEntry
 * @typedef {{name: string, kind: "vehicle" | "scenario", description: string, wheeled: boolean,
 *   is_shipped: boolean}} Sample
 * @typedef {{folder: string, version: string, files: FileEntry[], runs: RunEntry[], samples: Sample[],
 *   drafts: string[], maps: {path: string, modified: number}[], complete: boolean}} Listing
 */

/** @type {Promise<Listing> | null} */
let latest = null;

on("files", () => {
  latest = null;
});

/**
 * Adds the drafts of files that were never saved, as the wizard leaves them.
 * @param {Listing} found
 * @returns {Listing}
 */
function withNewFiles(found) {
  const unsaved = found.drafts.filter((path) => found.files.every((file) => file.path !== path));
  const description = "Not saved yet";
  for (const path of unsaved)
    found.files.push({ path, kind: "draft", description, modified: Number.MAX_VALUE, bytes: 0 });
  return found;
}

/** @returns {Promise<Listing>} */
export function listing() {
  latest ??= api
    .get("/api/files")
    .then(withNewFiles)
    .catch((error) => {
      latest = null;
      throw error;
    });
  return latest;
}

/**
 * Calls `show` with the listing now, and whenever it has changed.
 * @param {(listing: Listing) => void} show
 * @param {AbortSignal} [signal]
 */
export function followListing(show, signal) {
  let shown = "";
  async function refresh() {
    const found = await listing();
    if (JSON.stringify(found) !== shown && !signal?.aborted) show(found);
    shown = JSON.stringify(found);
  }
  on("files", () => refresh().catch(() => {}), signal); // The banner tells of a server that is gone.
  return refresh();
}

/** @param {string} path */
export const baseName = (path) => path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);

/** @param {string} path */
export const stem = (path) => baseName(path).replace(/\.toml$/i, "");

/**
 * The view that opens a file. The vehicle's editor takes any document.
 * @param {{kind: string}} file
 */
export const viewFor = ({ kind }) =>
  kind === "draft" ? "new" : kind === "scenario" ? "scenario" : "vehicle";

/** @param {{kind: string, wheeled?: boolean}} file or a sample */
export function iconFor({ kind, wheeled }) {
  if (kind === "vehicle") return wheeled ? "wheel" : "vehicle";
  return kind === "scenario" ? "map" : kind === "draft" ? "edit" : "file";
}

/**
 * The side view of a shipped vehicle. Any other sample has its icon in that place.
 * @param {Sample} sample
 */
export function pictureOf(sample) {
  const src = import.meta.resolve(`./samples/${sample.name}.svg`);
  const isDrawn = sample.is_shipped && sample.kind === "vehicle";
  return h("figure", null, isDrawn ? h("img", { src, alt: "" }) : icon(iconFor(sample)));
}
