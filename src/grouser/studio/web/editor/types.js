/** What the server says of an open document. */

/** @typedef {(string | number)[]} KeyPath */

/**
 * @typedef {object} Change One of `value`, `toml`, `si` and `remove` is given.
 * @property {KeyPath} path
 * @property {unknown} [value]
 * @property {string} [toml] A value as it is typed in TOML.
 * @property {number} [si] It is written in the unit that the file has there, or else in `shown` or `unit`.
 * @property {string} [unit] The SI unit of `si`.
 * @property {string} [shown]
 * @property {boolean} [remove]
 * @property {boolean} [insert] Before the item at this place of a list.
 * @property {boolean} [unless_given] Nothing changes if the file has the key.
 * @property {boolean} [prune] The keys go that its table knows no longer.
 */

/**
 * @typedef {object} Problem
 * @property {"error" | "warning"} severity
 * @property {string} message As the command line prints it.
 * @property {string} remedy The same without the file and the key.
 * @property {KeyPath | null} path
 * @property {number | null} line
 * @property {[string, unknown]} [offer] The words of a button, and the value with which it mends the key.
 */

/** @typedef {{unit: string, shown: string, size: number, bare: boolean}} Column `size` is `shown` in SI. */

/**
 * @typedef {object} Teeth What an outline is drawn with, in m from its origin.
 * @property {number[][]} pins The x, z and radius of the circles that fill the seated pins.
 * @property {number} [pitch_radius]
 * @property {number} [teeth]
 * @property {number[][]} [spline] The outline as it is interpolated.
 */

/**
 * @typedef {object} Field A key, a table or an item of a list.
 * @property {string} key
 * @property {KeyPath} path
 * @property {"table" | "named" | "list" | "entries" | "quantity" | "whole" | "flag" | "choice" | "text" | "raw"
 *   | "curve" | "outline" | "long"} kind
 * @property {boolean} [set] The file gives it.
 * @property {boolean} [inherited] Another table or file gives it, unless this one does.
 * @property {boolean} [required]
 * @property {boolean} [stray] Its table has no such key.
 * @property {string} [help]
 * @property {Change} [seed] Writes the list that it is part of, which the file only inherits.
 * @property {Field[]} [children]
 * @property {boolean} [layer] A table whose keys are listed only once the file has it.
 * @property {boolean} [tables] A list of tables.
 * @property {unknown} [blank] What a new item starts as.
 * @property {unknown[]} [items] The values of a list.
 * @property {number} [count] Of the items of a long list or curve.
 * @property {number} [stations] It may have one value for each of so many stations.
 * @property {unknown} [one] The value that they share.
 * @property {string} [text] Its value, without a unit.
 * @property {string} [hint] What holds without it.
 * @property {string} [unit] In SI.
 * @property {string} [shown] The unit of `text`.
 * @property {boolean} [bare] The file gives it without a unit.
 * @property {number | null} [si]
 * @property {boolean | null} [value]
 * @property {boolean | null} [usual]
 * @property {string[]} [choices]
 * @property {boolean} [switches] It decides which other keys its table has.
 * @property {string} [library] The kind of entry that it names, if it may also name a file.
 * @property {unknown} [expanded] The table that can stand for the name.
 * @property {string | boolean} [file]
 * @property {Field} [constant] The field of a curve that is one value or a file.
 * @property {number[][]} [points] In SI.
 * @property {unknown[][] | null} [rows] The points as they are written.
 * @property {boolean} [steps]
 * @property {boolean} [closed]
 * @property {Teeth} [around]
 * @property {string[]} [displaces] The keys of its table that cannot stand beside it.
 * @property {Column} [x]
 * @property {Column} [y]
 */

/** @typedef {{path: KeyPath, si: number, size: number, unit: string, seed?: Change}} Coordinate */

/**
 * @typedef {object} Handle A part that can be dragged. Places are in mm, with x forward and y down.
 * @property {string} label
 * @property {"wheel" | "point" | "centre" | "corner"} mark
 * @property {number} x
 * @property {number} y
 * @property {number} radius
 * @property {KeyPath} table That has its fields.
 * @property {Coordinate[]} moves Its x and its z in the file.
 */

/**
 * @typedef {object} Drawing
 * @property {"left" | "right"} side
 * @property {boolean} has_sides
 * @property {[string, string][]} paths The layer and the outline of each.
 * @property {number[]} box Its left, top, right and bottom.
 * @property {number} floor
 * @property {number | null} belly
 * @property {Handle[]} handles
 * @property {number[]} stations
 * @property {{label: string, from: number, to: number}[]} spans
 * @property {{name: string, size: number}} unit Of its dimensions.
 */

/** @typedef {[string, [string, string][]][]} Figures Sections, with the name and the amount of each figure. */

/**
 * @typedef {object} State
 * @property {string} path
 * @property {string} text
 * @property {string | null} base The digest of the file that the text was made from.
 * @property {string | null} saved The text of the file on the disk.
 * @property {"vehicle" | "scenario" | "component" | "rig" | "ground" | "soil" | "route" | "other"} kind
 * @property {any} data
 * @property {Field | null} form
 * @property {Problem[]} problems
 * @property {[KeyPath, number, number][]} lines The first and the last line of each key and table.
 * @property {boolean} valid
 * @property {boolean} broken The text is not TOML, so all else is of the last text that was.
 * @property {boolean} dirty
 * @property {{digest: string | null} | null} conflict The file has changed on the disk under unsaved edits.
 * @property {boolean} canUndo
 * @property {boolean} canRedo
 * @property {Drawing | null} drawing The last one that could be made.
 * @property {boolean} stepped The last change was an undo or a redo.
 * @property {boolean} outdated The drawing is that of an earlier text.
 * @property {Figures | null} figures
 */

export {};
