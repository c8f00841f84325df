/** A mobility map's cells under a window. */

import { h } from "../../frame/dom.js";
import { kilometresAnHour } from "../format.js";
import { rampKey, swatch } from "./furniture.js";
import { colourOf, decoded, pictureOf, ramp, sampleAt } from "./samples.js";

export class MobilityCells {
  /**
   * @param {{window: import("../types.js").Window, speeds: string, reasons: string}} answer
   * @param {import("../types.js").Layer} layer
   */
  constructor(answer, layer) {
    this.window = answer.window;
    this.layer = layer;
    this.speeds = new Float32Array(decoded(answer.speeds).buffer);
    this.reasons = decoded(answer.reasons);
    const { legend, top_speed: fastest } = layer.facts;
    const [tint, noGo] = [ramp(legend.ramp), colourOf(legend.no_go)];
    const byReason = new Map(
      Object.entries(legend.reasons).map(([key, [, hex]]) => [Number(key), colourOf(hex)]),
    );
    this.picture = pictureOf(this.window, (i) => {
      if (Number.isNaN(this.speeds[i])) return null;
      if (layer.shows === "reason") return byReason.get(this.reasons[i]);
      return this.speeds[i] > 0 ? tint(this.speeds[i] / fastest) : noGo;
    });
  }

  /** @param {import("../types.js").Place} place */
  textAt(place) {
    const index = sampleAt(this.window, place);
    const reason = this.layer.facts.legend.reasons[this.reasons[index]]?.[0];
    if (!reason) return null;
    return this.speeds[index] > 0 ? `${kilometresAnHour(this.speeds[index])} km/h: ${reason}` : reason;
  }

  /** Its part of the legend. Of the reasons, that lists those in sight. */
  key() {
    const { facts, shows, band } = this.layer;
    const title = h("b", null, `${facts.vehicle}, ${band === "omni" ? "any heading" : band}`);
    if (shows === "speed") {
      const fastest = `${kilometresAnHour(facts.top_speed)} km/h`;
      return [title, rampKey(facts.legend.ramp, "0", fastest), swatch(facts.legend.no_go, "no-go")];
    }
    const seen = new Set(this.reasons);
    const reasons = Object.entries(facts.legend.reasons).filter(([key]) => seen.has(Number(key)));
    return [title, ...reasons.map(([, [text, colour]]) => swatch(colour, text))];
  }
}
