/** The TOML text: a text area that lies over its coloured lines. */

import { h, loadStyle } from "../frame/dom.js";
import { sharedEnds } from "./differences.js";
import { dotted } from "./paths.js";

/** @import {KeyPath, State} from "./types.js" */

await loadStyle(import.meta.resolve("./text.css"));

const STRING = /"(?:[^"\\]|\\.)*"?|'[^']*'?/.source;
const TOKEN = new RegExp(
  `(?<comment>#.*)|(?<header>^\\s*\\[\\[?[A-Za-z_][\\w.\\-" ]*\\]\\]?)|(?<key>(?:[\\w.\\-]+|"[^"]*")(?=\\s*=))` +
    `|(?<string>${STRING})|(?<number>[-+]?\\b\\d[\\w.+\\-]*|\\btrue\\b|\\bfalse\\b)`,
  "g",
);
const LONGEST_COLOURED = 2000; // characters of a line

/** @param {string} line */
function coloured(line) {
  /** @type {(string | Node)[]} */
  const parts = [];
  let at = 0;
  for (const match of line.length > LONGEST_COLOURED ? [] : line.matchAll(TOKEN)) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text !== undefined)?.[0];
    parts.push(line.slice(at, match.index), h("span", { class: kind }, match[0]));
    at = match.index + match[0].length;
  }
  return h("div", null, parts, line.slice(at));
}

/**
 * @param {HTMLElement} element
 * @param {import("./document.js").OpenDocument} doc
 * @param {{onPick?: (path: KeyPath) => void}} [options] `onPick` is told the key that is clicked.
 */
export function mountText(element, doc, { onPick } = {}) {
  const area = h("textarea", {
    "aria-label": "TOML text",
    spellcheck: false,
    wrap: "off",
    autocomplete: "off",
  });
  const lines = h("div", { class: "toml-lines", "aria-hidden": true });
  const pane = element.appendChild(
    h("div", { class: "toml" }, h("div", { class: "toml-sheet" }, lines, area)),
  );
  /** @type {string[]} */
  let shown = [];

  /**
   * @param {number} first
   * @param {number} last
   */
  function pick(first, last) {
    [...lines.children].forEach((line, index) => {
      line.classList.toggle("picked", index + 1 >= first && index < last);
    });
    const line = lines.children[first - 1];
    if (!(line instanceof HTMLElement)) return;
    const spare = pane.clientHeight - (last - first + 2) * line.offsetHeight;
    if (line.offsetTop < pane.scrollTop || line.offsetTop > pane.scrollTop + spare) {
      pane.scrollTop = line.offsetTop - Math.max(spare / 3, 0);
    }
  }

  /** @param {State} state */
  function show({ text, problems, stepped }) {
    const [next, isTyped] = [text.split("\n"), area.value === text];
    const [start, end] = sharedEnds(shown, next);
    for (let index = shown.length - end; index > start; index--) lines.children[index - 1].remove();
    const fresh = document.createDocumentFragment();
    for (const line of next.slice(start, next.length - end)) fresh.append(coloured(line));
    lines.insertBefore(fresh, lines.children[start] ?? null);
    if (!isTyped && !stepped && document.activeElement === area) {
      // The user is about to type here, so the caret and the view stay where they are.
      const [before, after] = sharedEnds(area.value, text);
      area.setRangeText(text.slice(before, text.length - after), before, area.value.length - after);
    } else if (!isTyped) {
      const caret = shown.length ? text.length - sharedEnds(area.value, text)[1] : 0;
      area.value = text;
      area.setSelectionRange(caret, caret);
      if (shown.length) pick(start + 1, next.length - end);
    }
    shown = next;
    for (const line of lines.querySelectorAll("[data-problem]")) line.removeAttribute("data-problem");
    for (const { line, severity } of problems.toReversed()) {
      if (line) lines.children[line - 1]?.setAttribute("data-problem", severity);
    }
    area.ariaInvalid = String(doc.state.broken);
  }

  area.addEventListener("input", () => doc.setText(area.value, { typed: true }));
  area.addEventListener("scroll", () => {
    pane.scrollBy(area.scrollLeft, area.scrollTop);
    area.scrollTo(0, 0);
  });
  area.addEventListener("click", () => {
    const line = area.value.slice(0, area.selectionStart).split("\n").length;
    const found = doc.state.lines.findLast(([, first, last]) => first <= line && line <= last);
    if (found) onPick?.(found[0]);
  });
  const unsubscribe = doc.subscribe(show);

  return {
    /**
     * Marks the lines of a key or a table, or else of the nearest table above it.
     * @param {KeyPath} path
     */
    reveal(path) {
      /** @param {KeyPath} parts */
      const plain = (parts) => dotted(parts.filter((part) => part !== 0));
      for (let length = path.length; length > 0; length--) {
        const found = doc.state.lines.find(([key]) => plain(key) === plain(path.slice(0, length)));
        if (found) return pick(found[1], found[2]);
      }
    },
    /** @param {number} line */
    revealLine: (line) => pick(line, line),
    dispose() {
      unsubscribe();
      pane.remove();
    },
  };
}
