import { h } from "../frame/dom.js";
import { icon } from "./icons.js";

/** @typedef {{label: string, icon?: import("./icons.js").IconName, action: () => unknown}} MenuItem */

/**
 * Opens a menu under an element. A click elsewhere or Escape closes it.
 * @param {Element} anchor
 * @param {MenuItem[]} items
 */
export function showMenu(anchor, items) {
  const entries = items.map(({ label, icon: name, action }) => {
    const choose = () => {
      menu.hidePopover();
      return action();
    };
    return h("button", { type: "button", role: "menuitem", onclick: choose }, name && icon(name), label);
  });
  const menu = h("div", { class: "menu", role: "menu", popover: "auto" }, entries);
  menu.addEventListener("toggle", () => menu.matches(":popover-open") || menu.remove());
  menu.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: entries.length - 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    entries[
      (entries.indexOf(/** @type {HTMLButtonElement} */ (event.target)) + step) % entries.length
    ].focus();
  });
  document.body.appendChild(menu).showPopover();
  const box = anchor.getBoundingClientRect();
  menu.style.left = `${Math.min(box.left, innerWidth - menu.offsetWidth - 8)}px`;
  menu.style.top = `${Math.min(box.bottom + 4, innerHeight - menu.offsetHeight - 8)}px`;
  entries[0].focus();
}
