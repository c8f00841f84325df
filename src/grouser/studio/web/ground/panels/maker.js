/** What is asked of a new mobility map, and how far it is. */

import { fill, h } from "../../frame/dom.js";
import { followListing } from "../../frame/listing.js";
import { button } from "../../widgets/button.js";
import { notice } from "../../widgets/states.js";
import { makeMap, makings } from "./making.js";
import { chooser, endsIn, labelled, plain, section, unit } from "./parts.js";

const LAYERS = [".tif", ".tiff", ".asc", ".geojson", ".gpkg", ".shp"];

/**
 * @param {import("../scene.js").Scene} scene
 * @param {(map: string) => Promise<void>} showMap
 */
export function makerSection(scene, showMap) {
  const { path } = scene.doc.state;
  const cover = chooser(() => {});
  const topSpeed = h("input", { type: "number", min: 0.1, step: "any", placeholder: "the vehicle's" });
  const pick = button("Pick on the map", () => scene.change("tool", { tool: { name: "ends" } }));
  const clear = button("Plan no route", () => scene.change("marks", { ends: [] }), {
    icon: "close",
    iconOnly: true,
    kind: "quiet",
  });
  const ends = h("div", { class: "scenario-row" }, h("span", null, "Route, A to B"), pick, clear);
  const make = button("Make the map", async () => {
    await scene.settled();
    const order = await scene.ask("order", {
      land_cover: cover.element.value || null,
      top_speed: topSpeed.value ? `${topSpeed.value} km/h` : null,
      ends: scene.ends.length ? scene.ends : null,
    });
    makeMap(path, order);
    show();
  });
  const cancel = button("Cancel", () => makings.get(path)?.cancel());
  const [bar, stage] = [h("progress", { "aria-label": "Making the map" }), h("div", { role: "status" })];
  const command = h("pre", {
    class: "scenario-command",
    role: "group",
    "aria-label": "Command that makes the map",
  });
  const controls = h(
    "div",
    { class: "scenario-section-body" },
    h(
      "p",
      { class: "muted" },
      "Simulates the vehicle on the main soil, and maps its speed over the whole terrain. The first map of a vehicle takes a minute or more.",
    ),
    labelled("Land cover", cover.element),
    labelled("Top speed", topSpeed, unit("km/h")),
    ends,
    h("div", { class: "row" }, make, cancel, bar),
  );
  const unfit = h(
    "p",
    { class: "muted" },
    "It needs a grid of heights. Choose an elevation file or lidar as the terrain.",
  );

  function show() {
    const making = makings.get(path);
    const isWorking = making?.status === "working";
    controls.hidden = !(scene.plan?.ground.is_raster || isWorking);
    unfit.hidden = !controls.hidden;
    [make.hidden, cancel.hidden, bar.hidden] = [isWorking, !isWorking, !isWorking];
    [clear.hidden, command.hidden, stage.hidden] = [!scene.ends.length, !making, !making];
    if (!making || scene.signal.aborted) return;
    making.onChange = show;
    if (command.textContent !== making.command) command.textContent = making.command;
    if (making.share === null) bar.removeAttribute("value");
    else bar.value = making.share;
    const texts = {
      working: making.stage,
      done: `Made ${making.out}`,
      cancelled: "Cancelled. The simulations that were finished are kept for the next try.",
      error: notice(making.stage, "danger"),
    };
    fill(stage, texts[making.status]);
    if (making.status === "done" && !making.isShown && scene.plan) {
      making.isShown = true;
      showMap(making.out);
    }
  }

  followListing(({ files }) => {
    const layers = files.map((file) => file.path).filter((name) => endsIn(name, LAYERS));
    cover.show({ "": [["", "None"]], "Classes of NLCD": plain(layers) }, cover.element.value);
  }, scene.signal);
  scene.watch(["plan", "marks"], show);
  return section("New mobility map", unfit, controls, stage, command);
}
