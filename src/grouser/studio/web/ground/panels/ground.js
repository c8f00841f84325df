/** The terrain and the soil. */

import { fill, h } from "../../frame/dom.js";
import { baseName, followListing } from "../../frame/listing.js";
import { button } from "../../widgets/button.js";
import { dialog } from "../../widgets/dialog.js";
import { notice } from "../../widgets/states.js";
import { uploadButton } from "../../widgets/upload.js";
import {
  chooser,
  dataFiles,
  endsIn,
  fileOptions,
  formSlot,
  isTable,
  labelled,
  section,
  unit,
} from "./parts.js";
import { soilSection } from "./soil.js";

/** @type {Record<string, {label: string, ground: object}>} */
const MADE = {
  flat: { label: "Flat", ground: {} },
  rough: { label: "Rough (ISO 8608)", ground: { roughness: { iso_class: "D" } } },
  waves: { label: "Sine wave", ground: { kind: "harmonic", amplitude: "50 mm", wavelength: "6 m" } },
};

const GRIDS = [".tif", ".tiff", ".asc", ".hgt", ".dt0", ".dt1", ".dt2"];
const OF_POINTS = ["cell", "widest_gap", "classes"]; // keys of lidar and scattered points

/**
 * Of several files one may be a land cover or a photograph, whose numbers would pass for heights.
 * @param {string[]} files
 * @returns {Promise<string | string[] | null>}
 */
async function heightsAmong(files) {
  if (files.length === 1) return files[0];
  const options = files.map((file) => h("option", { value: file }, baseName(file)));
  const list = h(
    "select",
    null,
    h("option", { value: "" }, `All ${files.length}, as tiles of one terrain`),
    options,
  );
  const body = [
    h("p", { class: "muted" }, "The others stay in the folder, to serve as a soil map or a land cover."),
    h("label", null, "Heights", list),
  ];
  const answer = await dialog("Which files hold the heights?", body, [{ label: "Use", kind: "primary" }]);
  return answer && (list.value || files);
}

/**
 * The option that stands for a scenario's ground, and its words.
 * @param {any} ground
 * @returns {[string, string]}
 */
function terrainOf(ground = "flat") {
  const name = typeof ground === "string" ? ground : (ground.file ?? ground.left ?? ground[0]);
  if (Array.isArray(name) && name.length > 1) return [`=${name}`, `${name.length} tiles`];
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
  const soil = soilSection(scene);
  const upload = uploadButton(
    "Upload terrain",
    { into: "terrain", multiple: true, iconOnly: true },
    async (paths) => {
      const main = [choices.terrain_suffixes, choices.table_suffixes].map((ends) =>
        paths.filter((path) => endsIn(path, ends)),
      );
      const files = (main[0].length ? main[0] : main[1]).map((path) => scene.named(path));
      if (!files.length)
        throw new Error("None of these files holds heights; upload a raster, lidar, a mesh or a profile.");
      const file = await heightsAmong(files);
      if (file) await scene.edit("terrain", { ground: { file } });
    },
  );
  const [start, remark] = [h("p", { class: "muted" }), h("div")];
  const [headingForm, terrainForm] = [formSlot(scene), formSlot(scene)];
  /** @type {import("../../frame/listing.js").FileEntry[]} */
  let files = [];

  const makeOwn = button("Show the ground's keys", () => scene.act({ do: "own_ground" }), {
    title: "Copies the ground into this scenario, where its keys can be changed.",
  });
  // The start's axes and unit are those of the terrain's file, which no form knows.
  const coordinates = [0, 1].map(() => h("input", { type: "number", step: "any", required: true }));
  const startRows = h("div", { class: "scenario-section-body" });
  startRows.addEventListener("change", () => {
    const value = coordinates.map((input) => input.valueAsNumber);
    if (value.every(Number.isFinite)) return scene.act({ do: "set_start", place: value });
  });
  let shownAxes = "";

  function showStart() {
    const { ground, start } = (scene.refusal === null && scene.plan) || {};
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
    const plan = scene.isOfOtherTerrain() ? null : scene.plan;
    const own = (/** @type {string[]} */ suffixes) => fileOptions(dataFiles(scene, files, suffixes), "=");
    terrain.show(
      {
        "": Object.entries(MADE).map(([key, { label }]) => [key, label]),
        "Testing areas": fileOptions(choices.areas, "="),
        "Terrain in this folder": own(choices.terrain_suffixes),
        "Profiles and other files": own([...choices.table_suffixes, ".toml"]),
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
    const isGridded =
      !data.ground?.file || (data.ground.kind !== "image" && endsIn(String(data.ground.file), GRIDS));
    const idleKeys = [...(isGridded ? OF_POINTS : []), "description", "start"];
    const except = ["format", "kind", "file", "obstacles", "soil", "routes", "heading"];
    const hasHeading = isTable(data.ground) && (plan?.start?.is_movable || "heading" in data.ground);
    headingForm.show(hasHeading ? { path: ["ground"], only: ["heading"] } : null);
    except.push(
      ...idleKeys.filter((key) => !data.ground?.[key] || (key === "start" && plan && !scene.refusal)),
    );
    makeOwn.hidden =
      isTable(data.ground) || !plan || idle.includes("ground") || (data.ground ?? "flat") === "flat";
    terrainForm.show(isTable(data.ground) ? { path: ["ground"], except } : null);
    showStart();
    const text = scene.refusal === null && plan?.start?.text;
    start.textContent = text
      ? `Starts at ${text}${plan?.start?.is_chosen ? ", chosen to suit the vehicle" : ""}.`
      : "";
  }

  followListing((listing) => {
    files = listing.files;
    show();
  }, scene.signal);
  scene.signal.addEventListener("abort", doc.subscribe(show));
  scene.watch(["plan"], show);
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
      headingForm.element,
      terrainForm.element,
    ),
    soil.element,
  );
  return {
    element,
    reveal: (/** @type {(string | number)[]} */ path) =>
      (path[0] === "soil" ? soil : path[1] === "heading" ? headingForm : terrainForm).reveal(path),
  };
}
