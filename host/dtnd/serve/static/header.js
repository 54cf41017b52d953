// What the plotter is doing, and Stop. Both are on every screen.

import { act } from "./api.js";
import { button, dialog, go } from "./controls.js";
import { h } from "./dom.js";
import { duration, titled } from "./format.js";
import { setUi, state, ui } from "./store.js";

/** The plotter's state in a word or two, and the tone of its light. @returns {[string, string]} */
export function headline() {
  const { connection, status } = state.board;
  if (ui.connection !== "open") return ["No server", "error"];
  if (connection === "searching") return ["Looking for the plotter", "idle"];
  if (!status) return [connection === "absent" ? "No plotter" : "Not answering", "idle"];
  if (status.state === "paused")
    return [status.waits_for_pen ? "Change the pen" : "Paused", "warning"];
  if (status.is_busy) return [titled(status.state), "busy"];
  if (!status.supply) return ["Motors off", "warning"];
  if (status.has_failed) return ["Needs attention", "error"];
  return status.homed ? ["Ready", "good"] : ["Place unknown", "warning"];
}

export function statusBar() {
  const { status } = state.board;
  const [words, tone] = headline();
  const isLive = ui.connection === "open" && status;
  const left =
    isLive && status.has_job && status.state !== "stopping" && `${duration(status.left_s)} left`;
  const detail = [left, state.virtual && "Virtual plotter"].find(Boolean);
  const chip = h(
    "a.chip",
    { href: "#draw", class: tone },
    h(
      "span.one-line",
      null,
      h("strong", { role: "status" }, words),
      detail && h("span.hint.one-line", null, detail),
    ),
  );
  // It always works, and stands out whenever something may be moving.
  const isNeeded = status?.is_busy || state.board.has_job || state.task?.is_running;
  const props = {
    icon: /** @type {const} */ ("stop"),
    class: isNeeded ? "danger stop" : "stop",
  };
  return h("div.status", null, chip, button("Stop", stop, props));
}

let hasRested = false;

/** One press halts all motion, and loses nothing. Giving a drawing up takes a second one. */
async function stop() {
  const wasMoving = state.board.status?.is_busy || state.task?.is_running;
  const halted = await act("board/halt");
  hasRested = false;
  if (halted?.has_job) setUi({ dialog: "stop" });
  else if (halted && !wasMoving) setUi({ toast: { message: "Nothing was moving." } });
}

export function stopDialog() {
  const { status } = state.board;
  const choose = (/** @type {string} */ action) => () => {
    setUi({ dialog: null });
    go("#draw");
    return act(action);
  };
  const disabled = !status || status.is_busy;
  // The plotter's button, or another page, may answer the question first.
  if (!state.board.has_job || (hasRested && disabled)) setUi({ dialog: null });
  hasRested ||= !disabled;
  return dialog(
    disabled ? "Stopping" : "The plotter has stopped",
    h(
      "p",
      null,
      "Nothing is lost yet. Go on from the same point, or give the drawing up and send the gondola home.",
    ),
    h(
      "div.stack.tight",
      null,
      button("Resume", choose("board/resume"), { class: "primary", disabled }),
      button("Stay paused", () => setUi({ dialog: null }), { autofocus: true }),
    ),
    h("hr"),
    button("Give up the drawing", choose("board/stop"), { class: "danger" }),
  );
}
