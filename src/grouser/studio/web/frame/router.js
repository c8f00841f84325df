/** Showing the view that the address names: `#/VIEW/PATH?QUERY`. */

import { emptyState } from "../widgets/states.js";
import { encodePath, withQuery } from "./api.js";
import { h } from "./dom.js";
import { on } from "./events.js";

/**
 * @typedef {object} Context
 * @property {string} view The first part of the address, such as "vehicle".
 * @property {string} path The rest of it, decoded.
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborts when the view is left.
 * @property {(title: string) => void} setTitle Names the view's tab.
 * @property {(query: import("./api.js").Query) => void} setQuery Keeps state in the address, for a reload.
 */
/** @typedef {{mount: (element: HTMLElement, context: Context) => unknown}} View It may return its clean-up. */

/** @type {Record<string, () => Promise<View>>} */
const VIEWS = {
  "": () => import("./home.js"),
  new: () => import("../wizard/view.js"),
  vehicle: () => import("../editor/view.js"),
  runs: () => import("../runs/list_view.js"),
  run: () => import("../runs/run_view.js"),
  compare: () => import("../runs/compare_view.js"),
  drive: () => import("../drive/view.js"),
  scenario: () => import("../ground/view.js"),
};

/**
 * @param {string} view
 * @param {string} [path]
 * @param {import("./api.js").Query} [query]
 */
export const href = (view, path = "", query = {}) =>
  withQuery(`#/${view}${path && "/"}${encodePath(path)}`, query);

/**
 * @param {string} view
 * @param {string} [path]
 * @param {import("./api.js").Query} [query]
 */
export function navigate(view, path, query) {
  location.hash = href(view, path, query);
}

let isReplacing = false;

/**
 * Goes to a view that takes the place of this one, in the tabs and in the browser's history.
 * @param {string} view
 * @param {string} [path]
 * @param {import("./api.js").Query} [query]
 */
export function redirect(view, path, query) {
  isReplacing = href(view, path, query) !== location.hash;
  location.replace(href(view, path, query));
}

/** @param {string} hash */
export function parse(hash) {
  const [, view = "", path = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(hash) ?? [];
  try {
    return { view, path: decodeURIComponent(path), query: new URLSearchParams(query) };
  } catch {
    return { view, path, query: new URLSearchParams(query) };
  }
}

let leaving = new AbortController();
/** @type {string | null} */
let shown = null;

/**
 * @param {HTMLElement} stage
 * @param {{setTitle: (title: string) => void, follow: (replaces: boolean) => void}} strip
 */
export async function showView(stage, strip) {
  if (location.hash === shown) return; // Two changes in a row give two events.
  shown = location.hash;
  strip.follow(isReplacing);
  isReplacing = false;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const place = parse(location.hash);
  const element = h("div", { class: "view" });
  stage.replaceChildren(element);
  try {
    if (!Object.hasOwn(VIEWS, place.view)) throw new Error("The studio has no such page.");
    const view = await VIEWS[place.view]();
    if (signal.aborted) return;
    const cleanUp = await view.mount(element, {
      ...place,
      signal,
      setTitle: (title) => signal.aborted || strip.setTitle(title),
      setQuery(query) {
        if (signal.aborted) return;
        history.replaceState(null, "", href(place.view, place.path, query));
        shown = location.hash;
        strip.follow(false);
      },
    });
    if (typeof cleanUp !== "function") return;
    if (signal.aborted) cleanUp();
    else signal.addEventListener("abort", () => cleanUp());
  } catch (error) {
    if (signal.aborted) return;
    // A browser does not ask again for a module that failed to load, so the page is loaded anew with the server.
    on("reconnected", () => location.reload());
    if (error instanceof TypeError || error instanceof ReferenceError || error instanceof SyntaxError)
      console.error(error);
    const text = error instanceof Error ? error.message : String(error);
    element.replaceChildren(emptyState({ icon: "warning", title: "This cannot be opened", text }));
  }
}
