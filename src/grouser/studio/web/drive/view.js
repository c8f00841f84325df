/** Driving a vehicle by keyboard or gamepad, in real time. */

import { api } from "../frame/api.js";
import { fill, h, loadStyle } from "../frame/dom.js";
import { on } from "../frame/events.js";
import { listing, stem } from "../frame/listing.js";
import { fixed, timesRealTime } from "../runs/amounts.js";
import { newWarnings, setText, showPaused, statusWords } from "../runs/parts.js";
import { attach } from "../runs/session.js";
import { saveEdits } from "../runs/start.js";
import { newViewport } from "../runs/viewport.js";
import { button } from "../widgets/button.js";
import { busyState, emptyState } from "../widgets/states.js";
import { listenToControls } from "./controls.js";
import { askToSave, chooseDrive } from "./saving.js";
import { newSetup } from "./setup.js";

/**
 * @typedef {import("../runs/session.js").State & {options: import("./setup.js").Options, tracks?: string | null,
 *   top_speed?: number, stop?: {status: string, reason: string} | null,
 *   journal?: string | null}} DriveState
 */

const KEEPING_UP = 0.95; // of real time
const AT_THE_WHEEL = ["Ready", "Driving", "Paused"];
const KEY_HELP = [
  ["W S", "ahead, back"],
  ["A D", "left, right"],
  ["Space", "brake"],
  ["C", "camera"],
];

