// The wiring check. The library asks the questions, and this shows them.

/** @import { Question, Step } from "../types.js" */
import { act } from "../api.js";
import { button, notice, progressBar } from "../controls.js";
import { h } from "../dom.js";
import { titled } from "../format.js";
import { state } from "../store.js";
import { connectionNotice, isFree, taskNotice } from "../task.js";

const PARTS = { button: "Button", motors: "Motors", speed: "Top speed" };

/** @returns {Step} */
export function wiringStep() {
  const task = state.task?.name === "check" ? state.task : null;
  const check = (/** @type {string[]} */ parts) => () => act("board/check", { parts });
  const disabled = !isFree();
  const idle = [
    taskNotice("check"),
    task?.result && findings(task.result),
    h(
      "p.muted",
      null,
      "Switch the motors' supply on, and hang the gondola near home. The plotter has no sensor, so it asks what you saw.",
    ),
    button("Check the wiring", check(Object.keys(PARTS)), {
      class: task?.result ? "" : "primary",
      disabled,
    }),
    h(
      "div.columns",
      null,
      Object.entries(PARTS).map(([part, name]) =>
        button(name, check([part]), { class: "small", disabled, title: "Check only this" }),
      ),
    ),
  ];
  const running = task?.is_running && [
    h(
      "div.stack.tight",
      { "aria-live": "polite" },
      task.told.slice(-2).map((text) => h("p", null, text)),
    ),
    task.question ? question(task.question) : progressBar(null, "Checking"),
    state.virtual &&
      !task.question &&
      button("Press the virtual button", () => act("virtual/press")),
    button("Cancel the check", () => act("board/cancel"), { class: "small" }),
  ];
  return { summary: "Button, motors and top speed", body: [connectionNotice(), running || idle] };
}

/** @param {Question} asked */
function question({ number, text, choices }) {
  /** @type {[unknown, string][]} */
  const answers = choices.length
    ? choices.map((name) => [name, titled(name)])
    : [
        [true, "Yes"],
        [false, "No"],
      ];
  const buttons = answers.map(([answer, label]) =>
    button(label, () => act("board/answer", { number, answer })),
  );
  const mounted = (/** @type {HTMLElement} */ element) => element.focus();
  return h(
    "fieldset.question",
    { key: `question ${number}`, tabindex: -1, mounted },
    h("legend", null, text),
    h("div.columns", null, buttons),
  );
}

/** @param {{faults: string[], changes: Record<string, unknown>}} result */
function findings({ faults, changes }) {
  const unsaved = Object.entries(changes).filter(
    ([key, value]) => String(state.machine.values[key]) !== String(value),
  );
  const lines = unsaved.map(([key, value]) =>
    h("p", null, h("code", null, `${key} = ${JSON.stringify(value)}`)),
  );
  const save = button("Save these settings", () => act("board/keep_findings", { changes }), {
    class: "primary small",
  });
  return [
    faults.map((fault) => notice("error", h("p", null, fault))),
    unsaved.length > 0
      ? notice("info", h("p", null, "The check found these settings:"), lines, h("div", null, save))
      : !faults.length &&
        notice("good", h("p", null, "No fault was found, and the settings agree.")),
  ];
}
