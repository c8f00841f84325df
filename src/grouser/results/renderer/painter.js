/** Drawing a vehicle and its ground with WebGL 2, for the replay and for the studio. */

import { coarsened, coarseningErrors, partsTriangles, tileTriangles } from "./geometry.js";
import { newPattern, newProgram, newTexture } from "./resources.js";
import {
  BODY_CORNERS,
  BODY_PIXELS,
  GROUND_CORNERS,
  GROUND_PIXELS,
  PATTERN_SPAN,
  SHADOW_PIXELS,
  SKY,
} from "./shaders.js";
import { axesFacing, dot, matrixOf, scaled, unit } from "./vectors.js";

export const FOCAL_LENGTH = 3.2;
/** The numbers in a body's row of poses: four each for its position, its turn and its load's colour */
export const POSE = 12;
const TOLERANCE = 0.6; // pixels by which a tile may be off, to be drawn with fewer posts

/**
 * @typedef {object} Scene What stays the same in all frames. Lengths are in m.
 * @property {number} bodies
 * @property {import("./geometry.js").Part[]} parts
 * @property {number} reach the radius that holds the vehicle
 * @property {number} grid between the lines on the ground
 * @property {number} rut_depth at which a rut has its full colour
 * @property {number[]} ground_colour
 * @property {number[]} [firm_colour] of those posts of a tile that are marked as firm
 * @property {number[]} sun the direction towards it
 * @property {number[][]} to_level from the scene's axes to level ones
 * @property {number[][]} load_colours from no load to the highest
 */
/**
 * @typedef {object} View
 * @property {number[]} focus the point that is looked at
 * @property {number[]} back the unit vector from it to the eye
 * @property {number[]} up
 * @property {number} distance of the eye
 */
/** @typedef {import("./resources.js").Drawable} Drawable */
/**
 * @typedef {object} LaidTile
 * @property {import("./geometry.js").Tile} tile
 * @property {number} height of one of its posts
 * @property {number[]} [errors] of drawing it with fewer posts
 * @property {number} [stride] between the posts of its triangles
 * @property {Drawable} [triangles]
 */

