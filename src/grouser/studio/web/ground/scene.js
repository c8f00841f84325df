/** What the map and the panels of one scenario share. The document stays the one truth; the plan follows it. */

import { toast } from "../widgets/toast.js";
import { ask } from "./survey.js";

/** @typedef {import("./types.js").Plan} Plan */
/** @typedef {import("./types.js").Gesture} Gesture */
/** @typedef {Awaited<ReturnType<typeof import("../editor/document.js").openDocument>>} Doc */
/** @typedef {"plan" | "preview" | "selection" | "tool" | "layer" | "driven" | "marks" | "busy"} Subject */

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(ground: any) => string} */
const terrainFile = (ground) => String(typeof ground === "string" ? ground : ground?.file);

export class Scene {
  /** @type {Plan | null} The last that could be made. */
  plan = null;
  /** @type {Plan | null} What the drag that is under way would make of it. */
  preview = null;
  /** @type {string | null} Why the text has no plan. */
  refusal = null;
  /** @type {import("./types.js").Selection | null} */
  selection = null;
  /** @type {import("./types.js").Tool} */
  tool = { name: "select" };
  /** @type {import("./types.js").Layer | null} */
  layer = null;
  /** @type {import("./types.js").Driven | null} */
  driven = null;
  /** @type {import("./types.js").Place[]} The ends of a route that a mobility map is to plan. */
  ends = [];
  /** @type {import("./types.js").Place | null} The place of the route that the pointer is at in its profile. */
  probe = null;
  /** The size of a pixel in metres, to which places are rounded. */
  grain = 0.01;
  /** The text that `plan` was made from. */
  plannedText = "";
  /** @type {string | null} The text whose plan is being made. */
  awaited = null;

  #events = new EventTarget();
  /** @type {Promise<unknown>} */
  #acting = Promise.resolve();
  #drags = 0;
  #plannedFile = "";

  /**
   * @param {Doc} doc
   * @param {import("./types.js").Choices} choices
   * @param {AbortSignal} signal
   */
  constructor(doc, choices, signal) {
    this.doc = doc;
    this.choices = choices;
    this.signal = signal;
    /** @type {string | undefined} */
    let text;
    const stop = doc.subscribe((state) => {
      if (state.text === text) return;
      text = state.text;
      this.refresh();
    });
    signal.addEventListener("abort", stop);
  }

  /**
   * Calls the listener now, and after each change of these subjects.
   * @param {Subject[]} subjects
   * @param {() => void} listener
   */
  watch(subjects, listener) {
    for (const subject of subjects) this.#events.addEventListener(subject, listener, { signal: this.signal });
    listener();
  }

  /**
   * @param {Subject} subject
   * @param {Partial<Scene>} [values]
   */
  change(subject, values) {
    Object.assign(this, values);
    this.#events.dispatchEvent(new Event(subject));
  }

  /**
   * @param {string} kind
   * @param {Record<string, unknown>} [fields]
   * @param {boolean} [isPassing]
   */
  ask(kind, fields, isPassing) {
    const { path, text } = this.doc.state;
    return ask({ ask: kind, path, text, ...fields }, isPassing);
  }

  /** Whether the plan shows another terrain than the one that is named and refused. */
  isOfOtherTerrain() {
    return this.refusal !== null && this.#plannedFile !== terrainFile(this.doc.state.data.ground);
  }

  async refresh() {
    const { text } = this.doc.state;
    this.change("busy", { awaited: text });
    try {
      /** @type {Plan | undefined} */
      const plan = await this.ask("plan", {}, true);
      if (!plan) return;
      const { part, index = 0 } = this.selection ?? {};
      const lists = {
        obstacle: plan.obstacles,
        zone: plan.zones,
        point: plan.route?.points,
        start: [plan.start],
      };
      if (part && !lists[part]?.[index]) this.change("selection", { selection: null });
      if (this.plan && plan.ground.frame !== this.plan.ground.frame) this.#clearOverlays();
      if (this.doc.state.text === text) this.#plannedFile = terrainFile(this.doc.state.data.ground);
      this.change("plan", { plan, plannedText: text, preview: null, refusal: null });
    } catch (error) {
      this.change("plan", { refusal: messageOf(error), preview: null });
    }
    if (this.awaited === text) this.change("busy", { awaited: null });
    const problems = await this.ask("check", { text }, true).catch(() => undefined);
    if (problems) this.doc.report(text, problems);
  }

  #clearOverlays() {
    this.change("layer", { layer: null });
    this.change("driven", { driven: null, ends: [] });
  }

  /**
   * Makes the edits that the survey answers with, as one step of undo and after all earlier ones.
   * @param {string} kind
   * @param {Record<string, unknown>} fields
   * @param {boolean} [tellsOfLoss] whether to name the scenario's keys that the edits remove
   */
  edit(kind, fields, tellsOfLoss = true) {
    const done = this.#acting.then(async () => {
      await this.doc.settled();
      const { text } = this.doc.state;
      try {
        /** @type {import("../editor/types.js").Change[]} */
        const edits = await this.ask(kind, fields);
        if (this.doc.state.text !== text) throw new Error("The file changed meanwhile; try that again.");
        if (edits.length) await this.doc.edit(edits);
        const dropped = edits
          .filter(({ path, remove }) => remove && path.length === 1)
          .map(({ path }) => path[0]);
        if (tellsOfLoss && dropped.length)
          toast(`Took out ${dropped.join(", ")}. Undo brings that back.`, "warn");
      } finally {
        if (this.doc.state.text === text) this.dropPreview();
      }
    });
    this.#acting = done.catch(() => {});
    return done;
  }

  /** @param {Gesture} gesture */
  #about(gesture) {
    const isOnMap = ["at", "points", "corners"].some((key) => key in gesture);
    return { gesture, grain: this.grain, frame: isOnMap ? this.plan?.ground.frame : null };
  }

  /** @param {Gesture} gesture */
  act(gesture) {
    this.#drags += 1;
    return this.edit("edits", this.#about(gesture), gesture.do.startsWith("choose"));
  }

  /** @param {Gesture} gesture */
  async try(gesture) {
    const drag = this.#drags;
    const preview = await this.ask("preview", this.#about(gesture), true).catch(() => undefined);
    if (preview && drag === this.#drags) this.change("preview", { preview });
  }

  dropPreview() {
    this.#drags += 1;
    this.change("preview", { preview: null });
  }

  /** Waits until the document holds all that was done on the map. */
  async settled() {
    await this.#acting;
    await this.doc.settled();
  }

  /** @param {import("./types.js").Selection | null} selection */
  select(selection) {
    this.change("selection", { selection });
  }

  /** @param {import("./types.js").Selection | null} [selection] */
  async remove(selection = this.selection) {
    if (!selection || selection.part === "start") return;
    this.select(null);
    await this.act({ do: `remove_${selection.part}`, index: selection.index });
  }

  /**
   * A file of the folder, as the scenario names it.
   * @param {string} path
   */
  named(path) {
    const [own, other] = [this.doc.state.path.split("/").slice(0, -1), path.split("/")];
    while (own.length && own[0] === other[0]) for (const parts of [own, other]) parts.shift();
    return [...own.map(() => ".."), ...other].join("/");
  }
}
