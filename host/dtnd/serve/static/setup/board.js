// Which board it is, and putting the firmware on it.

/** @import { Step } from "../types.js" */
import { act } from "../api.js";
import { button, notice } from "../controls.js";
import { h } from "../dom.js";
import { counted } from "../format.js";
import { state } from "../store.js";
import { connectionNotice, taskNotice } from "../task.js";
import { fieldOf, settingField } from "./fields.js";

/** @returns {Step} */
export function boardStep() {
  const { status, connection } = state.board;
  const name = state.machine.values["board.name"];
  const title = fieldOf("board.name").choices.find(([key]) => key === name)?.[1] ?? name;
  const task = state.task?.name === "flash" ? state.task : null;
  const how = name.startsWith("pico")
    ? "Plug a new Pico in with its BOOTSEL button held."
    : "Plug the board in with a cable that carries data.";
  const work = task?.result?.files
    ? `${counted(task.result.files, "file")} written`
    : "its files were up to date";
  const flashing = [
    !task?.is_running && connection === "stranger" && connectionNotice(),
    h(
      "p.muted",
      null,
      status
        ? "Update it after you update dtnd-plotter. It keeps its drawing, and nothing moves."
        : `${how} This installs MicroPython, which is downloaded once, then the firmware and your settings. Nothing moves.`,
    ),
    taskNotice("flash"),
    task?.told.map((text) => h("p.hint", null, text)),
    task?.result && notice("good", h("p", null, `The plotter is ready: ${work}.`)),
    button(status ? "Update the firmware" : "Install the firmware", () => act("board/flash"), {
      class: !status && "primary",
      disabled: state.task?.is_running,
    }),
  ];
  const body = [
    settingField("board.name", { label: "Kind of board" }),
    state.virtual
      ? notice("info", h("p", null, "The virtual plotter has its firmware already."))
      : flashing,
  ];
  const where = state.virtual
    ? "Virtual"
    : status
      ? `${title} at ${status.port}`
      : `${title}, not connected`;
  return { summary: where, isDone: Boolean(status), body };
}
