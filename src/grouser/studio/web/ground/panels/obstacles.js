/** The list of obstacles, and the keys of the selected one. */

import { fill, h } from "../../frame/dom.js";
import { button } from "../../widgets/button.js";
import { lengthText } from "../format.js";
import { formSlot, refill, rowsOf, section } from "./parts.js";

export const OBSTACLES = ["half-round", "step", "gap", "ditch", "ramp", "box", "post", "rock", "stairs"];

/** @param {import("../scene.js").Scene} scene */
export function obstaclesPanel(scene) {
  const [list, remark, form] = [
    h("ul", { class: "scenario-list" }),
    h("div", { class: "stack" }),
    formSlot(scene),
  ];
  const details = section("Selected obstacle", remark, form.element);
  const none = h(
    "p",
    { class: "muted" },
    "There are none. Choose Obstacle above the map, and click where it is to stand.",
  );

  function show() {
    const { plan, selection, doc } = scene;
    const obstacles = plan?.obstacles ?? [];
    const texts = obstacles.map(({ kind, at }) => [
      kind,
      h("span", { class: "muted" }, `at ${lengthText(at)}`),
    ]);
    refill(list, rowsOf(scene, "obstacle", texts));
    none.hidden = obstacles.length > 0;
    const index = selection?.part === "obstacle" ? selection.index : -1;
    const [chosen, isOwn] = [obstacles[index], Boolean(doc.state.data.ground?.obstacles)];
    details.hidden = !chosen;
    form.show(chosen && isOwn ? { path: ["ground", "obstacles", index] } : null);
    const text = isOwn
      ? chosen?.outlines.length === 0 &&
        "This kind lies across the way, so it has no yaw. A box can be turned."
      : "It belongs to the testing area. A change copies the area into this scenario.";
    const copy = !isOwn && button("Copy the area to edit it", () => scene.act({ do: "own_ground" }));
    fill(remark, text && h("p", { class: "muted" }, text), copy);
  }

  scene.watch(["plan", "selection"], show);
  return { element: h("div", null, section("Obstacles", none, list), details), reveal: form.reveal };
}
