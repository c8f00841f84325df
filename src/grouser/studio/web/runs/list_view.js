/** The runs that are going on, and every run folder. */

import { chooseDrive } from "../drive/saving.js";
import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { emit, on } from "../frame/events.js";
import { baseName } from "../frame/listing.js";
import { href, navigate } from "../frame/router.js";
import { button } from "../widgets/button.js";
import { icon } from "../widgets/icons.js";
import { busyState, emptyState } from "../widgets/states.js";
import { dateAndTime } from "./amounts.js";
import { stageWords } from "./live_panel.js";
import { statusWords, titleOf, toneOf } from "./parts.js";
import { chooseRun } from "./start.js";

/** @typedef {import("./parts.js").Run} Run */
/** @typedef {import("./live_panel.js").RunState & {path: string}} Going */

const [KEY_FIGURES, MOST_COMPARED, MOST_ROWS] = [3, 8, 300];
const POLLING = 1000; // ms between looks at the runs that are going on

/** @type {import("../frame/router.js").View["mount"]} */
export async function mount(element, { signal, setTitle }) {
  setTitle("Runs");
  /** @type {Run[]} */
  let runs = [];
  /** @type {Going[]} */
  let going = [];
  /** @type {Set<string>} In the order of choosing; the others are compared with the first. */
  const chosen = new Set();
  let polling = 0;
  const [body, goingRows] = [h("div", { class: "runs-list" }, busyState("Reading the runs…")), h("tbody")];
  const filter = h("input", { type: "search", "aria-label": "Filter", placeholder: "Filter", oninput: show });
  const hint = h("span", { class: "muted" });
  const compare = button(
    "Compare",
    () => navigate("compare", "", Object.fromEntries([...chosen].entries())),
    {
      icon: "compare",
    },
  );
  const start = button("New run", () => chooseRun(), { kind: "primary", icon: "play" });
  const drives = button("Recent drives", chooseDrive, { kind: "quiet" });
  const spacer = h("span", { class: "spacer" });
  fill(
    element,
    h("div", { class: "toolbar" }, h("h2", null, "Runs"), filter, spacer, hint, compare, drives, start),
    body,
  );

  function showChosen() {
    compare.disabled = chosen.size < 2 || chosen.size > MOST_COMPARED;
    hint.textContent = compare.disabled ? `Tick 2 to ${MOST_COMPARED} runs` : `${chosen.size} ticked`;
  }

  /** @param {Run} run */
  function row(run) {
    const box = h("input", {
      type: "checkbox",
      "aria-label": `Compare ${baseName(run.path)}`,
      checked: chosen.has(run.path),
      disabled: Boolean(run.problem),
      onchange() {
        if (!chosen.delete(run.path)) chosen.add(run.path);
        showChosen();
      },
    });
    const figures = (run.figures ?? [])
      .slice(0, KEY_FIGURES)
      .map(({ label, text, meaning }) => h("div", { title: meaning }, h("small", null, label), text));
    const count = run.warnings?.length;
    return h(
      "tr",
      null,
      h("td", null, box),
      h(
        "td",
        { class: "runs-name" },
        h("a", { href: href("run", run.path), title: run.path }, `${run.vehicle}: ${run.trial}`),
        h("small", { title: run.conditions }, run.problem ?? run.conditions),
      ),
      h(
        "td",
        null,
        h("span", { class: `badge ${toneOf(run.status)}`, title: run.stop?.reason }, statusWords(run.status)),
        count
          ? h(
              "small",
              { class: "runs-warned", title: run.warnings.join("\n") },
              `${count} warning${count > 1 ? "s" : ""}`,
            )
          : null,
      ),
      h("td", null, h("div", { class: "runs-figures" }, figures)),
      h(
        "td",
        { class: "runs-when" },
        dateAndTime(run.modified),
        h("small", { title: run.path }, baseName(run.path)),
      ),
    );
  }

  /** @param {Going} run */
  const goingRow = (run) =>
    h(
      "tr",
      null,
      h("td", null, run.is_paused ? icon("pause") : h("span", { class: "spinner" })),
      h(
        "td",
        { class: "runs-name" },
        h("a", { href: href("run", run.path) }, titleOf(run.request)),
        h("small", null, run.command),
      ),
      h(
        "td",
        { colspan: 3 },
        h("div", { class: "row" }, h("progress", { max: 1, value: run.share ?? 0 }), stageWords(run)),
      ),
    );

  function show() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = runs.filter((run) => {
      const text = [run.path, run.vehicle, run.trial, run.status, run.conditions].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const headings = ["", "Run", "Status", "Key figures", "Ended"].map((text) => h("th", null, text));
    filter.hidden = hint.hidden = compare.hidden = !runs.length;
    const rest = found.length - MOST_ROWS;
    const text = runs.length
      ? "No run matches the filter."
      : "Runs from the studio and from the command line are listed here.";
    fill(
      body,
      found.length || going.length
        ? h(
            "table",
            null,
            h("thead", null, h("tr", null, headings)),
            goingRows,
            h("tbody", null, found.slice(0, MOST_ROWS).map(row)),
          )
        : emptyState({ icon: "report", title: "No runs", text }),
      rest > 0 && h("p", { class: "muted" }, `${rest} older runs are not shown. The filter finds them.`),
    );
    showChosen();
  }

  async function poll() {
    const before = going.length;
    going = await api.get("/api/runs/going", {}, signal).catch(() => []);
    if (signal.aborted) return;
    fill(goingRows, going.map(goingRow));
    if (going.length < before) emit("files");
    if (going.length) polling = setTimeout(poll, POLLING);
  }

  async function load() {
    const earlier = JSON.stringify(runs);
    runs = await api.get("/api/runs", {}, signal);
    for (const path of chosen) if (!runs.some((run) => run.path === path)) chosen.delete(path);
    if (!runs.length || JSON.stringify(runs) !== earlier) show();
  }

  showChosen();
  await poll();
  await load();
  on("files", () => load().catch(() => {}), signal); // The banner tells of a server that is gone.
  return () => clearTimeout(polling);
}
