/** The map of a scenario: its layers, and the view of them. */

import { fill, h, svg } from "../../frame/dom.js";
import { button } from "../../widgets/button.js";
import { notice } from "../../widgets/states.js";
import { Backdrop } from "./backdrop.js";
import { dot, label, pathOf, shapesOf } from "./drawing.js";
import { compass, legendOf, readings, scaleBar } from "./furniture.js";
import { Hand } from "./hand.js";
import { Viewport } from "./viewport.js";

/** @typedef {import("../types.js").Place} Place */

/** @type {Map<string, {centre: Place, pixel: number}>} Each scenario's last view, for the return to its tab. */
const lastViews = new Map();

const HINTS = {
  select: "",
  route: "Click the start, then each point. Enter ends the route.",
  extend: "Click to add points at the end. Enter ends it.",
  obstacle: "Click where it is to stand.",
  zone: "Click its corners. Enter closes the zone.",
  ends: "Click the start, then the goal.",
};

/**
 * All that the scenario has put on its ground, with room ahead of a vehicle that has no route.
 * @param {import("../types.js").Plan} plan
 * @returns {Place[]}
 */
function placesOf({ start, route, obstacles, zones, ground }) {
  const [[x, y], size] = [start?.at ?? ground.anchor.at, start ? start.behind + start.ahead : 5];
  const angle = start?.angle ?? 0;
  /** @type {(ahead: number, left: number) => Place} */
  const near = (ahead, left) => [
    x + size * (ahead * Math.cos(angle) - left * Math.sin(angle)),
    y + size * (ahead * Math.sin(angle) + left * Math.cos(angle)),
  ];
  return [
    ...(start ? [near(-1, -1), near(route ? 1 : 12, 1)] : []),
    ...(route ? [...route.line, ...route.points.map((point) => point.at)] : []),
    ...obstacles.flatMap((each) => (each.is_endless ? [] : each.box)),
    ...obstacles.flatMap((each) =>
      each.is_endless && !ground.bounds ? [/** @type {Place} */ ([each.at, y])] : [],
    ),
    ...zones.flatMap((zone) => zone.corners),
  ];
}

