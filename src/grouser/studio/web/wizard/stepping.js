/** Leading through a draft step by step, with its side view following. */

import { openDocument } from "../editor/document.js";
import { mountFigures } from "../editor/figures.js";
import { mountForm } from "../editor/form.js";
import { mountProblems } from "../editor/problems.js";
import { mountSideView } from "../editor/side_view.js";
import { remove } from "../frame/actions.js";
import { fill, h } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { notice } from "../widgets/states.js";
import { openAnswers } from "./answers.js";
import { mountDrivelineChoice } from "./driveline.js";
import { mountFinish } from "./finish.js";
import { mountSheet } from "./sheet.js";
import { stepsFor } from "./steps.js";

/** @typedef {import("../editor/types.js").KeyPath} KeyPath */
/**
 * @typedef {object} Wizard
 * @property {import("../editor/document.js").OpenDocument} doc
 * @property {Record<string, string>} answers All that was chosen and has no place in the vehicle's file.
 * @property {(changes: Record<string, string>) => void} remember
 */
/** @typedef {{isDone?: () => Promise<boolean>, dispose?: () => void, reveal?: (key: KeyPath) => void, actions?: Node[]}} Panel */

/**
 * @param {import("./steps.js").Step} step
 * @param {KeyPath} key
 */
const holds = (step, key) =>
  step.parts.some(
    ({ path, only }) =>
      path.every((part, index) => part === key[index]) && (!only || only.includes(String(key[path.length]))),
  );

/**
 * @param {HTMLElement} element
 * @param {import("../frame/router.js").Context} context
 */
export async function mountSteps(element, context) {
  const { path, signal } = context;
  const doc = await openDocument(path);
  const wizard = { doc, ...(await openAnswers(context)) };
  const { answers } = wizard;
  const steps = stepsFor(doc.state.data ?? {}, answers.gear);
  let current = steps.find(({ name }) => name === answers.step) ?? steps[0];
  /** @type {Panel} */
  let panel = {};

  const links = steps.map((step, index) =>
    h(
      "button",
      { type: "button", "aria-label": step.title, onclick: () => go(step) },
      h("i", null, index + 1),
      step.title,
    ),
  );
  const undo = button("Undo", () => doc.undo(), { kind: "quiet", icon: "undo", iconOnly: true });
  const redo = button("Redo", () => doc.redo(), { kind: "quiet", icon: "redo", iconOnly: true });
  const discard = button(
    "Discard",
    () => remove({ path, kind: doc.state.saved === null ? "draft" : "vehicle" }),
    { kind: "quiet", icon: "trash", iconOnly: true },
  );
  const [side, drawing] = [h("section", { class: "wizard-panel" }), h("div", { class: "wizard-drawing" })];
  const bar = h(
    "div",
    { class: "toolbar" },
    h("nav", { class: "wizard-steps", "aria-label": "Steps" }, links),
    h("span", { class: "spacer" }),
    undo,
    redo,
    discard,
  );
  element.append(bar, h("div", { class: "wizard" }, side, drawing));

  /**
   * @param {import("./steps.js").Step} step
   * @param {KeyPath} [key] to reveal
   */
  async function go(step, key) {
    if (step !== current) {
      if (panel.isDone && !(await panel.isDone())) return;
      current = step;
      wizard.remember({ step: step.name });
      show();
    }
    if (key) panel.reveal?.(key);
  }

  function show() {
    panel.dispose?.();
    const index = steps.indexOf(current);
    const body = h("div", { class: "wizard-body" });
    if (wizard.warnings.length && (index === 0 || current.name === "finish")) {
      const notices = wizard.warnings.map((text) => notice(text, "warn"));
      body.append(
        h("div", { class: "wizard-fields" }, h("h3", { class: "caption" }, "From the import"), notices),
      );
    }
    panel =
      current.name === "figures"
        ? mountSheet(body, wizard)
        : current.name === "finish"
          ? mountFinish(body, wizard)
          : mountForms(body);
    const back = button("Back", () => go(steps[index - 1]), {
      icon: "back",
      kind: "quiet",
      disabled: index === 0,
    });
    const onward = panel.actions ?? button("Next", () => go(steps[index + 1]), { kind: "primary" });
    const title = h("h2", { tabindex: -1 }, current.title);
    fill(
      side,
      h("header", null, title, h("p", { class: "muted" }, current.text)),
      body,
      h("footer", { class: "row" }, back, h("span", { class: "spacer" }), onward),
    );
    title.focus();
    for (const [place, link] of links.entries()) {
      link.ariaCurrent = place === index ? "step" : null;
      link.classList.toggle("done", place < index);
    }
    sideView.select(current.parts.find(({ only }) => !only)?.path ?? []);
  }

  /**
   * @param {HTMLElement} body
   * @returns {Panel}
   */
  function mountForms(body) {
    if (current.name === "driveline") mountDrivelineChoice(body, wizard);
    const forms = current.parts.map((part) => {
      if (
        current.parts.length > 1 &&
        part.path.length &&
        (part.path[1] === "pairs" || part !== current.parts[0])
      )
        body.append(
          h("h3", { class: "caption" }, part.path.slice(part.path[1] === "pairs" ? 2 : -1).join(" ")),
        );
      return mountForm(body, doc, { ...part, help: true, onFocus: (key) => sideView.select(key) });
    });
    return {
      dispose() {
        for (const form of forms) form.dispose();
      },
      reveal(key) {
        for (const form of forms) form.reveal(key);
      },
    };
  }

  /** @param {KeyPath | null} key */
  function goToKey(key) {
    const step = key && steps.find((one) => holds(one, key));
    if (key && step) go(step, key);
  }

  const sideView = mountSideView(drawing, doc, { onSelect: goToKey });
  const leaveFigures = mountFigures(drawing.appendChild(h("div", { class: "editor-figures" })), doc, signal);
  const problems = mountProblems(drawing, doc, (problem) => goToKey(problem.path));
  const unsubscribe = doc.subscribe(({ canUndo, canRedo }) => {
    [undo.disabled, redo.disabled] = [!canUndo, !canRedo];
  });
  show();
  return () => {
    panel.dispose?.();
    sideView.dispose();
    problems.dispose();
    leaveFigures();
    unsubscribe();
  };
}
