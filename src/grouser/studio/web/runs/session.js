/** A page's end of a run or a drive. `studio/running/posts.py` describes the messages. */

import { openSocket, withQuery } from "../frame/api.js";

/**
 * @typedef {object} Ending
 * @property {"done" | "error" | "cancelled"} type
 * @property {string} [message]
 * @property {boolean} [crashed]
 */
/** @typedef {{stage: string, share?: number | null, warnings?: string[], factor?: number | null, ending: Ending | null}} State */

/** @type {Record<string, Float32ArrayConstructor | Uint8ArrayConstructor>} */
const ARRAYS = { float32: Float32Array, uint8: Uint8Array };
const decoder = new TextDecoder();

/**
 * @param {ArrayBuffer} bytes
 * @returns {Generator<[string, any]>}
 */
function* postsIn(bytes) {
  for (let start = 0; start < bytes.byteLength; ) {
    const [text, arrays] = new Uint32Array(bytes, start, 2);
    const middle = start + 8 + text;
    // Arrays are copied, so that a tile that is kept does not keep its whole message.
    yield JSON.parse(decoder.decode(new Uint8Array(bytes, start + 8, text)), (_, value) =>
      arrays && value?.array
        ? new ARRAYS[value.array](bytes, middle + value.offset, value.length).slice()
        : value,
    );
    start = middle + arrays;
  }
}

/**
 * Attaches to a session. It first brings all that there is, and then what changes.
 * @param {"runs" | "drives"} kind
 * @param {string} path
 * @param {(key: string, value: any) => void} onPost
 * @param {() => void} onLost
 */
export function attach(kind, path, onPost, onLost) {
  const socket = openSocket(withQuery(`/api/${kind}/session`, { path }), {
    onBytes(bytes) {
      for (const [key, value] of postsIn(bytes)) onPost(key, value);
      socket.send({ type: "seen" });
    },
    onClose: onLost,
  });
  return socket;
}
