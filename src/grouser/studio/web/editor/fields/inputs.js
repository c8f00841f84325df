/** The controls of single values. Each is made once for its field, and then follows it. */

import { fill, h } from "../../frame/dom.js";
import { listing } from "../../frame/listing.js";

/** @import {Change, Field} from "../types.js" */
/** @import {Control, FormContext} from "./rows.js" */

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/**
 * A change to a field, after the list that it is part of has been written out.
 * @param {Field} field
 * @param {Omit<Change, "path">} change
 * @returns {Change[]}
 */
export const changesOf = (field, change) => [
  ...(field.seed ? [field.seed] : []),
  { path: field.path, ...change },
];

/**
 * What typed text stands for. A bare number takes the unit that is shown beside it.
 * @param {Field} field
 * @param {string} text
 * @returns {Omit<Change, "path">}
 */
function meaning(field, text) {
  if (text === "" && typeof field.path.at(-1) === "string") return { remove: true };
  if (field.kind === "raw") return { toml: text };
  const isNumber = field.shown !== undefined && NUMBER.test(text) && Number.isFinite(Number(text));
  if (!isNumber) return { value: text };
  return { value: field.bare || !field.shown ? Number(text) : `${text} ${field.shown}` };
}

/**
 * A line of text, with its unit if it is a quantity.
 * @param {FormContext} context
 * @param {string} label
 * @returns {Control}
 */
export function textInput({ doc }, label) {
  /** @type {Field} */
  let field;
  const input = h("input", { type: "text", "aria-label": label, spellcheck: false, autocomplete: "off" });
  const unit = h("span", { class: "form-unit" });
  input.addEventListener("change", async () => {
    const text = input.value.trim();
    if (text === input.defaultValue) return;
    input.defaultValue = input.value;
    await doc.edit(changesOf(field, meaning(field, text))).finally(() => show(field));
  });
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") input.value = input.defaultValue;
  });
  /** @param {Field} next */
  function show(next) {
    const isNew = field?.text !== next.text || next === field;
    field = next;
    if (isNew && input.value === input.defaultValue && input.value !== next.text) {
      input.value = input.defaultValue = next.text ?? "";
    }
    input.placeholder = next.hint || (next.required ? "required" : "");
    input.title = next.text ? "" : (next.hint ?? "");
    input.classList.toggle("number", next.shown !== undefined);
    fill(unit, NUMBER.test(next.text || "0") && next.shown);
  }
  return { element: h("span", { class: "form-input" }, input, unit), input, update: show };
}

/**
 * A menu. One that names entries of the library also offers the folder's files.
 * @param {FormContext} context
 * @param {string} label
 * @returns {Control}
 */
export function choiceInput({ doc }, label) {
  /** @type {Field} */
  let field;
  /** @type {string[]} */
  let files = [];
  let shown = "";
  const input = h("select", { "aria-label": label });
  input.addEventListener("change", () => {
    const change = input.value ? { value: input.value } : { remove: true };
    doc.edit(changesOf(field, { ...change, prune: field.switches }));
  });
  /** @param {string} name */
  const option = (name) => h("option", { value: name }, name);
  /** @param {Field} next */
  function update(next) {
    if (!field && next.library !== undefined) findFiles(next.library);
    field = next;
    const { text = "", hint, required, choices = [] } = next;
    const options = JSON.stringify([text, hint, choices, files]);
    if (options !== shown) {
      shown = options;
      fill(
        input,
        !(required && text) &&
          h("option", { value: "" }, hint ? `${hint} (default)` : required ? "choose…" : "none"),
        text && ![...choices, ...files].includes(text) && option(text),
        files.length > 0 && h("optgroup", { label: "In this folder" }, files.map(option)),
        files.length ? h("optgroup", { label: "Library" }, choices.map(option)) : choices.map(option),
      );
    }
    input.value = text;
    input.classList.toggle("unset", !text);
  }
  /** @param {string} library */
  async function findFiles(library) {
    const kinds = library === "vehicles" ? ["vehicle"] : ["other", "data"];
    files = (await listing()).files
      .filter(
        ({ kind }) => kinds.includes(kind) && (kind !== "data" || !/^(soils|drivelines)$/.test(library)),
      )
      .map(({ path }) => relativeTo(doc.state.path, path));
    update(field);
  }
  return { element: input, input, update };
}

/**
 * The name by which one file of the folder names another.
 * @param {string} from
 * @param {string} path
 */
function relativeTo(from, path) {
  const [folders, parts] = [from.split("/").slice(0, -1), path.split("/")];
  while (folders.length && folders[0] === parts[0]) {
    folders.shift();
    parts.shift();
  }
  return [...folders.map(() => ".."), ...parts].join("/");
}

/**
 * @param {FormContext} context
 * @param {string} label
 * @returns {Control}
 */
export function flagInput({ doc }, label) {
  /** @type {Field} */
  let field;
  const input = h("input", { type: "checkbox", "aria-label": label });
  const note = h("span", { class: "form-note" });
  input.addEventListener("change", () => doc.edit(changesOf(field, { value: input.checked })));
  return {
    element: h("span", { class: "form-flag" }, input, note),
    input,
    update(next) {
      field = next;
      input.checked = next.value ?? next.usual ?? next.hint === "true";
      fill(note, !next.set && (next.hint ? `default: ${next.hint}` : "default"));
    },
  };
}
