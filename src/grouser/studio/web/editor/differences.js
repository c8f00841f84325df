/** Where two texts differ, and how two changes to one text are joined. */

/**
 * The numbers of items at the start and at the end that two lists or texts share.
 * @param {ArrayLike<string>} one
 * @param {ArrayLike<string>} other
 */
export function sharedEnds(one, other) {
  const most = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < most && one[start] === other[start]) start++;
  while (end < most - start && one[one.length - 1 - end] === other[other.length - 1 - end]) end++;
  return [start, end];
}

/**
 * The text with the changes of both versions, or null if they are to the same lines.
 * @param {string} original
 * @param {string} one
 * @param {string} other
 */
export function joined(original, one, other) {
  if (one === original || other === original) return one === original ? other : one;
  const lines = original.split("\n");
  const [first, second] = [one, other]
    .map((text) => {
      const own = text.split("\n");
      const [start, end] = sharedEnds(lines, own);
      return { own, start, end };
    })
    .sort((a, b) => a.start - b.start);
  if (first.start === second.start || lines.length - first.end > second.start) return null;
  const cut = first.own.length - (lines.length - second.start);
  return [...first.own.slice(0, cut), ...second.own.slice(second.start)].join("\n");
}
