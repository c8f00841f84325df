/** Questions that must be answered before anything else. */

import { fill, h } from "../frame/dom.js";
import { notice } from "./states.js";

/**
 * @typedef {object} Choice
 * @property {string} label
 * @property {"primary" | "danger"} [kind] Enter takes the primary one.
 * @property {() => unknown} [action] If it throws, the dialog shows why and stays open.
 */

/**
 * @param {string} title
 * @param {import("../frame/dom.js").Child} body
 * @param {Choice[]} choices
 * @param {string} [leave] The label of the button before them, which chooses nothing.
 * @returns {Promise<string | null>} the chosen label, or null
 */
export function dialog(title, body, choices, leave = "Cancel") {
  const problem = h("div", { hidden: true });
  /** @param {Choice} choice */
  async function choose({ label, action }) {
    try {
      await action?.();
      element.close(label);
    } catch (error) {
      problem.hidden = false;
      fill(problem, notice(error instanceof Error ? error.message : String(error), "danger"));
    }
  }
  const buttons = choices.map((choice) =>
    h(
      "button",
      {
        type: choice.kind === "primary" ? "submit" : "button",
        class: `button ${choice.kind ?? ""}`,
        onclick: () => choose(choice),
      },
      choice.label,
    ),
  );
  const cancel = h("button", { type: "button", class: "button", onclick: () => element.close() }, leave);
  const form = h(
    "form",
    { class: "stack" },
    h("h2", null, title),
    typeof body === "string" ? h("p", null, body) : body,
    problem,
    h("footer", null, cancel, buttons),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  const element = h("dialog", { class: "dialog", "aria-label": title }, form);
  document.body.appendChild(element).showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue || null);
    });
  });
}

/**
 * Asks for one line of text, such as a file's name.
 * @param {{title: string, label: string, value: string, confirm: string, action?: (text: string) => unknown}} question
 * @returns {Promise<string | null>}
 */
export async function askText({ title, label, value, confirm, action }) {
  const input = h("input", { value, spellcheck: false });
  const answer = dialog(title, h("label", null, label, input), [
    { label: confirm, kind: "primary", action: () => action?.(input.value.trim()) },
  ]);
  input.setSelectionRange(
    value.lastIndexOf("/") + 1,
    value.includes(".") ? value.lastIndexOf(".") : value.length,
  );
  return (await answer) && input.value.trim();
}
