/** An open file. Its text is the one truth: the server edits it, keeps it as a draft, and says what follows from it. */

import { ApiError, api } from "../frame/api.js";
import { emit, on } from "../frame/events.js";
import { resolveConflict } from "./conflict.js";
import { History } from "./history.js";
import { dotted, fieldAt } from "./paths.js";

/** @import {Change, KeyPath, Problem, State} from "./types.js" */
/**
 * @typedef {object} EditOptions
 * @property {unknown} [group] Edits of one group are one step of undo, and a later one overtakes one that waits.
 * @property {boolean} [fromStart] The edit is made to the text from which its group began.
 */
/** @typedef {EditOptions & {changes: Change[], done?: Promise<void>}} Edit */

const TYPING_PAUSE = 1000; // ms after which typing is a new step of undo

export class OpenDocument {
  #history = new History();
  /** @type {Set<(state: State) => void>} */
  #listeners = new Set();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {Edit[]} */
  #edits = []; // that the server has not answered; the first may be on its way
  #sent = ""; // the text that the server last confirmed
  /** @type {Problem[]} */
  #checked = [];
  #reported = { text: "", problems: /** @type {Problem[]} */ ([]) };
  #typing = { at: 0 };
  side = "left";

  /**
   * @param {string} path
   * @param {any} answer
   */
  constructor(path, answer, isScratch = false) {
    this.isScratch = isScratch;
    /** @type {State} */
    this.state = { path, ...answer };
    this.#accept(answer);
  }

  /**
   * Calls the listener now and after each change.
   * @param {(state: State) => void} listener
   */
  subscribe(listener) {
    this.#listeners.add(listener);
    listener(this.state);
    return () => void this.#listeners.delete(listener);
  }

  /** @param {KeyPath} path */
  field(path) {
    return fieldAt(this.state.form, path);
  }

  /**
   * @param {Change[]} changes
   * @param {EditOptions} [options]
   * @returns {Promise<void>}
   */
  edit(changes, options = {}) {
    const waiting = this.#edits.slice(1).at(-1);
    if (waiting?.done && overtakes({ changes, ...options }, waiting)) {
      waiting.changes = changes;
      return waiting.done;
    }
    /** @type {Edit} */
    const edit = { changes, ...options };
    this.#edits.push(edit);
    edit.done = this.#inTurn(() => this.#make(edit).finally(() => this.#edits.shift()));
    return edit.done;
  }

  /**
   * @param {string} text
   * @param {{typed?: boolean}} [options] Text that is typed without a pause is one step of undo.
   */
  setText(text, { typed } = {}) {
    if (!typed || performance.now() - this.#typing.at > TYPING_PAUSE) this.#typing = { at: 0 };
    if (typed) this.#typing.at = performance.now();
    this.#history.record(this.state.text, text, this.#typing);
    this.#publish({ text, dirty: text !== this.state.saved });
    return this.#inTurn(() => this.#send());
  }

  undo = () => this.#step("undo");
  redo = () => this.#step("redo");
  settled = () => this.#inTurn(async () => {});

  /** @returns {Promise<boolean>} whether the file now holds the text. On a conflict the user is asked. */
  async save() {
    commitField();
    await this.#inTurn(() => this.write(this.state.base));
    if (this.state.conflict) await resolveConflict(this);
    return !this.state.dirty;
  }

  /**
   * Writes the text, if the file on the disk has this digest.
   * @param {string | null} base
   */
  async write(base) {
    const { text } = this.state;
    try {
      this.#accept(await api.post("/api/documents/save", { ...this.#body(text), base }), text);
      emit("files");
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      await this.#send(true);
    }
  }

  /** Takes up what another program or another page has done to the file, as a step that can be undone. */
  refresh = () =>
    this.#inTurn(async () => {
      const { path, text, base, dirty } = this.state;
      const { digest, draft } = await api.get("/api/documents/peek", { path });
      if (text !== this.#sent || text !== this.state.text) return;
      if (digest === base && draft === (dirty ? text : null)) return;
      if (draft === null && (dirty || digest === null)) return this.#send(true);
      const answer = await api.get("/api/documents/open", { path, side: this.side });
      if (text === this.state.text) this.#history.record(text, answer.text);
      this.#accept(answer, text);
    });

