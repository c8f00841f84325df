/** Line icons on a grid of 16 by 16. */

import { svg } from "../frame/dom.js";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";
const PATHS = {
  back: "M10 3.5 5.5 8l4.5 4.5",
  check: "m3 8.5 3.2 3.2L13 4.5",
  close: "m4 4 8 8m0-8-8 8",
  code: "M5 4.5 1.5 8 5 11.5m6-7L14.5 8 11 11.5",
  compare: "M2 13.5h12M4.5 11V6M8 11V2.5M11.5 11V7.5",
  copy: "M5.5 5.5h8v8h-8zM10.5 3V2.5h-8v8H3",
  curve: "M2 2v12h12M4.5 11C9 11 8 4 13.5 4",
  down: "M3.5 6 8 10.5 12.5 6",
  drive: `${RING}M2.2 7.2h11.6M8 7.5V14`,
  edit: "m2.5 13.5.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8z",
  external: "M9.5 2.5h4v4m0-4L8 8m4 1.5v4H2.5V4h4",
  file: "M3.5 2h6l3 3v9h-9zM9 2v3.5h3.5",
  fit: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  folder: "M2 3.5h4L7.5 5H14v7.5H2z",
  home: "M2.5 7.5 8 2.5l5.5 5v6h-4v-4h-3v4h-4z",
  info: `${RING}M8 7.5V11m0-6v.01`,
  layers: "m8 2.5 6 3.2-6 3.2-6-3.2zM2 9.8 8 13l6-3.2",
  map: "m2 4 4-1.5L10 4l4-1.5V12l-4 1.5L6 12l-4 1.5zM6 2.5V12m4-8v9.5",
  minus: "M3 8h10",
  more: "M3.5 7.6v.8M8 7.6v.8m4.5-.8v.8",
  next: "M6 3.5 10.5 8 6 12.5",
  obstacle: "M1.5 13h13M4 13l1-6 4-2.5L12 8l.5 5",
  pause: "M5.5 3v10m5-10v10",
  play: "M4.5 2.8v10.4L13 8z",
  plus: "M8 3v10M3 8h10",
  pointer: "m3.5 2.5 9 4.5-4 1.5-1.5 4z",
  redo: "m10.5 3 3 3-3 3m3-3h-7a3.5 3.5 0 0 0 0 7H9",
  report: "M3.5 2h9v12h-9zM6 11V8.5M8 11V5.5m2 5.5V7.5",
  route: "M2.5 13h7a2.5 2.5 0 0 0 0-5h-3a2.5 2.5 0 0 1 0-5h7M12 1.5 13.5 3 12 4.5",
  save: "M2.5 2.5h9l2 2v9h-11zM5 13.5V9h6v4.5M5.5 2.5v3h4",
  stop: "M3.5 3.5h9v9h-9z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2m-6 0 .6 9h6.8l.6-9",
  undo: "m5.5 3-3 3 3 3m-3-3h7a3.5 3.5 0 0 1 0 7H7",
  upload: "M8 10.5v-8m-3 3 3-3 3 3M2.5 10v3.5h11V10",
  vehicle: "M3.5 8h9a2.5 2.5 0 0 1 0 5h-9a2.5 2.5 0 0 1 0-5zM3.5 8V4h6l2.5 4M4 10.5h.01m4 0h.01m4 0h.01",
  warning: "M8 2.3 14.3 13.3H1.7zM8 6.5v3m0 1.9v.01",
  wheel: `${RING}M8 6a2 2 0 1 0 0 4 2 2 0 0 0 0-4z`,
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": true }, svg("path", { d: PATHS[name] }));
