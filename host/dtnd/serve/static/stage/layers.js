// Ink on the stage. Each layer is a bitmap that the browser moves by itself while the owner drags
// or zooms, and that the painter makes afresh once things are still.

/** @import { Box, Job } from "../types.js" */
/** @import { Ink } from "./ink.js" */
/** @import { View } from "./painter.js" */
/** @typedef {{key: string, view: View, untilS: number | null, fromPixels: DOMMatrix}} Painting */
import { request } from "../api.js";
import { refresh, state, ui } from "../store.js";
import { camera, transformed } from "./camera.js";
import { unpack } from "./ink.js";

/**
 * @typedef {object} Wish
 * @property {string} name
 * @property {string} key names the ink on the server
 * @property {Box} box holds the ink
 * @property {DOMMatrix} [made] an item's placement when its ink was made
 * @property {DOMMatrix} [placed] its placement now
 * @property {number | null} [untilS] @property {string} [look] a class
 */

const STILL_MS = 120;
const OVERSCAN = 0.25; // of the stage, painted beyond each edge
const painter = new Worker(new URL("painter.js", import.meta.url), { type: "module" });
/** @type {Map<string, Layer>} */
const layers = new Map();
/** @type {Map<string, {buffer: ArrayBuffer, ink: Ink} | null>} */
const loaded = new Map();

painter.onmessage = (/** @type {MessageEvent} */ { data }) =>
  layers.get(data.layer)?.receive(data.bitmap);

/** The ink of this key, once it has arrived. @param {string} key */
export function inkOf(key) {
  if (!loaded.has(key)) {
    loaded.set(key, null);
    request(`ink/${key}`)
      .then((response) => response.arrayBuffer())
      .then((buffer) => loaded.set(key, { buffer, ink: unpack(buffer) }))
      .then(refresh, () => loaded.delete(key)); // newer ink has replaced it, or the server is away
  }
  return loaded.get(key)?.ink ?? null;
}

/** Whether a layer shows this ink by now. @param {string} name @param {string} key */
export function isPainted(name, key) {
  return layers.get(name)?.shown?.key === key;
}

/** What is drawn by a time, and faintly the rest. @param {Job} job @param {number | null} untilS @returns {Wish[]} */
export function jobLayers({ key, box }, untilS) {
  const drawn = { name: "drawn", key, box, untilS };
  return untilS === null ? [drawn] : [drawn, { name: "whole", key, box, look: "faint" }];
}

/** @param {Element} parent @param {Wish[]} wishes from the bottom up */
export function showLayers(parent, wishes) {
  for (const [name, layer] of layers) {
    if (wishes.some((wish) => wish.name === name)) continue;
    layer.canvas.remove();
    layers.delete(name);
    painter.postMessage({ layer: name });
  }
  for (const key of loaded.keys()) if (!wishes.some((wish) => wish.key === key)) loaded.delete(key);
  wishes.forEach((wish, index) => {
    const layer = layers.get(wish.name) ?? new Layer(wish.name);
    layers.set(wish.name, layer);
    if (parent.children[index] !== layer.canvas) {
      parent.insertBefore(layer.canvas, parent.children[index] ?? null);
    }
    layer.show(wish);
  });
}

class Layer {
  canvas = document.createElement("canvas");
  /** @type {Painting | null} */
  shown = null;
  /** @type {Painting | null} */
  ordered = null;
  /** The view that would be best, and since when. */
  wanted = { view: "", sinceMs: 0 };

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /** @param {Wish} wish */
  show({ key, box, made = new DOMMatrix(), placed = made, untilS = null, look = "" }) {
    const { shown } = this;
    this.canvas.className = look;
    this.toScreen = camera.matrix.multiply(placed);
    this.place();
    const source = inkOf(key) && loaded.get(key);
    if (!source || this.ordered) return;

    const best = viewOf(box, this.toScreen.multiply(made.inverse()));
    const text = JSON.stringify(best);
    if (text !== this.wanted.view) {
      this.wanted = { view: text, sinceMs: performance.now() };
      clearTimeout(this.timer);
      this.timer = setTimeout(refresh, STILL_MS + 10);
    }
    const isStill = !ui.placing && performance.now() >= this.wanted.sinceMs + STILL_MS;
    const isNew = shown?.key !== key;
    const view = !shown || isNew || isStill ? best : shown.view;
    if (!isNew && untilS === shown.untilS && JSON.stringify(view) === JSON.stringify(shown.view))
      return;
    const fromPixels = new DOMMatrix(view.matrix).multiply(made).inverse();
    this.ordered = { key, view, untilS, fromPixels };
    painter.postMessage({
      layer: this.name,
      buffer: isNew ? source.buffer : undefined,
      view,
      untilS,
    });
  }

  /** @param {ImageBitmap} bitmap */
  receive(bitmap) {
    if (!this.ordered) return;
    [this.shown, this.ordered] = [this.ordered, null];
    [this.canvas.width, this.canvas.height] = [bitmap.width, bitmap.height];
    this.canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(bitmap);
    this.canvas.dataset.ink = this.shown.key;
    this.place();
    refresh();
  }

  place() {
    if (this.shown)
      this.canvas.style.transform = String(this.toScreen?.multiply(this.shown.fromPixels));
  }
}

/** A bitmap for the part of the ink that is on or near the stage. @param {Box} box @param {DOMMatrix} toScreen @returns {View} */
function viewOf(box, toScreen) {
  const penMm = state.machine.pen_width_mm;
  const [x0, y0, x1, y1] = transformed(box, toScreen);
  const [edge, ratio] = [penMm * camera.pxPerMm + 2, devicePixelRatio];
  const left = Math.floor(Math.max(x0 - edge, -OVERSCAN * camera.width));
  const top = Math.floor(Math.max(y0 - edge, -OVERSCAN * camera.height));
  const right = Math.min(x1 + edge, (1 + OVERSCAN) * camera.width);
  const bottom = Math.min(y1 + edge, (1 + OVERSCAN) * camera.height);
  const { a, b, c, d, e, f } = new DOMMatrix()
    .scale(ratio)
    .translate(-left, -top)
    .multiply(toScreen);
  return {
    matrix: [a, b, c, d, e, f],
    width: Math.max(1, Math.ceil((right - left) * ratio)),
    height: Math.max(1, Math.ceil((bottom - top) * ratio)),
    penMm: (penMm * camera.pxPerMm) / Math.hypot(toScreen.a, toScreen.b),
  };
}
