/** The vehicle, the trial, and the keys that the trial takes. */

import { h } from "../../frame/dom.js";
import { followListing } from "../../frame/listing.js";
import { navigate } from "../../frame/router.js";
import { button } from "../../widgets/button.js";
import { chooser, formSlot, labelled, plain, section } from "./parts.js";

/** Keys that have controls of their own, here or in another panel. */
const ELSEWHERE = ["format", "vehicle", "trial", "ground", "soil", "route", "driver"];
const CONDITIONS = ["grade", "side_slope", "friction", "driveline", "tracks"];

/** @param {import("../scene.js").Scene} scene */
export function setupPanel(scene) {
  const { doc, choices } = scene;
  const vehicle = chooser((value) => doc.edit([{ path: ["vehicle"], value }]));
  const trial = chooser((name) => scene.act({ do: "choose_trial", trial: name }));
  const description = h("p", { class: "muted" });
  const forms = { trial: formSlot(scene), conditions: formSlot(scene), rest: formSlot(scene) };
  const rest = h(
    "details",
    { class: "scenario-more" },
    h("summary", { class: "caption" }, "Other keys"),
    forms.rest.element,
  );
  /** @type {{own: string[], samples: string[]}} */
  let vehicles = { own: [], samples: [] };
  /** @type {string[]} The keys that stand above the other keys. */
  let listed = [];
  const ownFile = () => vehicles.own.find((path) => scene.named(path) === doc.state.data.vehicle);
  const open = button("Edit the vehicle", () => navigate("vehicle", ownFile()), {
    icon: "edit",
    iconOnly: true,
  });

  function show() {
    const { data } = doc.state;
    const own = plain(vehicles.own.map((path) => scene.named(path)));
    const name = typeof data.vehicle === "string" ? data.vehicle : "";
    const unnamed = data.vehicle ? "Written into the scenario" : "Choose";
    vehicle.show({ "This folder": own, Samples: plain(vehicles.samples) }, name, name || unnamed);
    open.hidden = !ownFile();
    trial.show({ "": plain(Object.keys(choices.trials)) }, String(data.trial ?? ""));
    const chosen = choices.trials[data.trial];
    description.textContent = chosen?.description ?? "";
    const { keys = [], by_hand: byHand = [], unused = [] } = chosen ?? {};
    // Pedals need a driveline. A key that is set is always shown, so that it can be taken out.
    const idle = [...unused, ...(data.driveline ? [] : byHand)].filter((key) => !(key in data));
    const used = (/** @type {string[]} */ all) => all.filter((key) => ![...ELSEWHERE, ...idle].includes(key));
    forms.trial.show({ path: [], only: used([...keys, ...byHand]) });
    forms.conditions.show({ path: [], only: used(CONDITIONS) });
    listed = [...ELSEWHERE, ...keys, ...byHand, ...CONDITIONS];
    forms.rest.show({ path: [], except: [...listed, ...idle] });
  }

  /** @param {(string | number)[]} path */
  function reveal(path) {
    rest.open ||= !listed.includes(String(path[0]));
    for (const form of Object.values(forms)) form.reveal(path);
  }

  followListing(({ files, samples }) => {
    vehicles = {
      own: files.filter(({ kind }) => kind === "vehicle").map(({ path }) => path),
      samples: samples.filter(({ kind }) => kind === "vehicle").map(({ name }) => name),
    };
    show();
  }, scene.signal);
  scene.signal.addEventListener("abort", doc.subscribe(show));
  const element = h(
    "div",
    null,
    section(
      "Vehicle and trial",
      labelled("Vehicle", vehicle.element, open),
      labelled("Trial", trial.element),
      description,
      forms.trial.element,
    ),
    section("Conditions", forms.conditions.element),
    rest,
  );
  return { element, reveal };
}
