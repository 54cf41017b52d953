// Which board it is, and putting the firmware on it.

/** @import { Step } from "../types.js" */
import { act } from "../api.js";
import { button, field, more, notice } from "../controls.js";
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
  const work = task?.result
    ? `${counted(task.result, "file")} written`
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
    task && task.result !== null && notice("good", h("p", null, `The plotter is ready: ${work}.`)),
    button(status ? "Update the firmware" : "Install the firmware", () => act("install/flash"), {
      class: !status && "primary",
      disabled: state.task?.is_running,
    }),
    state.choices.radio_boards.includes(name) && more("Wi-Fi", wifi()),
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

function wifi() {
  // Only loopback is a secure context here. From a phone, the password would cross the air as text.
  if (!isSecureContext)
    return h("p.hint", null, "Set Wi-Fi up on the computer that the board is plugged into.");
  const joined = state.task?.name === "wifi" && state.task.result;
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = Object.fromEntries(new FormData(event.target));
    event.target.reset();
    return act("install/wifi", typed);
  };
  const input = (/** @type {import("../dom.js").Props} */ props) =>
    h("span.box", null, h("input", { autocomplete: "off", ...props }));
  const advice = joined?.is_reachable
    ? "Unplug the cable, and the page finds it there."
    : "This computer cannot reach it: join the same network, and not a guest network.";
  return h(
    "form.stack",
    { onsubmit },
    field("Network", input({ type: "text", name: "network", required: true })),
    field(
      "Password",
      input({ type: "password", name: "password" }),
      "It goes to the board over USB, and is kept nowhere else.",
    ),
    taskNotice("wifi"),
    joined &&
      notice(
        joined.is_reachable ? "good" : "warning",
        h("p", null, `The plotter is on ${joined.network}. ${advice}`),
      ),
    h("button.button", { type: "submit", disabled: state.task?.is_running }, "Join the network"),
  );
}
