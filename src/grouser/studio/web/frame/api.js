/** Talking to the server. The browser stores the token for this port alone, where all of its tabs find it. */

const TOKEN = "grouser-token";
const token = () => localStorage.getItem(TOKEN) ?? "";

/** Takes the token out of the address bar, and keeps it. */
export function keepToken() {
  const given = new URLSearchParams(location.search).get("token");
  if (given) localStorage.setItem(TOKEN, given);
  history.replaceState(null, "", `/${location.hash}`);
}

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer, and 409 for a file that changed on the disk
   * @param {Record<string, any>} [details]
   */
  constructor(message, status, details = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

/**
 * @param {string} address
 * @param {RequestInit} options
 * @returns {Promise<any>} the JSON, or an ArrayBuffer for any other type
 */
export async function request(address, options) {
  const headers = { ...options.headers, authorization: `Bearer ${token()}` };
  const response = await fetch(address, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError("The studio's server does not answer.", 0);
  });
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  if (response.ok) return isJson ? response.json() : response.arrayBuffer();
  const details = isJson ? await response.json() : { error: await response.text() };
  throw new ApiError(details.error, response.status, details);
}

/** @typedef {Record<string, string | number | boolean>} Query */

/**
 * @param {string} address
 * @param {Query} query
 */
export function withQuery(address, query) {
  const text = new URLSearchParams(
    Object.entries(query).map(([key, value]) => [key, String(value)]),
  ).toString();
  return text ? `${address}?${text}` : address;
}

export const api = {
  /** @type {(address: string, query?: Query, signal?: AbortSignal) => Promise<any>} */
  get: (address, query = {}, signal) => request(withQuery(address, query), { signal }),
  /** @type {(address: string, body?: unknown, signal?: AbortSignal) => Promise<any>} */
  post: (address, body = {}, signal) =>
    request(address, {
      method: "POST",
      body: JSON.stringify(body),
      headers: { "content-type": "application/json" },
      signal,
    }),
};

/** @param {string} path */
export const encodePath = (path) => path.split("/").map(encodeURIComponent).join("/");

/**
 * The address of a file of the folder, for a link, an image or an iframe. Pages among them run in a sandbox.
 * @param {string} path
 */
export const fileUrl = (path) => withQuery(`/files/${encodePath(path)}`, { token: token() });

/**
 * Posts from a page that is closing, which can set no header and gets no answer.
 * @param {string} address
 * @param {Blob} body
 */
export const postOnClosing = (address, body) =>
  navigator.sendBeacon(withQuery(address, { token: token() }), body);

/**
 * Opens a WebSocket. What is sent before it is open waits. `onClose` is not called after `close`.
 * @param {string} address
 * @param {{onMessage?: (message: any) => void, onBytes?: (bytes: ArrayBuffer) => void, onOpen?: () => void,
 *   onClose?: () => void}} handlers
 */
export function openSocket(address, { onMessage, onBytes, onOpen, onClose }) {
  const url = new URL(address, `ws://${location.host}`);
  url.searchParams.set("token", token());
  const socket = new WebSocket(url);
  /** @type {string[]} */
  const waiting = [];
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    for (const text of waiting.splice(0)) socket.send(text);
    onOpen?.();
  };
  socket.onmessage = ({ data }) =>
    typeof data === "string" ? onMessage?.(JSON.parse(data)) : onBytes?.(data);
  socket.onclose = () => onClose?.();
  return {
    /** @param {Record<string, unknown>} message */
    send(message) {
      if (socket.readyState === WebSocket.CONNECTING) waiting.push(JSON.stringify(message));
      else if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    },
    close() {
      socket.onclose = socket.onmessage = null;
      if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
      else socket.close();
    },
  };
}
