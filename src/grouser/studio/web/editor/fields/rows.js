/** A row of a form: a key with its control, its help and its problems. */

import { curveInput } from "../../curves/field.js";
import { fill, h } from "../../frame/dom.js";
import { button } from "../../widgets/button.js";
import { dotted, spaced } from "../paths.js";
import { changesOf, choiceInput, flagInput, textInput } from "./inputs.js";
import { showProblems } from "./problems.js";

/** @import {Field, Problem} from "../types.js" */
/**
 * @typedef {object} FormContext
 * @property {import("../document.js").OpenDocument} doc
 * @property {(field: Field) => Problem[]} problemsIn Those of a field and of all that it holds.
 * @property {(field: Field) => Problem[]} problemsAt
 * @property {(field: Field) => boolean} matches Whether it or something in it is searched for.
 * @property {boolean} isSearching
 * @property {Map<string, boolean>} opened What the user has opened or closed, by dotted key.
 * @property {Set<string>} wanted The optional keys and tables that have been asked for.
 * @property {() => void} redraw
 * @property {AbortSignal} signal
 */
/** @typedef {{element: HTMLElement, input?: HTMLElement, update: (field: Field) => void}} Control */

/**
 * What a field's control is made for. A field whose shape changes gets a new one.
 * @param {Field} field
 */
export const shapeOf = (field) => `${dotted(field.path)} ${field.kind} ${Boolean(field.tables)}`;

/**
 * Keeps a control for each field, in order, and leaves those that stay in place, so that they keep the focus.
 * @param {HTMLElement} element
 * @param {(field: Field) => Control} make
 */
export function follower(element, make) {
  /** @type {Map<string, Control>} */
  let controls = new Map();
  /** @param {Field[]} fields */
  return (fields) => {
    const earlier = controls;
    controls = new Map(fields.map((field) => [shapeOf(field), earlier.get(shapeOf(field)) ?? make(field)]));
    for (const [shape, control] of earlier) if (!controls.has(shape)) control.element.remove();
    [...controls.values()].forEach((control, index) => {
      control.update(fields[index]);
      const there = element.children[index] ?? null;
      if (there !== control.element) element.insertBefore(control.element, there);
    });
  };
}

/**
 * @param {FormContext} context
 * @param {Field} field
 * @param {string} label
 * @returns {Control}
 */
function controlOf(context, field, label) {
  if (field.kind === "long") {
    const element = h("span", { class: "form-note" });
    return {
      element,
      update: ({ count }) => fill(element, `${count} entries, which are edited in the text`),
    };
  }
  if (field.kind === "entries" || field.kind === "list") return cells(context, label);
  if (field.kind === "curve" || field.kind === "outline") return curveInput(context, label);
  const make = field.kind === "choice" ? choiceInput : field.kind === "flag" ? flagInput : textInput;
  const control = make(context, label);
  control.input?.setAttribute("data-path", dotted(field.path));
  return {
    ...control,
    update(next) {
      control.update(next);
      const isWrong = context.problemsAt(next).some(({ severity }) => severity === "error");
      control.input?.setAttribute("aria-invalid", String(isWrong));
    },
  };
}

/**
 * The values of a list side by side, or its lists one under the other.
 * @param {FormContext} context
 * @param {string} label
 * @returns {Control}
 */
function cells(context, label) {
  const element = h("div", { class: "form-cells" });
  const follow = follower(element, (field) => {
    const name = field.key === label ? "" : field.key;
    const control = controlOf(context, field, `${label} ${name}`.trim());
    const prefix = /^\d*$/.test(name) || field.children ? null : name;
    return { ...control, element: h("span", { class: "form-cell", "data-name": prefix }, control.element) };
  });
  return {
    element,
    update({ children = [] }) {
      element.classList.toggle("nested", Boolean(children[0]?.children));
      element.classList.toggle("one-unit", Boolean(sharedUnit(children)));
      follow(children);
    },
  };
}

/**
 * @param {Field[]} fields
 * @returns {string}
 */
function sharedUnit(fields) {
  const units = new Set(fields.map((field) => (field.children ? sharedUnit(field.children) : field.shown)));
  return units.size === 1 ? ([...units][0] ?? "") : "";
}

/**
 * The buttons that change a field's shape: its length, a value for each station, a table in place of a name.
 * @param {Field} field
 * @returns {[string, import("../../widgets/icons.js").IconName, Omit<import("../types.js").Change, "path">][]}
 */
function actionsOf({ key, kind, items, blank, stations = 0, one, expanded, set, required }) {
  /** @type {ReturnType<typeof actionsOf>} */
  const actions = [];
  if (kind === "list" && items) {
    actions.push([`Add to ${key}`, "plus", { value: [...items, blank] }]);
    if (items.length > 1) actions.push([`Shorten ${key}`, "minus", { value: items.slice(0, -1) }]);
  }
  if (stations && items) {
    const fitted = Array.from({ length: stations }, (_, index) => items[index] ?? items.at(-1));
    if (items.length !== stations) actions.push([`Give ${key} for each station`, "more", { value: fitted }]);
    else actions.push([`Give all stations the first ${key}`, "minus", { value: items[0] }]);
  } else if (stations > 1 && one !== null && one !== undefined) {
    actions.push([`Give ${key} for each station`, "more", { value: Array(stations).fill(one) }]);
  }
  if (expanded) actions.push([`Customise ${key}`, "edit", { value: expanded }]);
  if (set && !required) actions.push([`Remove ${key}`, "close", { remove: true }]);
  return actions;
}

/**
 * @param {FormContext} context
 * @param {Field} first
 * @returns {Control}
 */
export function row(context, first) {
  let [field, shown, shownActions] = [first, "", ""];
  const control = controlOf(context, first, first.key);
  const unit = h("span", { class: "form-note" });
  const name = h("span", { class: "form-key" }, spaced(first.key), unit);
  const actions = h("span", { class: "form-actions" });
  const help = h("p", { class: "form-help" });
  const problems = h("div", { class: "form-problems", "aria-live": "polite" });
  const parts = [name, control.element, actions, help, problems];
  const element = h("div", { class: "form-row", "data-row": dotted(first.path) }, parts);
  name.addEventListener("click", () => element.querySelector("input")?.focus());
  return {
    element,
    update(next) {
      field = next;
      const now = JSON.stringify([next, context.problemsIn(next)]);
      if (shown === now) return;
      shown = now;
      control.update(next);
      element.classList.toggle("wide", Boolean(next.children?.length || next.points));
      element.classList.toggle("unset", !next.set);
      name.title = next.help ?? "";
      fill(help, next.help);
      fill(unit, sharedUnit(next.children ?? []));
      showProblems(problems, context.problemsIn(next));
      const offered = actionsOf(next);
      if (shownActions === offered.map(([label]) => label).join()) return;
      shownActions = offered.map(([label]) => label).join();
      const buttons = offered.map(([label, icon]) => {
        async function act() {
          await context.doc.settled(); // The click may have ended the typing of a value.
          const change = actionsOf(field).find(([name]) => name === label)?.[2];
          if (change) await context.doc.edit(changesOf(field, change));
        }
        return button(label, act, { kind: "quiet", icon, iconOnly: true });
      });
      fill(actions, buttons);
    },
  };
}
