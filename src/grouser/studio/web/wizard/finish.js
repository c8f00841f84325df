/** The last step: the vehicle is saved under its name, and run or opened in the editor. */

import { freeName } from "../frame/actions.js";
import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { navigate } from "../frame/router.js";
import { startRun } from "../runs/start.js";
import { button } from "../widgets/button.js";
import { notice } from "../widgets/states.js";
import { fieldRow, withUnit } from "./sheet.js";

/**
 * An easy pace in km/h, which grows with size: 4 for a small robot, and 20 for a tank.
 * @param {number} mass kg
 */
const easySpeed = (mass) => Math.min(Math.max(Math.round(1.5 * mass ** 0.25), 1), 20);

/**
 * @param {HTMLElement} element
 * @param {import("./stepping.js").Wizard} wizard
 * @returns {import("./stepping.js").Panel}
 */
export function mountFinish(element, { doc, answers, remember }) {
  const { path } = doc.state;
  /** @type {(key: string, usual: string | number) => HTMLInputElement} */
  const field = (key, usual) => {
    const inputmode = typeof usual === "number" ? "decimal" : null;
    const input = h("input", { value: answers[key] ?? usual, inputmode, spellcheck: false });
    input.addEventListener("input", () => remember({ [key]: input.value }));
    return input;
  };
  const mass = doc.field(["hull", "mass"])?.si ?? doc.field(["minimal", "mass"])?.si ?? 1000;
  const [name, speed, duration] = [
    field("name", path.replace(/\.toml$/i, "")),
    field("speed", easySpeed(mass)),
    field("duration", 5),
  ];
  const remark =
    "Run saves the vehicle with a scenario for this test, and shows its report. The first run on a computer compiles for about a minute.";
  const fault = h("div", { hidden: true });
  element.append(
    h(
      "div",
      { class: "wizard-fields" },
      fieldRow("File name", name, ".toml"),
      h("h3", null, "First run"),
      fieldRow("Speed", speed, "km/h"),
      fieldRow("Duration", duration, "s"),
      fault,
      h("p", { class: "muted" }, remark),
    ),
  );

  /** @param {boolean} runs */
  async function finish(runs) {
    const stem = name.value.trim().replace(/\.toml$/i, "");
    const wanted = `${stem}.toml`;
    if (!stem) throw new Error("Give the file a name.");
    if (wanted !== path && (await freeName(wanted)) !== wanted)
      throw new Error(`${wanted} exists already; choose another name.`);
    if (runs && !doc.state.valid) throw new Error("Mend the errors that are listed under the drawing first.");
    const keys = {
      speed: withUnit(speed.value.trim(), "km/h"),
      duration: withUnit(duration.value.trim(), "s"),
      ...(answers.driveline && { driveline: answers.driveline }),
    };
    if (!(await doc.save())) return;
    const hasTest = runs || answers.driveline;
    if (hasTest) await api.post("/api/wizard/check-test", { vehicle: path, keys });
    const source =
      wanted === path ? path : (await api.post("/api/files/rename", { source: path, path: wanted })).path;
    const test =
      hasTest &&
      (await api.post("/api/files/new-scenario", { source, path: await freeName(`${stem}-test.toml`), keys }))
        .path;
    emit("files");
    if (runs) await startRun(test);
    else navigate("vehicle", source);
    emit("closed", { path, view: source === path ? "new" : undefined });
  }

  /** @param {boolean} runs */
  function attempt(runs) {
    fault.hidden = true;
    return finish(runs).catch((error) => {
      fill(fault, notice(error.message, "danger"));
      fault.hidden = false;
      fault.scrollIntoView({ block: "nearest" });
    });
  }

  return {
    actions: [
      button("Save and edit", () => attempt(false)),
      button("Run", () => attempt(true), { kind: "primary", icon: "play" }),
    ],
  };
}
