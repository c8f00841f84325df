/** What the views of runs and drives share. */

import { fileUrl } from "../frame/api.js";
import { fill, h, loadStyle } from "../frame/dom.js";
import { stem } from "../frame/listing.js";
import { button } from "../widgets/button.js";
import { icon } from "../widgets/icons.js";
import { busyState } from "../widgets/states.js";
import { toast } from "../widgets/toast.js";

await loadStyle(import.meta.resolve("./runs.css"));

/**
 * @typedef {object} Run A run folder.
 * @property {string} path
 * @property {string} vehicle
 * @property {string} trial
 * @property {string} status
 * @property {number} modified
 * @property {string} command
 * @property {boolean} has_replay
 * @property {string} [problem] Why it cannot be read. It then lacks what follows.
 * @property {string} conditions
 * @property {{time: number, reason: string} | null} stop
 * @property {string[]} warnings
 * @property {{label: string, text: string, meaning: string}[]} figures
 * @property {Request | null} request What it was started from, if in the studio.
 */
/** @typedef {{path: string, trial: string | null, options: Record<string, unknown>}} Request */

/** @param {string} status */
export const toneOf = (status) => (status === "ok" ? "ok" : status === "interrupted" ? "warn" : "danger");

/** @param {string} status */
export const statusWords = (status) => status.replace("_", " ");

/** @param {Request} request */
export const titleOf = ({ path, trial }) => [stem(path), trial].filter(Boolean).join(": ");

/**
 * A page of the folder. Those with plots are large, so a note stands in for one until it has loaded.
 * @param {string} title
 * @param {string} path
 */
export function framedPage(title, path) {
  const waiting = h("div", { class: "run-loading" }, busyState(`Loading the ${title.toLowerCase()}…`));
  waiting.firstElementChild?.removeAttribute("role"); // The toolbar has the status.
  const frame = h("iframe", { title, src: fileUrl(path), onload: () => waiting.remove() });
  return h("div", { class: "run-body" }, waiting, frame);
}

/**
 * The command that does the same in a terminal, in the studio's folder.
 * @param {string} command
 */
export function commandLine(command) {
  const copy = async () => {
    await navigator.clipboard.writeText(command);
    toast("Copied. Run it in the studio's folder.");
  };
  return h(
    "div",
    { class: "command", role: "group", "aria-label": "Command" },
    h("code", { title: command }, command),
    button("Copy the command", copy, { kind: "quiet", icon: "copy", iconOnly: true }),
  );
}

/** A band of warnings, which is hidden while there are none. */
export function newWarnings() {
  const element = h("ul", {
    class: "warnings",
    "aria-label": "Warnings",
    "aria-live": "polite",
    hidden: true,
  });
  let shown = "";
  return {
    element,
    /** @param {string[]} texts */
    show(texts) {
      if (shown === texts.join("\n")) return;
      shown = texts.join("\n");
      element.hidden = !texts.length;
      fill(
        element,
        texts.map((text) => h("li", null, icon("warning"), text)),
      );
    },
  };
}

/**
 * Changes a text only if it differs, since screen readers repeat a status at each change.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {HTMLElement} element a button with an icon
 * @param {boolean} isPaused
 */
export function showPaused(element, isPaused) {
  const label = isPaused ? "Go on" : "Pause";
  if (element.textContent !== label) fill(element, icon(isPaused ? "play" : "pause"), label);
}
