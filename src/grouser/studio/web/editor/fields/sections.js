/** A table of a form: the keys that the file gives, the optional ones behind a button, and then its own tables. */

import { fill, h } from "../../frame/dom.js";
import { button } from "../../widgets/button.js";
import { askText } from "../../widgets/dialog.js";
import { icon } from "../../widgets/icons.js";
import { dotted, spaced } from "../paths.js";
import { changesOf } from "./inputs.js";
import { showProblems } from "./problems.js";
import { follower, row } from "./rows.js";

/** @import {Field} from "../types.js" */
/** @import {Control, FormContext} from "./rows.js" */

/** @param {Field} field */
export const isSection = (field) => field.kind === "table" || field.kind === "named" || Boolean(field.tables);

/**
 * Text that stays the same is left alone, which spares the browser a new layout.
 * @param {HTMLElement} element
 * @param {string} text
 */
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Adds an item to a list of tables, or to a table of names.
 * @param {FormContext} context
 * @param {Field} field
 */
async function addItem({ doc }, field) {
  const { path, children = [], blank: value, seed } = field;
  /** @param {string | number} key */
  const add = (key) => doc.edit([...(seed ? [seed] : []), { path: [...path, key], value }]);
  if (field.tables) return add(children.length);
  /** @param {string} name */
  function action(name) {
    if (!name || children.some(({ key }) => key === name)) throw new Error("Give a name that is not taken.");
    return add(name);
  }
  await askText({ title: `Add to ${field.key}`, label: "Name", value: "", confirm: "Add", action });
}

/**
 * What a table holds, without its heading.
 * @param {FormContext} context
 * @param {{all?: boolean, filter?: (field: Field) => boolean}} [options] `all` shows the optional keys too.
 * @returns {Control}
 */
export function contents(context, { all, filter = () => true } = {}) {
  /** @type {Field} */
  let table;
  const [given, optional, inner] = [h("div"), h("div"), h("div")];
  const problems = h("div", { class: "form-problems" });
  const count = h("span");
  const more = h("button", { type: "button", class: "form-more" }, icon("next"), count);
  const offers = h("div", { class: "form-offers" });
  const makeRow = (/** @type {Field} */ field) => row(context, field);
  const [followGiven, followOptional] = [follower(given, makeRow), follower(optional, makeRow)];
  const followInner = follower(inner, (field) => section(context, field));
  // A key stays where it is while the user works on it, although it is given or removed.
  /** @type {Map<string, boolean>} */
  const isFirst = new Map();
  let [showsMore, offered] = [false, ""];
  more.addEventListener("click", () => {
    showsMore = !showsMore;
    isFirst.clear();
    update(table);
  });

  /** @param {Field} field */
  function isShown(field) {
    const isPlain = (field.set && field.key !== "format") || field.required || table.kind !== "table";
    const isFeatured = ["component", "joint"].includes(field.key) || Boolean(field.around?.teeth);
    const isInherited = field.inherited && (isSection(field) || !table.set || field.switches);
    const isAsked = context.wanted.has(dotted(field.path)) || context.problemsIn(field).length > 0;
    return Boolean(isPlain || isFeatured || isInherited || isAsked);
  }

  /** @param {Field} field */
  async function offer(field) {
    context.wanted.add(dotted(field.path));
    context.opened.set(dotted(field.path), true);
    if (field.layer) await context.doc.edit(changesOf(field, { value: {} }));
    else if (field.kind !== "table") await addItem(context, field);
    context.redraw();
  }

  /** @param {Field} next */
  function update(next) {
    table = next;
    const { isSearching } = context;
    const children = (next.children ?? []).filter((field) => filter(field) && context.matches(field));
    const rows = children.filter((field) => !isSection(field));
    for (const field of rows) {
      if (!isFirst.has(field.key) || (!showsMore && isShown(field))) isFirst.set(field.key, isShown(field));
    }
    const hasFirst = rows.some(({ key }) => isFirst.get(key));
    const others = isSearching || all || !hasFirst ? [] : rows.filter(({ key }) => !isFirst.get(key));
    followGiven(rows.filter((field) => !others.includes(field)));
    followOptional(showsMore ? others : []);
    more.hidden = !others.length;
    more.ariaExpanded = String(showsMore);
    say(count, `${others.length} optional ${others.length > 1 ? "keys" : "key"}`);

    const tables = children.filter(isSection);
    const unused = tables.filter((field) => field.layer || !(isSearching || all || isShown(field)));
    followInner(tables.filter((field) => !unused.includes(field)));
    showProblems(problems, next.path.length ? context.problemsAt(next) : []);
    offers.hidden = !unused.length;
    if (offered === unused.map(({ key }) => key).join()) return;
    offered = unused.map(({ key }) => key).join();
    const chips = unused.map((field) => {
      const onclick = () => offer(table.children?.find(({ key }) => key === field.key) ?? field);
      const label = `Add ${field.key}`;
      return h(
        "button",
        { type: "button", "aria-label": label, title: field.help, onclick },
        `+ ${spaced(field.key)}`,
      );
    });
    fill(offers, chips);
  }
  return {
    element: h("div", { class: "form-contents" }, problems, given, more, optional, offers, inner),
    update,
  };
}

