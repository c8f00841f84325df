/** A form for any part of a document. The server makes its fields from the specs that validate the file. */

import { fill, h, loadStyle } from "../frame/dom.js";
import { contents, isSection } from "./fields/sections.js";
import { dotted, fieldAt, isUnder, spaced, trail } from "./paths.js";

/** @import {Field, KeyPath, Problem} from "./types.js" */

await loadStyle(import.meta.resolve("./form.css"));

/**
 * @typedef {object} FormOptions
 * @property {KeyPath} [path] Of the table, or of one key.
 * @property {string[]} [only] Its keys that are shown, in this order, whether the file gives them or not.
 * @property {string[]} [except]
 * @property {boolean} [deep] With false, its own tables are left out.
 * @property {boolean} [search] Adds a box that finds keys by name or by meaning.
 * @property {boolean} [help] Puts each key's meaning under it, and not only that of the key in focus at the foot.
 * @property {(path: KeyPath) => void} [onFocus]
 */

/**
 * @param {HTMLElement} element
 * @param {import("./document.js").OpenDocument} doc
 * @param {FormOptions} [options]
 */
export function mountForm(
  element,
  doc,
  { path = [], only, except, deep = true, search, help, onFocus } = {},
) {
  /** @type {[Field, Problem][]} */
  let placed = [];
  /** @type {string[]} */
  let words = [];
  const leaving = new AbortController();
  /** @type {import("./fields/rows.js").FormContext} */
  const context = {
    doc,
    problemsIn: (field) =>
      placed.filter(([at]) => isUnder(at.path, field.path)).map(([, problem]) => problem),
    problemsAt: (field) => placed.filter(([at]) => at === field).map(([, problem]) => problem),
    matches: (field) => !words.length || matches(field, words),
    isSearching: false,
    opened: new Map(),
    wanted: new Set(),
    redraw,
    signal: leaving.signal,
  };
  /** @param {Field} field */
  const filter = (field) => !except?.includes(field.key) && (deep || !isSection(field));
  const body = contents(context, { all: Boolean(only), filter });
  const box = h("input", { type: "search", placeholder: "Find a key", "aria-label": "Find a key" });
  const nothing = h("p", { class: "form-nothing" }, "No key has this name or meaning.");
  const fields = h("fieldset", { "aria-label": dotted(path) || "Keys" }, body.element, nothing);
  const foot = h("p", { class: "form-foot", hidden: help || !search });
  const head = search && h("div", { class: "form-search" }, box);
  const form = element.appendChild(h("div", { class: help ? "form with-help" : "form" }, head, fields, foot));

  function redraw() {
    const { form: root, problems, broken } = doc.state;
    placed = problems.flatMap((problem) => {
      const field = problem.path && trail(root, problem.path).at(-1);
      return field ? [/** @type {[Field, Problem]} */ ([field, problem])] : [];
    });
    fields.disabled = broken;
    const field = fieldAt(root, path);
    const held = field && isSection(field) ? (field.children ?? []) : field ? [field] : [];
    const children =
      only && field && isSection(field) ? only.flatMap((key) => held.filter((c) => c.key === key)) : held;
    /** @type {Field} */
    const table = field && isSection(field) ? field : { key: "", path: [], kind: "named" };
    body.update(children === table.children ? table : { ...table, children });
    nothing.hidden = !words.length || children.some(context.matches);
  }

  box.addEventListener("input", () => {
    words = spaced(box.value.toLowerCase())
      .split(/[\s.]+/)
      .filter(Boolean);
    context.isSearching = words.length > 0;
    redraw();
    if (context.isSearching) fields.scrollTop = 0;
  });
  fields.addEventListener("focusin", ({ target }) => {
    const key = target instanceof Element && target.closest("[data-row]")?.getAttribute("data-row");
    const field = key ? find(doc.state.form, key) : undefined;
    if (!field) return;
    const { hint = "", shown: unit } = field.constant ?? field;
    const usual = unit && !field.set && /^[-\d.e]+( to [-\d.e]+)?$/.test(hint) ? `${hint} ${unit}` : hint;
    const note = usual && ` ${field.inherited ? "Inherited" : "Default"}: ${usual}.`;
    fill(foot, h("b", null, `${key} `), field.help && `${field.help}.`, note);
    onFocus?.(field.path);
  });
  /** @type {unknown[]} */
  let shown = [];
  const unsubscribe = doc.subscribe(({ form: root, problems }) => {
    if (shown[0] !== root || shown[1] !== problems) redraw();
    shown = [root, problems];
  });

  return {
    /**
     * Opens the tables above a key, and scrolls to it.
     * @param {KeyPath} key
     */
    reveal(key) {
      const above = trail(doc.state.form, key).map((field) => dotted(field.path));
      for (const name of above) {
        context.opened.set(name, true);
        context.wanted.add(name);
      }
      box.value = "";
      box.dispatchEvent(new Event("input"));
      const rows = [...form.querySelectorAll("[data-row]")];
      const target = rows.findLast((one) => above.includes(one.getAttribute("data-row") ?? ""));
      for (const one of rows) one.classList.toggle("picked", one === target);
      target?.scrollIntoView({ block: target.tagName === "SECTION" ? "start" : "nearest" });
    },
    dispose() {
      unsubscribe();
      leaving.abort();
      form.remove();
    },
  };
}

/**
 * Whether the path or the meaning of a field, or of one within it, has all the words.
 * @param {Field} field
 * @param {string[]} words
 * @returns {boolean}
 */
function matches(field, words) {
  if (isSection(field) && field.children?.length)
    return field.children.some((child) => matches(child, words));
  const text = `${spaced(field.path.join(" "))} ${field.help ?? ""}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

/**
 * @param {Field | null} field
 * @param {string} key Dotted, though a name in it may hold dots.
 * @returns {Field | undefined}
 */
function find(field, key) {
  if (!field || dotted(field.path) === key) return field ?? undefined;
  return find(field.children?.find((child) => `${key}.`.startsWith(`${dotted(child.path)}.`)) ?? null, key);
}
