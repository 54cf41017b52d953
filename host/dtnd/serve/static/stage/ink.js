// Strokes as the server packs them (serve/ink.py), and questions about them.

/** @import { Point } from "../types.js" */

/**
 * @typedef {object} Ink
 * @property {{colour: string, end: number}[]} runs each ends before that stroke
 * @property {Uint32Array} bounds stroke i has the points from bounds[i] up to bounds[i + 1]
 * @property {Float32Array} xy
 * @property {Float32Array} times of each point, in seconds; empty for ink that is not planned
 */

/** @param {ArrayBuffer} buffer @returns {Ink} */
export function unpack(buffer) {
  const headerBytes = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, headerBytes)));
  const bounds = new Uint32Array(buffer, 4 + headerBytes, header.strokes + 1);
  const xy = new Float32Array(buffer, bounds.byteOffset + bounds.byteLength, 2 * header.points);
  const times = new Float32Array(buffer, xy.byteOffset + xy.byteLength);
  return { runs: header.runs, bounds, xy, times };
}

/** How many of these rising values are at most `limit`. @param {ArrayLike<number>} values @param {number} limit */
export function countUpTo(values, limit) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Where the pen is at a time. It starts and ends at home. @param {Ink} ink @param {number} seconds @returns {Point} */
export function penAt({ xy, times }, seconds) {
  const next = countUpTo(times, seconds);
  if (next === times.length) return [0, 0];
  const [x, y, since] = next ? [xy[2 * next - 2], xy[2 * next - 1], times[next - 1]] : [0, 0, 0];
  const share = (seconds - since) / (times[next] - since);
  return [x + share * (xy[2 * next] - x), y + share * (xy[2 * next + 1] - y)];
}

/** @param {Ink} ink @param {number} seconds */
export function colourAt({ runs, bounds, times }, seconds) {
  const stroke = countUpTo(bounds, countUpTo(times, seconds)) - 1;
  return (runs.find((run) => stroke < run.end) ?? runs[runs.length - 1]).colour;
}

/**
 * When the ink nearest to a place is drawn, if any lies within reach.
 * @param {Ink} ink @param {Point} place @param {number} reachMm @param {number} untilS
 */
export function timeNear({ bounds, xy, times }, [x, y], reachMm, untilS) {
  let [best, nearest] = [/** @type {number | null} */ (null), reachMm ** 2];
  for (let stroke = 0; stroke + 1 < bounds.length; stroke++) {
    const last = bounds[stroke + 1] - 1;
    for (let from = bounds[stroke]; from <= last && times[from] <= untilS; from++) {
      const to = Math.min(from + 1, last);
      const [dx, dy] = [xy[2 * to] - xy[2 * from], xy[2 * to + 1] - xy[2 * from + 1]];
      const [px, py] = [x - xy[2 * from], y - xy[2 * from + 1]];
      const share = Math.min(1, Math.max(0, (px * dx + py * dy) / (dx * dx + dy * dy || 1)));
      const squared = (px - share * dx) ** 2 + (py - share * dy) ** 2;
      if (squared < nearest) {
        nearest = squared;
        best = times[from] + share * (times[to] - times[from]);
      }
    }
  }
  return best;
}

/** The upright box around ink that is moved. @param {Ink} ink @param {DOMMatrix} matrix @returns {import("../types.js").Box} */
export function boxOf({ xy }, { a, b, c, d, e, f }) {
  let [left, bottom, right, top] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let index = 0; index < xy.length; index += 2) {
    const x = a * xy[index] + c * xy[index + 1] + e;
    const y = b * xy[index] + d * xy[index + 1] + f;
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [bottom, top] = [Math.min(bottom, y), Math.max(top, y)];
  }
  return [left, bottom, right, top];
}
