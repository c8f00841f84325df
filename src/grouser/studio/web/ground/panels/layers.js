/** What is laid under and over the route: a mobility map, and the path that a run drove. */

import { api, fileUrl } from "../../frame/api.js";
import { fill, h } from "../../frame/dom.js";
import { followListing } from "../../frame/listing.js";
import { href } from "../../frame/router.js";
import { button } from "../../widgets/button.js";
import { notice } from "../../widgets/states.js";
import { lengthText } from "../format.js";
import { makerSection } from "./maker.js";
import { chooser, labelled, plain, section } from "./parts.js";

/** @type {import("./parts.js").Option[]} */
const BANDS = [
  ["omni", "Any"],
  ["up", "Uphill"],
  ["down", "Downhill"],
  ["across", "Across the slope"],
];
/** @type {import("./parts.js").Option[]} */
const SHOWS = [
  ["speed", "Speed"],
  ["reason", "What limits it"],
];

/** @type {Map<string, Pick<import("../scene.js").Scene, "layer" | "driven">>} For the return to a scenario's tab. */
const lastLayers = new Map();
/** @type {Map<string, string | undefined>} Of each scenario, when it was last shown. */
const newestRuns = new Map();

/** @param {import("../scene.js").Scene} scene */
export function layersPanel(scene) {
  const { path } = scene.doc.state;
  Object.assign(scene, lastLayers.get(path));
  /** @param {string} map */
  async function showMap(map) {
    const facts = map && (await scene.ask("map", { map }));
    scene.change("layer", {
      layer: map ? { band: "omni", shows: "speed", ...scene.layer, map, facts } : null,
    });
  }
  /** @param {object} values */
  const restyle = (values) => scene.layer && scene.change("layer", { layer: { ...scene.layer, ...values } });
  const map = chooser(showMap);
  const [band, shows] = [chooser((band) => restyle({ band })), chooser((shows) => restyle({ shows }))];
  /** @param {string} run */
  const showRun = async (run) =>
    scene.change("driven", { driven: run ? { run, ...(await scene.ask("driven", { run })) } : null });
  const run = chooser(showRun);
  const [mapFacts, runFacts] = [h("div", { class: "scenario-section-body" }), h("p", { class: "muted" })];
  const style = h(
    "div",
    { class: "scenario-section-body" },
    labelled("Heading", band.element),
    labelled("Colours", shows.element),
    mapFacts,
  );
  /** @type {{maps: string[], own: string[], others: string[]}} */
  let found = { maps: [], own: [], others: [] };

  function show() {
    const { layer, driven } = scene;
    lastLayers.set(path, { layer, driven });
    map.show({ "": [["", "None"], ...plain(found.maps)] }, layer?.map ?? "");
    run.show(
      { "": [["", "None"]], "Of this scenario": plain(found.own), Others: plain(found.others) },
      driven?.run ?? "",
    );
    [style.hidden, runFacts.hidden] = [!layer, !driven];
    if (driven) {
      const strayed =
        driven.max_deviation === null
          ? ""
          : `, at most ${lengthText(Number(driven.max_deviation.toPrecision(2)))} off its route`;
      fill(
        runFacts,
        `Status ${driven.status}${strayed}. `,
        h("a", { href: href("run", driven.run) }, "Open the run"),
      );
    }
    if (!layer) return;
    band.show({ "": BANDS }, layer.band);
    shows.show({ "": SHOWS }, layer.shows);
    const take = () => scene.act({ do: "choose_route", route: scene.named(`${layer.map}/route.geojson`) });
    const report = h("a", { href: fileUrl(`${layer.map}/report.html`), target: "_blank" }, "Open its report");
    fill(
      mapFacts,
      layer.facts.rows.map(([name, value]) =>
        h("div", { class: "scenario-row" }, h("span", null, name), value),
      ),
      h(
        "div",
        { class: "row" },
        layer.facts.has_route && button("Take its route", take, { icon: "route" }),
        report,
      ),
      layer.facts.warnings.map((text) => notice(text, "warn")),
    );
  }

  followListing(async ({ maps }) => {
    /** @type {{path: string, request: {path: string} | null}[]} */
    const runs = await api.get("/api/runs");
    const [own, others] = [true, false].map((isOwn) =>
      runs.filter(({ request }) => (request?.path === path) === isOwn).map((each) => each.path),
    );
    found = { maps: maps.map((each) => each.path), own, others };
    if (scene.signal.aborted) return;
    show();
    // A run that has ended since the last look is shown, unless the scenario has moved to another terrain.
    const isNew = newestRuns.has(path) && own[0] && own[0] !== newestRuns.get(path);
    newestRuns.set(path, own[0]);
    if (isNew) await showRun(own[0]).catch(() => {});
  }, scene.signal);
  scene.watch(["layer", "driven"], show);
  const element = h(
    "div",
    null,
    section("Driven path", labelled("Run", run.element), runFacts),
    section("Mobility", labelled("Mobility map", map.element), style),
    makerSection(scene, showMap),
  );
  return { element, reveal() {} };
}
