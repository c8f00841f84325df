/** What was chosen in the wizard and has no place in the vehicle's file, such as the step. */

import { api } from "../frame/api.js";
import { on } from "../frame/events.js";

/**
 * The address keeps the answers for a reload at any instant, and the server keeps them for another visit.
 * @param {import("../frame/router.js").Context} context
 */
export async function openAnswers({ path, query, setQuery, signal }) {
  /** @type {Record<string, string>} */
  const { warnings = "", ...stored } = (await api.get("/api/wizard/answers"))[path] ?? {};
  /** @type {Record<string, string>} */
  const answers = query.size ? Object.fromEntries(query) : stored;
  let sending = Promise.resolve();
  function send() {
    sending = sending
      .then(() => api.post("/api/wizard/keep-answers", { path, answers: { ...answers, warnings } }))
      .catch(() => {}); // Sent again below.
  }
  on("reconnected", send, signal);
  return {
    answers,
    warnings: warnings.split("\n").filter(Boolean), // of an import
    /** @param {Record<string, string>} changes */
    remember(changes) {
      Object.assign(answers, changes);
      setQuery(Object.fromEntries(Object.entries(answers).filter(([, value]) => value)));
      send();
    },
  };
}
