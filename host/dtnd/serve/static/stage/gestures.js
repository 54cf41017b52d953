// Pointers on the stage: one drags whatever it grabbed, or else the wall; two pinch.

/** @import { Point } from "../types.js" */
import { camera } from "./camera.js";

/**
 * @typedef {object} Drag
 * @property {(place: Point, event: PointerEvent) => void} move
 * @property {() => unknown} end @property {() => void} cancel
 */

const TAP_PX = 5;
/** @type {Map<number, Point>} */
const pointers = new Map();
/** @type {Drag | null} */
let drag = null;
/** Where the pointer went down, until it has moved too far for a tap. @type {Point | null} */
let tapped = null;

/** Give the pointer that is going down to this drag. @param {Drag} wanted */
export function grab(wanted) {
  if (!pointers.size) drag = wanted;
}

/** @param {MouseEvent} event @returns {Point} */
export function pixelOf(event) {
  const stage = /** @type {Element} */ (event.currentTarget).closest(".surface");
  const { left = 0, top = 0 } = stage?.getBoundingClientRect() ?? {};
  return [event.clientX - left, event.clientY - top];
}

/** The stage's handlers. @param {((place: Point) => void) | undefined} onTap */
export function gestures(onTap) {
  return {
    /** @param {PointerEvent & {currentTarget: Element}} event */
    onpointerdown(event) {
      event.currentTarget.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, pixelOf(event));
      tapped = pointers.size === 1 ? pixelOf(event) : null;
      if (pointers.size > 1) abandon();
    },
    onpointermove,
    /** @param {PointerEvent} event */
    onpointerup(event) {
      if (!pointers.delete(event.pointerId)) return;
      if (drag && !tapped) drag.end();
      if (!drag && tapped) onTap?.(camera.toWall(tapped));
      drag = tapped = null;
    },
    /** @param {PointerEvent} event */
    onpointercancel(event) {
      pointers.delete(event.pointerId);
      abandon();
    },
    /** @param {WheelEvent} event */
    onwheel(event) {
      event.preventDefault();
      // A touchpad's pinch comes as small steps with Ctrl.
      const perStep = (event.deltaMode ? 0.03 : 0.0015) * (event.ctrlKey ? 5 : 1);
      camera.move(pixelOf(event), pixelOf(event), Math.exp(-event.deltaY * perStep));
    },
  };
}

function abandon() {
  drag?.cancel();
  drag = null;
}

/** @param {PointerEvent} event */
function onpointermove(event) {
  const [before, now] = [pointers.get(event.pointerId), pixelOf(event)];
  if (!before || (tapped && apart(now, tapped) < TAP_PX)) return;
  tapped = null;
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  pointers.set(event.pointerId, now);
  if (drag) drag.move(camera.toWall(now), event);
  else if (other) camera.move(other, other, apart(now, other) / (apart(before, other) || 1));
  else camera.move(before, now);
}

/** @param {Point} one @param {Point} other */
export function apart(one, other) {
  return Math.hypot(one[0] - other[0], one[1] - other[1]);
}
