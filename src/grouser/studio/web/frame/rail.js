/** The rail on the left, with the folder's files and the latest runs. */

import { button } from "../widgets/button.js";
import { icon } from "../widgets/icons.js";
import { showMenu } from "../widgets/menu.js";
import { toast } from "../widgets/toast.js";
import { uploadButton } from "../widgets/upload.js";
import { duplicate, newScenario, remove, rename } from "./actions.js";
import { fill, h } from "./dom.js";
import { baseName, followListing, iconFor, stem, viewFor } from "./listing.js";
import { href, navigate, parse } from "./router.js";

const LATEST_RUNS = 6;

/** @param {HTMLElement} rail */
export function mountRail(rail) {
  addEventListener("hashchange", () => markCurrent(rail));
  const [lists, foot] = [h("div", { class: "rail-lists" }), h("footer")];
  const logo = h("img", { src: import.meta.resolve("./logo.svg"), alt: "", width: 22, height: 22 });
  fill(
    rail,
    h("a", { class: "rail-brand", href: "#/" }, logo, h("b", null, "Grouser"), "Studio"),
    lists,
    foot,
  );
  const uploading = uploadButton("Upload files", { multiple: true, kind: "quiet", iconOnly: true }, (paths) =>
    toast(`Uploaded ${paths.length === 1 ? paths[0] : `${paths.length} files`}`),
  );
  return followListing(({ folder, files, runs, complete }) => {
    /** @param {string[]} kinds */
    const rows = (...kinds) => files.filter(({ kind }) => kinds.includes(kind)).map(fileRow);
    const others = rows("plan", "other");
    fill(
      lists,
      section(
        "Vehicles",
        rows("vehicle", "draft"),
        adding("New vehicle", () => navigate("new")),
      ),
      section(
        "Scenarios",
        rows("scenario"),
        adding("New scenario", () => newScenario()),
      ),
      section(
        "Runs",
        runs.slice(0, LATEST_RUNS).map(runRow),
        h("a", { href: href("runs"), "aria-label": "All runs" }, "All"),
      ),
      others.length > 0 && section("Other files", others),
      !complete && h("p", { class: "rail-none" }, "The folder is large, so its deeper files are not listed."),
    );
    fill(
      foot,
      icon("folder"),
      h("span", { class: "rail-name", title: folder }, baseName(folder) || folder),
      uploading,
    );
    markCurrent(rail);
  });
}

/** @type {(label: string, action: () => unknown) => HTMLElement} */
const adding = (label, action) => button(label, action, { kind: "quiet", icon: "plus", iconOnly: true });

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {HTMLElement} [action]
 */
function section(title, rows, action) {
  const list = rows.length ? h("ul", null, rows) : h("p", { class: "rail-none" }, "None yet");
  return h(
    "section",
    { "aria-label": title },
    h("header", null, h("span", { class: "caption" }, title), action),
    list,
  );
}

/** @param {import("./listing.js").FileEntry} file */
function fileRow(file) {
  const { path, kind } = file;
  /** @type {import("../widgets/menu.js").MenuItem[]} */
  const items = [
    { label: "Duplicate…", icon: "copy", action: () => duplicate(file) },
    { label: "Rename…", icon: "edit", action: () => rename(file) },
    { label: "Delete…", icon: "trash", action: () => remove(file) },
  ];
  if (kind === "draft") items.splice(0, 2);
  if (kind === "vehicle")
    items.unshift({ label: "New scenario…", icon: "map", action: () => newScenario(path) });
  if (kind === "vehicle" || kind === "scenario")
    items.unshift({ label: "Drive", icon: "drive", action: () => navigate("drive", path) });
  const more = button(`Actions for ${path}`, () => showMenu(more, items), {
    kind: "quiet",
    icon: "more",
    iconOnly: true,
  });
  const link = h(
    "a",
    {
      href: href(viewFor(file), path),
      title: [path, file.description].filter(Boolean).join("\n"),
      "data-path": path,
    },
    icon(iconFor(file)),
    h(
      "span",
      { class: "rail-name" },
      stem(path),
      h("small", null, kind === "draft" ? "draft" : path.split("/").slice(0, -1).join("/")),
    ),
  );
  const row = h("li", null, link, more);
  row.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    more.click();
  });
  return row;
}

/** @param {import("./listing.js").RunEntry} run */
function runRow({ path, status, trial, vehicle, modified }) {
  const made = new Date(1000 * modified);
  const isToday = made.toDateString() === new Date().toDateString();
  const when = made.toLocaleString(
    [],
    isToday ? { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } : { month: "short", day: "numeric" },
  );
  const link = h(
    "a",
    { href: href("run", path), class: "rail-run", title: `${path}\n${status}`, "data-path": path },
    icon(status === "ok" ? "report" : "warning"),
    h("span", { class: "rail-name" }, vehicle, h("small", null, `${trial} · ${when}`)),
  );
  return h("li", null, link);
}

/** @param {HTMLElement} rail */
function markCurrent(rail) {
  const { path } = parse(location.hash);
  for (const link of rail.querySelectorAll("a"))
    link.ariaCurrent = link.dataset.path === path ? "page" : null;
}
