// Calibration: draw the pattern, type each distance as the sheet shows it, and keep the fit.

/** @import { Calibration, Fit, Pattern, Scene, Step } from "../types.js" */
import { act } from "../api.js";
import { paperNames } from "../compose/job.js";
import {
  button,
  facts,
  field,
  more,
  notice,
  problemNotice,
  progressBar,
  selectField,
} from "../controls.js";
import { h } from "../dom.js";
import { duration, rounded, size } from "../format.js";
import { camera, centreOf, sizeOf } from "../stage/camera.js";
import { circle, gondola, line } from "../stage/wall.js";
import { setUi, state, ui } from "../store.js";
import { connectionNotice, isFree, taskNotice } from "../task.js";

/** @returns {Step} */
export function calibrateStep() {
  const { calibration, machine } = state;
  const { pattern, problem, is_working } = calibration;
  const body = [
    pattern
      ? calibration.is_measuring && !drawingStatus(pattern)
        ? measuring(calibration, pattern)
        : drawing(pattern)
      : introduction(),
    is_working && progressBar(null, "Working"),
    problem && problemNotice(problem),
  ];
  return {
    summary: machine.is_calibrated ? "Calibrated" : "With a ruler, for true shapes",
    isDone: machine.is_calibrated,
    body,
    scene: pattern ? scene(calibration, pattern) : undefined,
  };
}

/** The board's status, while it is drawing this pattern. @param {Pattern} pattern */
function drawingStatus({ job }) {
  const { status } = state.board;
  return status?.has_job && status.path_crc === job.parts[0] ? status : null;
}

function introduction() {
  const { saved, is_working } = state.calibration;
  return [
    saved &&
      notice(
        "good",
        h(
          "p",
          null,
          `Saved. Expect drawings to be true within about ${saved.expected_error_mm.toFixed(1)} mm on that sheet.`,
        ),
      ),
    h(
      "p.muted",
      null,
      "The plotter draws a sheet of crosses, and you measure between them. From that it finds its true sizes, which a kit's are not by a few millimetres.",
    ),
    button(
      state.machine.is_calibrated ? "Calibrate again" : "Begin",
      () => act("calibration/begin"),
      { class: saved ? "" : "primary", disabled: is_working },
    ),
    state.machine.is_calibrated &&
      more(
        "Start afresh",
        h("p.hint", null, "Forget what was fitted, as after rebuilding the machine."),
        button("Forget the calibration", () => act("machine/forget_calibration"), {
          class: "danger small",
        }),
      ),
  ];
}

/** @param {Pattern} pattern */
function drawing(pattern) {
  const { status } = state.board;
  const underWay = drawingStatus(pattern);
  const measure = () => {
    setUi({ pair: 0 });
    return act("calibration/measure");
  };
  /** @type {[string, string][]} */
  const papers = [
    ["", "A4, or what fits"],
    ...paperNames().map(
      ([name, title]) => /** @type {[string, string]} */ ([`${name}-landscape`, title]),
    ),
  ];
  if (underWay) {
    const words = `${underWay.is_busy ? "Drawing" : "Paused"}: ${duration(underWay.left_s)} left.`;
    return [
      h("p", null, words),
      progressBar(underWay.progress, "The pattern"),
      !underWay.is_busy && button("Resume", () => act("board/resume")),
    ];
  }
  return [
    connectionNotice(),
    selectField(
      "Paper",
      state.calibration.paper,
      papers,
      (paper) => act("calibration/begin", { paper }),
      "As large as your drawings.",
    ),
    h(
      "p",
      null,
      `Tape a sheet of ${size(...sizeOf(pattern.sheet))} to the wall, level and centred on home. Use a fine pen. The pattern takes ${duration(pattern.job.duration_s)}.`,
    ),
    taskNotice("start"),
    button("Draw the pattern", () => act("calibration/draw"), {
      icon: "play",
      class: "primary",
      disabled: !isFree() || !status?.homed,
    }),
    h(
      "div.columns",
      null,
      button("It is drawn", measure),
      button("Cancel", () => act("calibration/end")),
    ),
  ];
}

/** @param {{pair: string[]}} distance */
function keyOf({ pair }) {
  return pair.join("-");
}

/** @param {{pair: string[]}} distance */
function named({ pair: [from, to] }) {
  return to.length > 1 ? `${from} to the ${to} edge` : `${from} to ${to}`;
}

