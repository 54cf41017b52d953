/** @import { State, Ui } from "./types.js" */

/** What the server says. `main.js` shows nothing until the first message has filled it. */
export const state = /** @type {State} */ ({});

/** What this browser tab alone knows. @type {Ui} */
export const ui = {
  connection: "opening",
  tab: "compose",
  step: "",
  selected: null,
  placing: null,
  playS: null,
  isPlaying: false,
  redoS: null,
  showing: null,
  pair: 0,
  dialog: null,
  toast: null,
  uploading: null,
  isDropping: false,
};

let render = () => {};
let isScheduled = false;

/** @param {() => void} callback */
export function onRefresh(callback) {
  render = callback;
}

/** Show the present state at the next frame. */
export function refresh() {
  if (isScheduled) return;
  isScheduled = true;
  requestAnimationFrame(() => {
    isScheduled = false;
    render();
  });
}

/** @param {Partial<Ui>} changes */
export function setUi(changes) {
  Object.assign(ui, changes);
  refresh();
}
