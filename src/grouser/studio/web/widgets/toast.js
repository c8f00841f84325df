import { h } from "../frame/dom.js";
import { button } from "./button.js";

const SECONDS = { ok: 3, warn: 10, danger: 15 };
const shelf = document.body.appendChild(h("div", { class: "toasts", "aria-live": "polite" }));

/**
 * A passing message in the corner.
 * @param {string} text
 * @param {keyof typeof SECONDS} [kind]
 */
export function toast(text, kind = "ok") {
  for (const earlier of shelf.children) if (earlier.textContent === text) earlier.remove();
  const dismiss = button("Dismiss", () => element.remove(), { kind: "quiet", icon: "close", iconOnly: true });
  const element = h(
    "div",
    { class: `toast ${kind}`, role: kind === "danger" ? "alert" : "status" },
    text,
    dismiss,
  );
  shelf.append(element);
  setTimeout(() => element.remove(), 1000 * SECONDS[kind]);
}
