// What holds for all items: the pens, the sheet, and how the job is drawn.

/** @import { JobChoices, Pass } from "../types.js" */
import { act, download, shown } from "../api.js";
import {
  button,
  choices,
  colourInput,
  iconButton,
  more,
  numberField,
  section,
  selectField,
  toggle,
} from "../controls.js";
import { h } from "../dom.js";
import { assumptions, leftOut } from "../draw/summary.js";
import { duration, rounded, titled } from "../format.js";
import { setSetting, settingField } from "../setup/fields.js";
import { sizeOf } from "../stage/camera.js";
import { state } from "../store.js";

const MOST_LISTED_PENS = 24;

/** @param {Partial<JobChoices>} changes */
function change(changes) {
  return act("compose/change_job", { changes });
}

export function pensSection() {
  const { pens } = state.plan;
  const { job } = state.composition;
  const isChanged = job.pen_order.length > 0 || Object.keys(job.pen_map).length > 0;
  const reset =
    isChanged && button("Reset", () => change({ pen_map: {}, pen_order: [] }), { class: "small" });
  return (
    pens.length > 0 &&
    section(
      "Pens",
      reset,
      h("ol.pens.editable", null, pens.slice(0, MOST_LISTED_PENS).map(penRow)),
      pens.length > MOST_LISTED_PENS &&
        h("p.hint", null, `And ${pens.length - MOST_LISTED_PENS} more.`),
      (pens.length > 1 || job.one_pen) &&
        toggle("Draw it all with one pen", job.one_pen, (one_pen) => change({ one_pen })),
      settingField("pen.width_mm", { label: "Pen width", hint: "" }),
    )
  );
}

/** @param {Pass} pen @param {number} index @param {Pass[]} pens */
function penRow(pen, index, pens) {
  const { pen_map, pen_order, one_pen } = state.composition.job;
  const swap = (/** @type {string} */ wanted) => {
    const swapped = (/** @type {string} */ colour) => (colour === pen.colour ? wanted : colour);
    const entries = Object.entries({ [pen.colour]: pen.colour, ...pen_map });
    const map = Object.fromEntries(entries.map(([ink, colour]) => [ink, swapped(colour)]));
    return change({ one_pen: false, pen_map: map, pen_order: pen_order.map(swapped) });
  };
  const colours = pens.map(({ colour }) => colour);
  const earlier = () =>
    change({ pen_order: colours.with(index, colours[index - 1]).with(index - 1, pen.colour) });
  return h(
    "li.row",
    null,
    !one_pen && colourInput(`Use another pen for ${pen.name}`, pen.colour, swap),
    h("span.grow.one-line", null, one_pen ? "Any pen" : titled(pen.name)),
    h("span.muted", null, duration(pen.duration_s)),
    pens.length > 1 &&
      iconButton("arrow", `Draw ${pen.name} earlier`, earlier, { disabled: !index }),
  );
}

/** @returns {[string, string][]} */
export function paperNames() {
  return Object.keys(state.choices.papers).map((name) => [name, titled(name)]);
}

export function sheetSection() {
  const { sheet, values } = state.machine;
  const [width, height] = sheet ? sizeOf(sheet).map((mm) => rounded(mm)) : [];
  const name = values["sheet.size"].split(/[- ]/)[0];
  const paper = sheet && !(name in state.choices.papers) ? "other" : name;
  const isWide = !sheet || width > height;
  const setSize = (/** @type {string} */ size) => setSetting("sheet.size", size);
  const named = (/** @type {string} */ key, /** @type {boolean} */ wide) =>
    wide ? `${key}-landscape` : key;
  const choose = (/** @type {string} */ key) => {
    if (!key)
      return act("machine/change", {
        changes: { "sheet.size": "", "sheet.x_mm": 0, "sheet.y_mm": 0 },
      });
    return setSize(key === "other" ? `${width ?? 300}x${height ?? 200}mm` : named(key, isWide));
  };
  /** @type {[string, string][]} */
  const ways = [
    ["tall", "Upright"],
    ["wide", "Wide"],
  ];
  const limits = { unit: "mm", min: 10, max: 100_000 };
  const shape =
    paper === "other"
      ? h(
          "div.columns",
          null,
          numberField("Sheet width", width, (mm) => setSize(`${mm}x${height}mm`), limits),
          numberField("Sheet height", height, (mm) => setSize(`${width}x${mm}mm`), limits),
        )
      : choices("Which way round", isWide ? "wide" : "tall", ways, (way) =>
          setSize(named(paper, way === "wide")),
        );
  const place = h(
    "div.columns",
    null,
    settingField("sheet.x_mm", { label: "Centre, right of home", hint: "" }),
    settingField("sheet.y_mm", { label: "Centre, above home", hint: "" }),
  );
  const hint = !sheet && "Choose your paper, and the ink is kept on it.";
  return section(
    "Sheet",
    null,
    selectField(
      "Paper",
      paper,
      [["", "Anywhere in the safe area"], ...paperNames(), ["other", "Another size"]],
      choose,
      hint,
    ),
    sheet && [shape, more("Where it is taped", place)],
  );
}

export function jobSection() {
  const { items, job } = state.composition;
  const { job: planned, shading_s } = state.plan;
  const stem = items[0]?.name.replace(/\.\w+$/, "") ?? "";
  const save = (
    /** @type {number} */ crc,
    /** @type {number} */ index,
    /** @type {number[]} */ parts,
  ) => {
    const [label, name] =
      parts.length > 1
        ? [`Save part ${index + 1}`, `${stem}-${index + 1}`]
        : ["Save the path file", stem];
    return button(label, () => shown(download(`path/${crc}`, `${name}.path`)), {
      icon: "download",
      disabled: !planned,
    });
  };
  const pauseEvery = (/** @type {number | null} */ metres) =>
    change({ pause_every: metres && 1000 * metres });
  return (
    items.length > 0 &&
    section(
      "The job",
      null,
      leftOut(),
      assumptions(),
      shading_s > 0 && h("p.hint", null, `${duration(shading_s)} of the time is shading.`),
      planned &&
        planned.parts.length > 1 &&
        h("p.hint", null, "It is too large for the board, so it comes in parts."),
      more(
        "Speed, pauses and order",
        h(
          "div.columns",
          null,
          numberField("Drawing speed", job.draw_speed, (draw_speed) => change({ draw_speed }), {
            unit: "mm/s",
            min: 1,
            max: 1000,
            empty: "Full",
          }),
          numberField(
            "Pause for ink every",
            job.pause_every && job.pause_every / 1000,
            pauseEvery,
            { unit: "m", min: 0.1, empty: "Never" },
          ),
        ),
        toggle("Keep the files' order of strokes", job.keep_order, (keep_order) =>
          change({ keep_order }),
        ),
      ),
      (planned?.parts ?? [0]).map(save),
    )
  );
}
