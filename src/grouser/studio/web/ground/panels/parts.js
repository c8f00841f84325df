/** What the panels are made of. */

import { mountForm } from "../../editor/form.js";
import { fill, h } from "../../frame/dom.js";
import { baseName } from "../../frame/listing.js";
import { button } from "../../widgets/button.js";

/** @typedef {import("../scene.js").Scene} Scene */
/** @typedef {[value: string, label: string]} Option */

/** @type {(title: string, ...children: import("../../frame/dom.js").Child[]) => HTMLElement} */
export const section = (title, ...children) =>
  h(
    "section",
    { class: "scenario-section", "aria-label": title },
    h("h3", { class: "caption" }, title),
    ...children,
  );

/** @type {(text: string, control: HTMLElement, ...after: Node[]) => HTMLElement} */
export function labelled(text, control, ...after) {
  control.ariaLabel = text;
  return h("div", { class: "scenario-row" }, h("span", null, text), control, after);
}

/** @param {string} text */
export const unit = (text) => h("small", { class: "muted" }, text);

/** @type {(names: string[]) => Option[]} */
export const plain = (names) => names.map((name) => [name, name]);

/** @type {(value: unknown) => boolean} */
export const isTable = (value) => typeof value === "object" && !Array.isArray(value);

/** @type {(path: string, suffixes: string[]) => boolean} */
export const endsIn = (path, suffixes) => suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));

/**
 * The folder's data files of some kinds, as the scenario names them.
 * @type {(scene: Scene, files: import("../../frame/listing.js").FileEntry[], suffixes: string[]) => string[]}
 */
export const dataFiles = (scene, files, suffixes) =>
  files
    .filter(({ path, kind }) => ["data", "other"].includes(kind) && endsIn(path, suffixes))
    .map(({ path }) => scene.named(path));

/**
 * A file's own name comes before its folder, since a closed list shows only the beginning.
 * @type {(paths: string[], prefix?: string) => Option[]}
 */
export const fileOptions = (paths, prefix = "") =>
  paths.map((path) => {
    const folder = path.slice(0, -baseName(path).length - 1);
    return [prefix + path, path.includes("/") ? `${baseName(path)} in ${folder}` : path];
  });

/**
 * A list to choose from, which always shows what the scenario has, even after a choice that was refused.
 * @param {(value: string) => unknown} onChoose
 */
export function chooser(onChoose) {
  const element = h("select");
  let [shown, current] = ["", ""];
  element.addEventListener("change", async () => {
    try {
      await onChoose(element.value);
    } catch (error) {
      element.value = current;
      throw error;
    }
  });
  /**
   * @param {Record<string, Option[]>} groups by their headings; "" has none
   * @param {string} value
   * @param {string} [label] of the value, if no option has it
   */
  function show(groups, value, label = value) {
    const isListed = Object.values(groups).some((options) => options.some((option) => option[0] === value));
    /** @type {[string, Option[]][]} */
    const all = [["", isListed ? [] : [[value, label]]], ...Object.entries(groups)];
    if (JSON.stringify(all) !== shown) {
      const parts = all.map(([heading, options]) => {
        const items = options.map(([own, text]) => h("option", { value: own }, text));
        return heading && items.length ? h("optgroup", { label: heading }, items) : items;
      });
      fill(element, parts);
    }
    [shown, current, element.value] = [JSON.stringify(all), value, value];
  }
  return { element, show };
}

/**
 * A place for one of the editor's forms, which is mounted anew only when it is to show something else.
 * @param {Scene} scene
 */
export function formSlot(scene) {
  const element = h("div", { class: "scenario-form" });
  /** @type {ReturnType<typeof mountForm> | undefined} */
  let form;
  let shown = "null";
  scene.signal.addEventListener("abort", () => form?.dispose());
  /** @param {Parameters<typeof mountForm>[2] | null} options */
  function show(options) {
    if (JSON.stringify(options) === shown) return;
    shown = JSON.stringify(options);
    form?.dispose();
    fill(element);
    form = options ? mountForm(element, scene.doc, options) : undefined;
  }
  return { element, show, reveal: (/** @type {(string | number)[]} */ path) => form?.reveal(path) };
}

/**
 * The rows of a list of obstacles or zones, each of which selects or deletes its own.
 * @param {Scene} scene
 * @param {"obstacle" | "zone"} part
 * @param {import("../../frame/dom.js").Child[]} texts
 */
export function rowsOf(scene, part, texts) {
  return texts.map((text, index) => {
    const isSelected = scene.selection?.part === part && scene.selection.index === index;
    const choose = () => scene.select(isSelected ? null : { part, index });
    return h(
      "li",
      null,
      h(
        "button",
        { type: "button", "aria-pressed": isSelected, onclick: choose },
        h("span", { class: "muted" }, index + 1),
        text,
      ),
      button(`Delete ${part} ${index + 1}`, () => scene.remove({ part, index }), {
        icon: "trash",
        iconOnly: true,
        kind: "quiet",
      }),
    );
  });
}

/**
 * Fills an element anew, and gives the focus back to the control that is in the place of the one that had it.
 * @param {HTMLElement} element
 * @param {import("../../frame/dom.js").Child} children
 */
export function refill(element, children) {
  const controls = () => [...element.querySelectorAll("button, input, select")];
  const focused = document.activeElement ? controls().indexOf(document.activeElement) : -1;
  fill(element, children);
  /** @type {HTMLElement | undefined} */ (controls()[focused])?.focus({ preventScroll: true });
}
