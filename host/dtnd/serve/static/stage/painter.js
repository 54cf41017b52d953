// A worker that turns strokes into a bitmap, so that the page stays quick whatever their number.

/** @import { Ink } from "./ink.js" */
import { countUpTo, unpack } from "./ink.js";

/**
 * @typedef {object} View
 * @property {number[]} matrix from the ink's millimetres to pixels
 * @property {number} width @property {number} height @property {number} penMm
 */
/** @typedef {{layer: string, buffer?: ArrayBuffer, view?: View, untilS: number | null}} Order */

const POINTS_A_PATH = 256; // a canvas slows down on paths that cross themselves often
const MOST_SNAPSHOTS = 6;
const LEAST_POINTS_A_SNAPSHOT = 20_000;

/** One layer's bitmap. It grows with the time, and snapshots make going back cheap too. */
class Picture {
  /** @param {Ink} ink @param {View} view */
  constructor(ink, view) {
    this.ink = ink;
    this.view = view;
    this.canvas = new OffscreenCanvas(view.width, view.height);
    this.context = /** @type {OffscreenCanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.painted = 0;
    this.interval = Math.max(
      LEAST_POINTS_A_SNAPSHOT,
      Math.ceil(ink.xy.length / 2 / MOST_SNAPSHOTS),
    );
    /** Of the first `interval` points, of twice as many, and so on. @type {ImageBitmap[]} */
    this.snapshots = [];
  }

  /** @param {number | null} untilS */
  async bitmap(untilS) {
    const { ink, interval, snapshots, context } = this;
    const wanted = untilS === null ? ink.xy.length / 2 : countUpTo(ink.times, untilS);
    const usable = Math.min(snapshots.length, Math.floor(wanted / interval));
    if (wanted < this.painted || usable * interval > this.painted) {
      context.reset();
      if (usable) context.drawImage(snapshots[usable - 1], 0, 0);
      this.painted = usable * interval;
    }
    while (untilS !== null && (snapshots.length + 1) * interval <= wanted) {
      this.paint((snapshots.length + 1) * interval);
      snapshots.push(await createImageBitmap(this.canvas));
    }
    this.paint(wanted);
    return createImageBitmap(this.canvas);
  }

  /** @param {number} end the first point that stays unpainted */
  paint(end) {
    const { context } = this;
    const { runs, bounds, xy } = this.ink;
    context.setTransform(new DOMMatrix(this.view.matrix));
    context.lineWidth = this.view.penMm;
    context.lineCap = context.lineJoin = "round";
    // Inks of different colours darken each other, as on paper.
    context.globalCompositeOperation = runs.length > 1 ? "multiply" : "source-over";
    let point = this.painted;
    let stroke = countUpTo(bounds, point) - 1;
    for (const run of runs) {
      context.strokeStyle = run.colour;
      while (point < Math.min(end, bounds[run.end])) {
        const stop = Math.min(end, bounds[run.end], point + POINTS_A_PATH);
        context.beginPath();
        if (point > bounds[stroke]) context.moveTo(xy[2 * point - 2], xy[2 * point - 1]);
        for (; point < stop; point++) {
          if (point === bounds[stroke + 1]) stroke++;
          // Set off a little, since a canvas leaves out a line of no length: a dot.
          if (point === bounds[stroke]) context.moveTo(xy[2 * point] - 1e-3, xy[2 * point + 1]);
          context.lineTo(xy[2 * point], xy[2 * point + 1]);
        }
        context.stroke();
        if (point === bounds[stroke + 1]) stroke++;
      }
    }
    this.painted = end;
  }
}

/** @type {Map<string, Picture>} */
const pictures = new Map();

self.onmessage = async (/** @type {MessageEvent<Order>} */ { data }) => {
  const { layer, buffer, view, untilS } = data;
  let picture = pictures.get(layer);
  if (!view) {
    pictures.delete(layer);
    return;
  }
  if (buffer) picture = new Picture(unpack(buffer), view);
  if (!picture) return;
  if (JSON.stringify(view) !== JSON.stringify(picture.view))
    picture = new Picture(picture.ink, view);
  pictures.set(layer, picture);
  const bitmap = await picture.bitmap(untilS);
  self.postMessage({ layer, bitmap }, { transfer: [bitmap] });
};
