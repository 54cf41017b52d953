// Draw: start the planned job, watch it, and mend it.

/** @import { Job, Scene, Screen, Status } from "../types.js" */
import { act } from "../api.js";
import {
  button,
  choices,
  facts,
  go,
  notice,
  problemNotice,
  progressBar,
  section,
  swatch,
  withCode,
} from "../controls.js";
import { h } from "../dom.js";
import { clock, distance, duration, size } from "../format.js";
import { headline } from "../header.js";
import { penHeights } from "../setup/pen.js";
import { camera, sizeOf } from "../stage/camera.js";
import { colourAt, penAt, timeNear } from "../stage/ink.js";
import { inkOf } from "../stage/layers.js";
import { circle, gondola, surroundings } from "../stage/wall.js";
import { setUi, state, ui } from "../store.js";
import { connectionNotice, isFree, taskNotice } from "../task.js";
import { timeline } from "../timeline.js";
import { mayAskToNotify } from "./alerts.js";
import { openReport } from "./report.js";
import { notes, penList, penName } from "./summary.js";

const REACH_PX = 24;

/** @returns {Screen} */
export function drawScreen() {
  const { status } = state.board;
  const [planned, last] = [state.plan.job, state.job];
  // An unplugged board may well draw on, so its job stays in sight.
  const isLive = state.board.has_job;
  const hasLast = Boolean(last && status && !isLive);
  const isNew =
    state.composition.items.length > 0 && !planned?.parts.includes(last?.parts[0] ?? -1);
  const showsLast =
    isLive || (hasLast && (ui.showing ?? (ui.step || (isNew ? "next" : "last"))) === "last");
  const job = showsLast ? last : planned;
  /** @type {["next" | "last", string][]} */
  const both = [
    ["next", "Next drawing"],
    ["last", "Last drawing"],
  ];
  const choose = (/** @type {"next" | "last"} */ showing) => setUi({ showing, redoS: null });
  const title = isLive ? headline()[0] : showsLast ? "Last drawing" : "Next drawing";
  const panel = [
    h(
      "section.section",
      { key: "job", "aria-label": title },
      hasLast && !isLive
        ? choices("Drawing", showsLast ? "last" : "next", both, choose)
        : h("h2", null, title),
      connectionNotice(),
      status && troubleNotice(status),
      job && ui.redoS !== null && isFree() && redoNotice(job, showsLast),
      status && (isLive ? underWay(status, job) : showsLast && ended(status, job)),
      !showsLast && next(job),
      taskNotice("start", "outline"),
    ),
    job &&
      section(
        job.name,
        null,
        about(job),
        penList(job, isLive ? status?.done_s : undefined),
        !showsLast && notes(),
      ),
    status?.state === "paused" && section("The pen", null, penHeights()),
    state.virtual && virtualSection(),
  ];
  return { scene: scene(job, showsLast), panel };
}

/** @param {Job | null} job @param {boolean} isOnBoard @returns {Scene} */
function scene(job, isOnBoard) {
  const { status } = state.board;
  const doneS = isOnBoard ? state.done_s : null;
  const reachS = doneS ?? job?.duration_s ?? 0;
  const ink = job && inkOf(job.key);
  const maySeek = isFree() && job?.parts.length === 1;
  const redoS = maySeek ? ui.redoS : null;
  const marks = () => [
    status?.place_mm &&
      gondola(status.place_mm, ink && status.has_job ? colourAt(ink, status.done_s) : undefined),
    ink && redoS !== null && circle("circle.ring", penAt(ink, redoS), 11),
  ];
  const seek = (/** @type {number} */ seconds) => setUi({ redoS: Math.min(seconds, reachS) });
  const label = isOnBoard ? "Redo from" : "Start from";
  return {
    subject: job?.sheet ?? state.machine.sheet ?? surroundings(job ? [job.box] : []),
    sheet: job?.sheet ?? undefined,
    paper: job?.paper,
    layers: job
      ? [
          { name: "whole", key: job.key, box: job.box, look: "faint" },
          { name: "drawn", key: job.key, box: job.box, untilS: redoS ?? doneS },
        ]
      : [],
    marks,
    onTap: (place) =>
      setUi({
        redoS: ink && maySeek ? timeNear(ink, place, REACH_PX / camera.pxPerMm, reachS) : null,
      }),
    footer:
      job &&
      timeline(
        label,
        redoS ?? doneS ?? 0,
        job.duration_s,
        maySeek ? seek : null,
        h("span.lead", null, maySeek ? label : "Drawn"),
      ),
  };
}

