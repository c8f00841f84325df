/** What the frame and the views tell each other. */

/**
 * @typedef {object} Events
 * @property {undefined} files Files or runs were made, saved or removed, so the rail lists them anew.
 * @property {{path: string, dirty: boolean}} dirty A file has unsaved edits, or has them no more.
 * @property {undefined} reconnected The server is back. Whatever could not be sent should be sent now.
 * @property {{path: string, view?: string}} closed A file was renamed or deleted, so what is held of it is void. With
 *   `view`, only its tab of that view closes.
 */

const target = new EventTarget();

/**
 * @template {keyof Events} Name
 * @param {Name} name
 * @param {Events[Name]} [detail]
 */
export function emit(name, detail) {
  target.dispatchEvent(new CustomEvent(name, { detail }));
}

/**
 * @template {keyof Events} Name
 * @param {Name} name
 * @param {(detail: Events[Name]) => void} listener
 * @param {AbortSignal} [signal] ends the listening
 */
export function on(name, listener, signal) {
  target.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail), { signal });
}
