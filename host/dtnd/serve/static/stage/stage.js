// The picture of the wall that every screen draws on.

/** @import { Child } from "../dom.js" */
/** @import { Box, Point } from "../types.js" */
/** @import { Wish } from "./layers.js" */
import { iconButton } from "../controls.js";
import { h } from "../dom.js";
import { refresh, state } from "../store.js";
import { camera } from "./camera.js";
import { gestures } from "./gestures.js";
import { showLayers } from "./layers.js";
import { backdrop, scaleBar, wholeWall } from "./wall.js";

/**
 * What a screen puts on the stage.
 * @typedef {object} Scene
 * @property {Box} subject what the camera frames until the owner moves it
 * @property {Box | null} [sheet] if not that of the settings
 * @property {string} [paper] its colour
 * @property {Wish[]} [layers]
 * @property {() => Child} [marks] drawn over the ink, once the camera is set
 * @property {() => Child} [overlay] @property {Child} [footer]
 * @property {(place: Point) => void} [onTap]
 */

const ZOOM = 1.5;
const sizes = new ResizeObserver(([{ contentRect }]) => {
  [camera.width, camera.height] = [contentRect.width, contentRect.height];
  refresh();
});
/** @type {Element | null} */
let inks = null;
let subject = "";

/** @param {Scene} scene */
export function stage(scene) {
  if (String(scene.subject) !== subject) camera.isFree = false;
  subject = String(scene.subject);
  if (!camera.isFree) camera.frame(scene.subject);
  const hasSize = camera.width > 1;
  if (inks && hasSize) showLayers(inks, scene.layers ?? []);
  const sheet = scene.sheet === undefined ? state.machine.sheet : scene.sheet;
  const surface = h(
    "div.surface",
    {
      ...gestures(scene.onTap),
      mounted: (/** @type {Element} */ element) => sizes.observe(element),
    },
    h("svg.under", { "aria-hidden": true }, hasSize && backdrop(sheet, scene.paper)),
    h("div.inks", {
      mounted: (/** @type {Element} */ element) => {
        inks = element;
      },
    }),
    h("svg.over", null, hasSize && scene.marks?.()),
  );
  const view = h("div.view", null, surface, hasSize && [scaleBar(), scene.overlay?.()], tools());
  return h("section.stage", { "aria-label": "The wall" }, view, scene.footer);
}

function tools() {
  /** @type {Point} */
  const middle = [camera.width / 2, camera.height / 2];
  const showWall = () => {
    camera.frame(wholeWall());
    camera.isFree = true;
  };
  const showSubject = () => {
    camera.isFree = false;
  };
  return h(
    "div.tools",
    null,
    iconButton("minus", "Zoom out", () => camera.move(middle, middle, 1 / ZOOM), { class: "zoom" }),
    iconButton("add", "Zoom in", () => camera.move(middle, middle, ZOOM), { class: "zoom" }),
    camera.isFree
      ? iconButton("outline", "Fit the view", showSubject)
      : iconButton("wall", "Show the whole wall", showWall),
  );
}
