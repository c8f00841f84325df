import { h } from "../frame/dom.js";
import { icon } from "./icons.js";

/**
 * A large button with a line of explanation. Several stand in a `.tiles`.
 * @param {import("./icons.js").IconName} name
 * @param {string} title
 * @param {string} text
 * @param {() => unknown} onclick
 */
export const tile = (name, title, text, onclick) =>
  h(
    "button",
    { type: "button", class: "tile", "aria-label": title, "aria-description": text, onclick },
    icon(name),
    h("b", null, title),
    h("span", null, text),
  );
