// The chosen item's place, size and look.

/** @import { Item, ItemInk, Shading } from "../types.js" */
/** @import { FieldEvent } from "../controls.js" */
import { act, newestOnly } from "../api.js";
import {
  button,
  choices,
  colourInput,
  iconButton,
  more,
  numberField,
  section,
  selectField,
  slider,
  toggle,
} from "../controls.js";
import { h } from "../dom.js";
import { rounded, titled } from "../format.js";
import { boxAround, sizeOf } from "../stage/camera.js";
import { state } from "../store.js";
import { cornersNow, place, placementOf } from "./placing.js";

/** @type {Record<Item["render"], [string, string]>} */
const RENDERS = {
  shaded: ["Shaded", "The picture as a browser shows it, with its fills shaded"],
  outline: ["Outlines", "Only the visible lines and edges"],
  wireframe: ["Every path", "Every path in the file, hidden or not"],
};
const INKS = ["#000000", "#00aeef", "#ec008c", "#ffd400"]; // what "Add a colour" offers, in turn
const sendText = newestOnly();
const sendShading = newestOnly();

/** @param {Item} item @param {Partial<Item> | {shading: Partial<Shading>}} changes */
function change(item, changes) {
  return act("compose/change", { id: item.id, changes });
}

/** @param {Item} item */
export function itemSections(item) {
  const ink = state.inks[item.id]?.ink;
  const fit = button("Fit", () => act("compose/fit", { id: item.id }), {
    class: "small",
    title: "Centre it, as large as the sheet allows",
  });
  return h(
    "div.chosen-item",
    { key: item.id },
    item.text !== null && section("Text", null, lettering(item)),
    ink?.kind === "photo" && section("Style", null, photoStyle(item)),
    ink && section("Place and size", fit, placement(item)),
    ink && ink.kind !== "photo" && section("Look", null, look(item, ink)),
  );
}

/** @param {Item} item */
function lettering(item) {
  const oninput = (/** @type {FieldEvent} */ { target }) =>
    target.value.trim() &&
    sendText("compose/change", { id: item.id, changes: { text: target.value } });
  const area = h("textarea", {
    rows: 2,
    maxlength: 5000,
    value: item.text,
    oninput,
    onchange: oninput,
    "aria-label": "Words",
  });
  /** @type {[string, string][]} */
  const fonts = state.choices.fonts.map((font) => [font, titled(font)]);
  return [
    h("span.box", null, area),
    selectField("Font", item.font, fonts, (font) => change(item, { font })),
  ];
}

/** @param {Item} item */
function placement(item) {
  const { at, scale, rotate } = placementOf(item);
  const [width, height] = sizeOf(boxAround(cornersNow(item) ?? [at]));
  const sizeField = (/** @type {string} */ label, /** @type {number} */ mm) => {
    const resize = (/** @type {number} */ wanted) =>
      place(item, { scale: Number(((scale * wanted) / mm).toPrecision(6)) });
    return numberField(label, rounded(mm), resize, {
      unit: "mm",
      min: 0.1,
      max: 4000,
      input: { disabled: !mm },
    });
  };
  const within = { unit: "mm", min: -4000, max: 4000 };
  return [
    h(
      "div.columns",
      null,
      sizeField("Width", width),
      sizeField("Height", height),
      numberField("Turn", rounded(rotate), (degrees) => place(item, { rotate: degrees }), {
        unit: "°",
        min: -360,
        max: 360,
      }),
    ),
    h(
      "div.columns",
      null,
      numberField("Right of home", rounded(at[0]), (x) => place(item, { at: [x, at[1]] }), within),
      numberField("Above home", rounded(at[1]), (y) => place(item, { at: [at[0], y] }), within),
      numberField(
        "Scale",
        rounded(100 * scale),
        (percent) => place(item, { scale: percent / 100 }),
        { unit: "%", min: 0.01 },
      ),
    ),
  ];
}

/** @param {Item} item */
function photoStyle(item) {
  const { shading } = item;
  const { styles } = state.choices;
  const shade = (/** @type {Partial<Shading>} */ changes) =>
    sendShading("compose/change", { id: item.id, changes: { shading: changes } });
  /** @type {(label: string, name: "brightness" | "contrast" | "darkest", min: number) => import("../dom.js").Child} */
  const tone = (label, name, min) => {
    const percent = Math.round(100 * shading[name]);
    const text = `${min < 0 && percent > 0 ? "+" : ""}${percent}%`;
    return slider(label, percent, (value) => shade({ [name]: value / 100 }), {
      min,
      max: 100,
      text,
    });
  };
  /** @type {[string, string][]} */
  const names = Object.keys(styles).map((style) => [style, titled(style)]);
  return [
    h(
      "div.stack.tight",
      null,
      choices("Style", shading.style, names, (style) => shade({ style })),
      h("p.hint", null, styles[shading.style]),
    ),
    h(
      "div.stack.tight",
      null,
      tone("Brightness", "brightness", -100),
      tone("Contrast", "contrast", -100),
      tone("Darkest tone", "darkest", 10),
    ),
    more("Colours, crop and time", photoPens(item), cropping(item), shadingFields(item)),
  ];
}

