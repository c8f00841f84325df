/** The texts that undo and redo lead to. */

const MOST_STEPS = 200;

export class History {
  /** @type {string[]} */
  past = [];
  /** @type {string[]} */
  future = [];
  /** @type {unknown} */
  #group;

  /**
   * The text from which the group began, if it made the last change.
   * @param {unknown} group
   */
  startOf(group) {
    return group !== undefined && group === this.#group ? this.past.at(-1) : undefined;
  }

  /**
   * Notes a change. Changes of one group that follow each other are one step.
   * @param {string} before
   * @param {string} after
   * @param {unknown} [group]
   */
  record(before, after, group) {
    if (before === after) return;
    if (this.startOf(group) === undefined) this.past = [...this.past.slice(1 - MOST_STEPS), before];
    this.#group = group;
    this.future = [];
    if (this.past.at(-1) === after) {
      this.past.pop();
      this.#group = undefined;
    }
  }

  /**
   * @param {"undo" | "redo"} way
   * @param {string} text The present one.
   */
  step(way, text) {
    const [from, to] = way === "undo" ? [this.past, this.future] : [this.future, this.past];
    this.#group = undefined;
    if (from.length) to.push(text);
    return from.pop() ?? text;
  }
}
