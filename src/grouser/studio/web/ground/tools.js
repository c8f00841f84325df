/** The tools above the map. */

import { h } from "../frame/dom.js";
import { button } from "../widgets/button.js";
import { showMenu } from "../widgets/menu.js";
import { OBSTACLES } from "./panels/obstacles.js";

/** @param {import("./scene.js").Scene} scene */
export function toolStrip(scene) {
  /** @type {(name: import("./types.js").Tool["name"], kind?: string) => void} */
  const take = (name, kind) => scene.change("tool", { tool: { name, kind } });
  /** @type {(name: "obstacle" | "zone", kinds: string[]) => void} */
  const offer = (name, kinds) =>
    showMenu(
      buttons[name],
      kinds.map((kind) => ({ label: kind, action: () => take(name, kind) })),
    );
  const buttons = {
    select: button("Select", () => take("select"), { icon: "pointer", kind: "quiet" }),
    route: button("Draw route", () => take("route"), { icon: "route", kind: "quiet" }),
    obstacle: button("Obstacle", () => offer("obstacle", OBSTACLES), { icon: "obstacle", kind: "quiet" }),
    zone: button("Soil zone", () => offer("zone", ["firm", ...scene.choices.soils]), {
      icon: "layers",
      kind: "quiet",
    }),
  };
  buttons.obstacle.ariaHasPopup = buttons.zone.ariaHasPopup = "menu";
  scene.watch(["tool", "plan"], () => {
    const unused = scene.choices.trials[scene.doc.state.data.trial]?.unused ?? [];
    const isIdle = {
      select: false,
      route: false,
      obstacle: unused.includes("ground"),
      zone: unused.includes("soil"),
    };
    for (const [name, element] of Object.entries(buttons)) {
      element.ariaPressed = String(name === scene.tool.name.replace("extend", "route"));
      element.disabled = !scene.plan || scene.refusal !== null || isIdle[/** @type {"zone"} */ (name)];
    }
  });
  return h(
    "div",
    { class: "scenario-tools", role: "toolbar", "aria-label": "Map tools" },
    Object.values(buttons),
  );
}
