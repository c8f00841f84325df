/** An open file. Its text is the one truth: the server edits it, keeps it as a draft, and says what follows from it. */

import { ApiError, api } from "../frame/api.js";
import { emit } from "../frame/events.js";
import { resolveConflict } from "./conflict.js";
import { joined } from "./differences.js";
import { History } from "./history.js";
import { fieldAt } from "./paths.js";
import { commitField, overtakes, patiently } from "./sending.js";

/** @import {Change, KeyPath, Problem, State} from "./types.js" */
/** @import {Edit, EditOptions} from "./sending.js" */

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
   * @param {Change[] | (() => Change[])} wanted A function is called once all earlier edits have been answered.
   * @param {EditOptions} [options]
   * @returns {Promise<void>}
   */
  edit(wanted, options = {}) {
    const changes = Array.isArray(wanted) ? () => wanted : wanted;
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

  /**
   * Takes up what another program or another page has done to the file, as a step that can be undone.
   * @returns {Promise<boolean>} whether that has changed the text
   */
  refresh = () =>
    this.#inTurn(async () => {
      const { path, text, base, dirty } = this.state;
      const { digest, draft, has_drafts } = await api.get("/api/documents/peek", { path });
      if (text !== this.#sent || text !== this.state.text) return false;
      if (digest === base && draft === (dirty ? text : null)) return false;
      // A draft that is gone was saved or reverted in another page, unless all drafts have gone with their folder.
      if (draft === null && (digest === null || (dirty && !has_drafts)))
        return this.#send(true).then(() => false);
      const answer = await api.get("/api/documents/open", { path, side: this.side });
      // What was typed meanwhile rests on the old file, so it must not get the new one's digest.
      if (text !== this.state.text) return false;
      this.#history.record(text, answer.text);
      this.#accept(answer);
      return text !== answer.text;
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

  /** The request that would give the server what it lacks, if there is anything. */
  unsent() {
    if (this.isScratch || (this.state.text === this.#sent && !this.#edits.length)) return null;
    return this.#body(this.state.text, this.#edits);
  }

  /** @param {"undo" | "redo"} way */
  #step(way) {
    return this.#inTurn(() => {
      this.#publish({ text: this.#history.step(way, this.state.text), stepped: true });
      return this.#send();
    });
  }

  /**
   * What the user types meanwhile is joined to the edit, since half a line of it need not be TOML.
   * @param {Edit} edit
   */
  async #make(edit) {
    for (let text = this.#sent; ; text = this.state.text) {
      const start = (edit.fromStart && this.#history.startOf(edit.group)) || text;
      const answer = await patiently(this.#body(start, [edit]));
      const both = joined(text, answer.text, this.state.text);
      if (both === null) continue;
      this.#history.record(this.state.text, both, edit.group);
      this.state = { ...this.state, text: both };
      return this.#accept(answer, answer.text);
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
    const changes = edits.flatMap((edit) => edit.changes());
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
    const state = { ...this.state, stepped: false, ...changes };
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
