/** The strip of open tabs. The browser remembers them for each folder. */

import { button } from "../widgets/button.js";
import { icon } from "../widgets/icons.js";
import { fill, h } from "./dom.js";
import { on } from "./events.js";
import { stem } from "./listing.js";
import { parse } from "./router.js";

/** @typedef {{hash: string, title: string}} Tab */

/** @type {Record<string, import("../widgets/icons.js").IconName>} */
const ICONS = {
  new: "edit",
  vehicle: "vehicle",
  scenario: "map",
  runs: "compare",
  compare: "compare",
  run: "report",
  drive: "drive",
};
const MOST_TABS = 12;

/** @param {string} hash */
function keyOf(hash) {
  const { view, path } = parse(hash);
  return view && `${view}/${path}`;
}

/**
 * @param {HTMLElement} strip
 * @param {import("./listing.js").Listing} listing
 */
export function mountStrip(strip, { folder, drafts }) {
  const store = `grouser-tabs-1:${folder}`;
  /** @type {Tab[]} */
  let tabs = JSON.parse(localStorage.getItem(store) ?? "[]");
  const unsaved = new Set(drafts);
  const current = () => tabs.find(({ hash }) => keyOf(hash) === keyOf(location.hash));
  let shown = current();

  /** @param {Tab[]} closing */
  function close(...closing) {
    const active = current();
    const place = active ? tabs.indexOf(active) : 0;
    tabs = tabs.filter((tab) => !closing.includes(tab));
    if (active && closing.includes(active)) location.hash = (tabs[place] ?? tabs.at(-1))?.hash ?? "#/";
    draw();
  }

  /** @param {Tab} tab */
  function drawTab(tab) {
    const { view, path } = parse(tab.hash);
    const link = h(
      "a",
      { href: tab.hash, title: path || null, "aria-current": tab === current() ? "page" : null },
      icon(ICONS[view] ?? "file"),
      h("span", null, tab.title),
      view !== "drive" && unsaved.has(path) && h("i", { role: "img", "aria-label": "unsaved" }),
    );
    const closing = button(`Close ${tab.title}`, () => close(tab), {
      kind: "quiet",
      icon: "close",
      iconOnly: true,
    });
    const element = h("div", { class: "strip-tab" }, link, closing);
    element.addEventListener("auxclick", (event) => {
      if (event.button !== 1) return;
      event.preventDefault();
      close(tab);
    });
    return element;
  }

  function draw() {
    const home = h(
      "a",
      { href: "#/", "aria-label": "Home", "aria-current": keyOf(location.hash) ? null : "page" },
      icon("home"),
    );
    fill(strip, h("div", { class: "strip-tab strip-home" }, home), tabs.map(drawTab));
    document.title = [current()?.title, "Grouser studio"].filter(Boolean).join(" · ");
    localStorage.setItem(store, JSON.stringify(tabs));
  }

  on("dirty", ({ path, dirty }) => {
    if (dirty === unsaved.has(path)) return;
    if (dirty) unsaved.add(path);
    else unsaved.delete(path);
    draw();
  });
  on("closed", ({ path, view }) => {
    close(...tabs.filter(({ hash }) => parse(hash).path === path && (!view || parse(hash).view === view)));
    unsaved.delete(path);
  });

  return {
    /**
     * Gives the address a tab.
     * @param {boolean} replaces whether it takes the place of the tab that was shown
     */
    follow(replaces) {
      const { hash } = location;
      const { view, path } = parse(hash);
      if (replaces && shown !== current()) tabs = tabs.filter((tab) => tab !== shown);
      if (view && !current())
        tabs = [
          ...tabs.slice(1 - MOST_TABS),
          { hash, title: stem(path) || view[0].toUpperCase() + view.slice(1) },
        ];
      shown = current();
      if (shown) shown.hash = hash;
      draw();
    },
    /** @param {string} title */
    setTitle(title) {
      if (shown) shown.title = title;
      draw();
    },
  };
}
