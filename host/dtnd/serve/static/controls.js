// The few kinds of control that every panel is made of.

/** @import { Child, Props } from "./dom.js" */
/** @import { IconName } from "./icons.js" */
/** @import { Cure, Problem } from "./types.js" */
import { act } from "./api.js";
import { h } from "./dom.js";
import { parseNumber } from "./format.js";
import { icon } from "./icons.js";
import { setUi } from "./store.js";

/** @typedef {Event & {target: HTMLInputElement}} FieldEvent */
/** @typedef {Props & {icon?: IconName}} ButtonProps */

/** @param {Child} label @param {(event: Event) => unknown} onclick @param {ButtonProps} [props] */
export function button(label, onclick, { icon: name, ...props } = {}) {
  return h("button.button", { type: "button", onclick, ...props }, name && icon(name), label);
}

/**
 * @param {IconName} name @param {string} label @param {(event: Event) => unknown} onclick
 * @param {Props} [props]
 */
export function iconButton(name, label, onclick, props) {
  const all = { type: "button", "aria-label": label, title: label, onclick, ...props };
  return h("button.icon-button", all, icon(name));
}

/**
 * @typedef {object} NumberOptions
 * @property {string} [unit] @property {number} [min] @property {number} [max]
 * @property {number} [step] what an arrow key adds
 * @property {string} [empty] what no value means, if it may be left empty
 * @property {Child} [hint] @property {Props} [input]
 */

/**
 * @param {string} label @param {number | null} value @param {(value: any) => unknown} change
 * @param {NumberOptions} [options]
 */
export function numberField(label, value, change, options = {}) {
  const { unit = "", min = -1e6, max = 1e6, step = 1, empty, hint } = options;
  /** @param {FieldEvent} event */
  const onchange = ({ target }) => {
    const number = parseNumber(target.value, unit);
    if (empty && !target.value.trim()) return change(null);
    if (number >= min && number <= max) return change(number);
    const cure = Number.isNaN(number)
      ? "Type a number such as 12.5, with no mark between thousands."
      : `Type ${min} to ${max} ${unit}`.trim().concat(".");
    return setUi({
      toast: { message: `${label} cannot be “${target.value}”. ${cure}`, isError: true },
    });
  };
  /** @param {KeyboardEvent & FieldEvent} event */
  const onkeydown = (event) => {
    const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!sign || value === null) return undefined;
    event.preventDefault();
    const next = value + sign * step * (event.shiftKey ? 10 : 1);
    return change(Math.min(max, Math.max(min, Number(next.toFixed(6)))));
  };
  // A phone's decimal keyboard has no minus sign.
  const inputmode = min < 0 ? "text" : "decimal";
  const props = { type: "text", inputmode, autocomplete: "off", "aria-label": label };
  const input = h("input", {
    ...props,
    value: value ?? "",
    placeholder: empty,
    onchange,
    onkeydown,
    ...options.input,
  });
  return field(label, h("span.box", null, input, unit && h("span.unit", null, unit)), hint);
}

/** @param {string} label @param {Child} control @param {Child} [hint] */
export function field(label, control, hint) {
  return h(
    "label.field",
    null,
    h("span.label", null, label),
    control,
    hint && h("span.hint", null, hint),
  );
}

/**
 * @param {string} label @param {string} value @param {[string, string][]} options values and names
 * @param {(value: string) => unknown} change @param {Child} [hint]
 */
export function selectField(label, value, options, change, hint) {
  const onchange = (/** @type {FieldEvent} */ event) => change(event.target.value);
  const choices = options.map(([key, name]) => h("option", { value: key }, name));
  const select = h("select", { value, onchange, "aria-label": label }, choices);
  return field(label, h("span.box", null, select, icon("chevron")), hint);
}

/**
 * A row of choices of which one holds.
 * @template {string | number} T
 * @param {string} label @param {T} value @param {[T, string][]} options
 * @param {(value: T) => unknown} change
 */
export function choices(label, value, options, change) {
  const radios = options.map(([key, name]) => {
    const props = {
      type: "radio",
      name: label,
      checked: key === value,
      onchange: () => change(key),
    };
    return h("label", null, h("input", props), h("span", null, name));
  });
  const props = { role: "radiogroup", "aria-label": label, class: options.length > 4 && "many" };
  return h("div.choices", props, radios);
}

