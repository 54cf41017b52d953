// Moving, scaling and turning an item. Its ink follows at once as a bitmap, and the server then
// makes it afresh for the new place.

/** @import { Item, ItemInk, Placement, Point } from "../types.js" */
import { act, newestOnly } from "../api.js";
import { h } from "../dom.js";
import { rounded, size } from "../format.js";
import { boxAround, camera, centreOf, cornersOf, sizeOf } from "../stage/camera.js";
import { apart, grab, pixelOf } from "../stage/gestures.js";
import { boxOf } from "../stage/ink.js";
import { inkOf } from "../stage/layers.js";
import { circle, line } from "../stage/wall.js";
import { setUi, state, ui } from "../store.js";

const SNAP_PX = 6;
const SNAP_DEGREES = 3;
const STALK_PX = 26;
const LEAST_MM = 1;
const send = newestOnly();
/** What each shown placement changes. @type {WeakMap<object, Partial<Placement>>} */
const changesOf = new WeakMap();

/** @param {Item} item @returns {Placement} */
export function placementOf(item) {
  const { at, scale, rotate } = ui.placing?.id === item.id ? ui.placing : item;
  return { at: at ?? [0, 0], scale: scale ?? 1, rotate };
}

/** @param {Placement} placement */
export function matrixOf({ at, scale, rotate }) {
  return new DOMMatrix()
    .translate(...at)
    .rotate(rotate)
    .scale(scale);
}

/** The corners of an item's frame where it is now, once it has ink. @param {Item} item */
export function cornersNow(item) {
  const ink = state.inks[item.id]?.ink;
  return ink && cornersOf(ink.frame, movement(item, ink));
}

/** From where an item's ink was made to where it is now. @param {Item} item @param {ItemInk} ink */
function movement(item, ink) {
  return matrixOf(placementOf(item)).multiply(matrixOf(ink.made).inverse());
}

/** Show a new placement, and keep showing it until the server has it. @param {Item} item @param {Partial<Placement>} changes */
export async function place(item, changes) {
  // Until the next frame, `item` may be from before the last edit, so only the changes are sent.
  const shown = ui.placing?.id === item.id ? ui.placing : null;
  const unsaved = { ...(shown && (changesOf.get(shown) ?? placementOf(item))), ...changes };
  const placing = { id: item.id, ...placementOf(item), ...changes };
  changesOf.set(placing, unsaved);
  setUi({ placing, playS: null, isPlaying: false });
  await send("compose/change", { id: item.id, changes: unsaved });
  if (ui.placing === placing) setUi({ placing: null });
}

/** @param {Item} item */
export async function remove(item) {
  await act("compose/remove", { id: item.id });
  const cures = [{ label: "Undo", action: "compose/undo" }];
  setUi({ selected: null, toast: { message: `Removed ${item.name}.`, cures } });
}

/**
 * A pointer's handler that drags an item.
 * @param {Item} item
 * @param {(from: Point, to: Point, start: Placement, isFree: boolean) => Partial<Placement>} follow
 * @param {() => Partial<Placement>} [settle] what to change on letting go
 */
function dragging(item, follow, settle = () => ({})) {
  return (/** @type {PointerEvent} */ event) => {
    if (event.button) return; // the other buttons pan
    const [from, start] = [camera.toWall(pixelOf(event)), placementOf(item)];
    setUi({ selected: item.id });
    grab({
      move(to, { altKey }) {
        const placing = {
          id: item.id,
          ...start,
          ...follow(from, to, start, altKey),
          isDragged: true,
        };
        setUi({ placing, playS: null, isPlaying: false });
      },
      end: () => place(item, settle()),
      cancel: () => setUi({ placing: null }),
    });
  };
}

/** The sheet's middle, or else home. @returns {Point} */
function middle() {
  return state.machine.sheet ? centreOf(state.machine.sheet) : [0, 0];
}

/** @param {Item} item */
function moving(item) {
  return dragging(item, (from, to, { at }, isFree) => {
    const along = (/** @type {0 | 1} */ axis) => {
      const mm = at[axis] + to[axis] - from[axis];
      const isNear = Math.abs(mm - middle()[axis]) * camera.pxPerMm < SNAP_PX;
      return isNear && !isFree ? middle()[axis] : rounded(mm);
    };
    return { at: [along(0), along(1)] };
  });
}

/** The corner follows the pointer along the diagonal. @param {Item} item @param {Point} corner @param {Point} fixed the opposite one */
function scaling(item, corner, fixed) {
  const [dx, dy] = [corner[0] - fixed[0], corner[1] - fixed[1]];
  const diagonal = Math.hypot(dx, dy) || 1;
  return dragging(item, (from, to, { at, scale }) => {
    const longer = ((to[0] - from[0]) * dx + (to[1] - from[1]) * dy) / diagonal;
    const factor = Math.max(LEAST_MM, diagonal + longer) / diagonal;
    const along = (/** @type {0 | 1} */ axis) =>
      rounded(fixed[axis] + (at[axis] - fixed[axis]) * factor);
    return { at: [along(0), along(1)], scale: Number((scale * factor).toPrecision(5)) };
  });
}

/** @param {Item} item */
function turning(item) {
  return dragging(
    item,
    (from, to, { at, rotate }, isFree) => {
      const bearing = (/** @type {Point} */ [x, y]) =>
        (Math.atan2(y - at[1], x - at[0]) * 180) / Math.PI;
      const degrees = rotate + bearing(to) - bearing(from);
      const round = Math.round(degrees / 45) * 45;
      const snapped =
        Math.abs(degrees - round) < SNAP_DEGREES && !isFree ? round : Math.round(degrees);
      return { rotate: 180 - ((540 - snapped) % 360) };
    },
    () => centred(item),
  );
}