/** @param {Status} status */
function troubleNotice(status) {
  if (status.is_busy) return null;
  const cures = [{ label: "Bring it home", action: "#setup/home" }];
  if (!status.homed) return problemNotice({ message: status.message, cures }, "warning");
  return (status.has_failed || !status.supply) && problemNotice({ message: status.message });
}

/** @param {Status} status @param {Job | null} job */
function underWay(status, job) {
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
      ui.redoS === null &&
      h("p.hint", null, "Did the pen run dry? Click the place in the ink to redo from there."),
    !isPaused &&
      mayAskToNotify() &&
      button("Notify me at the end", () => Notification.requestPermission(), { class: "small" }),
  ];
}

/** @param {Status} status @param {Job | null} job */
function ended(status, job) {
  const isFinished = state.done_s === job?.duration_s;
  const again = () => act("board/start", { crc: job?.parts[0] });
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
      button("Draw again", again, { icon: "play", disabled: !isFree() || !status.homed }),
    ),
  ];
}

/** @param {Job | null} job */
function next(job) {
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
  const start = (/** @type {number} */ part) => () => {
    setUi({ showing: null, redoS: null });
    return act("board/start", { crc: job.parts[part] });
  };
  const startButton = (/** @type {string} */ label, /** @type {number} */ part) =>
    button(label, start(part), { icon: "play", class: "primary large", disabled });
  return [
    h("p.countdown", null, duration(job.duration_s)),
    h(
      "p.row",
      null,
      swatch(job.pens[0].colour),
      `Tape the sheet up, and put in ${penName(job.pens[0])}.`,
    ),
    h(
      "div.columns",
      null,
      button("Outline", () => act("board/outline", { crc: job.parts[0] }), {
        icon: "outline",
        class: "large",
        disabled,
        title: "Go round the drawing with the pen up",
      }),
      job.parts.length === 1 && startButton("Start", 0),
    ),
    job.parts.length > 1 &&
      job.parts.map((_, part) =>
        startButton(`Start part ${part + 1} of ${job.parts.length}`, part),
      ),
  ];
}

/** @param {Job} job @param {boolean} isOnBoard */
function redoNotice(job, isOnBoard) {
  const fromS = ui.redoS ?? 0;
  const pen = job.pens.findLast(({ start_s }) => start_s <= fromS) ?? job.pens[0];
  const redo = () => {
    setUi({ redoS: null, showing: null });
    return act("board/start", { crc: job.parts[0], from_s: fromS });
  };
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

/** @param {Job} job */
function about(job) {
  return facts([
    ["Size", size(...sizeOf(job.box))],
    ["Line", distance(job.drawn_mm)],
  ]);
}

function virtualSection() {
  const port = state.board.status?.port;
  /** @type {[number, string][]} */
  const speeds = [1, 10, 100].map((speed) => [speed, speed === 1 ? "Real time" : `${speed} times`]);
  return section(
    "Virtual plotter",
    null,
    h(
      "p.hint",
      null,
      "The real firmware runs on this computer, with no motors.",
      port && withCode(` Commands reach it with \`--port ${port}\`.`),
    ),
    choices("Speed", state.virtual?.speed ?? 1, speeds, (speed) => act("virtual/speed", { speed })),
    button("Press its button", () => act("virtual/press")),
  );
}
