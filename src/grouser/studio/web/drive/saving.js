/** Saving a drive as a scenario, which its job does. */

import { h } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { listing, stem } from "../frame/listing.js";
import { commandLine } from "../runs/parts.js";
import { startRun } from "../runs/start.js";
import { askText, dialog } from "../widgets/dialog.js";

/** @typedef {{ticket: string, error?: string, path: string, command: string}} Saved */

/**
 * @param {string} path that is driven
 * @param {(message: Record<string, unknown>) => void} send
 */
export function newSaving(path, send) {
  /** @type {{ticket: string, settle: (saved: Saved) => void} | null} */
  let waiting = null;

  /** @type {(name: string) => Promise<Saved>} */
  const request = (name) =>
    new Promise((resolve, reject) => {
      const ticket = crypto.randomUUID();
      waiting = {
        ticket,
        settle: (saved) => (saved.error ? reject(new Error(saved.error)) : resolve(saved)),
      };
      send({ type: "save", name, ticket });
    });

  async function freeName() {
    const taken = (await listing()).files.map((file) => stem(file.path).replace(/\.csv$/, ""));
    let name = `${stem(path)}-drive`;
    for (let number = 2; taken.includes(name); number++) name = `${stem(path)}-drive-${number}`;
    return `${name}.toml`;
  }

  return {
    /** @param {Saved | null} [saved] the job's answer to the last request */
    take(saved) {
      if (saved && saved.ticket === waiting?.ticket) waiting.settle(saved);
    },
    async ask() {
      send({ type: "pause", is_paused: true });
      let saved = /** @type {Saved | null} */ (null);
      /** @param {string} name */
      const action = async (name) => {
        saved = await request(name);
      };
      await askText({
        title: "Save the drive",
        label: "Scenario",
        value: await freeName(),
        confirm: "Save",
        action,
      });
      if (!saved) return;
      emit("files");
      const { path: scenario, command } = saved;
      const text = `${scenario} repeats this drive from the log of its commands, with every channel and a report.`;
      await dialog("Saved", h("div", { class: "stack" }, h("p", null, text), commandLine(command)), [
        { label: "Run it", kind: "primary", action: () => startRun(scenario) },
      ]);
    },
  };
}