/**
 * @param {string} label @param {number} value @param {(value: number) => unknown} change
 * @param {{min: number, max: number, step?: number, text: string, disabled?: boolean,
 *   keep?: (value: number) => unknown}} options `keep` is called on letting go
 */
export function slider(label, value, change, { text, keep = change, ...range }) {
  const oninput = (/** @type {FieldEvent} */ event) => change(Number(event.target.value));
  const onchange = (/** @type {FieldEvent} */ event) => keep(Number(event.target.value));
  const props = { type: "range", ...range, value, oninput, onchange };
  return h(
    "label.slider",
    null,
    h("span.label", null, label),
    h("span.figure", null, text),
    h("input", { ...props, "aria-label": label, "aria-valuetext": text }),
  );
}

/**
 * @param {string} label @param {boolean} checked @param {(on: boolean) => unknown} change
 * @param {Child} [hint]
 */
export function toggle(label, checked, change, hint) {
  const onchange = (/** @type {FieldEvent} */ event) => change(event.target.checked);
  const input = h("input", { type: "checkbox", role: "switch", checked, onchange });
  return h("label.toggle", null, h("span", null, label, hint && h("span.hint", null, hint)), input);
}

/** @param {number | null} share null while unknown @param {string} label */
export function progressBar(share, label) {
  const now = share === null ? null : Math.round(share * 100);
  const props = { role: "progressbar", "aria-label": label, "aria-valuenow": now };
  const style = share === null ? {} : { width: `${share * 100}%` };
  return h("div.progress", props, h("div", { style, class: share === null && "unknown" }));
}

/** @param {string} colour */
export function swatch(colour) {
  return h("span.swatch", { style: { "background-color": colour } });
}

/** @param {"info" | "good" | "warning" | "error"} kind @param {Child[]} children */
export function notice(kind, ...children) {
  const name = /** @type {const} */ ({
    info: "info",
    good: "check",
    warning: "alert",
    error: "alert",
  })[kind];
  const role = kind === "error" ? "alert" : null;
  return h("div.notice", { class: kind, role }, icon(name), h("div.stack.tight", null, children));
}

/** A refusal, with each cure as a button. @param {Problem} problem @param {"error" | "warning"} kind */
export function problemNotice(problem, kind = "error") {
  return notice(kind, h("p", null, withCode(problem.message)), cureButtons(problem));
}

/** @param {{cures?: Cure[]}} problem */
export function cureButtons({ cures = [] }) {
  const buttons = cures.map((cure) => button(cure.label, () => apply(cure), { class: "small" }));
  return buttons.length > 0 && h("div.row.wrap", null, buttons);
}

/** @param {Cure} cure */
function apply(cure) {
  setUi({ toast: null });
  return cure.action.startsWith("#") ? go(cure.action) : act(cure.action, cure.arguments);
}

/** @param {string} place as "#setup/home" */
export function go(place) {
  location.hash = place;
}

/** Text with its `names` set as code. @param {string} text */
export function withCode(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", null, part) : part));
}

/** @param {string} title @param {Child} aside @param {Child[]} children */
export function section(title, aside, ...children) {
  const head = h("div.section-head", null, h("h2", null, title), aside);
  return h("section.section", { key: title, "aria-label": title }, head, children);
}

/** What few need, folded away. @param {string} title @param {Child[]} children */
export function more(title, ...children) {
  const summary = h("summary", null, title, icon("chevron"));
  return h("details.more", { key: title }, summary, h("div.stack", null, children));
}

/** @param {[string, Child][]} rows */
export function facts(rows) {
  const pairs = rows.map(([name, value]) =>
    h("div", null, h("dt", null, name), h("dd", null, value)),
  );
  return h("dl.facts", null, pairs);
}

/** It covers all but the bar, so that Stop stays in reach. @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const close = () => setUi({ dialog: null });
  // It is not in the document yet while its parent is new too.
  const mounted = (/** @type {HTMLDialogElement} */ element) =>
    queueMicrotask(() => element.show());
  const head = h(
    "div.section-head",
    null,
    h("h2", null, title),
    iconButton("close", "Close", close),
  );
  const box = h("dialog", { "aria-label": title, mounted }, h("div.stack", null, head, children));
  return h("div.scrim", { key: title }, box);
}

/** @param {string} label @param {string} value @param {(colour: string) => unknown} change */
export function colourInput(label, value, change) {
  const onchange = (/** @type {FieldEvent} */ event) => change(event.target.value);
  return h("input", { type: "color", value, onchange, "aria-label": label, title: label });
}
