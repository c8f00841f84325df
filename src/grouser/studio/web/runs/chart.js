/** One channel against time on a canvas. It is drawn ten times a second, which Plotly is too slow for. */

import { fixed } from "./amounts.js";

const MARGINS = { left: 44, right: 12, top: 8, bottom: 20 };

/**
 * Round values from below `low` to above `high`, and the decimals that they need.
 * @param {number} low
 * @param {number} high
 * @param {number} about how many steps
 */
function ticks(low, high, about) {
  const rough = Math.max(high - low, 1e-3 * Math.abs(high), 1e-6) / about;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(2, Math.ceil(high / step) - first + 1);
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  return { values: Array.from({ length }, (_, index) => (first + index) * step), decimals };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {{lows: number[], highs: number[], seconds: number}} trace the extremes in bins of so many seconds
 */
export function drawChart(canvas, { lows, highs, seconds }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  const finite = [...lows, ...highs].filter(Number.isFinite);
  if (!pen || !width || !finite.length) return;
  const style = getComputedStyle(canvas);
  const across = ticks(0, Math.max(1, lows.length * seconds), width / 70);
  const upwards = ticks(Math.min(...finite), Math.max(...finite), Math.max(2, height / 45));
  /** @type {(values: number[], start: number, end: number) => (value: number) => number} */
  const scale = (values, start, end) => (value) =>
    start + ((end - start) * (value - values[0])) / (values[values.length - 1] - values[0]);
  const x = scale(across.values, MARGINS.left, width - MARGINS.right);
  const y = scale(upwards.values, height - MARGINS.bottom, MARGINS.top);

  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = style.getPropertyValue("--line");
  for (const value of upwards.values)
    pen.fillRect(MARGINS.left, Math.round(y(value)), width - MARGINS.left - MARGINS.right, 1);
  const font = `10.5px ${style.fontFamily}`;
  Object.assign(pen, { font, textBaseline: "middle", fillStyle: style.getPropertyValue("--text-2") });
  pen.textAlign = "right";
  for (const value of upwards.values)
    pen.fillText(fixed(value, upwards.decimals), MARGINS.left - 6, y(value), MARGINS.left - 8);
  pen.textAlign = "center";
  across.values.forEach((value, index) => {
    pen.fillText(fixed(value, across.decimals) + (index ? "" : " s"), x(value), height - 8);
  });

  pen.beginPath();
  lows.forEach((low, bin) => {
    pen.lineTo(x(bin * seconds), y(low));
    if (highs[bin] !== low) pen.lineTo(x(bin * seconds), y(highs[bin]));
  });
  Object.assign(pen, { strokeStyle: style.getPropertyValue("--accent"), lineWidth: 1.25, lineJoin: "bevel" });
  pen.stroke();
}
