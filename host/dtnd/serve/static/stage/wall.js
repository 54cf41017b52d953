// The machine at true scale: anchors, safe area, sheet, home and gondola.

/** @import { Props } from "../dom.js" */
/** @import { Box, Point } from "../types.js" */
import { h } from "../dom.js";
import { size } from "../format.js";
import { state } from "../store.js";
import { boxAround, camera, sizeOf } from "./camera.js";

/** The anchors and all that the pen can reach. */
export function wholeWall() {
  const { anchors, safe } = state.machine;
  return boxAround([...anchors, [safe[0], safe[1]], [safe[2], safe[3]]]);
}

/** What to look at when there is no sheet: these boxes and the safe area's sides. @param {Box[]} boxes @returns {Box} */
export function surroundings(boxes) {
  const [left, , right] = state.machine.safe;
  const reach = (right - left) / 4;
  /** @type {Point[]} */
  const corners = boxes.flatMap(([x0, y0, x1, y1]) => [
    [x0, y0],
    [x1, y1],
  ]);
  return boxes.length ? boxAround([...corners, [left, -reach], [right, reach]]) : wholeWall();
}

/** @param {string} tag @param {Box} box @param {Props} [props] */
export function rectangle(tag, box, props) {
  const [x, y] = camera.toScreen([box[0], box[3]]);
  const [width, height] = sizeOf(box).map((mm) => mm * camera.pxPerMm);
  return h(tag, { x, y, width, height, ...props });
}

/** @param {string} tag @param {Point} from @param {Point} to */
export function line(tag, from, to) {
  const [[x1, y1], [x2, y2]] = [camera.toScreen(from), camera.toScreen(to)];
  return h(tag, { x1, y1, x2, y2 });
}

/** @param {string} tag @param {Point} place @param {number} r in pixels @param {Props} [props] */
export function circle(tag, place, r, props) {
  const [cx, cy] = camera.toScreen(place);
  return h(tag, { cx, cy, r, ...props });
}

/** @param {string} tag @param {string} text @param {Point} place @param {Point} offset in pixels */
export function caption(tag, text, place, [dx, dy]) {
  const [x, y] = camera.toScreen(place);
  return h(tag, { x: x + dx, y: y + dy }, text);
}

/** What lies under the ink. With no sheet, the safe area stands for the paper. @param {Box | null} sheet @param {string} [colour] the paper's */
export function backdrop(sheet, colour) {
  const { anchors, safe } = state.machine;
  const style = { fill: colour === "#ffffff" ? null : colour };
  const hasRoom = (/** @type {Box} */ box) => sizeOf(box)[0] * camera.pxPerMm > 150;
  return [
    rectangle(sheet ? "rect.safe" : "rect.paper", safe, { style: sheet ? {} : style }),
    sheet && rectangle("rect.paper", sheet, { style }),
    rectangle("rect.safe-edge", safe),
    hasRoom(safe) &&
      (!sheet || Math.abs(safe[3] - sheet[3]) * camera.pxPerMm > 20) &&
      caption("text.area-name", `Safe area, ${size(...sizeOf(safe))}`, [safe[0], safe[3]], [0, -8]),
    sheet &&
      hasRoom(sheet) &&
      caption("text.area-name", `Sheet, ${size(...sizeOf(sheet))}`, [sheet[0], sheet[3]], [0, -8]),
    anchors.map((anchor) => [
      circle("circle.motor", anchor, 9),
      circle("circle.axle", anchor, 2.5),
    ]),
    homeMark(),
  ];
}

function homeMark() {
  const [x, y] = camera.toScreen([0, 0]);
  return h("path.home", { d: `M${x - 7} ${y}h14M${x} ${y - 7}v14` });
}

/** @param {Point} place @param {string} [colour] the pen's */
export function gondola(place, colour) {
  return h(
    "g.gondola",
    null,
    state.machine.anchors.map((anchor) => line("line.cord", anchor, place)),
    circle("circle.body", place, 9),
    circle("circle.nib", place, 3.5, { style: { fill: colour } }),
  );
}

/** A bar of a round length. */
export function scaleBar() {
  const most = Math.min(90, camera.width / 7) / camera.pxPerMm;
  const power = 10 ** Math.floor(Math.log10(most));
  const mm = [5, 2, 1].map((digit) => digit * power).find((length) => length <= most) ?? power;
  const style = { "--length": `${mm * camera.pxPerMm}px` };
  return h("div.scale", { style }, mm < 1000 ? `${mm} mm` : `${mm / 1000} m`);
}
