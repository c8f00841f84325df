/** Saving a drive as a scenario, from the journal that the server keeps of it. */

import { api } from "../frame/api.js";
import { h, loadStyle } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { listing, stem } from "../frame/listing.js";
import { dateAndTime, fixed } from "../runs/amounts.js";
import { commandLine } from "../runs/parts.js";
import { startRun } from "../runs/start.js";
import { button } from "../widgets/button.js";
import { askText, dialog } from "../widgets/dialog.js";
import { notice } from "../widgets/states.js";

/**
 * @typedef {{name: string, path: string, duration: number, modified: number,
 *   options: import("./setup.js").Options}} KeptDrive
 */

/** @param {string} path */
async function freeName(path) {
  const taken = (await listing()).files.map((file) => stem(file.path).replace(/\.csv$/, ""));
  let name = `${stem(path)}-drive`;
  for (let number = 2; taken.includes(name); number++) name = `${stem(path)}-drive-${number}`;
  return `${name}.toml`;
}

/**
 * @param {string} journal
 * @param {string} path that was driven
 */
export async function askToSave(journal, path) {
  let saved = /** @type {{path: string, command: string, changed: string[]} | null} */ (null);
  /** @param {string} name */
  const action = async (name) => {
    saved = await api.post("/api/drives/save", { journal, name });
  };
  const value = await freeName(path);
  await askText({ title: "Save the drive", label: "Scenario", value, confirm: "Save", action });
  if (!saved) return;
  emit("files");
  const { path: scenario, command, changed } = saved;
  const outcome = changed.length
    ? notice(
        `${scenario} has this drive's commands. Its run may differ from the drive, since ${changed.join(", ")} changed after the drive began.`,
        "warn",
      )
    : h("p", null, `${scenario} repeats this drive, with every channel and a report.`);
  await dialog(
    "Saved",
    h("div", { class: "stack" }, outcome, commandLine(command)),
    [{ label: "Run it", kind: "primary", action: () => startRun(scenario) }],
    "Close",
  );
}

/** Lists the latest drives, also those from before a reset or a restart, and saves the chosen one. */
export async function chooseDrive() {
  /** @type {[KeptDrive[], unknown]} */
  const [drives] = await Promise.all([api.get("/api/drives"), loadStyle(import.meta.resolve("./drive.css"))]);
  let chosen = /** @type {KeptDrive | null} */ (null);
  const rows = drives.map((drive) => {
    const choices = Object.values(drive.options).map((value) =>
      typeof value === "string" ? value : "rough",
    );
    const choose = () => {
      chosen = drive;
      list.closest("dialog")?.close();
    };
    return h(
      "li",
      null,
      h("div", null, h("b", null, stem(drive.path)), h("small", null, choices.join(", "))),
      h("span", null, `${fixed(drive.duration, 1)} s`),
      h("span", { class: "muted" }, dateAndTime(drive.modified)),
      button("Save…", choose),
    );
  });
  const list = h("ul", { class: "drive-list" }, rows);
  await dialog(
    "Recent drives",
    rows.length ? list : "Nothing has been driven in this folder yet.",
    [],
    "Close",
  );
  if (chosen) await askToSave(chosen.name, chosen.path);
}
