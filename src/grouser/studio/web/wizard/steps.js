/** The steps that a vehicle's file calls for, and the keys that each shows. */

import { FIGURES } from "./sheet.js";

/** @typedef {import("../editor/form.js").FormOptions & {path: import("../editor/types.js").KeyPath}} Part */
/** @typedef {{name: string, title: string, text: string, parts: Part[]}} Step */

/**
 * @param {any} data the file's tables
 * @param {string} [gear] of the data sheet that it was made from
 * @returns {Step[]}
 */
export function stepsFor(data, gear = "") {
  const tracks = data.track
    ? [["track"], ...Object.keys(data.track.pairs ?? {}).map((name) => ["track", "pairs", name])]
    : [];
  /** @param {string[]} path */
  const at = (path) => path.reduce((table, key) => table?.[key], data);
  /** @param {string[][]} paths */
  const given = (...paths) => paths.filter(at).map((path) => ({ path }));
  /** @param {string[]} keys */
  const ofTracks = (...keys) => given(...tracks.flatMap((track) => keys.map((key) => [...track, key])));
  const loops = tracks.map((path) => ({ path, only: ["gauge", "links", "tension"] }));

  /** @type {[string, string, string, Part[]][]} */
  const steps = [
    ["minimal", "Figures", "All else is estimated from these.", given(["minimal"])],
    [
      "hull",
      "Hull",
      "The body that carries all else: its mass, centre of gravity and shape.",
      given(["hull"], ["parts"]),
    ],
    [
      "suspension",
      "Suspension",
      "The road wheels and their springs. Drag a wheel in the drawing to move it.",
      ofTracks("suspension", "rollers"),
    ],
    [
      "sprocket",
      "Sprocket",
      "Its place and its teeth, which with the links' pitch give its size.",
      ofTracks("sprocket"),
    ],
    ["idler", "Idler", "The wheel that tensions the track, on a slide or a crank.", ofTracks("idler")],
    [
      "links",
      "Links",
      "One link, and the loop that they form. Left open, their number follows the wheels.",
      [...loops, ...ofTracks("link")],
    ],
    [
      "axles",
      "Axles",
      "Their places and springs, and which of them steer and drive.",
      given(["wheels", "axles"]),
    ],
    ["tires", "Tires", "Size, stiffness and tread, or a tire property file.", given(["wheels", "tire"])],
    [
      "driveline",
      "Driveline",
      "The engine's power, and how it reaches the ground.",
      [{ path: [], only: ["power", "max_torque"] }, ...given(["steering"], ["wheels", "steering"])],
    ],
  ];
  const figures = {
    name: "figures",
    title: "Figures",
    text: "Type what you know, with any unit. The grey values are estimates.",
    parts: [],
  };
  return [
    ...(Object.hasOwn(FIGURES, gear) ? [figures] : []),
    ...steps
      .map(([name, title, text, parts]) => ({ name, title, text, parts }))
      .filter(({ parts }) => parts.length),
    { name: "finish", title: "Finish", text: "Name the vehicle, and try it on a straight road.", parts: [] },
  ];
}
