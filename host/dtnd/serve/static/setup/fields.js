// A control for any value of plotter.toml, from what the settings say about themselves.

import { act } from "../api.js";
import { field, numberField, selectField, toggle } from "../controls.js";
import { h } from "../dom.js";
import { state } from "../store.js";

/** @param {string} key as "machine.span_mm" */
export function fieldOf(key) {
  return state.choices.settings[key];
}

/** @param {string} key @param {unknown} value */
export function setSetting(key, value) {
  return act("machine/change", { changes: { [key]: value } });
}

/** @param {string} key @param {{label?: string, hint?: string}} [words] */
export function settingField(key, words = {}) {
  const about = fieldOf(key);
  const { label = about.label, hint = about.description } = words;
  const value = state.machine.values[key];
  const change = (/** @type {unknown} */ wanted) => setSetting(key, wanted);
  if (about.kind === "switch") return toggle(label, value, change, hint);
  if (about.kind === "choice") return selectField(label, value, about.choices, change, hint);
  if (about.kind === "number") {
    const empty = about.is_optional ? "Default" : undefined;
    return numberField(label, value, change, {
      unit: about.unit,
      min: about.min ?? undefined,
      max: about.max ?? undefined,
      empty,
      hint,
    });
  }
  /** @param {import("../controls.js").FieldEvent} event */
  const onchange = ({ target }) => {
    const text = target.value.trim();
    const pins = text.split(/[\s,;]+/).map((word) => (/^\d+$/.test(word) ? Number(word) : word));
    return change(text ? (about.kind === "pins" ? pins : text) : null);
  };
  const text = Array.isArray(value) ? value.join(", ") : (value ?? "");
  const input = h("input", {
    type: "text",
    value: text,
    placeholder: "Default",
    onchange,
    "aria-label": label,
  });
  return field(label, h("span.box", null, input), hint);
}
