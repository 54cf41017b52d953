// The servo's two heights. It follows a slider as it moves, and letting go keeps the value.

import { act, newestOnly } from "../api.js";
import { button, slider } from "../controls.js";
import { h } from "../dom.js";
import { state } from "../store.js";
import { isFree } from "../task.js";
import { fieldOf } from "./fields.js";

const send = newestOnly();
/** @type {Record<string, number>} */
const trying = {};

export function penHeights() {
  const disabled = !state.board.status || (state.board.has_job && !isFree());
  const move = (/** @type {string} */ height) => () => act("board/pen", { height });
  return [
    height("Up: clear of the wall", "up", disabled),
    height("Down: only the pen touches", "down", disabled),
    h(
      "div.columns",
      null,
      button("Lift", move("up"), { disabled }),
      button("Lower", move("down"), { disabled }),
    ),
  ];
}

/** @param {string} label @param {"up" | "down"} which @param {boolean} disabled */
function height(label, which, disabled) {
  const key = `pen.${which}_us`;
  const [min, max] = [fieldOf(key).min ?? 0, fieldOf(key).max ?? 0];
  const pulse = trying[key] ?? Number(state.machine.values[key]);
  const follow = (/** @type {number} */ value) => {
    trying[key] = value;
    return send("board/pen", { height: value });
  };
  const keep = async (/** @type {number} */ value) => {
    await follow(value);
    await act("board/keep_pen", { height: which, pulse_us: value });
    if (trying[key] === value) delete trying[key];
  };
  return slider(label, pulse, follow, { min, max, step: 5, text: `${pulse} µs`, disabled, keep });
}
