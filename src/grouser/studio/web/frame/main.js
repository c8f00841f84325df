/** The page's entry. */

import { h } from "./dom.js";
import { showView } from "./router.js";

history.replaceState(null, "", `/${location.hash}`);
const stage = document.body.appendChild(h("main", { class: "view" }));
const show = () => showView(stage, () => {});
addEventListener("hashchange", show);
show();
