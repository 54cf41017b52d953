// The bar under the stage that plays a job.

import { iconButton } from "./controls.js";
import { h } from "./dom.js";
import { clock } from "./format.js";
import { setUi, ui } from "./store.js";

const PLAY_S = 20; // a whole job plays in this time, or in its own if that is shorter

/** @param {string} label @param {number} nowS @param {number} totalS @param {((seconds: number) => void) | null} seek @param {import("./dom.js").Child} [lead] */
export function timeline(label, nowS, totalS, seek, lead) {
  const oninput = (/** @type {import("./controls.js").FieldEvent} */ event) =>
    seek?.((Number(event.target.value) / 1000) * totalS);
  const range = {
    type: "range",
    min: 0,
    max: 1000,
    value: Math.round((1000 * nowS) / (totalS || 1)),
  };
  const names = { "aria-label": label, "aria-valuetext": clock(nowS) };
  const input = h("input", {
    ...range,
    ...names,
    disabled: !totalS || !seek,
    oninput,
    onchange: oninput,
  });
  return h("div.timeline", null, lead, input, h("span", null, `${clock(nowS)} / ${clock(totalS)}`));
}

/** @param {number} totalS 0 while there is no plan */
export function player(totalS) {
  const seek = (/** @type {number} */ seconds) =>
    setUi({ playS: seconds < totalS ? seconds : null, isPlaying: false });
  const play = ui.isPlaying
    ? iconButton("pause", "Pause the preview", () => setUi({ isPlaying: false }))
    : iconButton("play", "Play the preview", () => startPlaying(totalS), { disabled: !totalS });
  return timeline("Time in the job", ui.playS ?? totalS, totalS, seek, play);
}

/** @param {number} totalS */
function startPlaying(totalS) {
  const [fromS, startMs, rate] = [ui.playS ?? 0, performance.now(), Math.max(1, totalS / PLAY_S)];
  const advance = () => {
    if (!ui.isPlaying) return;
    const playS = fromS + (rate * (performance.now() - startMs)) / 1000;
    setUi(playS < totalS ? { playS } : { playS: null, isPlaying: false });
    requestAnimationFrame(advance);
  };
  ui.isPlaying = true;
  advance();
}
