/** The terrain and the soil. */

import { fill, h } from "../../frame/dom.js";
import { followListing } from "../../frame/listing.js";
import { button } from "../../widgets/button.js";
import { notice } from "../../widgets/states.js";
import { uploadButton } from "../../widgets/upload.js";
import { swatch } from "../map/furniture.js";
import { soilColour } from "../map/relief.js";
import { chooser, formSlot, labelled, plain, refill, rowsOf, section, unit } from "./parts.js";

/** @type {Record<string, {label: string, ground: object}>} */
const MADE = {
  flat: { label: "Flat", ground: {} },
  rough: { label: "Rough (ISO 8608)", ground: { roughness: { iso_class: "D" } } },
  waves: { label: "Sine wave", ground: { kind: "harmonic", amplitude: "50 mm", wavelength: "6 m" } },
};

const GRIDS = [".tif", ".tiff", ".asc", ".hgt", ".dt0", ".dt1", ".dt2"];
const OF_POINTS = ["cell", "widest_gap", "classes"]; // keys of lidar and scattered points

/** @type {(path: string, suffixes: string[]) => boolean} */
export const endsIn = (path, suffixes) => suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));

/**
 * The option that stands for a scenario's ground, and its words.
 * @param {any} ground
 * @returns {[string, string]}
 */
function terrainOf(ground = "flat") {
  const name = typeof ground === "string" ? ground : (ground.file ?? ground.left ?? ground[0]);
  if (name && name !== "flat") return [`=${name}`, String(name)];
  if (ground.routes) return ["own", "This scenario's testing area"];
  return [ground.wavelength ? "waves" : ground.roughness ? "rough" : "flat", ""];
}

