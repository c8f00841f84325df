/** The dialog that asks what to run. */

import { scratchDocument } from "../editor/document.js";
import { mountForm } from "../editor/form.js";
import { mountProblems } from "../editor/problems.js";
import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { listing } from "../frame/listing.js";
import { dialog } from "../widgets/dialog.js";
import { busyState, notice } from "../widgets/states.js";
import { tabs } from "../widgets/tabs.js";
import { PACES } from "./live_panel.js";
import { setText } from "./parts.js";
import { saveEdits, startRun } from "./start.js";

const NOT_OPTIONS = ["format", "vehicle", "set", "out"];
// Of these, a trial shows those that it has.
const MAIN_KEYS =
  `trial route speed delta_v radius height slips slope tension force lowest highest duration distance
  ground soil grade tracks driveline fatigue`.split(/\s+/);
/** @type {Map<string, string>} By vehicle, the scenario that was last run from here. */
const earlier = new Map();
let earlierPace = 0;

/** @param {string} [given] the vehicle */
export async function askForRun(given) {
  if (given && !(await saveEdits(given))) return;
  const [{ files, samples }, rigs] = await Promise.all([listing(), api.get("/api/runs/rigs")]);
  /** @param {string} kind */
  const own = (kind) => files.filter((file) => file.kind === kind).map((file) => file.path);
  /** @param {string} kind */
  const shipped = (kind) => samples.filter((sample) => sample.kind === kind).map((sample) => sample.name);
  /** @type {[string, string[]][]} */
  const groups = [
    ["Vehicles", own("vehicle")],
    ["Scenarios", own("scenario")],
    ["Rigs and other files", own("other")],
    ["Sample vehicles", shipped("vehicle")],
    ["Sample scenarios and rigs", [...shipped("scenario"), ...rigs]],
  ];
  const vehicles = [...own("vehicle"), ...shipped("vehicle")];
  const subject = h(
    "select",
    { onchange: showKeys },
    groups
      .filter(([, names]) => names.length)
      .map(([label, names]) =>
        h(
          "optgroup",
          { label },
          names.map((name) => h("option", { value: name }, name)),
        ),
      ),
  );
  if (given && ![...subject.options].some(({ value }) => value === given)) {
    subject.prepend(h("option", { value: given }, given));
    vehicles.push(given);
  }
  subject.value = given ?? (files.some((file) => file.kind === "vehicle") ? vehicles[0] : "carrier");
  const pace = h(
    "select",
    null,
    PACES.map(([label], index) => h("option", { selected: index === earlierPace }, label)),
  );
  const keys = h("div", { class: "run-keys" });
  /** @type {Promise<import("../editor/document.js").OpenDocument> | null} */
  let opening = null;
  /** @type {{dispose: () => void}[]} */
  let mounted = [];

  async function showKeys() {
    for (const part of mounted.splice(0)) part.dispose();
    const path = subject.value;
    const text = earlier.get(path) ?? `format = 1\nvehicle = ${JSON.stringify(path)}\ntrial = "straight"\n`;
    const mine = vehicles.includes(path) ? scratchDocument("run.toml", text) : null;
    opening = mine;
    fill(keys, mine ? busyState("Reading the trials…") : notice("This runs as its file says."));
    const doc = await mine;
    if (!doc || opening !== mine) return;
    showForm(doc, "Main keys");
  }

  /** @type {(doc: import("../editor/document.js").OpenDocument, which: string) => void} */
  function showForm(doc, which) {
    for (const part of mounted.splice(0)) part.dispose();
    fill(keys, tabs("Keys", ["Main keys", "All keys"], (name) => showForm(doc, name), which).element);
    const options = which === "All keys" ? { except: NOT_OPTIONS, search: true } : { only: MAIN_KEYS };
    const about = keys.appendChild(h("p", { class: "muted run-about" }));
    const dispose = doc.subscribe(() => setText(about, doc.field(["trial"])?.help ?? ""));
    const form = mountForm(keys, doc, options);
    mounted = [{ dispose }, form, mountProblems(keys, doc, ({ path: at }) => at && form.reveal(at))];
  }

  async function run() {
    const doc = await opening;
    await doc?.settled();
    const fault = doc?.state.problems.find(({ severity }) => severity === "error");
    if (fault) throw new Error("A key has an error. Mend it, or clear it.");
    const { trial = null, ...rest } = doc?.state.data ?? {};
    const options = Object.fromEntries(Object.entries(rest).filter(([key]) => !NOT_OPTIONS.includes(key)));
    if (doc) earlier.set(subject.value, doc.state.text);
    earlierPace = pace.selectedIndex;
    await startRun(subject.value, { trial, options, pace: PACES[earlierPace][1] });
  }

  const top = h(
    "div",
    { class: "run-choices" },
    h("label", null, "What to run", subject),
    h("label", null, "Pace", pace),
  );
  const closing = dialog("Run a trial", [top, keys], [{ label: "Run", kind: "primary", action: run }]);
  await Promise.all([showKeys(), closing]);
  for (const part of mounted) part.dispose();
}
