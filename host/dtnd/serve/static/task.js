// What every screen that works the plotter shows: why it cannot, and the task that is running.

import { act } from "./api.js";
import { button, notice, problemNotice, progressBar } from "./controls.js";
import { h } from "./dom.js";
import { state } from "./store.js";

/** Whether the plotter is there, at rest, and not spoken for. */
export function isFree() {
  const { status } = state.board;
  return Boolean(status && !status.is_busy && !state.task?.is_running);
}

export function connectionNotice() {
  const { connection, problem } = state.board;
  if (connection === "searching") return notice("info", h("p", null, "Looking for the plotter…"));
  return problem && problemNotice(problem, "warning");
}

/** The progress or the failure of a task, if it is this one. @param {string} name */
export function taskNotice(name) {
  const { task } = state;
  if (task?.name !== name) return null;
  if (task.problem) return problemNotice(task.problem);
  if (!task.is_running) return null;
  const cancel = button(
    "Cancel",
    () => act(["flash", "wifi"].includes(name) ? "board/cancel" : "board/halt"),
    {
      class: "small",
    },
  );
  const words = h("span.grow", null, `${task.stage}…`);
  return h(
    "div.stack.tight",
    null,
    h("div.row", null, words, cancel),
    progressBar(task.share || null, task.stage),
  );
}