/** @type {import("../frame/router.js").View["mount"]} */
export async function mount(element, { path, signal, setTitle }) {
  setTitle(`Drive ${stem(path)}`);
  const [library, { files, samples }] = await Promise.all([
    api.post("/api/drives/start", { path }, signal),
    listing(),
    loadStyle(import.meta.resolve("./drive.css")),
  ]);
  const entry = files.find((file) => file.path === path) ?? samples.find((sample) => sample.name === path);
  /** @type {DriveState} */
  let state = { stage: "Starting", options: {}, ending: null };
  let covering = "";
  /** @param {Record<string, unknown>} message */
  const send = (message) => socket.send(message);
  const [viewport, warnings] = [newViewport("chase"), newWarnings()];
  const setup = newSetup(library, entry?.kind === "scenario", restart);
  const status = h("span", { class: "badge", role: "status" });
  const pace = h("span", { class: "muted run-clock", role: "group", "aria-label": "Real-time factor" });
  const cover = h("div", { class: "viewport-cover" });
  const pause = button("Pause", togglePause, { icon: "pause", title: "P" });
  const save = button("Save as scenario", () => whilePaused(() => askToSave(state.journal ?? "", path)), {
    icon: "save",
    kind: "primary",
  });
  const recent = button("Recent drives", () => whilePaused(chooseDrive), { kind: "quiet" });
  const topSpeed = h("input", { type: "number", min: 0.1, max: 200, step: "any", onchange: setTopSpeed });
  const help = KEY_HELP.map(([keys, meaning]) =>
    h(
      "div",
      null,
      h(
        "span",
        null,
        keys.split(" ").map((key) => h("kbd", null, key)),
      ),
      meaning,
    ),
  );
  viewport.element.append(h("div", { class: "drive-help glass" }, help), warnings.element, cover);
  fill(
    element,
    h(
      "div",
      { class: "toolbar" },
      h("h2", null, stem(path)),
      [status, pace, h("span", { class: "spacer" }), recent, pause],
      [button("Reset", reset, { icon: "undo", title: "Back to the start, on fresh ground (R)" }), save],
    ),
    h("div", { class: "drive-setup" }, setup.elements, h("label", null, "Top speed", topSpeed, "km/h")),
    viewport.element,
  );

  function togglePause() {
    send({ type: "pause", is_paused: state.stage !== "Paused" });
  }

  function setTopSpeed() {
    if (!topSpeed.reportValidity() || !topSpeed.value) return;
    send({ type: "top_speed", speed: topSpeed.valueAsNumber / 3.6 });
    topSpeed.blur(); // The arrow keys are for driving.
  }

  /** @param {() => Promise<void>} ask */
  function whilePaused(ask) {
    if (state.stage === "Driving") send({ type: "pause", is_paused: true });
    return ask();
  }

  async function reset() {
    if (state.ending) await restart(state.options);
    else if (await saveEdits(path)) send({ type: "reset" });
  }

  /** @param {import("./setup.js").Options} options */
  async function restart(options) {
    if (!(await saveEdits(path))) return show();
    socket.close();
    await api.post("/api/drives/start", { path, options }, signal);
    socket = connect();
  }

  function connect() {
    const lost = { type: /** @type {const} */ ("error"), message: "The connection to the server is lost." };
    return attach("drives", path, take, () => take("state", { ...state, ending: state.ending ?? lost }));
  }

  /** @type {(key: string, value: any) => void} */
  function take(key, value) {
    if (key !== "state") return viewport.take(key, value);
    state = value;
    show();
  }

  function show() {
    const { stage, factor, stop, ending } = state;
    const isBehind = stage === "Driving" && (factor ?? 1) < KEEPING_UP;
    const words = stop ? `Stopped: ${statusWords(stop.status)}` : isBehind ? "Slower than real time" : stage;
    setText(status, ending ? "Ended" : words);
    status.className = `badge ${ending || stop ? "danger" : isBehind ? "warn" : stage === "Driving" ? "ok" : ""}`;
    const remedy = state.tracks === "links" ? "; the band takes less computing" : "";
    const hint = stage === "Ready" ? "Press W or ↑, or use a gamepad" : "";
    const measured = factor
      ? timesRealTime(factor) + (isBehind ? `: this machine does not keep up${remedy}` : "")
      : hint;
    setText(pace, ending ? "" : measured);
    showPaused(pause, stage === "Paused");
    pause.disabled = Boolean(ending) || !AT_THE_WHEEL.includes(stage);
    save.disabled = !state.journal;
    if (state.top_speed && document.activeElement !== topSpeed)
      topSpeed.value = fixed(3.6 * state.top_speed, 1);
    setup.show(state.options, state.tracks === null);
    warnings.show(state.warnings ?? []);
    showCover();
  }

  function showCover() {
    const { stage, stop, ending } = state;
    const wanted = JSON.stringify([ending, stop, AT_THE_WHEEL.includes(stage) || stage]);
    if (wanted === covering) return;
    covering = wanted;
    cover.hidden = !ending && AT_THE_WHEEL.includes(stage);
    cover.classList.toggle("clear", Boolean(stop) && !ending);
    const actions = [button("Start anew", reset, { icon: "undo" })];
    if (ending) {
      const title = ending.crashed === false ? "This cannot be driven" : "The drive has ended";
      const text = `${ending.message ?? ""}${state.journal ? " The drive is kept under Recent drives." : ""}`;
      fill(cover, emptyState({ icon: "warning", title, text, actions }));
    } else if (stop) {
      const text = `${stop.reason[0].toUpperCase()}${stop.reason.slice(1)}. The drive up to here can still be saved.`;
      fill(cover, emptyState({ title: `Stopped: ${statusWords(stop.status)}`, text, actions }));
    } else {
      fill(cover, busyState(stage === "Compiling" ? "Compiling, once for this machine…" : `${stage}…`));
      cover.firstElementChild?.removeAttribute("role"); // The toolbar has the status.
    }
  }

  let socket = connect();
  const actions = { KeyC: viewport.nextCamera, KeyP: togglePause, KeyR: reset };
  listenToControls((stick) => send({ type: "stick", ...stick }), actions, signal);
  on("reconnected", () => state.ending && restart(state.options), signal);
  show();
  return () => {
    socket.close();
    viewport.dispose();
  };
}