/**
 * A table under its heading. What it holds is made when it is first opened.
 * @param {FormContext} context
 * @param {Field} first
 * @returns {Control}
 */
function section(context, first) {
  let field = first;
  /** @type {Control | undefined} */
  let body;
  const key = dotted(first.path);
  const note = h("span", { class: "form-note" });
  const isItem = typeof first.path.at(-1) === "number";
  const [list, listName] = [first.path.slice(0, -1), String(first.path.at(-2))];
  const title = h("span");
  const toggle = h("button", { type: "button", class: "form-toggle" }, icon("next"), title, note);
  toggle.addEventListener("click", () => {
    context.opened.set(key, toggle.ariaExpanded !== "true");
    update(field);
  });
  const quiet = /** @type {const} */ ({ kind: "quiet", iconOnly: true });
  const addTo = () => addItem(context, (isItem && context.doc.field(list)) || field);
  const add = button(`Add to ${isItem ? listName : first.key}`, addTo, { ...quiet, icon: "plus" });
  const name = isItem ? `${listName} ${first.key}` : first.key;
  const remove = button(`Remove ${name}`, removeTable, { ...quiet, icon: "trash" });
  const heading = h("header", null, toggle, h("span", { class: "form-actions" }, add, remove));
  const element = h(
    "section",
    { class: "form-section", role: "group", "aria-label": key, "data-row": key },
    heading,
  );

  function removeTable() {
    const isLast = isItem && context.doc.field(list)?.children?.length === 1;
    context.wanted.delete(key);
    return context.doc.edit([{ path: isLast ? list : field.path, remove: true }]);
  }

  /** @param {Field} next */
  function update(next) {
    field = next;
    const count = isItem ? context.doc.field(list)?.children?.length : 0;
    say(title, context.isSearching ? key : spaced(count === 1 ? listName : name));
    // The tables of a list have its name, so it needs no heading while it has any.
    heading.hidden = Boolean(next.tables && next.children?.length);
    const troubles = context.problemsIn(next);
    const isOpen =
      context.isSearching ||
      heading.hidden ||
      (context.opened.get(key) ?? Boolean(next.set || next.required || troubles.length));
    context.opened.set(key, context.opened.get(key) ?? (isOpen && !context.isSearching));
    toggle.ariaExpanded = String(isOpen);
    toggle.title = next.help ?? "";
    const kind = next.children?.find((child) => child.switches);
    say(note, (next.inherited && !next.set ? "inherited" : kind?.text || kind?.hint) ?? "");
    element.classList.toggle("troubled", troubles.length > 0);
    element.classList.toggle("listing", next.kind === "named");
    add.hidden = isItem ? count !== Number(first.key) : next.kind === "table";
    remove.hidden = !next.set || Boolean(next.required);
    if (isOpen && !body) {
      body = contents(context);
      element.append(body.element);
    }
    if (body) body.element.hidden = !isOpen;
    if (isOpen) body?.update(next);
  }
  return { element, update };
}
