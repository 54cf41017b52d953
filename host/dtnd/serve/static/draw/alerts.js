// The owner has left the room, or at least this tab. Call them back when the plotter needs them.

import { headline } from "../header.js";
import { LOGO } from "../icons.js";
import { setUi, state, ui } from "../store.js";

const CHIME_HZ = [659, 831, 988];
/** @type {AudioContext | null} */
let audio = null;
/** @type {import("../types.js").Status | null} */
let before = null;

// Browsers let a page make sound only once it has been touched.
for (const type of ["pointerup", "keydown"]) {
  addEventListener(type, () => (audio ??= new AudioContext()), { once: true });
}

/** Notifications exist only on this computer: a phone's browser keeps them for HTTPS. */
export function mayAskToNotify() {
  return isSecureContext && "Notification" in window && Notification.permission === "default";
}

export function alertOnChanges() {
  const { status } = state.board;
  const [words] = headline();
  if (status?.has_job) document.title = `${Math.floor(status.progress * 100)}% · ${words}`;
  else if (document.title !== "Finished" || !document.hidden) document.title = "dtnd-plotter";
  if (!status) return;
  const wasUnderWay = before?.has_job && before.is_busy;
  before = status;
  if (!wasUnderWay || status.is_busy) return;
  if (status.outcome === "finished") {
    document.title = "Finished";
    announce("The drawing is finished.");
  } else if (status.waits_for_pen) announce("The plotter waits for its next pen.");
  else if (status.has_failed || !status.homed || !status.supply) announce(status.message);
}

/** @param {string} message */
function announce(message) {
  if (ui.tab !== "draw")
    setUi({ toast: { message, cures: [{ label: "Show", action: "#draw/last" }] } });
  else setUi({ showing: "last" });
  if (!document.hasFocus() && "Notification" in window && Notification.permission === "granted") {
    new Notification("dtnd-plotter", { body: message, icon: LOGO, tag: "plotter" });
  }
  if (!audio) return;
  navigator.vibrate?.([200, 100, 200]);
  for (const [index, frequency] of CHIME_HZ.entries()) {
    const start = audio.currentTime + 0.18 * index;
    const [tone, volume] = [
      new OscillatorNode(audio, { frequency }),
      new GainNode(audio, { gain: 0 }),
    ];
    volume.gain.setValueAtTime(0.2, start).exponentialRampToValueAtTime(0.001, start + 0.9);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.9);
  }
}
