/** The height and the speed along the route. */

import { fill, h, svg } from "../../frame/dom.js";
import { kilometresAnHour, lengthText, roundStep, toStep } from "../format.js";

/** @typedef {import("../types.js").Section} Section */

const [LEFT, RIGHT, TOP, BOTTOM, HEIGHT] = [60, 70, 8, 20, 96]; // pixels

/**
 * @param {Section[]} profile
 * @param {(section: Section) => string | null} spotOf null where the line has a gap
 */
function lineOf(profile, spotOf) {
  const spots = profile.map(spotOf);
  return spots.map((spot, index) => (spot ? (spots[index - 1] ? "L" : "M") + spot : "")).join("");
}

/** @param {import("../scene.js").Scene} scene */
export function mountProfile(scene) {
  const [facts, reading] = [h("span"), h("span", { class: "muted" })];
  const chart = svg("svg", { height: HEIGHT, role: "img", "aria-label": "Height and speed along the route" });
  const cursor = svg("path", { class: "cursor" });
  const heading = h(
    "div",
    { class: "row" },
    h("span", { class: "caption" }, "Route"),
    facts,
    h("span", { class: "spacer" }),
    reading,
  );
  const element = h("section", { class: "map-profile", "aria-label": "Profile" }, heading, chart);
  const routeOf = () => (scene.preview ?? scene.plan)?.route;

  function draw() {
    const route = routeOf();
    // It keeps its room while a line is refused, so that the map does not move under the pointer.
    element.hidden = !route && scene.tool.name !== "route";
    if (!route?.length) {
      fill(facts, route && "has no line, until what is refused has been mended");
      return fill(chart);
    }
    const { profile, length, points } = route;
    const width = chart.clientWidth - LEFT - RIGHT;
    const heights = profile.flatMap(([, height]) => height ?? []);
    const [least, most] = heights.length ? [Math.min(...heights), Math.max(...heights)] : [0, 0];
    const span = Math.max(most - least, length / 200);
    const low = (least + most - span) / 2;
    const fastest = route.is_speed_replaced ? 0 : Math.max(...profile.map(([, , speed]) => speed ?? 0));
    const x = (/** @type {number} */ station) => LEFT + (station / length) * width;
    const y = (/** @type {number} */ share) => HEIGHT - BOTTOM - share * (HEIGHT - TOP - BOTTOM);
    const level = (/** @type {number} */ height) => y(0.08 + (0.8 * (height - low)) / span);
    const ground = lineOf(profile, ([station, height]) =>
      height === null ? null : `${x(station)},${level(height)}`,
    );
    const filled = profile.map(
      ([station, height]) => `${x(station)},${height === null ? y(0) : level(height)}`,
    );
    const step = roundStep((length * 130) / Math.max(width, 130));
    const ticks = Array.from({ length: Math.floor(length / step) + 1 }, (_, count) => count * step);
    const labelled = level(least) - level(most) > 14 ? [least, most] : [most];
    fill(
      chart,
      svg("path", { class: "earth", d: `M${x(0)},${y(0)} ${filled.join(" ")} ${x(length)},${y(0)}z` }),
      points.length < 60 &&
        points.map(
          ({ station }) =>
            station !== null && svg("path", { class: "rule", d: `M${x(station)},${y(0)}V${y(1)}` }),
        ),
      svg("path", { class: "surface", d: ground }),
      ticks.map((station) =>
        svg("text", { x: x(station), y: HEIGHT - 6, class: "middle" }, station ? lengthText(station) : "0"),
      ),
      labelled.map((height) =>
        svg("text", { x: LEFT - 6, y: level(height) + 4, class: "end" }, `${toStep(height, span / 20)} m`),
      ),
      fastest > 0 && [
        svg("path", {
          class: "speed",
          d: lineOf(profile, ([station, , speed]) => `${x(station)},${y((speed ?? 0) / fastest)}`),
        }),
        svg("text", { x: x(length) + 6, y: y(1) + 4, class: "speed" }, `${kilometresAnHour(fastest)} km/h`),
        svg("text", { x: x(length) + 6, y: y(0), class: "speed" }, "0"),
      ],
      cursor,
    );
    const ways = Object.entries({ climbing: 1, descending: -1 }).map(([word, sign]) => {
      const sum = heights.reduce(
        (all, height, i) => all + Math.max(0, sign * (height - (heights[i - 1] ?? height))),
        0,
      );
      return sum > 1e-3 && `, ${word} ${Number(sum.toPrecision(2))} m`;
    });
    fill(facts, h("b", null, lengthText(length)), ways);
  }

  /** @param {number | null} offset pixels from the chart's left */
  function probe(offset) {
    const profile = routeOf()?.profile ?? [];
    const share = ((offset ?? -1e3) - LEFT) / (chart.clientWidth - LEFT - RIGHT);
    const section = profile[Math.round(share * (profile.length - 1))];
    cursor.setAttribute("d", section ? `M${offset},${TOP}V${HEIGHT - BOTTOM}` : "");
    scene.change("marks", { probe: section ? [section[3], section[4]] : null });
    if (!section) return fill(reading);
    const [station, height, speed] = section;
    const words = [
      `at ${lengthText(station)}`,
      height === null ? "no data" : `height ${toStep(height, 0.01)} m`,
    ];
    if (speed !== null && !routeOf()?.is_speed_replaced) words.push(`${kilometresAnHour(speed)} km/h`);
    fill(reading, words.join(", "));
  }

  chart.addEventListener("pointermove", (event) => probe(event.clientX - chart.getBoundingClientRect().left));
  chart.addEventListener("pointerleave", () => probe(null));
  const observer = new ResizeObserver(() => requestAnimationFrame(draw));
  observer.observe(element);
  scene.signal.addEventListener("abort", () => observer.disconnect());
  scene.watch(["plan", "preview", "tool"], draw);
  return element;
}
