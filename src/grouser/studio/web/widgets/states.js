/** What stands in a view's place while it has nothing to show, and remarks within a view. */

import { h } from "../frame/dom.js";
import { icon } from "./icons.js";

/** @param {{icon?: import("./icons.js").IconName, title: string, text?: string, actions?: Node[]}} parts */
export function emptyState({ icon: name, title, text, actions }) {
  return h(
    "div",
    { class: "empty" },
    name && icon(name),
    h("h2", null, title),
    text && h("p", null, text),
    actions && h("div", { class: "row" }, actions),
  );
}

/** @param {string} text */
export const busyState = (text) =>
  h("div", { class: "empty", role: "status" }, h("span", { class: "spinner" }), h("p", null, text));

/**
 * @param {string} text
 * @param {"info" | "ok" | "warn" | "danger"} [kind]
 */
export const notice = (text, kind = "info") =>
  h("div", { class: `notice ${kind}`, role: kind === "danger" ? "alert" : null }, text);
