/** A run while it goes on: its controls for the toolbar, and its 3D view beside its plots. */

import { fill, h } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { busyState } from "../widgets/states.js";
import { fixed, timesRealTime } from "./amounts.js";
import { setText, showPaused } from "./parts.js";
import { newPlots } from "./plots.js";
import { newViewport } from "./viewport.js";

/**
 * @typedef {import("./session.js").State & {command: string, request: import("./parts.js").Request, attempt?: number,
 *   time?: number, pace: number | null, is_held: boolean, is_paused?: boolean, is_cancelled?: boolean}} RunState
 * `is_held` is what a page has asked for, and `is_paused` what the run has come to.
 */

/** @type {[string, number | null][]} */
export const PACES = [
  ["As fast as it goes", null],
  ["4× real time", 4],
  ["Real time", 1],
  ["¼ of real time", 0.25],
  ["1/20 of real time", 0.05],
];

/**
 * What the run is doing, in words.
 * @param {RunState} state
 */
export function stageWords({ stage, attempt = 0, is_paused, is_cancelled }) {
  if (is_cancelled && stage !== "Writing") return "Cancelling";
  if (stage === "Compiling") return "Compiling, once for this machine";
  const named = /^(?:Settling|Running) (.+)/.exec(stage);
  const doing = is_paused ? "Paused" : named ? stage.split(" ")[0] : stage;
  return named ? `${doing}: attempt ${attempt}, ${named[1]}` : doing;
}

/** @param {(message: Record<string, unknown>) => void} send */
export function newLivePanel(send) {
  const [viewport, plots] = [newViewport("corner"), newPlots()];
  const waiting = h("div", { class: "viewport-cover" });
  const element = h("div", { class: "run-live" }, viewport.element, plots.element);
  viewport.element.append(waiting);
  let [isHeld, isCancelled] = [false, false];

  const progress = h("progress", { "aria-label": "Progress", max: 1 });
  const clock = h("span", { class: "muted run-clock" });
  const pace = h(
    "select",
    { "aria-label": "Pace", onchange: () => send({ type: "pace", pace: PACES[pace.selectedIndex][1] }) },
    PACES.map(([label]) => h("option", null, label)),
  );
  const pause = button("Pause", () => send({ type: "pause", is_paused: !isHeld }), { icon: "pause" });
  const title = "Stop, and keep the record so far";
  const cancel = button("Cancel", stop, { icon: "stop", kind: "danger", title });

  /** A run hears a cancel only between two pieces of work. The second click does not wait for that. */
  function stop() {
    send({ type: isCancelled ? "kill" : "cancel" });
    isCancelled = true;
    fill(cancel, "Stop at once");
    cancel.title = "End the run's process, and keep nothing";
  }

  /** @param {RunState} state */
  function show(state) {
    isHeld = state.is_held;
    showPaused(pause, isHeld);
    pace.selectedIndex = PACES.findIndex(([, value]) => value === state.pace);
    progress.value = state.share ?? 0;
    cancel.disabled = pause.disabled = state.stage === "Writing";
    const factor = state.factor && !state.is_paused ? ` · ${timesRealTime(state.factor)}` : "";
    setText(clock, state.time === undefined ? "" : `${fixed(state.time, 1)} s${factor}`);
    const words = `${stageWords(state)}…`;
    if (waiting.isConnected && waiting.textContent !== words) {
      fill(waiting, busyState(words));
      waiting.firstElementChild?.removeAttribute("role"); // The toolbar has the status.
    }
  }

  return {
    element,
    controls: [progress, clock, h("span", { class: "spacer" }), pace, pause, cancel],
    show,
    get hasBegun() {
      return !waiting.parentNode;
    },
    /** @type {(key: string, value: any) => void} */
    take(key, value) {
      if (key === "channels") waiting.remove();
      if (key === "channels" || key === "scene") element.classList.toggle("flat", key === "channels");
      viewport.take(key, value);
      plots.take(key, value);
    },
    dispose() {
      viewport.dispose();
      plots.dispose();
    },
  };
}
