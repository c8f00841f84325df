/** Making a mobility map. It goes on while other views are shown, so its state is kept here. */

import { openSocket } from "../../frame/api.js";
import { emit } from "../../frame/events.js";

/**
 * @typedef {object} Making
 * @property {string} command
 * @property {string} out
 * @property {"working" | "done" | "cancelled" | "error"} status
 * @property {string} stage or what went wrong
 * @property {number | null} share
 * @property {boolean} isShown whether the finished map has been laid under the route
 * @property {() => void} cancel
 * @property {() => void} onChange
 */

/** @type {Map<string, Making>} The latest of each scenario, by its path. */
export const makings = new Map();

/**
 * @param {string} path of the scenario
 * @param {{keys: object, out: string, command: string}} order
 */
export function makeMap(path, { keys, out, command }) {
  /** @param {Partial<Making>} values */
  function update(values) {
    if (making.status !== "working") return;
    Object.assign(making, values);
    if (making.status !== "working") emit("files");
    making.onChange();
  }
  const socket = openSocket("/api/maps/mobility", {
    onMessage: ({ type, stage, share, message }) =>
      update(type === "progress" ? { stage, share } : { status: type, stage: message ?? "" }),
    onClose: () => update({ status: "error", stage: "The studio's server does not answer." }),
  });
  /** @type {Making} */
  const making = {
    command,
    out,
    status: "working",
    stage: "Starting",
    share: null,
    isShown: false,
    cancel() {
      socket.send({ type: "cancel" });
      update({ stage: "Cancelling", share: null });
    },
    onChange() {},
  };
  socket.send({ keys, out });
  makings.set(path, making);
}
