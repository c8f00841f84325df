/** The page's entry: the rail, the strip of tabs, and the stage on which a view is shown. */

import { emptyState } from "../widgets/states.js";
import { toast } from "../widgets/toast.js";
import { keepToken } from "./api.js";
import { watchConnection } from "./connection.js";
import { h } from "./dom.js";
import { emit, on } from "./events.js";
import { listing } from "./listing.js";
import { mountRail } from "./rail.js";
import { showView } from "./router.js";
import { mountStrip } from "./strip.js";

keepToken();

addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason?.name !== "AbortError") toast(String(reason?.message ?? reason), "danger");
  // Only faults of the page itself go on to the console.
  if (reason?.name === "AbortError" || reason?.name === "Error") event.preventDefault();
});

const rail = h("nav", { class: "rail", "aria-label": "Files" });
const tabs = h("nav", { class: "strip", "aria-label": "Open tabs" });
const banner = h("div", { class: "banner", role: "alert", hidden: true });
const stage = h("main", { class: "stage" });
document.body.prepend(rail, h("div", { class: "workspace" }, tabs, banner, stage));

watchConnection(banner);
mountRail(rail);
const first = await listing().catch((error) => {
  stage.append(emptyState({ icon: "warning", title: "The folder cannot be shown", text: error.message }));
  on("reconnected", () => location.reload());
  throw error;
});
const strip = mountStrip(tabs, first);

const show = () => showView(stage, strip);

addEventListener("hashchange", show);
addEventListener("focus", () => banner.hidden && emit("files")); // Another program may have changed the folder.
show();
