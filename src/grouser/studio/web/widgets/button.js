import { h } from "../frame/dom.js";
import { icon } from "./icons.js";

/**
 * @typedef {object} ButtonOptions
 * @property {"primary" | "quiet" | "danger"} [kind] A view has one primary button at most.
 * @property {import("./icons.js").IconName} [icon]
 * @property {boolean} [iconOnly] The label is then a tooltip, and the name that screen readers say.
 * @property {boolean} [disabled]
 * @property {string} [title]
 */

/**
 * A button. While an action that returns a promise is at work, further clicks do nothing. The frame shows a
 * rejected promise as a toast.
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} action
 * @param {ButtonOptions} [options]
 */
export function button(label, action, { kind, icon: name, iconOnly, disabled, title } = {}) {
  const element = h(
    "button",
    {
      type: "button",
      class: ["button", kind, iconOnly && "icon-only"].filter(Boolean).join(" "),
      "aria-label": iconOnly ? label : null,
      title: title ?? (iconOnly ? label : null),
      disabled,
    },
    name && icon(name),
    !iconOnly && label,
  );
  element.addEventListener("click", async (event) => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action(event);
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}
