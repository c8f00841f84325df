/** The route: which one, its points with their speeds, and its driver. */

import { fill, h } from "../../frame/dom.js";
import { followListing } from "../../frame/listing.js";
import { button } from "../../widgets/button.js";
import { notice } from "../../widgets/states.js";
import { lengthText } from "../format.js";
import { chooser, endsIn, formSlot, labelled, plain, section, unit } from "./parts.js";

const ROUTE_FILES = [".gpx", ".geojson", ".kml", ".kmz", ".csv", ".toml"];
const JOINS = plain(["line", "arc", "spline"]);
const MOST_ROWS = 100; // a longer route lists the points round the selected one

/**
 * @param {import("../scene.js").Scene} scene
 * @param {() => number | null} indexOf null for all points
 */
function pointControls(scene, indexOf) {
  const speed = h("input", { type: "number", min: 0, max: 216, step: "any" });
  speed.addEventListener("change", () => {
    if (!speed.reportValidity()) return;
    return scene.act({
      do: "set_speed",
      index: indexOf(),
      speed: speed.value ? speed.valueAsNumber / 3.6 : null,
    });
  });
  const join = chooser((value) => scene.act({ do: "set_join", index: indexOf(), join: value }));
  /** @param {import("../types.js").Point[]} points */
  function show(points) {
    const speeds = new Set(
      points.map((point) => (point.speed === null ? "" : Number((3.6 * point.speed).toPrecision(6)))),
    );
    const joins = new Set(points.slice(points.length > 1 ? 1 : 0).map((point) => point.join));
    const text = speeds.size === 1 ? String([...speeds][0]) : "";
    // What is being typed stays, unless the file's value itself has changed.
    if (document.activeElement !== speed || speed.dataset.shown !== text) speed.value = text;
    speed.dataset.shown = text;
    speed.placeholder = speeds.size > 1 ? "mixed" : "none";
    join.show({ "": JOINS }, joins.size === 1 ? [...joins][0] : "", "mixed");
  }
  return { speed, join: join.element, show };
}

/** @param {import("../scene.js").Scene} scene */
function pointRow(scene) {
  let index = 0;
  const controls = pointControls(scene, () => index);
  const [number, station] = [h("td", { class: "muted" }), h("td")];
  const remove = button("Delete", () => scene.remove({ part: "point", index }), {
    icon: "trash",
    iconOnly: true,
    kind: "quiet",
  });
  const cells = [controls.speed, controls.join, remove].map((control) => h("td", null, control));
  const select = () => scene.select({ part: "point", index });
  const element = h("tr", { onclick: select, onfocusin: select }, number, station, cells);
  remove.addEventListener("click", (event) => event.stopPropagation());
  /**
   * @param {import("../types.js").Point} point
   * @param {number} own its index
   */
  function show(point, own) {
    index = own;
    const name = `point ${index + 1}`;
    controls.show([point]);
    number.textContent = String(index + 1);
    station.textContent = point.station === null ? "" : lengthText(point.station);
    station.title = point.typed.join(", ");
    [controls.speed.ariaLabel, controls.join.ariaLabel] = [`Speed at ${name}`, `Way to ${name}`];
    remove.ariaLabel = remove.title = `Delete ${name}`;
    controls.join.hidden = index === 0;
    element.ariaSelected = String(scene.selection?.part === "point" && scene.selection.index === index);
  }
  return { element, show };
}

/**
 * @param {import("../scene.js").Scene} scene
 * @param {() => void} showCourse
 */
export function routePanel(scene, showCourse) {
  const { doc, choices } = scene;
  const route = chooser(async (name) => {
    await scene.act(name ? { do: "choose_route", route: name } : { do: "choose_trial", trial: "straight" });
    showCourse();
  });
  const all = pointControls(scene, () => null);
  /** @type {ReturnType<typeof pointRow>[]} */
  const rows = [];
  const [body, remark, keys, driver] = [h("tbody"), h("div"), formSlot(scene), formSlot(scene)];
  const headings = ["", "Along", "km/h", "Reached by", ""].map((text) => h("th", null, text));
  const extend = button("Add points", () => scene.change("tool", { tool: { name: "extend" } }), {
    icon: "plus",
  });
  const points = section(
    "Points",
    labelled("All speeds", all.speed, unit("km/h")),
    labelled("All reached by", all.join),
    h("table", { class: "scenario-points" }, h("thead", null, h("tr", null, headings)), body),
    h("div", { class: "row" }, extend),
    keys.element,
  );
  const driving = section("Driver", driver.element);
  /** @type {string[]} */
  let files = [];

  function show() {
    const { data } = doc.state;
    const { plan, selection } = scene;
    const [own, isRoute] = [plan?.route, data.trial === "route"];
    const name =
      typeof data.route === "string" ? data.route : (data.route?.file ?? (data.route ? "?" : own?.name));
    route.show(
      {
        "": [["", "None"]],
        "Of the area": plain(plan?.ground.routes ?? []),
        Library: plain(choices.routes),
        "This folder": plain(files),
      },
      isRoute ? (name ?? "") : "",
      name === "?" ? "Drawn" : name,
    );
    const listed = own?.points ?? [];
    let text = isRoute
      ? ""
      : "Choose Draw route above the map, and click its points. The trial then becomes route.";
    if (own && !listed.length)
      text = `Its ${own.count.toLocaleString("en")} points are too many to edit here.`;
    fill(remark, text && h("p", { class: "muted" }, text));
    if (own?.is_speed_replaced && listed.some((point) => point.speed !== null))
      fill(
        remark,
        notice(
          "The scenario's speed takes the place of the points' speeds, until one of them is set.",
          "warn",
        ),
      );
    [points.hidden, driving.hidden] = [!listed.length, !isRoute];
    const selected = selection?.part === "point" ? selection.index : 0;
    const first = Math.max(0, Math.min(MOST_ROWS * Math.floor(selected / MOST_ROWS), listed.length - 1));
    const shown = listed.slice(first, first + MOST_ROWS);
    for (const row of rows.splice(shown.length)) row.element.remove();
    shown.forEach((point, index) => {
      rows[index] ??= pointRow(scene);
      rows[index].show(point, first + index);
      if (!rows[index].element.parentNode) body.append(rows[index].element);
    });
    all.show(listed);
    keys.show(isRoute && data.route?.points ? { path: ["route"], only: ["corner_radius", "laps"] } : null);
    driver.show(isRoute ? { path: ["driver"] } : null);
  }

  followListing((listing) => {
    const fitting = listing.files.filter(
      ({ path, kind }) => ["data", "other"].includes(kind) && endsIn(path, ROUTE_FILES),
    );
    files = fitting.map(({ path }) => scene.named(path));
    show();
  }, scene.signal);
  scene.watch(["plan", "selection"], show);
  scene.watch(["selection"], () =>
    body.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" }),
  );
  const element = h("div", null, section("Route", labelled("Route", route.element), remark), points, driving);
  return {
    element,
    reveal: (/** @type {(string | number)[]} */ path) => (path[0] === "driver" ? driver : keys).reveal(path),
  };
}
