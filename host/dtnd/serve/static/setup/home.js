// Jogging, and saying where home is.

/** @import { Point, Step } from "../types.js" */
import { act, sendJog } from "../api.js";
import { button, choices, notice, problemNotice, toggle } from "../controls.js";
import { h } from "../dom.js";
import { rounded } from "../format.js";
import { icon } from "../icons.js";
import { state, ui } from "../store.js";
import { connectionNotice, isFree, taskNotice } from "../task.js";

/** @typedef {{wall: Point} | {cords: Point}} Way */

const RENEW_MS = 150; // the board brakes by itself when the requests stop
/** @type {[number, string][]} */
const STRIDES = [
  [0.5, "0.5 mm"],
  [5, "5 mm"],
  [25, "25 mm"],
  [0, "Hold"],
];
const jog = { strideMm: 0, anywhere: false };
let renewing = 0;

function letGo() {
  if (renewing) sendJog(null);
  clearInterval(renewing);
  renewing = 0;
}

// The button may be gone by the time that it is let go, and a hidden page gets no release at all.
for (const type of [
  "pointerup",
  "pointercancel",
  "keyup",
  "blur",
  "visibilitychange",
  "hashchange",
]) {
  addEventListener(type, letGo);
}

/** @param {Way} way */
function hold(way) {
  letGo();
  const press = performance.now();
  const renew = () =>
    ui.connection === "open" ? sendJog({ ...way, anywhere: jog.anywhere, press }) : letGo();
  renew();
  renewing = setInterval(renew, RENEW_MS);
}

/** @param {string} label @param {Way} way @param {boolean} isAllowed */
function jogButton(label, way, isAllowed) {
  // A cord's arrow points along it.
  const [x, y] =
    "wall" in way ? way.wall : [way.cords[0] - way.cords[1], -1.5 * (way.cords[0] + way.cords[1])];
  const held = {
    onpointerdown: (/** @type {PointerEvent} */ event) => event.button || hold(way),
    onkeydown: (/** @type {KeyboardEvent} */ event) =>
      [" ", "Enter"].includes(event.key) && !event.repeat && hold(way),
    oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
  };
  const stepped = {
    onclick: () => act("board/jog", { jog: { ...way, anywhere: jog.anywhere }, mm: jog.strideMm }),
  };
  const props = {
    type: "button",
    "aria-label": label,
    title: label,
    disabled: !isAllowed,
    style: { "--turn": `${Math.atan2(x, y)}rad` },
    ...(jog.strideMm ? stepped : held),
  };
  return h("button.button.jog", props, icon("arrow"));
}

/** @returns {Step} */
export function homeStep() {
  const { status, has_job } = state.board;
  const canMove = Boolean(
    status && !state.task?.is_running && !(has_job && status.is_busy && status.state !== "moving"),
  );
  const isKnown = Boolean(status?.homed);
  /** @type {(name: string, sign: Point) => import("../dom.js").Child} */
  const cord = (name, [left, right]) =>
    h(
      "div.cord-keys",
      null,
      jogButton(`Wind the ${name} cord in`, { cords: [-left, -right] }, canMove),
      h("span.hint", null, `${name === "left" ? "Left" : "Right"} cord`),
      jogButton(`Let the ${name} cord out`, { cords: [left, right] }, canMove),
    );
  const pad = h(
    "div.pad",
    null,
    jogButton("Up", { wall: [0, 1] }, canMove && isKnown),
    jogButton("Left", { wall: [-1, 0] }, canMove && isKnown),
    h(
      "button.icon-button",
      {
        type: "button",
        "aria-label": "Go home",
        title: "Go home",
        disabled: !canMove || !isKnown,
        onclick: () => act("board/go_home"),
      },
      icon("home"),
    ),
    jogButton("Right", { wall: [1, 0] }, canMove && isKnown),
    jogButton("Down", { wall: [0, -1] }, canMove && isKnown),
  );
  const [x, y] = status?.place_mm?.map((mm) => rounded(mm)) ?? [];
  const place = x || y ? `x ${x}, y ${y} mm from home` : "At home";
  const body = [
    connectionNotice(),
    status && !isKnown
      ? notice(
          "warning",
          h(
            "p",
            null,
            "The board does not know where the gondola is. Wind each cord until the pen is on your home mark.",
          ),
        )
      : h("p.muted", null, "Bring the pen to the point that you measured as home, and say so."),
    h("div.jogs", null, cord("left", [1, 0]), pad, cord("right", [0, 1])),
    choices("Each press moves", jog.strideMm, STRIDES, (mm) =>
      Object.assign(jog, { strideMm: mm }),
    ),
    state.jog_problem && problemNotice(state.jog_problem, "warning"),
    button("The pen is at home now", () => act("board/home"), {
      class: "primary",
      disabled: !isFree(),
    }),
    status && status.switches > 0 && switches(status.switches, isKnown),
    taskNotice("find_home"),
    isKnown &&
      toggle(
        "Allow moves outside the safe area",
        jog.anywhere,
        (anywhere) => Object.assign(jog, { anywhere }),
        "For finding home the first time. Watch the cords.",
      ),
  ];
  return {
    summary: status ? (isKnown ? place : "Not known") : "Jog to it and set it",
    isDone: isKnown,
    body,
  };
}

/** @param {number} switches 1 until their places are learnt @param {boolean} isKnown */
function switches(switches, isKnown) {
  return h(
    "div.columns",
    null,
    button("Find home", () => act("board/find_home"), { disabled: !isFree() || switches < 2 }),
    button("Learn switches", () => act("board/find_home", { learn: true }), {
      disabled: !isFree() || !isKnown,
    }),
  );
}
