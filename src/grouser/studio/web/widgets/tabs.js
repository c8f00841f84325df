import { h } from "../frame/dom.js";

/**
 * A row of tabs within a view. `onSelect` is called for a click or an arrow key, and not by `select`.
 * @param {string} label
 * @param {string[]} names
 * @param {(name: string) => void} onSelect
 * @param {string} [first]
 */
export function tabs(label, names, onSelect, first = names[0]) {
  /** @param {string} name */
  function select(name) {
    buttons.forEach((tab, index) => {
      tab.setAttribute("aria-selected", String(names[index] === name));
      tab.tabIndex = names[index] === name ? 0 : -1;
    });
  }
  const buttons = names.map((name, index) => {
    const tab = h("button", { type: "button", role: "tab" }, name);
    tab.addEventListener("click", () => {
      select(name);
      onSelect(name);
    });
    tab.addEventListener("keydown", ({ key }) => {
      if (key !== "ArrowLeft" && key !== "ArrowRight") return;
      const next = buttons[(index + (key === "ArrowLeft" ? names.length - 1 : 1)) % names.length];
      next.focus();
      next.click();
    });
    return tab;
  });
  select(first);
  return { element: h("div", { class: "tabs", role: "tablist", "aria-label": label }, buttons), select };
}
