/** The main soil, a raster of soil classes, and the zones. */

import { h } from "../../frame/dom.js";
import { followListing } from "../../frame/listing.js";
import { button } from "../../widgets/button.js";
import { uploadButton } from "../../widgets/upload.js";
import { swatch } from "../map/furniture.js";
import { soilColour } from "../map/relief.js";
import {
  chooser,
  dataFiles,
  endsIn,
  fileOptions,
  formSlot,
  isTable,
  labelled,
  plain,
  refill,
  rowsOf,
  section,
} from "./parts.js";

const CLASS_RASTERS = [".tif", ".tiff", ".asc"];

/** @param {import("../scene.js").Scene} scene */
export function soilSection(scene) {
  const { doc, choices } = scene;
  const soil = chooser((name) => scene.act({ do: "choose_soil", soil: name }));
  const chooseMap = (/** @type {string} */ file) => scene.act({ do: "choose_soil_map", file: file || null });
  const map = chooser(chooseMap);
  const upload = uploadButton(
    "Upload a soil map",
    { into: "soil", multiple: true, iconOnly: true },
    (paths) => {
      const rasters = paths.filter((path) => endsIn(path, CLASS_RASTERS));
      if (rasters.length !== 1)
        throw new Error("Upload one GeoTIFF or ASCII grid of classes, with its side files.");
      return chooseMap(scene.named(rasters[0]));
    },
  );
  const [zones, classes] = [
    h("ul", { class: "scenario-list" }),
    h("div", { class: "scenario-section-body" }),
  ];
  const [soilForm, zoneForm] = [formSlot(scene), formSlot(scene)];
  const ownSoil = button("Show the soil's keys", () => scene.act({ do: "own_soil" }));
  /** @type {import("../../frame/listing.js").FileEntry[]} */
  let files = [];
  let shownClasses = "";

  /**
   * @param {Record<string, unknown>} soils by the number of their class
   * @param {Record<string, import("./parts.js").Option[]>} groups
   */
  function showClasses(soils, groups) {
    if (JSON.stringify([soils, groups]) === shownClasses) return;
    shownClasses = JSON.stringify([soils, groups]);
    const rows = Object.entries(soils).map(([number, own]) => {
      const list = chooser((value) => doc.edit([{ path: ["soil", "map", "classes", number], value }]));
      if (typeof own === "string") list.show(groups, own);
      else list.show(groups, "", "Written into the scenario");
      return labelled(`Class ${number}`, list.element);
    });
    refill(classes, rows);
  }

  function show() {
    const { data } = doc.state;
    const { plan, selection } = scene;
    const isIdle = (choices.trials[data.trial]?.unused ?? []).includes("soil");
    for (const { element } of [soil, map]) element.disabled = isIdle;
    const main =
      typeof data.soil === "string" ? data.soil : (data.soil?.base ?? plan?.soils[0]?.name ?? "firm");
    const groups = {
      "": plain(["firm"]),
      Library: plain(choices.soils),
      "This folder": plain(dataFiles(scene, files, [".toml", ".xml"])),
    };
    soil.show(groups, main);
    const rasters = dataFiles(scene, files, CLASS_RASTERS).filter((name) => name !== data.ground?.file);
    const inherited = isTable(data.soil) ? null : plan?.soil_map;
    map.show(
      { "": [["", "None"]], "This folder": fileOptions(rasters) },
      String(data.soil?.map?.file ?? inherited ?? ""),
    );
    showClasses(isTable(data.soil?.map?.classes) ? data.soil.map.classes : {}, groups);
    ownSoil.hidden = isTable(data.soil) || main === "firm";
    const except = ["format", "base", "regions", "map"];
    soilForm.show(isTable(data.soil) ? { path: ["soil"], except } : null);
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
  const element = section(
    "Soil",
    labelled("Soil", soil.element),
    h("div", { class: "row" }, ownSoil),
    soilForm.element,
    zones,
    zoneForm.element,
    labelled("Soil map", map.element, upload),
    classes,
  );
  return { element, reveal: soilForm.reveal };
}