/** @param {Calibration} calibration @param {Pattern} pattern */
function measuring({ readings, backlash_mm, suspects, fit, is_working }, { distances, gauge }) {
  const index = Math.min(ui.pair, distances.length - 1);
  const distance = distances[index];
  const step = (/** @type {number} */ by) =>
    setUi({ pair: (index + by + distances.length) % distances.length });
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const input = /** @type {HTMLInputElement} */ (event.target.elements[0]);
    if (await act("calibration/read", { pair: keyOf(distance), text: input.value })) step(1);
  };
  const mounted = (/** @type {HTMLInputElement} */ element) =>
    queueMicrotask(() => element.select());
  const props = {
    type: "text",
    inputmode: "decimal",
    enterkeyhint: "next",
    autocomplete: "off",
    mounted,
  };
  const input = h("input", {
    ...props,
    key: `reading ${index}`,
    value: readings[keyOf(distance)] ?? "",
    "aria-label": named(distance),
  });
  const how =
    distance.pair[1].length > 1
      ? "The shortest way from the cross's centre to the paper's edge."
      : "Between the centres of the two crosses.";
  const chips = distances.map((one, number) => {
    const look = suspects.includes(keyOf(one)) ? "suspect" : keyOf(one) in readings && "done";
    const label = `${named(one)}: ${readings[keyOf(one)] ?? "not measured"}`;
    return h(
      "button",
      {
        type: "button",
        class: look,
        "aria-label": label,
        title: label,
        "aria-current": number === index,
        onclick: () => setUi({ pair: number }),
      },
      number + 1,
    );
  });
  /** @type {[string, string][]} */
  const lines = [
    ["", "Leave as it is"],
    ...gauge.map((mm) => /** @type {[string, string]} */ ([String(mm), mm.toFixed(1)])),
  ];
  const isComplete = distances.every((one) => keyOf(one) in readings);
  return [
    h(
      "form.reading",
      { onsubmit },
      field(
        `${named(distance)} (${index + 1} of ${distances.length})`,
        h("span.box", null, input, h("span.unit", null, "mm")),
      ),
      h("button.button", { type: "submit", class: !isComplete && "primary" }, "Next"),
    ),
    h("p.hint", null, `${how} Read to half a millimetre, or leave it empty to skip it.`),
    h("div.readings", { role: "group", "aria-label": "Readings" }, chips),
    selectField(
      "The straightest slanted line",
      String(backlash_mm ?? ""),
      lines,
      (mm) => act("calibration/backlash", { mm: mm ? Number(mm) : null }),
      "Optional: its number is the gears' play.",
    ),
    fit
      ? result(fit)
      : button("Work it out", () => act("calibration/fit"), {
          class: isComplete && "primary",
          disabled: is_working,
        }),
    button("Discard this sheet", () => act("calibration/end"), { class: "small" }),
  ];
}

/** @param {Fit} fit */
function result({ error_before_mm, expected_error_mm, outliers }) {
  return [
    outliers.map(({ from, to, mm, expected_mm }) =>
      notice(
        "warning",
        h(
          "p",
          null,
          `${named({ pair: [from, to] })} reads ${mm} mm, and the others say ${expected_mm} mm. It is left out; measure it again for a better fit.`,
        ),
      ),
    ),
    facts([
      ["Worst error now", `${rounded(error_before_mm)} mm`],
      ["Expected after", `${rounded(expected_error_mm)} mm`],
    ]),
    button("Save the calibration", () => act("calibration/save"), { class: "primary" }),
  ];
}

/** @param {Calibration} calibration @param {Pattern} pattern @returns {Scene} */
function scene({ is_measuring, readings, suspects }, pattern) {
  const { job, sheet, distances } = pattern;
  const status = drawingStatus(pattern);
  const asked = is_measuring && !status ? distances[Math.min(ui.pair, distances.length - 1)] : null;
  const marks = () => [
    status?.place_mm && gondola(status.place_mm),
    asked && [
      distances.map(
        (one) =>
          keyOf(one) in readings &&
          line(`line.measure.${suspects.includes(keyOf(one)) ? "suspect" : "done"}`, ...one.ends),
      ),
      line("line.measure.asked", ...asked.ends),
      asked.ends.map((end) => circle("circle.ring", end, 7)),
    ],
  ];
  const overlay = () => {
    if (!asked) return null;
    const [x, y] = camera.toScreen(centreOf([...asked.ends[0], ...asked.ends[1]]));
    const isShort =
      Math.hypot(...sizeOf([...asked.ends[0], ...asked.ends[1]])) * camera.pxPerMm < 140;
    const [dx, dy] = isShort
      ? [Math.sign(camera.width / 2 - x) * 60, Math.sign(camera.height / 2 - y) * 34]
      : [0, 0];
    return h("div.tag", { style: { left: `${x + dx}px`, top: `${y + dy}px` } }, named(asked));
  };
  const layers = [
    { name: "whole", key: job.key, box: job.box, look: "faint" },
    { name: "drawn", key: job.key, box: job.box, untilS: status ? status.done_s : null },
  ];
  return { subject: sheet, sheet, layers, marks, overlay };
}