/** @param {import("../scene.js").Scene} scene */
export function groundPanel(scene) {
  const { doc, choices } = scene;
  /** @param {string} value a key of MADE, or = and a name */
  function choose(value) {
    const name = value.slice(1);
    const isArea = choices.areas.includes(name) || endsIn(name, [".toml"]);
    return scene.edit("terrain", { ground: MADE[value]?.ground ?? (isArea ? name : { file: name }) });
  }
  const terrain = chooser(choose);
  const soil = chooser((name) => scene.act({ do: "choose_soil", soil: name }));
  const upload = uploadButton(
    "Upload terrain",
    { into: "terrain", multiple: true, iconOnly: true },
    (paths) => {
      const main = [choices.terrain_suffixes, choices.table_suffixes].map((ends) =>
        paths.filter((path) => endsIn(path, ends)),
      );
      const files = (main[0].length ? main[0] : main[1]).map((path) => scene.named(path));
      if (!files.length)
        throw new Error("None of these files holds heights; upload a raster, lidar, a mesh or a profile.");
      return scene.edit("terrain", { ground: { file: files.length > 1 ? files : files[0] } });
    },
  );
  const [start, zones, remark] = [h("p", { class: "muted" }), h("ul", { class: "scenario-list" }), h("div")];
  const [terrainForm, soilForm, zoneForm] = [formSlot(scene), formSlot(scene), formSlot(scene)];
  /** @type {import("../../frame/listing.js").FileEntry[]} */
  let files = [];

  const makeOwn = button("Show the ground's keys", () => scene.act({ do: "own_ground" }), {
    title: "Copies the ground into this scenario, where its keys can be changed.",
  });
  const ownSoil = button("Show the soil's keys", () => scene.act({ do: "own_soil" }));
  // The start's axes and unit are those of the terrain's file, which no form knows.
  const coordinates = [0, 1].map(() => h("input", { type: "number", step: "any", required: true }));
  const startRows = h("div", { class: "scenario-section-body" });
  startRows.addEventListener("change", () => {
    const value = coordinates.map((input) => input.valueAsNumber);
    if (value.every(Number.isFinite)) return scene.act({ do: "set_start", place: value });
  });
  let shownAxes = "";

  function showStart() {
    const { ground, start } = scene.plan ?? {};
    startRows.hidden = !start?.is_movable;
    if (!ground || !start?.is_movable) return;
    if (shownAxes !== `${ground.axes} ${ground.unit}`)
      fill(
        startRows,
        ground.axes.map((axis, i) => labelled(`Start ${axis}`, coordinates[i], unit(ground.unit))),
      );
    shownAxes = `${ground.axes} ${ground.unit}`;
    coordinates.forEach((input, axis) => {
      const text = String(start.typed[axis]);
      if (input.dataset.shown !== text) input.value = input.dataset.shown = text;
    });
  }

  function show() {
    const { data } = doc.state;
    const { plan, selection } = scene;
    /** @type {(names: string[]) => import("./parts.js").Option[]} */
    const named = (names) => names.map((name) => [`=${name}`, name]);
    /** @type {(suffixes: string[]) => string[]} */
    const own = (suffixes) =>
      files
        .filter(({ path, kind }) => ["data", "other"].includes(kind) && endsIn(path, suffixes))
        .map(({ path }) => scene.named(path));
    terrain.show(
      {
        "": Object.entries(MADE).map(([key, { label }]) => [key, label]),
        "Testing areas": named(choices.areas),
        "Terrain in this folder": named(own(choices.terrain_suffixes)),
        "Profiles and other files": named(own([...choices.table_suffixes, ".toml"])),
      },
      ...terrainOf(data.ground),
    );
    const unused = choices.trials[data.trial]?.unused ?? [];
    const idle = ["ground", "soil"].filter((key) => unused.includes(key));
    fill(
      remark,
      idle.length > 0 && notice(`The trial ${data.trial} has a ${idle.join(" and a ")} of its own.`),
    );
    terrain.element.disabled = idle.includes("ground");
    soil.element.disabled = idle.includes("soil");
    const isTable = (/** @type {unknown} */ value) => typeof value === "object" && !Array.isArray(value);
    const isGridded =
      !data.ground?.file || (data.ground.kind !== "image" && endsIn(String(data.ground.file), GRIDS));
    const idleKeys = [...(isGridded ? OF_POINTS : []), "description", "start", "heading"];
    if (plan?.start?.is_movable) idleKeys.pop();
    const except = ["format", "kind", "file", "obstacles", "soil", "routes"];
    except.push(
      ...idleKeys.filter((key) => !data.ground?.[key] || (key === "start" && plan && !scene.refusal)),
    );
    makeOwn.hidden =
      isTable(data.ground) || !plan || idle.includes("ground") || (data.ground ?? "flat") === "flat";
    terrainForm.show(isTable(data.ground) ? { path: ["ground"], except } : null);
    showStart();
    const text = plan?.start?.text;
    start.textContent = text
      ? `Starts at ${text}${plan?.start?.is_chosen ? ", chosen to suit the vehicle" : ""}.`
      : "";

    const main =
      typeof data.soil === "string" ? data.soil : (data.soil?.base ?? plan?.soils[0]?.name ?? "firm");
    const groups = {
      "": plain(["firm"]),
      Library: plain(choices.soils),
      "This folder": plain(own([".toml", ".xml"])),
    };
    soil.show(groups, main);
    ownSoil.hidden = isTable(data.soil) || main === "firm";
    soilForm.show(isTable(data.soil) ? { path: ["soil"], except: ["format", "base", "regions"] } : null);
    const names = (plan?.zones ?? []).map((zone) =>
      swatch(soilColour(zone.soil), plan?.soils[zone.soil].name ?? ""),
    );
    refill(zones, rowsOf(scene, "zone", names));
    const isZone = selection?.part === "zone" && data.soil?.regions?.[selection.index];
    zoneForm.show(isZone ? { path: ["soil", "regions", selection.index], only: ["soil"] } : null);
  }

  followListing((listing) => {
    files = listing.files;
    show();
  }, scene.signal);
  scene.signal.addEventListener("abort", doc.subscribe(show));
  scene.watch(["plan", "selection"], show);
  const element = h(
    "div",
    null,
    section(
      "Terrain",
      remark,
      labelled("Terrain", terrain.element, upload),
      start,
      h("div", { class: "row" }, makeOwn),
      startRows,
      terrainForm.element,
    ),
    section(
      "Soil",
      labelled("Soil", soil.element),
      zones,
      zoneForm.element,
      h("div", { class: "row" }, ownSoil),
      soilForm.element,
    ),
  );
  return {
    element,
    reveal: (/** @type {(string | number)[]} */ path) =>
      (path[0] === "soil" ? soilForm : terrainForm).reveal(path),
  };
}
