// Calibration: draw the pattern, type each distance as the sheet shows it, and keep the fit.

/** @import { Calibration, Fit, Pattern, Step } from "../types.js" */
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
import { h, reveal } from "../dom.js";
import { duration, rounded, size } from "../format.js";
import { sizeOf } from "../stage/camera.js";
import { setUi, state, ui } from "../store.js";
import { connectionNotice, isFree, taskNotice } from "../task.js";
import { drawingStatus, keyOf, named, sheetScene, trustedScene } from "./pattern.js";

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
    problem && h("div", { key: problem.message, mounted: reveal }, problemNotice(problem)),
  ];
  return {
    summary: machine.is_calibrated ? "Calibrated" : "With a ruler, for true shapes",
    isDone: machine.is_calibrated,
    body,
    phase: `${Boolean(pattern)} ${pattern && calibration.is_measuring && !drawingStatus(pattern)}`,
    scene: pattern ? sheetScene(calibration, pattern) : trustedScene(calibration.saved),
  };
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
      "The plotter draws a sheet of crosses, and you measure between them. From that it finds the machine's true sizes. Without them, a drawing is a few millimetres out of shape.",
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

/** @param {Calibration} calibration @param {Pattern} pattern */
function measuring({ readings, backlash_mm, suspects, fit, is_working }, { distances, gauge }) {
  const index = Math.min(ui.pair, distances.length - 1);
  const distance = distances[index];
  /** @param {HTMLInputElement} input */
  const keep = (input) => act("calibration/read", { pair: keyOf(distance), text: input.value });
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const input = /** @type {HTMLInputElement} */ (event.target.elements[0]);
    input.focus(); // now, or a phone would put its keyboard away
    if (!(await keep(input))) return;
    setUi({ pair: (index + 1) % distances.length });
    requestAnimationFrame(() => input.select());
  };
  const input = h("input", {
    type: "text",
    inputmode: "decimal",
    enterkeyhint: "next",
    autocomplete: "off",
    "aria-label": named(distance),
    value: readings[keyOf(distance)] ?? "",
    onchange: (/** @type {import("../controls.js").FieldEvent} */ event) => keep(event.target),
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
      ? h("div.stack", { key: "fit", mounted: reveal }, result(fit))
      : button("Work it out", () => act("calibration/fit"), {
          class: isComplete && "primary",
          disabled: is_working,
        }),
    more(
      "Start again",
      button("Discard this sheet and its readings", () => act("calibration/end"), {
        class: "danger small",
      }),
    ),
  ];
}

/** @param {Fit} fit */
function result({ error_before_mm, expected_error_mm, outliers, is_square, is_unchanged }) {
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
    !is_square &&
      notice(
        "warning",
        h("p", null, "With no distance to an edge, drawings may come out a little turned."),
      ),
    is_unchanged &&
      h("p", null, "The readings show no error, so the machine's sizes stay as they are."),
    facts([
      ["Worst error now", `${rounded(error_before_mm, 2)} mm`],
      ["Expected after", `${rounded(expected_error_mm, 2)} mm`],
    ]),
    button("Save the calibration", () => act("calibration/save"), { class: "primary" }),
  ];
}
