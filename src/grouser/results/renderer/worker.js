/** The painter on a thread of its own, so that slow drawing never delays a key or a message. `live.js` orders it. */

import { Painter } from "./painter.js";

/** @type {WebGL2RenderingContext | null} */
let gl = null;
/** @type {Painter | null} */
let painter = null;

/** Whether WebGL is drawn without a graphics card. */
function isSoftware() {
  const probe = new OffscreenCanvas(1, 1).getContext("webgl2");
  const info = probe?.getExtension("WEBGL_debug_renderer_info");
  const name = info ? probe?.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
  probe?.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|softpipe|software|basic render/i.test(name);
}

/** @param {OffscreenCanvas} canvas */
function begin(canvas) {
  const isSlow = isSoftware();
  gl = canvas.getContext("webgl2", { alpha: false, antialias: !isSlow });
  if (!gl) return postMessage({ failure: "This browser has no WebGL 2, which the 3D view needs." });
  canvas.addEventListener("webglcontextlost", () =>
    postMessage({ failure: "The browser has taken the graphics card away. Reload the page." }),
  );
  painter = new Painter(gl);
  postMessage({ isSlow });
}

addEventListener("message", ({ data: [key, value] }) => {
  if (key === "canvas") begin(value);
  else if (key === "scene") painter?.setScene(value);
  else if (key === "tiles") painter?.keepTiles(value.keys);
  else if (key.startsWith("tile/")) painter?.setTile(key, value);
  else if (key.startsWith("mesh/")) painter?.setMesh(key, value);
  else if (gl && painter) {
    const began = performance.now();
    const { width, height } = value;
    if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
    painter.paint(value.poses, value.time, value.view);
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4)); // This waits until it is drawn.
    postMessage({ cost: performance.now() - began });
  }
});
