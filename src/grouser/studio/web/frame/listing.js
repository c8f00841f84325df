/** What the folder and the library hold. */

import { api } from "./api.js";
import { on } from "./events.js";

/**
 * @typedef {{path: string, kind: "vehicle" | "scenario" | "plan" | "other" | "data", description?: string,
 *   modified: number, bytes: number}} FileEntry
 * @typedef {{path: string, status: string, trial: string, vehicle: string, modified: number}} RunEntry
 * @typedef {{name: string, kind: "vehicle" | "scenario", description: string, wheeled: boolean}} Sample
 * @typedef {{folder: string, version: string, files: FileEntry[], runs: RunEntry[], samples: Sample[],
 *   complete: boolean}} Listing
 */

/** @type {Promise<Listing> | null} */
let latest = null;

on("files", () => {
  latest = null;
});

/** @returns {Promise<Listing>} */
export function listing() {
  latest ??= api.get("/api/files").catch((error) => {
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
export const viewFor = ({ kind }) => (kind === "scenario" ? "scenario" : "vehicle");