/** A drawing's place is the middle of its ink, which moves as it turns. @param {Item} item */
function centred(item) {
  const made = state.inks[item.id]?.ink;
  const ink = made && made.kind !== "photo" && !item.skip.length && inkOf(made.key);
  if (!ink) return {};
  const [x, y] = centreOf(boxOf(ink, movement(item, made)));
  return { at: /** @type {Point} */ ([rounded(x), rounded(y)]) };
}

/** Arrows move it, + and − scale it, [ and ] turn it. @param {Item} item @param {KeyboardEvent} event */
function onKey(item, event) {
  const { at, scale, rotate } = placementOf(item);
  const step = event.shiftKey ? 10 : 1;
  /** @type {(dx: number, dy: number) => Partial<Placement>} */
  const by = (dx, dy) => ({ at: [rounded(at[0] + dx * step), rounded(at[1] + dy * step)] });
  const changes = {
    ArrowLeft: by(-1, 0),
    ArrowRight: by(1, 0),
    ArrowUp: by(0, 1),
    ArrowDown: by(0, -1),
    "+": { scale: scale * 1.05 },
    "-": { scale: scale / 1.05 },
    "[": { rotate: rotate + 5 },
    "]": { rotate: rotate - 5 },
  }[event.key];
  if (event.ctrlKey || event.metaKey) return undefined;
  if (event.key === "Delete" || event.key === "Backspace") return remove(item);
  if (changes) event.preventDefault();
  return changes && place(item, changes);
}

/** Every item's frame, and the chosen one's handles. */
export function frames() {
  const framed = state.composition.items.flatMap((item) => {
    const corners = cornersNow(item);
    return corners ? [{ item, corners }] : [];
  });
  // Small ones lie on top, so that each can be grabbed. Moving an element would take its focus.
  const spread = (/** @type {Item} */ item) =>
    Math.hypot(...sizeOf(state.inks[item.id]?.ink?.frame ?? [0, 0, 0, 0]));
  framed.sort((one, other) => spread(other.item) - spread(one.item));
  const chosen = framed.find(({ item }) => item.id === ui.selected);
  return [
    guides(),
    framed.map(({ item, corners }) => frame(item, corners)),
    chosen && handles(chosen.item, chosen.corners),
  ];
}

/** @param {Item} item @param {Point[]} corners */
function frame(item, corners) {
  const isRefused = !ui.placing && state.plan.problem?.item === item.id;
  return h("polygon.frame", {
    key: item.id,
    class: [item.id === ui.selected && "selected", isRefused && "refused"]
      .filter(Boolean)
      .join(" "),
    points: corners.map((corner) => camera.toScreen(corner)).join(" "),
    tabindex: 0,
    role: "button",
    "aria-label": `${item.name}. Arrows move it, plus and minus scale it, brackets turn it.`,
    onfocus: () => setUi({ selected: item.id }),
    onpointerdown: moving(item),
    onkeydown: (/** @type {KeyboardEvent} */ event) => onKey(item, event),
  });
}

/** @param {Item} item @param {Point[]} corners */
function handles(item, corners) {
  const [, , topRight, topLeft] = corners;
  const reach = matchMedia("(pointer: coarse)").matches ? 20 : 11;
  /** @type {(name: string, at: Point, cursor: string, onpointerdown: unknown) => import("../dom.js").Child} */
  const handle = (name, at, cursor, onpointerdown) =>
    h(
      "g",
      { class: name, style: { cursor }, onpointerdown },
      circle("circle.reach", at, reach),
      circle("circle.knob", at, 5),
    );
  const top = centreOf([...topLeft, ...topRight]);
  const slope = Math.atan2(topRight[1] - topLeft[1], topRight[0] - topLeft[0]);
  const stalk = STALK_PX / camera.pxPerMm;
  /** @type {Point} */
  const tip = [top[0] - stalk * Math.sin(slope), top[1] + stalk * Math.cos(slope)];
  // On a small item, four handles would leave nothing to move it by.
  const isSmall =
    Math.min(apart(corners[0], corners[1]), apart(corners[1], corners[2])) * camera.pxPerMm <
    3 * reach;
  return [
    line("line.stalk", top, tip),
    handle("turn", tip, "grab", turning(item)),
    corners.map((corner, index) => {
      const cursor = index % 2 ? "nwse-resize" : "nesw-resize";
      return (
        (!isSmall || index === 1) &&
        handle("corner", corner, cursor, scaling(item, corner, corners[(index + 2) % 4]))
      );
    }),
  ];
}

/** Lines through the paper's middle, while a dragged item is centred on them. */
function guides() {
  if (!ui.placing?.isDragged) return null;
  const [[left, bottom, right, top], [x, y], { at }] = [
    state.machine.sheet ?? state.machine.safe,
    middle(),
    ui.placing,
  ];
  return [
    at[0] === x && line("line.guide", [x, bottom], [x, top]),
    at[1] === y && line("line.guide", [left, y], [right, y]),
  ];
}

/** The size or the angle, under the item that is being dragged. */
export function dragTag() {
  const item = state.composition.items.find(({ id }) => id === ui.placing?.id);
  const corners = item && ui.placing?.isDragged && cornersNow(item);
  if (!item || !corners) return null;
  const { rotate } = placementOf(item);
  const box = boxAround(corners);
  const [x, y] = camera.toScreen([centreOf(box)[0], box[1]]);
  const text = rotate === item.rotate ? size(...sizeOf(box)) : `${rotate}°`;
  return h("div.tag", { style: { left: `${x}px`, top: `${y + 20}px` } }, text);
}
