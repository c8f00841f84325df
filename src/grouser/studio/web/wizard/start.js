/** The wizard's first page: data-sheet figures, a URDF or a sample. */

import { openDocument } from "../editor/document.js";
import { freeName } from "../frame/actions.js";
import { api } from "../frame/api.js";
import { fill, h } from "../frame/dom.js";
import { emit } from "../frame/events.js";
import { baseName, followListing, pictureOf } from "../frame/listing.js";
import { redirect } from "../frame/router.js";
import { button } from "../widgets/button.js";
import { busyState, notice } from "../widgets/states.js";
import { tile, tileSection } from "../widgets/tile.js";
import { toast } from "../widgets/toast.js";
import { uploadButton } from "../widgets/upload.js";
import { FIRST_MASS } from "./sheet.js";

/** @typedef {{name: string, text: string, answers?: Record<string, string>}} Beginning */

/** @param {string} path */
const isUrdf = (path) => /\.urdf$/i.test(path);

/**
 * @param {HTMLElement} element
 * @param {import("../frame/router.js").Context} context
 */
export async function mountStart(element, { signal }) {
  const [page, status] = [h("div", { class: "home" }), h("div", { hidden: true })];
  const busy = busyState("Preparing the vehicle");
  busy.hidden = true;
  element.append(page, busy);

  /** @param {() => Promise<Beginning>} make */
  async function begin(make) {
    [page.hidden, busy.hidden] = [true, false];
    try {
      const { name, text, answers = {} } = await make();
      const path = await freeName(`${name}.toml`);
      await openDocument(path, { text });
      await api.post("/api/wizard/keep-answers", { path, answers });
      emit("files");
      if (!signal.aborted) redirect("new", path);
    } catch (error) {
      [page.hidden, busy.hidden, status.hidden] = [false, true, false];
      fill(status, notice(error instanceof Error ? error.message : String(error), "danger"));
    }
  }

  /** @type {(gear: "tracks" | "tires", name: string) => () => Promise<void>} */
  const fromFigures = (gear, name) => () =>
    begin(async () => {
      const { text } = await api.post("/api/wizard/figures", {
        gear,
        figures: { mass: `${FIRST_MASS[gear]} kg` },
      });
      return { name, text, answers: { gear, mass: String(FIRST_MASS[gear]) } };
    });

  /** @param {string} name */
  const fromSample = (name) =>
    begin(async () => ({ name: `my-${name}`, ...(await api.get("/api/wizard/sample", { name })) }));

  const onTracks = h("input", { type: "checkbox" });
  /** @param {string | undefined} path */
  const fromUrdf = (path) =>
    begin(async () => {
      if (!path)
        throw new Error("None of these files ends in .urdf. Expand a xacro file with ROS's xacro first.");
      const { text, warnings } = await api.post("/api/wizard/urdf", { path, tracks: onTracks.checked });
      const name = baseName(path).slice(0, -".urdf".length);
      return { name, text, answers: { warnings: warnings.join("\n") } };
    });
  /** @param {string[]} paths */
  const onUploaded = (paths) =>
    paths.filter(isUrdf).length > 1
      ? toast("Choose one of the uploaded URDF files.")
      : fromUrdf(paths.find(isUrdf));
  const uploads = [
    uploadButton("Upload a URDF", { multiple: true, into: "robots" }, onUploaded),
    uploadButton(
      "Upload its package folder",
      { folder: true, into: "robots", title: "With the meshes that the URDF names" },
      onUploaded,
    ),
  ];

  await followListing(({ files, samples }) => {
    const found = files
      .filter(({ path }) => isUrdf(path))
      .map(({ path }) => button(path, () => fromUrdf(path), { icon: "file" }));
    const remark = "Its masses, wheels, joints and sensors are read, and what it lacks is estimated.";
    fill(
      page,
      h(
        "header",
        { class: "stack" },
        h("h1", null, "New vehicle"),
        h(
          "p",
          { class: "muted" },
          "Choose what to start from. Each gives a vehicle that runs at once, which you then refine part by part.",
        ),
      ),
      status,
      tileSection(
        "From a data sheet",
        "Only the mass is needed.",
        [
          tile(
            "vehicle",
            "Tracked vehicle",
            "From a small robot to a tank, on two tracks of single links.",
            fromFigures("tracks", "tracked"),
          ),
          tile(
            "wheel",
            "Wheeled vehicle",
            "From a skid-steered robot to a truck with six axles.",
            fromFigures("tires", "wheeled"),
          ),
        ],
        "home-start",
      ),
      h(
        "section",
        { class: "stack", "aria-label": "From a URDF" },
        h(
          "div",
          { class: "home-title" },
          h("h2", null, "From a URDF"),
          h("span", { class: "muted" }, remark),
        ),
        h(
          "div",
          { class: "card wizard-urdf" },
          found,
          uploads,
          h("span", { class: "spacer" }),
          h("label", { class: "row" }, onTracks, "Its wheels carry tracks"),
        ),
      ),
      tileSection(
        "From a sample",
        "",
        samples
          .filter(({ kind }) => kind === "vehicle")
          .map((one) => tile(pictureOf(one), one.name, one.description, () => fromSample(one.name))),
      ),
    );
  }, signal);
}
