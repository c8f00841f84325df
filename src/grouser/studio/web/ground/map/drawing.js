/** A plan as shapes on the screen. What can be grabbed says so in `data-part`, `data-index` and `data-handle`. */

import { svg } from "../../frame/dom.js";
import { kilometresAnHour } from "../format.js";
import { soilColour } from "./relief.js";

/** @typedef {import("../types.js").Place} Place */
/** @typedef {import("../types.js").Plan} Plan */
/** @typedef {import("../types.js").Selection} Selection */
/** @typedef {import("./viewport.js").Viewport} Viewport */

const SMALLEST = 9; // pixels; what is smaller gets a mark of this size
const MANY = 60; // points, from which the line counts for more than they do
const ROOM = 34; // pixels that a label or a handle needs between two points

/** @type {(a: Place, b: Place) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
/** @type {(a: Place, b: Place) => Place} */
const middle = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
/** @type {(from: Place, angle: number, length: number) => Place} On the screen, whose y points down. */
const towards = ([x, y], angle, length) => [x + length * Math.cos(angle), y - length * Math.sin(angle)];

/**
 * @param {Viewport} view
 * @param {Place[]} places
 */
export const pathOf = (view, places) =>
  places.length
    ? `M${places.map((place) => view.toScreen(place).map((value) => value.toFixed(1))).join(" ")}`
    : "";

/**
 * @param {string} part
 * @param {number} index
 * @param {string} handle
 * @param {string} label
 */
const grip = (part, index, handle, label) => ({
  "data-part": part,
  "data-index": index,
  "data-handle": handle,
  role: "img",
  "aria-label": label,
});

/** @type {(spot: Place, radius: number, attributes: Record<string, unknown>) => SVGElement} */
export const dot = ([cx, cy], r, attributes) => svg("circle", { cx, cy, r, ...attributes });
/** @type {(spot: Place, attributes: Record<string, unknown>) => SVGElement} */
const square = ([x, y], attributes) =>
  svg("rect", { x: x - 4, y: y - 4, width: 8, height: 8, class: "handle", ...attributes });
/** @type {(spot: Place, text: string, kind?: string) => SVGElement} */
export const label = ([x, y], text, kind = "") => svg("text", { x, y, class: kind }, text);

/** @type {(from: Place, to: Place, attributes: Record<string, unknown>) => SVGElement[]} */
const turnHandle = (from, to, attributes) => [
  svg("path", { class: "stalk", d: `M${from}L${to}` }),
  dot(to, 5, { class: "handle turn", ...attributes }),
];

/**
 * @param {Viewport} view
 * @param {Plan} plan
 * @param {Selection | null} selection
 * @param {Place[]} driven
 */
export function shapesOf(view, plan, selection, driven) {
  /** @type {(part: string, index: number) => boolean} */
  const isSelected = (part, index) => selection?.part === part && selection.index === index;
  const zones = plan.zones.map((zone, index) =>
    zoneShapes(view, plan, zone, index, isSelected("zone", index)),
  );
  const obstacles = plan.obstacles.map((each, index) =>
    obstacleShapes(view, each, index, isSelected("obstacle", index)),
  );
  const start = plan.start ? startShapes(view, plan.start, plan.route !== null) : { body: [], handles: [] };
  const parts = [...zones, ...obstacles, start];
  return [
    ...parts.flatMap((part) => part.body),
    ...(plan.route ? routeLine(view, plan.route) : []),
    svg("path", {
      class: "driven",
      d: pathOf(view, driven),
      "aria-label": driven.length ? "Driven path" : null,
    }),
    ...(plan.route ? routePoints(view, plan.route, selection?.part === "point" ? selection.index : -1) : []),
    ...parts.flatMap((part) => part.handles),
  ];
}

/**
 * @param {Viewport} view
 * @param {Plan} plan
 * @param {Plan["zones"][number]} zone
 * @param {number} index
 * @param {boolean} isSelected
 */
function zoneShapes(view, plan, { soil, corners }, index, isSelected) {
  const name = `Soil zone ${index + 1}`;
  const outline = svg("path", {
    class: isSelected ? "zone selected" : "zone",
    d: `${pathOf(view, corners)}z`,
    style: { color: soilColour(soil) },
    ...grip("zone", index, "body", `${name}: ${plan.soils[soil].name}`),
  });
  const handles = (isSelected ? corners : []).map((corner, number) =>
    square(view.toScreen(corner), grip("zone", index, String(number), `${name}, corner ${number + 1}`)),
  );
  return { body: [outline], handles };
}

/**
 * @param {Viewport} view
 * @param {import("../types.js").Obstacle} obstacle
 * @param {number} index
 * @param {boolean} isSelected
 */
