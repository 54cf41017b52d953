// Describing the machine: three measurements on a diagram, and every other setting below.

/** @import { Point, Step } from "../types.js" */
import { act } from "../api.js";
import { button, choices, more, notice, problemNotice } from "../controls.js";
import { h } from "../dom.js";
import { titled } from "../format.js";
import { camera } from "../stage/camera.js";
import { gondola } from "../stage/wall.js";
import { state } from "../store.js";
import { settingField } from "./fields.js";

const RAISED_PX = 22;

/** @returns {Step} */
export function machineStep() {
  const { values, file, has_file, problem } = state.machine;
  const hasBelts = values["motors.pulley_teeth"] > 0;
  /** @type {[string, string][]} */
  const kinds = [
    ["kit", "Cords on spools"],
    ["belts", "Belts"],
  ];
  const body = [
    problem && problemNotice(problem),
    choices("Kind of machine", hasBelts ? "belts" : "kit", kinds, (name) =>
      act("machine/preset", { name }),
    ),
    h(
      "p.muted",
      null,
      "Measure to within a centimetre, and type the lengths on the diagram. Calibration finds the rest.",
    ),
    hasBelts
      ? settingField("motors.pulley_teeth", { hint: "" })
      : settingField("motors.spool_diameter_mm", { hint: "At the middle of the cord" }),
    state.machine.is_calibrated &&
      notice(
        "info",
        h("p", null, "These values are calibrated. If you change one, calibrate again."),
      ),
    more("All settings", allSettings()),
    has_file
      ? h("p.hint", null, `Each change is saved in ${file}.`)
      : button("These are right: save them", () => act("machine/change", { changes: {} }), {
          class: "primary",
          disabled: Boolean(problem),
        }),
  ];
  return {
    summary: `${values["machine.span_mm"]} mm wide, ${hasBelts ? "belts" : "spools"}`,
    isDone: has_file && !problem,
    body,
    scene: { subject: diagram(), marks: dimensions, overlay: measurements },
  };
}

function allSettings() {
  const keys = Object.keys(state.choices.settings);
  const sections = new Set(keys.map((key) => key.split(".")[0]));
  const fields = (/** @type {string} */ name) =>
    keys.filter((key) => key.startsWith(`${name}.`)).map((key) => settingField(key));
  return h(
    "div.stack.tight.indented",
    null,
    [...sections].map((name) => more(titled(name), fields(name))),
  );
}

/** The anchors and home, with room for the fields. @returns {import("../types.js").Box} */
function diagram() {
  const [[left, top], [right]] = state.machine.anchors;
  return [left, -0.3 * top, right, 1.2 * top];
}

function corners() {
  const [left, right] = state.machine.anchors.map((anchor) => camera.toScreen(anchor));
  return { left, right, home: camera.toScreen([0, 0]), middle: (left[0] + right[0]) / 2 };
}

function dimensions() {
  const { left, right, home, middle } = corners();
  const [top, side] = [left[1], left[0]];
  const d = [
    `M${side} ${top - RAISED_PX + 8}v-8H${right[0]}v8`,
    `M${side} ${top + 14}V${home[1]}h12`,
    `M${middle} ${home[1] + 16}v16m0-8H${home[0]}m0-8v16`,
  ];
  return [gondola([0, 0]), h("path.dimension", { d: d.join("") })];
}

function measurements() {
  const { left, home, middle } = corners();
  /** @type {(key: string, label: string, at: Point) => import("../dom.js").Child} */
  const pin = (key, label, [x, y]) =>
    h(
      "div.pin",
      { key, style: { left: `${Math.max(x, 60)}px`, top: `${y}px` } },
      settingField(key, { label, hint: "" }),
    );
  return [
    pin("machine.span_mm", "Span", [middle, left[1] - RAISED_PX]),
    pin("machine.home_drop_mm", "Drop to home", [left[0], (left[1] + home[1]) / 2]),
    pin("machine.home_offset_mm", "Right of the middle", [
      Math.max(middle, home[0]) + 76,
      home[1] + 24,
    ]),
  ];
}
