/** The choices of ground, soil, tracks and driveline for a drive. */

import { h } from "../frame/dom.js";

/** @typedef {{soils: string[], drivelines: string[], areas: string[]}} Library */
/** @typedef {Record<string, unknown>} Options */

/** @type {(names: string[]) => [string, unknown][]} */
const named = (names) => names.map((name) => [name, name]);

/**
 * @param {Library} library
 * @param {boolean} isScenario
 * @param {(options: Options) => unknown} onChange
 */
export function newSetup({ soils, drivelines, areas }, isScenario, onChange) {
  /** @type {[string, unknown][]} */
  const roads = ["D", "E", "F"].map((grade) => [
    `rough, class ${grade}`,
    { roughness: { iso_class: grade } },
  ]);
  /** @type {[string, string, string, [string, unknown][]][]} Each has a key, a label, a default and choices. */
  const keys = [
    ["ground", "Ground", "level", [...roads, ...named(areas)]],
    ["soil", "Soil", "the ground's", named(soils)],
    ["tracks", "Tracks", "the vehicle's", named(["links", "band"])],
    ["driveline", "Driveline", "ideal motors", named(drivelines)],
  ];
  const menus = keys.map(([key, label, usual, choices]) => {
    const options = [isScenario ? "the scenario's" : usual, ...choices.map(([name]) => name)];
    const menu = h(
      "select",
      { onchange: change },
      options.map((name) => h("option", null, name)),
    );
    return { key, choices, menu, element: h("label", null, label, menu) };
  });

  function change() {
    const given = menus.filter(({ menu }) => menu.selectedIndex > 0);
    onChange(
      Object.fromEntries(given.map(({ key, choices, menu }) => [key, choices[menu.selectedIndex - 1][1]])),
    );
  }

  return {
    elements: menus.map(({ element }) => element),
    /** @type {(options: Options, isWheeled: boolean) => void} */
    show(options, isWheeled) {
      for (const { key, choices, menu, element } of menus) {
        const index =
          1 + choices.findIndex(([, value]) => JSON.stringify(value) === JSON.stringify(options[key]));
        if (menu.selectedIndex !== index) menu.selectedIndex = index;
        element.hidden = key === "tracks" && isWheeled;
      }
    },
  };
}
