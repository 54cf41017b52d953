// Draw: start the planned job, watch it, and mend it.

/** @import { Job, Scene, Screen } from "../types.js" */
import { act } from "../api.js";
import { button, choices, facts, section, withCode } from "../controls.js";
import { h } from "../dom.js";
import { distance, size } from "../format.js";
import { headline } from "../header.js";
import { penHeights } from "../setup/pen.js";
import { camera, sizeOf } from "../stage/camera.js";
import { colourAt, penAt, timeNear } from "../stage/ink.js";
import { inkOf, jobLayers } from "../stage/layers.js";
import { circle, gondola, surroundings } from "../stage/wall.js";
import { setUi, state, ui } from "../store.js";
import { connectionNotice, isFree, taskNotice } from "../task.js";
import { timeline } from "../timeline.js";
import { ended, next, redoNotice, troubleNotice, underWay } from "./cards.js";
import { openReport } from "./report.js";
import { assumptions, penList } from "./summary.js";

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
      status && (isLive ? underWay(status, job) : showsLast && job && ended(status, job)),
      !showsLast && next(job),
      taskNotice("start"),
      taskNotice("find_home"),
      !hasLast &&
        !isLive &&
        status &&
        status.outcome !== "none" &&
        button("The last job's report", openReport, {
          icon: "report",
          class: "small",
          disabled: !isFree(),
        }),
    ),
    job &&
      section(
        job.name,
        null,
        about(job),
        penList(job, isLive ? status?.done_s : undefined),
        !showsLast && assumptions(),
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
    layers: job ? jobLayers(job, redoS ?? doneS) : [],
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
