/** Programs, vertex arrays and textures of WebGL 2. */

import { PRELUDE } from "./shaders.js";

/** @typedef {Record<string, number | number[]>} Uniforms */
/** @typedef {{draw: () => void, dispose: () => void}} Drawable */

/** The texture unit of each sampler */
export const UNITS = { poses: 0, shadows: 1, pattern: 2 };

/**
 * Links a program. The result makes it the present one, and sets uniforms.
 * @param {WebGL2RenderingContext} gl
 * @param {string} corners
 * @param {string} pixels
 * @returns {(uniforms: Uniforms) => void}
 */
export function newProgram(gl, corners, pixels) {
  const program = gl.createProgram();
  [corners, pixels].forEach((source, index) => {
    const shader = gl.createShader(index ? gl.FRAGMENT_SHADER : gl.VERTEX_SHADER);
    if (!shader) return;
    gl.shaderSource(shader, PRELUDE + source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS) && !gl.isContextLost())
    throw new Error(gl.getProgramInfoLog(program) ?? "");
  const activate = gl.useProgram.bind(gl, program);
  activate();
  for (const [name, slot] of Object.entries(UNITS)) gl.uniform1i(gl.getUniformLocation(program, name), slot);
  /** @type {Record<string, WebGLUniformLocation | null>} */
  const places = {};
  return (uniforms) => {
    activate();
    for (const [name, value] of Object.entries(uniforms)) {
      if (!(name in places)) places[name] = gl.getUniformLocation(program, name);
      if (typeof value === "number") gl.uniform1f(places[name], value);
      else if (value.length === 16) gl.uniformMatrix4fv(places[name], false, value);
      else gl.uniform3fv(places[name], value);
    }
  };
}

/**
 * Triangles whose corners have attributes of these `sizes`, one after the other.
 * @param {WebGL2RenderingContext} gl
 * @param {Float32Array} values
 * @param {number[]} sizes
 * @param {Uint16Array} [indices]
 * @returns {Drawable}
 */
export function newTriangles(gl, values, sizes, indices) {
  const array = gl.createVertexArray();
  const buffers = [gl.createBuffer(), gl.createBuffer()];
  const width = sizes.reduce((sum, size) => sum + size);
  gl.bindVertexArray(array);
  gl.bindBuffer(gl.ARRAY_BUFFER, buffers[0]);
  gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
  sizes.reduce((offset, size, index) => {
    gl.enableVertexAttribArray(index);
    gl.vertexAttribPointer(index, size, gl.FLOAT, false, 4 * width, 4 * offset);
    return offset + size;
  }, 0);
  if (indices) {
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, buffers[1]);
    gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, indices, gl.STATIC_DRAW);
  }
  const count = indices ? indices.length : values.length / width;
  const isIndexed = Boolean(indices);
  return {
    draw() {
      gl.bindVertexArray(array);
      if (isIndexed) gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_SHORT, 0);
      else gl.drawArrays(gl.TRIANGLES, 0, count);
    },
    dispose() {
      gl.deleteVertexArray(array);
      for (const buffer of buffers) gl.deleteBuffer(buffer);
    },
  };
}

/**
 * Makes a texture, and leaves it bound to its unit, which is then the active one.
 * @param {WebGL2RenderingContext} gl
 * @param {keyof typeof UNITS} sampler
 * @param {{format: number, width: number, height: number, filter: number, levels?: number}} layout
 */
export function newTexture(gl, sampler, { format, width, height, filter, levels = 1 }) {
  const texture = gl.createTexture();
  gl.activeTexture(gl.TEXTURE0 + UNITS[sampler]);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texStorage2D(gl.TEXTURE_2D, levels, format, width, height);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, filter);
  gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, levels > 1 ? gl.LINEAR_MIPMAP_NEAREST : filter);
  return texture;
}

/**
 * Makes the ground's pattern: noise of several sizes, which repeats without a seam.
 * @param {WebGL2RenderingContext} gl
 */
export function newPattern(gl) {
  const side = 256;
  const shades = new Float32Array(side * side);
  let seed = 1;
  for (const cells of [8, 32, 64, 256]) {
    const knots = Float32Array.from({ length: cells * cells }, () => {
      seed = (seed * 48271) % 2147483647;
      return seed / 2147483647;
    });
    for (let index = 0; index < shades.length; index++) {
      const x = ((index % side) * cells) / side;
      const y = (Math.floor(index / side) * cells) / side;
      for (let corner = 0; corner < 4; corner++) {
        const i = Math.floor(x) + (corner & 1);
        const j = Math.floor(y) + (corner >> 1);
        const weight = (1 - Math.abs(x - i)) * (1 - Math.abs(y - j));
        shades[index] += 63.75 * weight * knots[(j % cells) * cells + (i % cells)];
      }
    }
  }
  newTexture(gl, "pattern", { format: gl.R8, width: side, height: side, filter: gl.LINEAR, levels: 9 });
  gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, side, side, gl.RED, gl.UNSIGNED_BYTE, new Uint8Array(shades));
  gl.generateMipmap(gl.TEXTURE_2D);
}
