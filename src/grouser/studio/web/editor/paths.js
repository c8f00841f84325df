/** Finding keys by their paths. */

/** @import {Field, KeyPath} from "./types.js" */

/** @param {KeyPath} path */
export const dotted = (path) => path.join(".");

/** @param {string} key */
export const spaced = (key) => key.replaceAll("_", " ");

/**
 * @param {KeyPath} path
 * @param {KeyPath} start
 */
export const isUnder = (path, start) => start.every((part, index) => path[index] === part);

/**
 * The fields from the root down to a key, or as far towards it as the form goes. A single value or table may stand
 * for a list of one, so a 0 may be missing from the path, or be one too many.
 * @param {Field | null} root
 * @param {KeyPath} path
 */
export function trail(root, path) {
  const fields = root ? [root] : [];
  for (const part of root ? path : []) {
    let field = fields[fields.length - 1];
    if (field.tables && typeof part === "string" && field.children?.length) {
      field = field.children[0];
      fields.push(field);
    }
    const depth = field.path.length;
    const next = field.children?.find((child) => child.path[depth] === part);
    if (next) fields.push(next);
    else if (part !== 0) break;
  }
  return fields;
}

/**
 * @param {Field | null} root
 * @param {KeyPath} path
 */
export function fieldAt(root, path) {
  const field = trail(root, path).at(-1);
  /** @param {KeyPath} parts */
  const plain = (parts) => dotted(parts.filter((part) => part !== 0));
  return field && plain(field.path) === plain(path) ? field : undefined;
}
