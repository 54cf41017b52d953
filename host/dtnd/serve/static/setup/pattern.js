// The calibration sheet on the stage.

/** @import { Calibration, Fit, Pattern, Scene } from "../types.js" */
import { h } from "../dom.js";
import { camera, centreOf, sizeOf } from "../stage/camera.js";
import { jobLayers } from "../stage/layers.js";
import { caption, circle, gondola, line, rectangle, wholeWall } from "../stage/wall.js";
import { state, ui } from "../store.js";

/** The board's status, while it is drawing this pattern. @param {Pattern} pattern */
export function drawingStatus({ job }) {
  const { status } = state.board;
  return status?.has_job && status.path_crc === job.parts[0] ? status : null;
}

/** @param {{pair: string[]}} distance */
export function keyOf({ pair }) {
  return pair.join("-");
}

/** @param {{pair: string[]}} distance */
export function named({ pair: [from, to] }) {
  return to.length > 1 ? `${from} to the ${to} edge` : `${from} to ${to}`;
}

/** @param {Calibration} calibration @param {Pattern} pattern @returns {Scene} */
export function sheetScene({ is_measuring, readings, suspects }, pattern) {
  const { job, sheet, distances } = pattern;
  const status = drawingStatus(pattern);
  const asked = is_measuring && !status ? distances[Math.min(ui.pair, distances.length - 1)] : null;
  const marks = () => [
    status?.place_mm && gondola(status.place_mm),
    asked && [
      distances.map(
        (one) =>
          keyOf(one) in readings &&
          line(`line.measure.${suspects.includes(keyOf(one)) ? "suspect" : "done"}`, ...one.ends),
      ),
      line("line.measure", ...asked.ends),
      asked.ends.map((end) => circle("circle.ring", end, 7)),
    ],
  ];
  const overlay = () => {
    if (!asked) return null;
    const [x, y] = camera.toScreen(centreOf([...asked.ends[0], ...asked.ends[1]]));
    const isShort =
      Math.hypot(...sizeOf([...asked.ends[0], ...asked.ends[1]])) * camera.pxPerMm < 140;
    const [dx, dy] = isShort
      ? [Math.sign(camera.width / 2 - x) * 60, Math.sign(camera.height / 2 - y) * 34]
      : [0, 0];
    return h("div.tag", { style: { left: `${x + dx}px`, top: `${y + dy}px` } }, named(asked));
  };
  const layers = jobLayers(job, status ? status.done_s : null);
  return { subject: sheet, sheet, layers, marks, overlay };
}

/** Where on the wall a new calibration holds. @param {Fit | null} fit @returns {Scene | undefined} */
export function trustedScene(fit) {
  if (!fit?.trusted_area) return undefined;
  const { left_mm, bottom_mm, right_mm, top_mm } = fit.trusted_area;
  const marks = () => [
    rectangle("rect.ring", [left_mm, bottom_mm, right_mm, top_mm]),
    caption("text.on-paper", `Within ${fit.trusted_error_mm} mm`, [left_mm, top_mm], [6, 16]),
  ];
  return { subject: wholeWall(), marks };
}
