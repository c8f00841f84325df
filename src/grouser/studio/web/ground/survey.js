/** Questions to the process that lays out the ground. It outlives the view, so that the next one opens at once. */

import { openSocket } from "../frame/api.js";

/**
 * @typedef {object} Waiting
 * @property {Record<string, unknown>} question
 * @property {boolean} isPassing
 * @property {(answer: any) => void} resolve
 * @property {(error: Error) => void} reject
 */

/** @type {Waiting[]} */
const waiting = [];
/** @type {Waiting | undefined} */
let asked;
/** @type {ReturnType<typeof openSocket> | undefined} */
let socket;

/**
 * @param {Record<string, unknown>} question
 * @param {boolean} [isPassing] If another of its kind is asked before its turn, its answer is undefined.
 * @returns {Promise<any>}
 */
export function ask(question, isPassing = false) {
  const older = waiting.findIndex((other) => other.isPassing && other.question.ask === question.ask);
  if (older >= 0) waiting.splice(older, 1)[0].resolve(undefined);
  return new Promise((resolve, reject) => {
    waiting.push({ question, isPassing, resolve, reject });
    askNext();
  });
}

/** What the hand waits for goes before pictures and checks. */
const URGENT = new Set(["open", "edits", "preview", "plan"]);

function askNext() {
  if (asked || !waiting.length) return;
  const urgent = waiting.findIndex(({ question }) => URGENT.has(String(question.ask)));
  [asked] = waiting.splice(Math.max(urgent, 0), 1);
  socket ??= openSocket("/api/maps/survey", {
    onMessage: (message) => (message.type === "reply" ? finish(message) : lose(message.message)),
    onClose: lose,
  });
  socket.send(asked.question);
}

/** @param {{answer?: unknown, error?: string}} reply */
function finish({ answer, error }) {
  if (error === undefined) asked?.resolve(answer);
  else asked?.reject(new Error(error));
  asked = undefined;
  askNext();
}

function lose(error = "The studio's server does not answer.") {
  socket?.close();
  socket = undefined;
  finish({ error });
}
