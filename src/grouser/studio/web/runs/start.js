/** Starting a run or a drive from any view. */

import { api } from "../frame/api.js";
import { navigate } from "../frame/router.js";

/**
 * @typedef {object} RunOptions
 * @property {string | null} [trial] With one, the path is a vehicle's.
 * @property {Record<string, unknown>} [options] The scenario's keys, which may be dotted.
 * @property {number | null} [pace] Times real time; by default as fast as it goes.
 */

/**
 * Saves the file, starts its run, and shows that.
 * @param {string} path of a scenario, a rig or a vehicle, or its name in the library
 * @param {RunOptions} [how]
 */
export async function startRun(path, { trial = null, options = {}, pace = null } = {}) {
  if (!(await saveEdits(path))) return;
  navigate("run", (await api.post("/api/runs/start", { path, trial, options, pace })).path);
}

/**
 * Asks for a trial and its keys, and runs that.
 * @param {string} [path] of a vehicle; without one, the dialog also asks what to run
 */
export async function chooseRun(path) {
  await (await import("./choose.js")).askForRun(path);
}

/**
 * Saves the file, and drives it from its start.
 * @param {string} path of a vehicle or a scenario, or its name in the library
 */
export async function startDrive(path) {
  if (!(await saveEdits(path))) return;
  await api.post("/api/drives/start", { path, options: {} });
  navigate("drive", path);
}

/**
 * Saves the unsaved edits of a file and of the files that it names, since a run reads them from the disk.
 * @param {string} path
 * @returns {Promise<boolean>} whether the disk now holds what the user sees
 */
export async function saveEdits(path) {
  if (!/\.toml$/i.test(path)) return true;
  const { openDocument, saveFirst } = await import("../editor/document.js");
  if (!(await saveFirst(path))) return false;
  /** @type {import("../frame/listing.js").Listing} The rail's copy may lack a file that another program has made. */
  const { files } = await api.get("/api/files");
  const known = new Set(files.map((file) => file.path));
  const reached = new Set(known.has(path) ? [path] : []);
  for (const file of reached) {
    if (file !== path && !(await saveFirst(file))) return false;
    for (const name of textsIn((await openDocument(file)).state.data)) {
      const named = beside(file, name);
      if (known.has(named) && /\.toml$/i.test(named)) reached.add(named);
    }
  }
  return true;
}

/** @type {(value: unknown) => string[]} */
const textsIn = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn);

/**
 * The path of a name that stands in a file.
 * @param {string} file
 * @param {string} name
 */
function beside(file, name) {
  const parts = file.split("/").slice(0, -1);
  for (const part of name.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}
