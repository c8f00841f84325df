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

/** @param {string} _path */
export async function saveEdits(_path) {
  return true;
}