/** @param {Item} item */
function photoPens(item) {
  const pens = item.shading.pens.length ? item.shading.pens : INKS.slice(0, 1);
  const set = (/** @type {string[]} */ wanted) => change(item, { shading: { pens: wanted } });
  const inputs = pens.map((pen, index) =>
    colourInput(`Colour ${index + 1}`, pen, (colour) => set(pens.with(index, colour))),
  );
  const next = INKS.find((colour) => !pens.includes(colour)) ?? "#808080";
  return h(
    "div.field",
    { role: "group", "aria-label": "Colours to separate it into" },
    h("span.label", null, "Colours to separate it into"),
    h(
      "div.row.wrap",
      null,
      inputs,
      pens.length > 1 && iconButton("minus", "Drop the last colour", () => set(pens.slice(0, -1))),
      pens.length < state.choices.most_pens &&
        iconButton("add", "Add a colour", () => set([...pens, next])),
    ),
  );
}

/** @param {Item} item */
function cropping(item) {
  const crop = item.shading.crop ?? [0, 0, 1, 1];
  const fields = ["left", "top", "right", "foot"].map((side, index) => {
    const cut = (/** @type {number} */ share) => (index < 2 ? share : 1 - share);
    const set = (/** @type {number} */ percent) =>
      change(item, { shading: { crop: crop.with(index, cut(percent / 100)) } });
    return numberField(`Crop ${side}`, rounded(100 * cut(crop[index])), set, {
      unit: "%",
      min: 0,
      max: 99,
    });
  });
  return h("div.columns", null, fields);
}

/** @param {Item} item */
function shadingFields(item) {
  const { time_s, angle } = item.shading;
  const setTime = (/** @type {number | null} */ minutes) =>
    change(item, { shading: { time_s: minutes && 60 * minutes } });
  return h(
    "div.columns",
    null,
    numberField("Draw it in", time_s && rounded(time_s / 60), setTime, {
      unit: "min",
      min: 1,
      max: 10_000,
      empty: "Any time",
    }),
    numberField(
      "Angle of shading",
      angle,
      (degrees) => change(item, { shading: { angle: degrees } }),
      { unit: "°", min: -360, max: 360, empty: "Fastest" },
    ),
  );
}

/** @param {Item} item @param {ItemInk} ink */
function look(item, ink) {
  const hasShapes = ink.kind === "shapes";
  const renders = /** @type {[Item["render"], string][]} */ (
    Object.entries(RENDERS).map(([key, [name]]) => [key, name])
  );
  const render = (/** @type {Item["render"]} */ wanted) =>
    change(item, { render: wanted, stroke_widths: item.stroke_widths && wanted !== "wireframe" });
  const paint = (/** @type {string | null} */ colour) => change(item, { colour });
  const colour =
    item.colour === null && ink.colours.length > 1
      ? button("Draw it all in one colour", () => paint(INKS[0]), { class: "small" })
      : h(
          "div.row",
          null,
          colourInput("Its colour", item.colour ?? ink.colours[0], paint),
          h("span.grow", null, "Its colour"),
          item.colour !== null && button("Reset", () => paint(null), { class: "small" }),
        );
  const options = [
    ink.is_shaded && shadingFields(item),
    hasShapes &&
      item.render !== "wireframe" &&
      toggle("Wide strokes at their width", item.stroke_widths, (on) =>
        change(item, { stroke_widths: on }),
      ),
    (ink.is_cropped || item.no_crop) &&
      toggle("Keep what is off its page", item.no_crop, (on) => change(item, { no_crop: on })),
    /\.pdf$/i.test(item.name) &&
      numberField("Page", item.page, (page) => change(item, { page }), { min: 1 }),
    ink.layers.length > 1 && layers(item, ink.layers),
  ];
  return [
    hasShapes &&
      h(
        "div.stack.tight",
        null,
        choices("What to draw", item.render, renders, render),
        h("p.hint", null, RENDERS[item.render][1]),
      ),
    colour,
    options.some(Boolean) && more("More options", options),
  ];
}

/** @param {Item} item @param {string[]} names */
function layers(item, names) {
  const toggles = names.map((name) => {
    const others = item.skip.filter((skipped) => skipped !== name);
    return toggle(name, !item.skip.includes(name), (on) =>
      change(item, { skip: on ? others : [...others, name] }),
    );
  });
  return h(
    "div.stack.tight",
    { role: "group", "aria-label": "Layers" },
    h("span.label", null, "Layers to draw"),
    toggles,
  );
}
