/** One run: live while it goes on, and then its report and its replay. */

import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { listing, viewFor } from "../frame/listing.js";
import { href } from "../frame/router.js";
import { button } from "../widgets/button.js";
import { busyState, emptyState } from "../widgets/states.js";
import { tabs } from "../widgets/tabs.js";
import { fixed } from "./amounts.js";
import { newLivePanel, stageWords } from "./live_panel.js";
import { commandLine, framedPage, newWarnings, setText, statusWords, titleOf, toneOf } from "./parts.js";
import { attach } from "./session.js";
import { chooseRun, startRun } from "./start.js";

/** @type {import("../frame/router.js").View["mount"]} */
export async function mount(element, { path, signal, setTitle }) {
  const [title, status] = [h("h2"), h("span", { class: "badge", role: "status" })];
  const controls = h("div", { class: "row run-controls" });
  const [strip, body] = [h("div", { class: "run-strip" }), h("div", { class: "run-body" })];
  const warnings = newWarnings();
  const toolbar = h("div", { class: "toolbar" }, title, status, controls);
  /** @type {ReturnType<typeof newLivePanel> | null} */
  let live = null;

  /** @param {string} text */
  function name(text) {
    setText(title, text);
    setTitle(text);
  }

  /** @type {(text: string, tone: string) => void} */
  function showStatus(text, tone) {
    setText(status, text);
    status.className = `badge ${tone}`;
  }

  /** @param {import("./parts.js").Request} request */
  async function offerAgain({ path: source, trial, options }, canWatch = true) {
    const file = (await listing()).files.find((each) => each.path === source);
    fill(
      controls,
      h("span", { class: "spacer" }),
      file && h("a", { class: "button quiet", href: href(viewFor(file), source) }, `Open ${source}`),
      canWatch && button("Watch at real time", () => startRun(source, { trial, options, pace: 1 })),
      button("Run again", () => startRun(source, { trial, options }), { icon: "play" }),
    );
  }

  /** @param {string} [command] as it was when the run started */
  async function showFinished(command) {
    /** @type {import("./parts.js").Run} */
    const run = await api.get("/api/runs/describe", { path }, signal);
    if (!command) name(`${run.vehicle}: ${run.trial}`);
    const stop = run.stop ? [`It ended at ${fixed(run.stop.time, 2)} s: ${run.stop.reason}.`] : [];
    const report = framedPage("Report", `${path}/report.html`);
    /** @type {Record<string, HTMLElement>} */
    const panes = { Report: report };
    if (run.trial !== "rig") panes.Replay = h("div", { class: "run-body" });
    if (live?.hasBegun) panes["Last frame"] = live.element;
    /** @param {string} chosen */
    function select(chosen) {
      for (const [label, pane] of Object.entries(panes)) pane.hidden = label !== chosen;
      warnings.show(chosen === "Last frame" ? [...stop, ...run.warnings] : []); // The pages show their own.
      if (chosen === "Replay") showReplay(panes.Replay, run);
      else panes.Replay?.replaceChildren(); // A replay would play on unseen.
    }
    fill(body, Object.values(panes));
    fill(strip, tabs("Results", Object.keys(panes), select).element, commandLine(command ?? run.command));
    select("Report");
    await offerAgain(run.request ?? { path, trial: null, options: {} });
    const count = run.warnings.length;
    if (count)
      controls.prepend(h("span", { class: "badge warn" }, `${count} warning${count > 1 ? "s" : ""}`));
    showStatus(
      `${run.status === "ok" ? "Finished" : "Stopped"}: ${statusWords(run.status)}`,
      toneOf(run.status),
    );
  }

  /** @param {import("./live_panel.js").RunState} state */
  async function showEnding({ ending, command, request }) {
    emit("files");
    if (ending?.type === "done") return showFinished(command);
    const isCancelled = ending?.type === "cancelled";
    showStatus(
      isCancelled ? "Cancelled" : ending?.crashed ? "Crashed" : "Refused",
      isCancelled ? "warn" : "danger",
    );
    const heading = isCancelled
      ? "The run was cancelled"
      : ending?.crashed
        ? "The run crashed"
        : "This cannot run";
    const text = ending?.message ?? "Nothing was written.";
    const actions = request.trial ? [button("Change the keys", () => chooseRun(request.path))] : undefined;
    fill(body, emptyState({ icon: "warning", title: heading, text, actions }));
    await offerAgain(request, false);
  }

  if (!(await api.get("/api/runs/has-session", { path }, signal))) {
    await showFinished();
    fill(element, toolbar, strip, warnings.element, body);
    return;
  }
  const panel = newLivePanel((message) => socket.send(message));
  let hasEnded = false;
  /** @param {import("./live_panel.js").RunState} state */
  function showState(state) {
    if (!strip.firstChild) {
      name(titleOf(state.request));
      fill(strip, commandLine(state.command));
    }
    hasEnded = Boolean(state.ending);
    if (hasEnded) return showEnding(state);
    showStatus(stageWords(state), "");
    warnings.show(state.warnings ?? []);
    panel.show(state);
  }
  function showLoss() {
    if (hasEnded) return;
    showStatus("Disconnected", "danger");
    fill(
      controls,
      h("span", { class: "spacer" }),
      button("Reload", () => location.reload()),
    );
  }
  const socket = attach(
    "runs",
    path,
    (key, value) => (key === "state" ? showState(value) : panel.take(key, value)),
    showLoss,
  );
  live = panel;
  fill(controls, panel.controls);
  fill(body, panel.element);
  fill(element, toolbar, strip, warnings.element, body);
  return () => {
    socket.close();
    panel.dispose();
  };
}

/** @type {Map<string, Promise<unknown>>} */
const filming = new Map();

/**
 * A folder has no replay until one is asked for, since that takes a second run.
 * @param {HTMLElement} pane
 * @param {import("./parts.js").Run} run
 */
async function showReplay(pane, run) {
  try {
    if (!run.has_replay) {
      fill(pane, busyState("Running the scenario again, to film it…"));
      const { path } = run;
      if (!filming.has(path))
        filming.set(
          path,
          api.post("/api/runs/replay", { path }).finally(() => filming.delete(path)),
        );
      await filming.get(path);
      run.has_replay = true;
    }
    if (!pane.hidden) fill(pane, framedPage("Replay", `${run.path}/replay.html`));
  } catch (error) {
    const text = error instanceof Error ? error.message : "";
    fill(pane, emptyState({ icon: "warning", title: "There is no replay", text }));
  }
}
