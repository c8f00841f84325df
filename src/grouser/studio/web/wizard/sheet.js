/** The step that takes data-sheet figures, and makes the whole file anew from them. */

import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { on } from "../frame/events.js";
import { notice } from "../widgets/states.js";

/** @typedef {{key: string, label: string, unit?: string, choices?: Record<string, string>}} Figure */

export const FIRST_MASS = { tracks: 12000, tires: 3000 }; // kg
const PAUSE = 250; // ms after typing
const SI = /** @type {Record<string, number>} */ ({ kW: 1000 });

/** @type {Figure[]} */
const COMMON = [
  { key: "mass", label: "Mass", unit: "kg" },
  { key: "power", label: "Engine power", unit: "kW" },
];
/** @type {Record<string, Figure[]>} */
export const FIGURES = {
  tracks: [
    ...COMMON,
    { key: "track_length", label: "Track on the ground", unit: "m" },
    { key: "track_width", label: "Track width", unit: "m" },
    { key: "width", label: "Overall width", unit: "m" },
    { key: "height", label: "Height of the roof", unit: "m" },
    { key: "road_wheels", label: "Road wheels a side" },
    {
      key: "suspension",
      label: "Suspension",
      choices: { "torsion-arm": "Torsion bars", "fixed-wheel": "None" },
    },
    { key: "sprocket", label: "Sprocket", choices: { rear: "At the rear", front: "In front" } },
  ],
  tires: [
    ...COMMON,
    { key: "axles", label: "Axles" },
    { key: "wheelbase", label: "First to last axle", unit: "m" },
    { key: "tandem", label: "Tandem spacing", unit: "m" },
    { key: "gauge", label: "Gauge", unit: "m" },
    { key: "tire_diameter", label: "Tire diameter", unit: "m" },
    { key: "tire_width", label: "Tire width", unit: "m" },
    { key: "steering", label: "Steering", choices: { ackermann: "Front wheels", skid: "Skid" } },
    {
      key: "suspension",
      label: "Suspension",
      choices: { "independent-axle": "Independent", "rigid-axle": "Rigid axles", "unsprung-axle": "None" },
    },
  ],
};

/**
 * A bare number is in the unit beside its field, and any other text has a unit of its own.
 * @param {string} text
 * @param {string} [unit]
 */
export const withUnit = (text, unit) =>
  Number.isNaN(Number(text)) ? text : unit ? `${text} ${unit}` : Number(text);

/**
 * A labelled field with its unit.
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [unit]
 */
export function fieldRow(label, control, unit) {
  control.ariaLabel = label;
  const beside = h("small", null, unit);
  const entry = h("span", { class: "wizard-entry" }, control, beside);
  if (control instanceof HTMLInputElement && control.inputMode === "decimal") {
    // "40 t" must not read as "40 t kg".
    const follow = () => fill(beside, !Number.isNaN(Number(control.value)) && unit);
    control.addEventListener("input", follow);
    follow();
  }
  return h("label", { class: "wizard-field" }, label, entry);
}

/**
 * @param {HTMLElement} element
 * @param {import("./stepping.js").Wizard} wizard
 * @returns {import("./stepping.js").Panel}
 */
export function mountSheet(element, { doc, answers, remember }) {
  const [fault, caution] = [
    h("div", { hidden: true, class: "wizard-fault", role: "alert" }),
    h("div", { hidden: true }),
  ];
  const fields = FIGURES[answers.gear].map((figure) => {
    const value = answers[figure.key] ?? "";
    const options = Object.entries({ "": "", ...figure.choices }).map(([name, text]) =>
      h("option", { value: name }, text),
    );
    const control = figure.choices
      ? h("select", { value, class: "estimated" }, options)
      : h("input", { value, inputmode: "decimal", spellcheck: false });
    control.addEventListener("input", () => {
      remember({ [figure.key]: control.value.trim() });
      clearTimeout(timer);
      timer = setTimeout(flush, PAUSE);
    });
    return { ...figure, control, row: fieldRow(figure.label, control, figure.unit) };
  });
  element.append(
    h(
      "div",
      { class: "wizard-fields" },
      caution,
      fields.map(({ row }) => row),
      fault,
    ),
  );

  /** @param {boolean} applies */
  async function estimate(applies) {
    const given = fields
      .filter(({ key }) => answers[key])
      .map(({ key, unit }) => [key, withUnit(answers[key], unit)]);
    const answer = await api
      .post("/api/wizard/figures", { gear: answers.gear, figures: Object.fromEntries(given) })
      .catch((error) => ({ problem: error.message }));
    const blamed = fields.find(({ key }) => key === answer.key);
    for (const field of fields) field.control.ariaInvalid = String(field === blamed);
    fault.hidden = !answer.problem;
    fill(fault, answer.problem);
    (blamed ?? fields[fields.length - 1]).row.after(fault);
    if (answer.problem) return false;
    for (const { key, unit, choices, control } of fields) {
      const value = answer.figures[key];
      if (control instanceof HTMLSelectElement)
        control.options[0].text = answers[key] ? "The usual" : (choices?.[value] ?? "");
      else
        control.placeholder =
          value && !answers[key] ? String(Number((value / (SI[unit ?? ""] ?? 1)).toPrecision(3))) : "";
    }
    if (applies) await doc.setText(answer.text);
    if (applies && !timer) remember({ unapplied: "" });
    caution.hidden = answer.text === doc.state.text;
    fill(
      caution,
      notice(
        "A new figure makes the vehicle anew, without your changes from later steps. Undo brings them back.",
        "warn",
      ),
    );
    return true;
  }

  let timer = 0;
  // A figure that was typed just before a reload has not reached the file yet.
  let latest = estimate(Boolean(answers.unapplied));
  element.addEventListener("input", () => remember({ unapplied: "1" }));
  function flush() {
    clearTimeout(timer);
    if (timer) latest = latest.then(() => estimate(true));
    timer = 0;
    return latest;
  }
  const leaving = new AbortController();
  on("reconnected", () => (latest = estimate(Boolean(answers.unapplied))), leaving.signal);
  return {
    isDone: flush,
    dispose() {
      clearTimeout(timer);
      leaving.abort();
    },
  };
}