/** @param {import("../scene.js").Scene} scene */
export function mountMap(scene) {
  const view = new Viewport();
  const backdrop = new Backdrop(scene, view, () => redraw("backdrop", "shapes"));
  const [shapes, marks] = [svg("g"), svg("g", { class: "marks" })];
  const sheet = h(
    "div",
    { class: "map-sheet", role: "application", "aria-label": "Map", tabindex: 0 },
    backdrop.element,
    svg("svg", null, shapes, marks),
  );
  const [legend, corner, north, remarks] = ["legend", "corner", "north", "remarks"].map((name) =>
    h("div", { class: `map-${name}` }),
  );
  Object.assign(legend, { role: "group", ariaLabel: "Legend" });
  const readout = h("div", { class: "map-readout", role: "group", "aria-label": "Under the pointer" });
  const hand = new Hand(sheet, scene, view, { onView: viewChanged, onPointer: () => redraw() });
  /** @type {(label: string, icon: import("../../widgets/icons.js").IconName, action: () => void) => HTMLElement} */
  const viewButton = (text, icon, action) =>
    button(
      text,
      () => {
        action();
        viewChanged();
      },
      { icon, iconOnly: true },
    );
  const whole = viewButton("Show the whole terrain", "map", () => fit(true));
  const controls = h(
    "div",
    { class: "map-controls" },
    viewButton("Zoom in", "plus", () => view.zoom(1.6)),
    viewButton("Zoom out", "minus", () => view.zoom(1 / 1.6)),
    viewButton("Show the course", "fit", () => fit(false)),
    whole,
  );

  /** @type {{isWhole: boolean, plan: unknown, centre: Place} | undefined} */
  let lastFit;
  /** @param {boolean} isWhole */
  function fit(isWhole) {
    const { plan } = scene;
    const places = plan ? placesOf(plan) : [];
    if (plan?.ground.bounds && (isWhole || !places.length)) view.fit(plan.ground.bounds, 20);
    else if (places.length) view.fit(places, 70);
    lastFit = { isWhole, plan, centre: view.centre };
  }

  const isBusy = () => scene.awaited !== null || backdrop.pending > 0;
  // It fades in late, so that it is seen only when a terrain is read or a kernel is compiled.
  const waiting = h(
    "div",
    { class: "map-waiting", role: "status" },
    h("span", { class: "spinner" }),
    "Laying out the ground",
  );
  scene.watch(["busy"], () => {
    waiting.hidden = scene.awaited === null;
    sheet.ariaBusy = String(isBusy());
  });

  let shownFrame = "";
  function viewChanged() {
    const { plan } = scene;
    if (!plan || !view.width) return redraw("shapes");
    const key = `${scene.doc.state.path} ${plan.ground.frame}`;
    if (key !== shownFrame) {
      backdrop.relief = null;
      if (lastViews.has(key)) Object.assign(view, lastViews.get(key));
      else fit(!plan.route && !plan.obstacles.length);
      shownFrame = key;
    }
    lastViews.set(key, { centre: view.centre, pixel: view.pixel });
    scene.grain = view.pixel;
    backdrop.update();
    sheet.ariaBusy = String(isBusy());
    redraw("backdrop", "shapes");
  }

  /** @type {Set<string>} */
  const outdated = new Set();
  /** @param {...("backdrop" | "shapes")} parts beside the marks and the readout */
  function redraw(...parts) {
    if (!outdated.size) requestAnimationFrame(draw);
    for (const part of ["marks", ...parts]) outdated.add(part);
  }

  function draw() {
    const plan = scene.preview ?? scene.plan;
    if (outdated.has("backdrop")) backdrop.draw();
    if (outdated.has("shapes")) {
      const problem = scene.refusal ?? backdrop.problem;
      const hint = HINTS[scene.tool.name];
      fill(remarks, problem ? notice(problem, "danger") : hint && h("div", { class: "map-hint" }, hint));
      sheet.classList.toggle("refused", scene.refusal !== null);
      sheet.classList.toggle("outdated", scene.isOfOtherTerrain());
      sheet.dataset.tool = scene.tool.name;
      sheet.ariaBusy = String(isBusy());
    }
    if (plan && outdated.has("shapes")) {
      fill(shapes, shapesOf(view, plan, scene.selection, scene.driven?.line ?? []));
      fill(
        legend,
        backdrop.cells?.key(),
        legendOf(plan, backdrop.cells ? null : backdrop.relief, !!scene.driven),
      );
      fill(corner, scaleBar(view.pixel), backdrop.pending > 0 && h("span", { class: "spinner" }));
      fill(north, compass(plan.ground));
      whole.hidden = !plan.ground.bounds;
    }
    outdated.clear();
    if (plan) drawMarks(plan);
  }

  /** @param {import("../types.js").Plan} plan */
  function drawMarks(plan) {
    const { place, sketch, held } = hand;
    const { name } = scene.tool;
    const lastPoint = name === "extend" && !sketch.length ? plan.route?.points.at(-1)?.at : sketch.at(-1);
    const drawn = name === "zone" ? sketch : lastPoint ? [lastPoint] : [];
    fill(
      marks,
      svg("path", { class: "sketch", d: pathOf(view, place ? [...drawn, place] : drawn) }),
      drawn.map((each) => dot(view.toScreen(each), 3.5, { class: "pin" })),
      place && held?.isDrag && held.grip && dot(view.toScreen(place), 3.5, { class: "pin" }),
      scene.probe && dot(view.toScreen(scene.probe), 5, { class: "pin" }),
      scene.ends.map((end, index) => {
        const [x, y] = view.toScreen(end);
        return [dot([x, y], 9, { class: "pin" }), label([x, y + 4], "AB"[index], "on-pin")];
      }),
    );
    const found = place ? readings(plan, backdrop.relief, place, view.pixel) : [];
    const mobility = place && backdrop.cells?.textAt(place);
    fill(
      readout,
      found.map(([key, value]) => h("span", null, `${key} `, h("b", null, value))),
      mobility && h("b", null, mobility),
      !found.length && (plan.ground.system ?? "Drag to move the map, and scroll to zoom."),
    );
  }

  const observer = new ResizeObserver(([{ contentRect }]) => {
    // The profile and the problems come and go below the map. A course that was just fitted is fitted again, and
    // otherwise the ground stays where it is on the screen.
    const isFitted = lastFit?.plan === scene.plan && lastFit?.centre === view.centre;
    const corner = view.width ? view.toMap([0, 0]) : null;
    Object.assign(view, { width: contentRect.width, height: contentRect.height });
    if (lastFit && isFitted && scene.tool.name === "select") fit(lastFit.isWhole);
    else if (corner) view.pin(corner, [0, 0]);
    viewChanged();
  });
  observer.observe(sheet);
  scene.signal.addEventListener("abort", () => observer.disconnect());
  scene.watch(["plan", "layer"], viewChanged);
  scene.watch(["preview", "selection", "tool", "driven"], () => redraw("shapes"));
  scene.watch(["marks"], () => redraw());
  return {
    element: h(
      "div",
      { class: "map" },
      h("div", { class: "map-frame" }, sheet, legend, corner, north, controls, remarks, waiting),
      readout,
    ),
    focus: () => sheet.focus({ ...{ focusVisible: false }, preventScroll: true }),
    /** Shows the course, once the plan is that of the present text. */
    async showCourse() {
      await scene.refresh();
      fit(false);
      viewChanged();
    },
  };
}