  /** Checks the text again, since a file that it names may have changed, or the side that is drawn. */
  recheck = () => this.#inTurn(() => this.#send(true));

  /**
   * Adds the problems that a longer check has found. They are shown for as long as the text is this one.
   * @param {string} text
   * @param {Problem[]} problems
   */
  report(text, problems) {
    this.#reported = { text, problems };
    this.#publish({});
  }

  /** Sends what the server lacks as the page closes, and tells whether there was any. */
  flush() {
    if (this.state.text === this.#sent && !this.#edits.length) return false;
    const body = JSON.stringify(this.#body(this.state.text, this.#edits));
    navigator.sendBeacon("/api/documents/change", new Blob([body], { type: "application/json" }));
    return true;
  }

  /** @param {"undo" | "redo"} way */
  #step(way) {
    return this.#inTurn(() => {
      this.#publish({ text: this.#history.step(way, this.state.text) });
      return this.#send();
    });
  }

  /** @param {Edit} edit */
  async #make(edit) {
    for (;;) {
      const { text } = this.state;
      const start = (edit.fromStart && this.#history.startOf(edit.group)) || text;
      const answer = await patiently(this.#body(start, [edit]));
      if (text !== this.state.text) continue; // The user has typed meanwhile.
      this.#history.record(text, answer.text, edit.group);
      return this.#accept(answer);
    }
  }

  async #send(always = false) {
    const { text } = this.state;
    if (always || text !== this.#sent) this.#accept(await patiently(this.#body(text)), text);
  }

  /**
   * @param {string} text
   * @param {Edit[]} [edits]
   */
  #body(text, edits = []) {
    const { path, base } = this.state;
    const changes = edits.flatMap((edit) => edit.changes);
    return { path, base, text, side: this.side, scratch: this.isScratch, edits: changes };
  }

  /**
   * @param {any} answer
   * @param {string} asked The text at the time of asking. What has been typed since then stays.
   */
  #accept(answer, asked = this.state.text) {
    this.#sent = answer.text;
    this.#checked = answer.problems;
    const text = asked === this.state.text ? answer.text : this.state.text;
    const drawing = answer.drawing ?? this.state.drawing;
    const outdated = answer.broken || !answer.drawing;
    this.#publish({ ...answer, text, dirty: text !== answer.saved, drawing, outdated });
  }

  /** @param {Partial<State>} changes */
  #publish(changes) {
    const state = { ...this.state, ...changes };
    const isNews = state.dirty !== this.state.dirty || this.state.valid === undefined;
    const more = this.#reported.text === state.text ? this.#reported.problems : [];
    const isNew = (/** @type {Problem} */ one) =>
      this.#checked.every((known) => known.message !== one.message);
    const problems = more.length ? [...this.#checked, ...more.filter(isNew)] : this.#checked;
    this.state = {
      ...state,
      problems,
      valid: problems.every(({ severity }) => severity !== "error"),
      canUndo: this.#history.past.length > 0,
      canRedo: this.#history.future.length > 0,
    };
    if (isNews && !this.isScratch) emit("dirty", { path: state.path, dirty: state.dirty });
    for (const listener of [...this.#listeners]) listener(this.state);
  }

  /**
   * @template T
   * @param {() => Promise<T>} task
   */
  #inTurn(task) {
    const done = this.#queue.then(task);
    this.#queue = done.catch(() => {});
    return done;
  }
}

/**
 * @param {Edit} edit
 * @param {Edit} earlier
 */
function overtakes(edit, earlier) {
  /** @param {Edit} one */
  const keys = (one) =>
    one.changes.map((c) => (c.insert || c.remove ? Math.random() : dotted(c.path))).join();
  return (
    edit.group !== undefined &&
    edit.group === earlier.group &&
    (edit.fromStart || keys(edit) === keys(earlier))
  );
}

/**
 * Sends a change, and waits for a server that is gone.
 * @param {unknown} body
 */
async function patiently(body) {
  for (;;) {
    try {
      return await api.post("/api/documents/change", body);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 0)) throw error;
      await new Promise((resolve) => on("reconnected", resolve));
    }
  }
}

/** A field makes its edit when it is left, so this takes up what is being typed into one. */
export function commitField() {
  const input = document.activeElement;
  if (input instanceof HTMLInputElement) input.dispatchEvent(new Event("change"));
}
