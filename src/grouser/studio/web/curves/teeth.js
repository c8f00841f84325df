/** What a tooth's outline is drawn with: its neighbours, the pitch circle, and the seated pins, all to scale. */

/**
 * @param {import("../editor/types.js").Teeth | undefined} around
 * @param {number[][]} points The outline, in m.
 * @param {number} size Of the plot's unit, in m.
 * @returns {import("./curve.js").Backdrop}
 */
export function toothBackdrop(around, points, size) {
  const { pins = [], pitch_radius: radius, teeth, spline } = around ?? {};
  const lines = spline ? [{ kind: "curve-spline", points: spline }] : [];
  if (radius && teeth) {
    /** @type {(point: number[], pitches: number) => number[]} */
    const turned = ([x, z], pitches) => {
      const angle = (2 * Math.PI * pitches) / teeth;
      const [sine, cosine] = [Math.sin(angle), Math.cos(angle)];
      return [x * cosine + (z + radius) * sine, (z + radius) * cosine - x * sine - radius];
    };
    const pocket = spline ?? (points[0][0] < points[points.length - 1][0] ? points : points.toReversed());
    const rim = [-2, -1, 0, 1, 2].flatMap((pitches) => pocket.map((point) => turned(point, pitches)));
    const circle = Array.from({ length: 81 }, (_, index) => turned([0, 0], index / 20 - 2));
    lines.unshift(
      { kind: "curve-steel", points: [...rim, [0, -radius]] },
      { kind: "curve-pitch", points: circle },
    );
  }
  /** @param {number[][]} rows */
  const scaled = (rows) => rows.map((row) => row.map((value) => value / size));
  return {
    lines: lines.map(({ kind, points }) => ({ kind, points: scaled(points) })),
    circles: scaled(pins),
    extent: scaled(pins.flatMap(([x, z, r]) => [-r, r].map((reach) => [x + reach, z + reach]))),
  };
}
