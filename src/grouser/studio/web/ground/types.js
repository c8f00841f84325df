/** What the survey says of a scenario. Places are metres in the map's frame, with y up; angles are radians. */

/** @typedef {[number, number]} Place */
/**
 * @typedef {object} Ground
 * @property {string | null} name of the terrain's file
 * @property {string} frame changes when the map's frame does
 * @property {string} relief changes when heights or soil classes do
 * @property {[Place, Place] | null} bounds
 * @property {number | null} north
 * @property {boolean} is_plain whether the map's x and y are the ground's own
 * @property {boolean} is_raster
 * @property {boolean} is_tilted
 * @property {[string, string]} axes
 * @property {string} unit
 * @property {string | null} system
 * @property {{at: Place, angle: number}} anchor the frame of the obstacles
 * @property {string[]} routes
 */
/**
 * @typedef {{at: Place, typed: Place, angle: number, behind: number, ahead: number, aside: number, text: string | null,
 *   is_chosen: boolean, is_movable: boolean}} Start
 * @typedef {{kind: string, at: number, is_hollow: boolean, is_endless: boolean, can_turn: boolean, box: Place[],
 *   outlines: Place[][], handles: Record<string, Place>}} Obstacle
 * @typedef {{at: Place, typed: Place, middle: Place | null, station: number | null, speed: number | null,
 *   join: string}} Point
 * @typedef {[number, number | null, number | null, number, number]} Section station, height, speed, x and y
 * @typedef {{name: string, count: number, points: Point[], is_speed_replaced: boolean, line: Place[],
 *   length: number | null, profile: Section[]}} Route
 * @typedef {{ground: Ground, start: Start | null, obstacles: Obstacle[], soils: {name: string, is_soft: boolean}[],
 *   soil_map: string | null, zones: {soil: number, corners: Place[]}[], route: Route | null, problems: string[]}} Plan
 * @typedef {{x: number, y: number, step: number, columns: number, rows: number}} Window
 * @typedef {{do: string} & Record<string, unknown>} Gesture
 * @typedef {{part: "obstacle" | "point" | "zone" | "start", index: number}} Selection
 * @typedef {{name: "select" | "route" | "extend" | "obstacle" | "zone" | "ends", kind?: string}} Tool
 * @typedef {{no_go: string, ramp: [number, string][], reasons: Record<string, [string, string]>}} Legend
 * @typedef {{vehicle: string, rows: [string, string][], top_speed: number, warnings: string[], has_route: boolean,
 *   legend: Legend}} MapFacts
 * @typedef {{map: string, facts: MapFacts, band: string, shows: string}} Layer
 * @typedef {{run: string, line: Place[], status: string, max_deviation: number | null}} Driven
 * @typedef {{trials: Record<string, {description: string, keys: string[], by_hand: string[], unused: string[]}>,
 *   soils: string[], areas: string[],
 *   routes: string[], terrain_suffixes: string[], table_suffixes: string[]}} Choices
 */

export {};
