// What the Draw screen says and offers at each point of a job.

/** @import { Job, Status } from "../types.js" */
import { act } from "../api.js";
import { button, go, notice, problemNotice, progressBar, swatch } from "../controls.js";
import { h } from "../dom.js";
import { clock, duration } from "../format.js";
import { setUi, state, ui } from "../store.js";
import { isFree } from "../task.js";
import { mayAskToNotify } from "./alerts.js";
import { openReport } from "./report.js";
import { leftOut, penName } from "./summary.js";

/** @param {Status} status */
export function troubleNotice(status) {
  if (status.is_busy) return null;
  const cures = [{ label: "Bring it home", action: "#setup/home" }];
  if (status.switches === 2) cures.unshift({ label: "Find home", action: "board/find_home" });
  if (!status.homed) return problemNotice({ message: status.message, cures }, "warning");
  return (status.has_failed || !status.supply) && problemNotice({ message: status.message });
}

/** @param {Status} status @param {Job | null} job */
export function underWay(status, job) {
  const isPaused = !status.is_busy;
  const ends = new Date(Date.now() + (1000 * status.left_s) / (state.virtual?.speed ?? 1));
  const endsAt = ends.toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const change = job?.pens.find((pen) => pen.start_s > status.done_s && pen !== job.pens[0]);
  const pen =
    status.waits_for_pen &&
    (job?.pens.findLast(({ start_s }) => start_s <= status.done_s) ?? {
      colour: "",
      name: status.next_pen,
    });
  return [
    pen &&
      notice(
        "warning",
        h("p.row", null, swatch(pen.colour), h("strong", null, `Put in ${penName(pen)}`)),
        h("p", null, "Do not move the cords. Then resume, here or with the button."),
      ),
    status.state !== "stopping" && [
      h("p.countdown", null, duration(status.left_s), h("span.muted", null, " left")),
      progressBar(status.progress, "The drawing"),
      h(
        "p.row.hint",
        null,
        h("span.grow", null, `${Math.floor(status.progress * 100)}% done`),
        !isPaused && `Ends at about ${endsAt}`,
      ),
    ],
    !pen &&
      change &&
      h(
        "p.row",
        null,
        swatch(change.colour),
        `Next pen: ${change.name}, in ${duration(change.start_s - status.done_s)}`,
      ),
    isPaused
      ? button("Resume", () => act("board/resume"), {
          icon: "play",
          class: "primary large",
          disabled: !status.homed,
        })
      : button("Pause", () => act("board/halt"), {
          icon: "pause",
          class: "large",
          disabled: status.state !== "drawing",
        }),
    isPaused &&
      status.homed &&
      ui.redoS === null &&
      h("p.hint", null, "Did the pen run dry? Click the place in the ink to redo from there."),
    !isPaused &&
      mayAskToNotify() &&
      button("Notify me at the end", () => Notification.requestPermission(), { class: "small" }),
  ];
}

/** @param {Status} status @param {Job} job */
export function ended(status, job) {
  const [crc] = job.parts;
  const isFinished = state.done_s === job.duration_s;
  const parts = state.plan.job?.parts ?? [];
  const following = parts.indexOf(crc) + 1;
  const disabled = !isFree() || !status.homed;
  return [
    !status.has_failed &&
      notice(
        isFinished ? "good" : "info",
        h("strong", null, isFinished ? "Finished" : "Given up before its end"),
        h("p", null, "To mend a part, click the place in the ink to redo from there."),
      ),
    h(
      "div.columns",
      null,
      button("Report", openReport, { icon: "report", disabled: !isFree() }),
      button("Draw again", () => start(crc), { icon: "play", disabled }),
    ),
    following > 0 &&
      following < parts.length &&
      button(`Start part ${following + 1}`, () => start(parts[following]), {
        icon: "play",
        class: "primary large",
        disabled,
      }),
  ];
}

/** @param {Job | null} job */
export function next(job) {
  const { problem, stage, share } = state.plan;
  if (!state.composition.items.length) {
    return [
      h("p.muted", null, "There is nothing on the sheet yet."),
      button("Compose a drawing", () => go("#compose"), { icon: "compose" }),
    ];
  }
  if (problem) return problemNotice(problem);
  if (!job) return [h("p.muted", null, `${stage}…`), progressBar(share || null, "Planning")];
  const disabled = !isFree() || !state.board.status?.homed;
  const buttons = job.parts.map((crc, index) => {
    const part = job.parts.length > 1 ? ` part ${index + 1}` : "";
    const outline = () => act("board/outline", { crc });
    const title = "Go round it with the pen up";
    return h(
      "div.columns",
      null,
      button(`Outline${part}`, outline, { icon: "outline", class: "large", disabled, title }),
      button(`Start${part}`, () => start(crc), { icon: "play", class: "primary large", disabled }),
    );
  });
  const first = job.pens[0];
  return [
    h("p.countdown", null, duration(job.duration_s)),
    h("p.row", null, swatch(first.colour), `Tape the sheet up, and put in ${penName(first)}.`),
    leftOut(),
    buttons,
  ];
}

/** @param {number} crc names the path file @param {number} [fromS] */
function start(crc, fromS) {
  setUi({ showing: null, redoS: null });
  return act("board/start", { crc, from_s: fromS });
}

/** @param {Job} job @param {boolean} isOnBoard */
export function redoNotice(job, isOnBoard) {
  const fromS = ui.redoS ?? 0;
  const pen = job.pens.findLast(({ start_s }) => start_s <= fromS) ?? job.pens[0];
  const redo = () => start(job.parts[0], fromS);
  const disabled = !state.board.status?.homed;
  return notice(
    "info",
    h("p", null, `From the ring to the end takes ${duration(job.duration_s - fromS)}.`),
    h("p.row", null, swatch(pen.colour), `It needs ${penName(pen)}.`),
    h(
      "div.row.wrap",
      null,
      button(`${isOnBoard ? "Redo" : "Start"} from ${clock(fromS)}`, redo, {
        class: "primary small",
        disabled,
      }),
      button("Cancel", () => setUi({ redoS: null }), { class: "small" }),
    ),
  );
}
