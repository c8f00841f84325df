/** The first view: ways to begin, the latest files, and the library's samples. */

import { tile, tileSection } from "../widgets/tile.js";
import { copySample, newScenario } from "./actions.js";
import { fill, h } from "./dom.js";
import { followListing, iconFor, pictureOf, stem, viewFor } from "./listing.js";
import { navigate } from "./router.js";

const LATEST_FILES = 4;

/**
 * @param {HTMLElement} element
 * @param {import("./router.js").Context} context
 */
export async function mount(element, { signal }) {
  const page = element.appendChild(h("div", { class: "home" }));
  await followListing(({ folder, files, samples, version }) => {
    const latest = files
      .filter(({ kind }) => ["vehicle", "scenario", "draft"].includes(kind))
      .toSorted((a, b) => b.modified - a.modified);
    const intro =
      "Build an off-road vehicle, drive it over any ground, and compare the results. Everything is kept as plain files in ";
    fill(
      page,
      h(
        "header",
        { class: "stack" },
        h("h1", null, latest.length ? "Grouser studio" : "Welcome to Grouser"),
        h("p", { class: "muted" }, intro, h("code", null, folder)),
      ),
      h(
        "div",
        { class: "tiles home-start" },
        tile(
          "plus",
          "Build a vehicle",
          "Step by step, from a few data-sheet figures, a sample or a URDF.",
          () => navigate("new"),
        ),
        tile("map", "Lay out a scenario", "Choose terrain and soil, place obstacles, and draw a route.", () =>
          newScenario(),
        ),
        tile("drive", "Take a test drive", "Steer an 11 t tracked carrier by keyboard or gamepad.", () =>
          navigate("drive", "carrier"),
        ),
      ),
      tileSection(
        "Recent",
        "",
        latest
          .slice(0, LATEST_FILES)
          .map((file) =>
            tile(iconFor(file), stem(file.path), file.description || file.path, () =>
              navigate(viewFor(file), file.path),
            ),
          ),
      ),
      tileSection(
        "Samples",
        "Choose one to edit a copy of it.",
        samples.map((sample) =>
          tile(
            pictureOf(sample),
            sample.name,
            sample.description || "A scenario: a vehicle, a ground and a trial",
            () => copySample(sample),
          ),
        ),
      ),
      h("footer", { class: "muted" }, `Grouser ${version}`),
    );
  }, signal);
}