function obstacleShapes(view, obstacle, index, isSelected) {
  const name = `Obstacle ${index + 1}`;
  const [a, b, c, d] = obstacle.box.map(view.toScreen);
  const [centre, front] = [middle(a, c), middle(b, c)];
  const isTiny = distance(a, c) < SMALLEST;
  const kinds = [
    "obstacle",
    obstacle.is_hollow && "hollow",
    obstacle.outlines.length && "solid",
    isSelected && "selected",
  ];
  const box = `${pathOf(view, obstacle.box)}z`;
  const group = svg(
    "g",
    {
      class: kinds.filter(Boolean).join(" "),
      ...grip("obstacle", index, "body", `${name}: ${obstacle.kind}`),
    },
    svg("title", null, `${name}: ${obstacle.kind}`),
    svg("path", { class: "reach", d: box }),
    svg("path", { class: "box", d: box }),
    svg("path", {
      class: "form",
      d: obstacle.outlines.map((outline) => `${pathOf(view, outline)}z`).join(""),
    }),
    isTiny && dot(centre, SMALLEST / 2, { class: "form" }),
  );
  if (!isSelected || isTiny) return { body: [group], handles: [] };
  const angle = Math.atan2(a[1] - b[1], b[0] - a[0]);
  const words = { front: "length", left: "left edge", right: "right edge" };
  const handles = Object.entries(obstacle.handles).map(([handle, place]) => {
    // On a narrow obstacle a handle stands off, so that its body can still be grabbed.
    const [size, turn] =
      handle === "front" ? [distance(a, b), 0] : [distance(a, d), handle === "left" ? 1 : -1];
    const spot = towards(view.toScreen(place), angle + (turn * Math.PI) / 2, size < 20 ? 10 : 0);
    return square(
      spot,
      grip("obstacle", index, handle, `${name}, ${words[/** @type {"front"} */ (handle)]}`),
    );
  });
  if (obstacle.can_turn)
    handles.unshift(
      ...turnHandle(front, towards(front, angle, 32), grip("obstacle", index, "turn", `${name}, turn`)),
    );
  return { body: [group], handles };
}

/**
 * The vehicle's outline to scale, or an arrow where that would be too small to see.
 * @param {Viewport} view
 * @param {import("../types.js").Start} start
 * @param {boolean} hasRoute
 */
function startShapes(view, { at, angle, behind, ahead, aside, is_movable: isMovable }, hasRoute) {
  const spot = view.toScreen(at);
  const [rear, front, half] = [behind, ahead, aside].map((size) => size / view.pixel);
  const isTiny = rear + front < 2 * SMALLEST;
  const nose = Math.min(half, front / 2);
  const group = svg(
    "g",
    {
      class: isMovable ? "start movable" : "start",
      transform: `translate(${spot}) rotate(${(-angle * 180) / Math.PI})`,
      ...grip("start", 0, "body", "Start"),
    },
    isTiny
      ? svg("path", { class: "arrow", d: "M13 0-9-9-4 0-9 9z" })
      : [
          svg("rect", { x: -rear, y: -half, width: rear + front, height: 2 * half }),
          svg("path", {
            class: "nose",
            d: `M${front - 1.3 * nose} ${-0.7 * nose}l${0.8 * nose} ${0.7 * nose}l${-0.8 * nose} ${0.7 * nose}`,
          }),
          !hasRoute && dot([0, 0], 2, { class: "arrow" }),
        ],
  );
  const tip = towards(spot, angle, isTiny ? 13 : front);
  const handles = isMovable
    ? turnHandle(tip, towards(tip, angle, 30), grip("start", 0, "turn", "Start, turn"))
    : [];
  return { body: [group], handles };
}

/**
 * The line that the driver follows. If there is none, the points are joined by dashes.
 * @param {Viewport} view
 * @param {import("../types.js").Route} route
 */
function routeLine(view, { line, points }) {
  if (!line.length)
    return [
      svg("path", {
        class: "broken",
        d: pathOf(
          view,
          points.map((point) => point.at),
        ),
      }),
    ];
  const d = pathOf(view, line);
  const end = view.toScreen(line[line.length - 1]);
  const before = view.toScreen(line[line.length - 2]);
  const turn = (Math.atan2(end[1] - before[1], end[0] - before[0]) * 180) / Math.PI;
  return [
    svg("path", { class: "casing", d }),
    svg("path", { class: "route", d, role: "img", "aria-label": "Route" }),
    svg("path", { class: "route-end", d: "M7-6 18 0 7 6z", transform: `translate(${end}) rotate(${turn})` }),
  ];
}

/**
 * Points that would cover each other are left out until the map comes closer.
 * @param {Viewport} view
 * @param {import("../types.js").Route} route
 * @param {number} selected
 */
function routePoints(view, { points, is_speed_replaced: isReplaced }, selected) {
  /** @type {SVGElement[]} */
  const shapes = [];
  /** @type {SVGElement[]} */
  const labels = [];
  /** @type {Place} */
  let shown = [-Infinity, 0];
  let [labelled, said] = [shown, ""];
  const [least, radius] = points.length > MANY ? [1.3 * ROOM, 4] : [1.5 * SMALLEST, 5.5];
  points.forEach((point, index) => {
    const spot = view.toScreen(point.at);
    if (point.middle && distance(spot, view.toScreen(points[index - 1].at)) > 1.4 * ROOM) {
      const name = `Insert before point ${index + 1}`;
      shapes.push(
        dot(view.toScreen(point.middle), 3.5, { class: "between", ...grip("between", index, "body", name) }),
      );
    }
    if (distance(spot, shown) < least && index !== selected && index < points.length - 1) return;
    shown = spot;
    const kind = index === selected ? "point selected" : "point";
    shapes.push(dot(spot, radius, { class: kind, ...grip("point", index, "body", `Point ${index + 1}`) }));
    const text = point.speed === null || isReplaced ? said : `${kilometresAnHour(point.speed)} km/h`;
    if (text === said || distance(spot, labelled) < (points.length > MANY ? 4 : 2) * ROOM) return;
    [labelled, said] = [spot, text];
    labels.push(label([spot[0], spot[1] - 12], text));
  });
  return [...shapes, ...labels];
}
