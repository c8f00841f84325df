/** The wizard: `#/new` asks what to start from, and `#/new/PATH` leads through the draft of that file. */

import { loadStyle } from "../frame/dom.js";

await loadStyle(import.meta.resolve("./wizard.css"));

/**
 * @param {HTMLElement} element
 * @param {import("../frame/router.js").Context} context
 */
export async function mount(element, context) {
  if (context.path) return (await import("./stepping.js")).mountSteps(element, context);
  context.setTitle("New vehicle");
  return (await import("./start.js")).mountStart(element, context);
}
