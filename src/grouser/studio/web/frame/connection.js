/** Noticing that the server is gone, and finding it again. */

import { icon } from "../widgets/icons.js";
import { openSocket } from "./api.js";
import { fill, h } from "./dom.js";
import { emit } from "./events.js";

const RETRY = 1500; // ms

let isLost = false;
export const isConnected = () => !isLost;

/** @param {HTMLElement} banner */
export function watchConnection(banner) {
  const advice =
    "Start grouser studio again and open the address that it prints. Keep this tab open: it then sends its last edits.";
  function connect() {
    openSocket("/api/presence", {
      onOpen() {
        isLost = false;
        if (banner.hidden) return;
        banner.hidden = true;
        emit("reconnected");
        emit("files");
      },
      onClose() {
        isLost = true;
        if (banner.hidden)
          fill(banner, icon("warning"), h("b", null, "The server is not answering."), advice);
        banner.hidden = false;
        setTimeout(connect, RETRY);
      },
    });
  }
  connect();
}
