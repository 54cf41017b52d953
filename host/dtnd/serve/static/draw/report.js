// The last job's report, from the board's log.

/** @import { Problem } from "../types.js" */
import { call, download, Refusal, request, shown } from "../api.js";
import { button, dialog, problemNotice, progressBar } from "../controls.js";
import { h } from "../dom.js";
import { refresh, setUi } from "../store.js";

/** @type {{lines?: string[], picture?: string, problem?: Problem}} */
let report = {};

export async function openReport() {
  if (report.picture) URL.revokeObjectURL(report.picture);
  report = {};
  setUi({ dialog: "report" });
  try {
    const lines = await call("board/report");
    report = {
      lines,
      picture: URL.createObjectURL(await (await request("report/report.png")).blob()),
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    report = { problem: error.problem };
  }
  refresh();
}

export function reportDialog() {
  const { lines, picture, problem } = report;
  const save = (/** @type {string} */ name) => () => shown(download(`report/${name}`, name));
  return dialog(
    "The last job's report",
    problem && problemNotice(problem),
    !problem &&
      !lines && [
        h("p.muted", null, "Fetching the board's log…"),
        progressBar(null, "Fetching the log"),
      ],
    lines && [
      h(
        "div.stack.tight.report-lines",
        null,
        lines.map((line) => h("p", null, line)),
      ),
      h("img.report", {
        src: picture,
        alt: "The drawing, the model's errors and the cable lengths against time",
      }),
      h(
        "div.columns",
        null,
        button("Picture", save("report.png"), { icon: "download" }),
        button("Log", save("draw.log"), { icon: "download" }),
      ),
    ],
  );
}
