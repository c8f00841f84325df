import { h } from "../frame/dom.js";
import { icon } from "./icons.js";

/**
 * A large button with a line of explanation. Several stand in a `.tiles`.
 * @param {import("./icons.js").IconName | HTMLElement} mark an icon's name, or a picture
 * @param {string} title
 * @param {string} text
 * @param {() => unknown} onclick
 */
export const tile = (mark, title, text, onclick) =>
  h(
    "button",
    { type: "button", class: "tile", "aria-label": title, "aria-description": text, onclick },
    typeof mark === "string" ? icon(mark) : mark,
    h("b", null, title),
    h("span", null, text),
  );

/**
 * Tiles under a heading. Without any, there is no heading either.
 * @param {string} title
 * @param {string} remark
 * @param {HTMLElement[]} tiles
 * @param {string} [look] a further class of their grid
 */
export function tileSection(title, remark, tiles, look = "") {
  const heading = h(
    "div",
    { class: "home-title" },
    h("h2", null, title),
    h("span", { class: "muted" }, remark),
  );
  return (
    tiles.length > 0 &&
    h(
      "section",
      { class: "stack", "aria-label": title },
      heading,
      h("div", { class: `tiles ${look}` }, tiles),
    )
  );
}
