// Which part of the wall the stage shows. The wall has millimetres with y up, the stage pixels.

/** @import { Box, Point } from "../types.js" */

const LEAST_PX_PER_MM = 0.03;
const MOST_PX_PER_MM = 60;

export const camera = {
  width: 1,
  height: 1,
  pxPerMm: 1,
  /** @type {Point} */
  centre: [0, 0],
  /** Until the owner pans or zooms, it follows what the screen is about. */
  isFree: false,

  get matrix() {
    const { pxPerMm, centre, width, height } = this;
    const [x, y] = [width / 2 - centre[0] * pxPerMm, height / 2 + centre[1] * pxPerMm];
    return new DOMMatrix([pxPerMm, 0, 0, -pxPerMm, x, y]);
  },

  /** @param {Point} place @returns {Point} */
  toScreen([x, y]) {
    const { pxPerMm, centre, width, height } = this;
    return [width / 2 + (x - centre[0]) * pxPerMm, height / 2 - (y - centre[1]) * pxPerMm];
  },

  /** @param {Point} pixel @returns {Point} */
  toWall([x, y]) {
    const { pxPerMm, centre, width, height } = this;
    return [centre[0] + (x - width / 2) / pxPerMm, centre[1] - (y - height / 2) / pxPerMm];
  },

  /** @param {Box} box */
  frame(box) {
    const marginPx = Math.min(64, 0.11 * Math.min(this.width, this.height));
    const [width, height] = sizeOf(box);
    const fitting = Math.min(
      (this.width - 2 * marginPx) / width,
      (this.height - 2 * marginPx) / height,
    );
    this.pxPerMm = Math.max(LEAST_PX_PER_MM, fitting);
    this.centre = centreOf(box);
  },

  /** Zoom, and take what was at one pixel to another. @param {Point} from @param {Point} to */
  move(from, to, zoom = 1) {
    const held = this.toWall(from);
    this.pxPerMm = Math.min(MOST_PX_PER_MM, Math.max(LEAST_PX_PER_MM, this.pxPerMm * zoom));
    const now = this.toWall(to);
    this.centre = [this.centre[0] + held[0] - now[0], this.centre[1] + held[1] - now[1]];
    this.isFree = true;
  },
};

/** @param {Box} box @returns {Point} */
export function centreOf([left, bottom, right, top]) {
  return [(left + right) / 2, (bottom + top) / 2];
}

/** @param {Box} box @returns {Point} */
export function sizeOf([left, bottom, right, top]) {
  return [right - left, top - bottom];
}

/** Anticlockwise from the bottom left. @param {Box} box @param {DOMMatrix} matrix @returns {Point[]} */
export function cornersOf([left, bottom, right, top], matrix) {
  const corners = [
    [left, bottom],
    [right, bottom],
    [right, top],
    [left, top],
  ];
  return corners.map(([x, y]) => {
    const point = matrix.transformPoint({ x, y });
    return [point.x, point.y];
  });
}

/** @param {Point[]} points @returns {Box} */
export function boxAround(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

/** @param {Box} box @param {DOMMatrix} matrix */
export function transformed(box, matrix) {
  return boxAround(cornersOf(box, matrix));
}
