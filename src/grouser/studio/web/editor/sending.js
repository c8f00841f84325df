/** Edits on their way to the server. */

import { ApiError, api } from "../frame/api.js";
import { on } from "../frame/events.js";
import { dotted } from "./paths.js";

/** @import {Change} from "./types.js" */
/**
 * @typedef {object} EditOptions
 * @property {unknown} [group] Edits of one group are one step of undo, and a later one overtakes one that waits.
 * @property {boolean} [fromStart] The edit is made to the text from which its group began.
 */
/** @typedef {EditOptions & {changes: () => Change[], done?: Promise<void>}} Edit */

/**
 * @param {Edit} edit
 * @param {Edit} earlier
 */
export function overtakes(edit, earlier) {
  /** @param {Edit} one */
  const keys = (one) =>
    one
      .changes()
      .map((c) => (c.insert || c.remove ? Math.random() : dotted(c.path)))
      .join();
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
export async function patiently(body) {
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
  if (input instanceof HTMLInputElement && ["text", "number"].includes(input.type))
    input.dispatchEvent(new Event("change"));
}
