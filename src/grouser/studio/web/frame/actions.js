/** Making, copying, renaming and deleting files. */

import { askText, dialog } from "../widgets/dialog.js";
import { toast } from "../widgets/toast.js";
import { api } from "./api.js";
import { h } from "./dom.js";
import { emit } from "./events.js";
import { listing, stem, viewFor } from "./listing.js";
import { navigate, parse } from "./router.js";

/** @typedef {import("./listing.js").FileEntry} FileEntry */

/**
 * @param {string} path
 * @returns {Promise<string>}
 */
export const freeName = async (path) => (await api.get("/api/files/free-name", { path })).path;

/**
 * @param {string} operation
 * @param {string} source
 * @param {string} name
 * @returns {Promise<string>} the new file's path
 */
async function make(operation, source, name) {
  if (!stem(name)) throw new Error("Give the file a name.");
  const path = /\.toml$/i.test(name) ? name : `${name}.toml`;
  const made = await api.post(`/api/files/${operation}`, { source, path });
  emit("files");
  return made.path;
}

/** @param {import("./listing.js").Sample} sample */
export async function copySample(sample) {
  const path = await make("copy-sample", sample.name, await freeName(`my-${sample.name}.toml`));
  toast(`Copied the sample to ${path}`);
  navigate(viewFor(sample), path);
}

/** @param {string} [chosen] the vehicle to propose */
export async function newScenario(chosen = parse(location.hash).path) {
  const { files, samples } = await listing();
  const own = files.filter(({ kind }) => kind === "vehicle").map(({ path }) => path);
  const shipped = samples.filter(({ kind }) => kind === "vehicle").map(({ name }) => name);
  /** @type {(label: string, names: string[]) => HTMLElement | false} */
  const group = (label, names) =>
    names.length > 0 &&
    h(
      "optgroup",
      { label },
      names.map((name) => h("option", { value: name }, name)),
    );
  const vehicle = h(
    "select",
    { value: own.includes(chosen) ? chosen : (own[0] ?? "carrier") },
    group("This folder", own),
    group("Samples", shipped),
  );
  const name = h("input", { value: await freeName("scenario.toml"), spellcheck: false });
  const action = async () =>
    navigate("scenario", await make("new-scenario", vehicle.value, name.value.trim()));
  const body = [
    h("p", { class: "muted" }, "A scenario puts a vehicle on a ground and gives it a trial."),
    h("label", null, "Vehicle", vehicle),
    h("label", null, "File", name),
  ];
  await dialog("New scenario", body, [{ label: "Create", kind: "primary", action }]);
}

/** @param {FileEntry} file */
export async function duplicate(file) {
  await askText({
    title: `Duplicate ${file.path}`,
    label: "Name of the copy, which is made of the saved file",
    value: await freeName(file.path),
    confirm: "Duplicate",
    action: async (name) => navigate(viewFor(file), await make("duplicate", file.path, name)),
  });
}

/** @param {FileEntry} file */
export async function rename(file) {
  await askText({
    title: `Rename ${file.path}`,
    label: "New name. Files that name this one are not changed.",
    value: file.path,
    confirm: "Rename",
    async action(name) {
      if (name === file.path) return;
      const wasShown = parse(location.hash).path === file.path;
      const path = await make("rename", file.path, name);
      emit("closed", { path: file.path });
      if (wasShown) navigate(viewFor(file), path);
    },
  });
}

/** @param {{path: string, kind: string}} file */
export async function remove({ path, kind }) {
  const action = async () => {
    await api.post("/api/files/delete", { path });
    emit("closed", { path });
    emit("files");
  };
  const text =
    kind === "draft"
      ? "It was never saved, so it cannot be brought back."
      : "The file moves to .grouser/trash within the folder. Its unsaved edits are dropped.";
  await dialog(`Delete ${path}?`, text, [{ label: "Delete", kind: "danger", action }]);
}
