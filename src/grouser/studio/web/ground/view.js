/** A scenario: its map, the panels that set it up, and its text. */

import { documentBar } from "../editor/bar.js";
import { openDocument } from "../editor/document.js";
import { mountProblems } from "../editor/problems.js";
import { mountText } from "../editor/text.js";
import { h, loadStyle } from "../frame/dom.js";
import { on } from "../frame/events.js";
import { startDrive, startRun } from "../runs/start.js";
import { button } from "../widgets/button.js";
import { busyState } from "../widgets/states.js";
import { tabs } from "../widgets/tabs.js";
import { mountMap } from "./map/map.js";
import { mountProfile } from "./map/profile.js";
import { groundPanel } from "./panels/ground.js";
import { layersPanel } from "./panels/layers.js";
import { obstaclesPanel } from "./panels/obstacles.js";
import { routePanel } from "./panels/route.js";
import { setupPanel } from "./panels/setup.js";
import { Scene } from "./scene.js";
import { ask } from "./survey.js";
import { toolStrip } from "./tools.js";

const ROOM_FOR_TEXT = 1600; // pixels of the window, from which the text is shown at first
/** @type {Record<string, string>} The panel for each part of the map, and for each key of the file. */
const PANEL_OF = {
  obstacle: "Obstacles",
  point: "Route",
  zone: "Ground",
  start: "Ground",
  ground: "Ground",
  soil: "Ground",
  route: "Route",
  driver: "Route",
};

/** What stays as it is from one scenario to the next. */
const kept = { panel: "Setup", hasText: innerWidth >= ROOM_FOR_TEXT };

/**
 * @param {HTMLElement} element
 * @param {import("../frame/router.js").Context} context
 */
export async function mount(element, { path, signal }) {
  element.append(busyState("Opening the scenario"));
  const styles = ["./ground.css", "./map/map.css"].map((name) => loadStyle(import.meta.resolve(name)));
  const [doc, choices] = await Promise.all([openDocument(path), ask({ ask: "open" }), ...styles]);
  if (signal.aborted) return;
  const scene = new Scene(doc, choices, signal);
  const map = mountMap(scene);
  /** @type {Record<string, {element: HTMLElement, reveal: (path: (string | number)[]) => void}>} */
  const panels = {
    Setup: setupPanel(scene),
    Ground: groundPanel(scene),
    Obstacles: obstaclesPanel(scene),
    Route: routePanel(scene, map.showCourse),
    Layers: layersPanel(scene),
  };
  const strip = tabs("Parts of the scenario", Object.keys(panels), showPanel);
  /** @param {string} name */
  function showPanel(name) {
    kept.panel = name;
    strip.select(name);
    for (const [own, panel] of Object.entries(panels)) panel.element.hidden = own !== name;
  }
  showPanel(kept.panel);
  scene.watch(["selection"], () => scene.selection && showPanel(PANEL_OF[scene.selection.part]));
  scene.watch(["tool"], () => {
    if (scene.tool.name !== "select") map.focus();
    if (scene.tool.name === "route") showPanel("Route");
  });

  const [textPane, problemPane] = [
    h("div", { class: "scenario-text" }),
    h("div", { class: "scenario-problems" }),
  ];
  const textButton = button("TOML", () => showText(!kept.hasText), { icon: "code", kind: "quiet" });
  /** @param {boolean} isShown */
  function showText(isShown) {
    kept.hasText = isShown;
    [textPane.hidden, textButton.ariaPressed] = [!isShown, String(isShown)];
  }
  showText(kept.hasText);
  /** @type {(start: (path: string) => unknown) => () => Promise<unknown>} */
  const whenSettled = (start) => () => scene.settled().then(() => start(path));
  const bar = documentBar(
    doc,
    textButton,
    button("Drive", whenSettled(startDrive), { icon: "drive" }),
    button("Run", whenSettled(startRun), { icon: "play", kind: "primary" }),
  );
  const side = h(
    "aside",
    { class: "scenario-side" },
    strip.element,
    h(
      "div",
      { class: "scenario-panels" },
      Object.values(panels).map((panel) => panel.element),
    ),
  );
  const middle = h(
    "div",
    { class: "scenario-middle" },
    toolStrip(scene),
    map.element,
    mountProfile(scene),
    problemPane,
  );
  element.replaceChildren(bar.element, h("div", { class: "scenario" }, side, middle, textPane));

  const text = mountText(textPane, doc);
  const problems = mountProblems(problemPane, doc, (problem) => {
    const keys = problem.path ?? [];
    if (keys[1] === "obstacles" && typeof keys[2] === "number")
      scene.select({ part: "obstacle", index: keys[2] });
    else if (keys[1] === "points" && typeof keys[2] === "number")
      scene.select({ part: "point", index: keys[2] });
    else if (keys.length) showPanel(PANEL_OF[keys[0]] ?? "Setup");
    else showText(true);
    panels[kept.panel].reveal(keys);
    text.reveal(keys);
  });
  on("reconnected", () => scene.refresh(), signal);
  // Another program may have changed the terrain or the vehicle meanwhile.
  addEventListener("focus", () => scene.refresh(), { signal });
  return () => {
    for (const part of [bar, text, problems]) part.dispose();
  };
}
