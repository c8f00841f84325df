/** The choice of a driveline. It belongs to a scenario, so the wizard writes it into the vehicle's first one. */

import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { fieldRow } from "./sheet.js";

const IDEAL =
  "Ideal motors hold the speed that is asked for. They suit studies of the suspension and the ground.";

/**
 * Whether a shipped driveline is meant for this running gear. All others are steering gears, with two sides.
 * @param {string} name
 * @param {any} data the vehicle's file
 */
function suits(name, data) {
  const steering = (data.steering ?? data.wheels?.steering)?.kind ?? (data.wheels ? "none" : "skid");
  if (name === "4x4") return !data.track && data.wheels?.axles?.length === 2 && steering !== "skid";
  return name === "electric" || steering === "skid";
}

/**
 * @param {HTMLElement} element
 * @param {import("./stepping.js").Wizard} wizard
 */
export async function mountDrivelineChoice(element, { doc, answers, remember }) {
  const place = element.appendChild(h("div", { class: "wizard-fields" }));
  /** @type {Record<string, string>} */
  const known = await api.get("/api/wizard/drivelines");
  const options = Object.keys(known)
    .filter((name) => suits(name, doc.state.data))
    .map((name) => h("option", { value: name }, name));
  const choice = h(
    "select",
    { value: answers.driveline ?? "" },
    h("option", { value: "" }, "ideal motors"),
    options,
  );
  const text = h("p", { class: "muted" });
  const explain = () =>
    fill(
      text,
      choice.value
        ? `${known[choice.value]}. It is sized for the vehicle, and named in its test scenario.`
        : IDEAL,
    );
  choice.addEventListener("change", () => {
    remember({ driveline: choice.value });
    explain();
  });
  explain();
  fill(place, fieldRow("Driveline", choice), text);
}