/** It draws one scene at a time. Tiles and meshes may come and go between any two frames. */
export class Painter {
  /** @type {Map<string, LaidTile>} */
  #tiles = new Map();
  /** @type {Map<string, Drawable>} */
  #meshes = new Map();
  /** @type {{scene: Scene, vehicle: Drawable, poses: WebGLTexture} | null} */
  #shown = null;
  #gl;
  #programs;
  #shadowBuffer;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.#programs = {
      shadow: newProgram(gl, BODY_CORNERS, "void main() {}"),
      bodies: newProgram(gl, BODY_CORNERS, BODY_PIXELS),
      ground: newProgram(gl, GROUND_CORNERS, GROUND_PIXELS),
    };
    newPattern(gl);
    const square = { width: SHADOW_PIXELS, height: SHADOW_PIXELS };
    const shadows = newTexture(gl, "shadows", { format: gl.DEPTH_COMPONENT24, filter: gl.LINEAR, ...square });
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
    this.#shadowBuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowBuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, gl.TEXTURE_2D, shadows, 0);
    gl.drawBuffers([gl.NONE]);
    gl.enable(gl.DEPTH_TEST);
    gl.clearColor(SKY[0], SKY[1], SKY[2], 1);
  }

  /**
   * Begins a scene, without any ground.
   * @param {Scene} scene
   */
  setScene(scene) {
    const gl = this.#gl;
    this.keepTiles([]);
    for (const drawable of [...this.#meshes.values(), this.#shown?.vehicle]) drawable?.dispose();
    this.#meshes.clear();
    gl.deleteTexture(this.#shown?.poses ?? null);
    const layout = { format: gl.RGBA32F, width: 3, height: scene.bodies + 1, filter: gl.NEAREST };
    this.#shown = { scene, vehicle: partsTriangles(gl, scene.parts), poses: newTexture(gl, "poses", layout) };
  }

  /**
   * Adds a tile, or replaces the one of this key. Its triangles are made when it first comes into sight.
   * @param {string} key
   * @param {import("./geometry.js").Tile} tile
   */
  setTile(key, tile) {
    this.#tiles.get(key)?.triangles?.dispose();
    this.#tiles.set(key, { tile, height: tile.heights.find(Number.isFinite) ?? 0 });
  }

  /** @param {string[]} keys of the tiles that stay */
  keepTiles(keys) {
    const kept = new Set(keys);
    for (const [key, { triangles }] of this.#tiles) {
      if (kept.has(key)) continue;
      triangles?.dispose();
      this.#tiles.delete(key);
    }
  }

  /**
   * Adds or replaces a mesh that stands still, such as obstacles.
   * @param {string} key
   * @param {import("./geometry.js").Mesh} mesh
   */
  setMesh(key, mesh) {
    if (!this.#shown) return;
    this.#meshes.get(key)?.dispose();
    this.#meshes.set(key, partsTriangles(this.#gl, [{ ...mesh, bodies: [this.#shown.scene.bodies] }]));
  }

  /**
   * @param {Float32Array} poses a row for each body with its position from the focus, and a spare one
   * @param {number} time up to which ruts are shown
   * @param {View} view
   */
  paint(poses, time, { focus, back, up, distance }) {
    if (!this.#shown) return;
    const gl = this.#gl;
    const { scene, vehicle } = this.#shown;
    const { reach } = scene;
    const sun = unit(scene.sun);
    const sunRows = axesFacing(sun, [0, 0, 1]).map((axis, k) =>
      scaled(axis, [1, 1, -0.5][k] / (1.3 * reach)),
    );
    const sunCamera = matrixOf([...sunRows.map((row) => [...row, -dot(row, poses)]), [0, 0, 0, 1]]);
    poses.set([...scaled(focus, -1), 0, 0, 0, 0, 1], POSE * scene.bodies);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, 3, scene.bodies + 1, gl.RGBA, gl.FLOAT, poses);
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.#shadowBuffer);
    gl.viewport(0, 0, SHADOW_PIXELS, SHADOW_PIXELS);
    gl.clear(gl.DEPTH_BUFFER_BIT);
    this.#programs.shadow({ camera: sunCamera });
    vehicle.draw();

    const { width, height } = gl.canvas;
    const [right, above] = axesFacing(back, up);
    const haze = Math.max(24 * reach, 2 * distance);
    const zoom = FOCAL_LENGTH * Math.min(width / 1.4, height);
    const [near, far] = [distance / 20, distance + haze];
    const stretch = (far + near) / (far - near);
    const camera = matrixOf([
      [...scaled(right, zoom / width), 0],
      [...scaled(above, zoom / height), 0],
      [...scaled(back, -stretch), stretch * distance - (2 * far * near) / (far - near)],
      [...scaled(back, -1), distance],
    ]);
    const shared = { camera, sunCamera, sun, haze, reach, eye: back };
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    this.#programs.bodies(shared);
    for (const drawable of [vehicle, ...this.#meshes.values()]) drawable.draw();

    const phase = focus.map((value) => value % (PATTERN_SPAN * scene.grid));
    const colours = {
      earth: scene.ground_colour,
      firmEarth: scene.firm_colour ?? scene.ground_colour,
      rutDepth: scene.rut_depth,
    };
    this.#programs.ground({ ...shared, ...colours, time, phase, grid: scene.grid });
    for (const entry of this.#tiles.values()) {
      const [x, y, size] = entry.tile.square;
      const middle = [x + size / 2 - focus[0], y + size / 2 - focus[1], entry.height - focus[2]];
      const radius = 1.2 * size;
      const depth = distance - dot(middle, back) + radius;
      const isBeside = Math.abs(dot(middle, right)) - radius > (depth * width) / zoom;
      const isBelow = -dot(middle, above) - radius > (depth * height) / zoom;
      if (isBeside || isBelow || Math.hypot(...middle) - radius > haze) continue;
      const allowed = (2 * TOLERANCE * Math.max(depth - 1.6 * radius, near)) / zoom;
      entry.errors ??= coarseningErrors(entry.tile);
      const stride = 2 ** (1 + entry.errors.findLastIndex((error) => error < allowed));
      if (!entry.triangles || stride !== entry.stride) {
        entry.triangles?.dispose();
        entry.triangles = tileTriangles(gl, coarsened(entry.tile, stride), reach);
        entry.stride = stride;
      }
      this.#programs.ground({ origin: [x - focus[0], y - focus[1], -focus[2]] });
      entry.triangles.draw();
    }
  }
}

/**
 * Gives a body the colour of its load.
 * @param {Float32Array} poses
 * @param {number} body
 * @param {number[][]} stops the scene's load colours
 * @param {number} share of the top of the scale
 */
export function colourByLoad(poses, body, stops, share) {
  const place = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(place), stops.length - 2);
  for (let k = 0; k < 3; k++)
    poses[POSE * body + 8 + k] = stops[low][k] + (place - low) * (stops[low + 1][k] - stops[low][k]);
  poses[POSE * body + 11] = 1;
}
