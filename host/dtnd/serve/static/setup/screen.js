// Set up: from a box of parts to a calibrated plotter, one step at a time.

/** @import { Screen, Step } from "../types.js" */
import { act } from "../api.js";
import { button, go } from "../controls.js";
import { h, reveal } from "../dom.js";
import { icon } from "../icons.js";
import { gondola, wholeWall } from "../stage/wall.js";
import { state, ui } from "../store.js";
import { connectionNotice } from "../task.js";
import { boardStep } from "./board.js";
import { calibrateStep } from "./calibrate.js";
import { settingField } from "./fields.js";
import { homeStep } from "./home.js";
import { machineStep } from "./machine.js";
import { penHeights } from "./pen.js";
import { wiringStep } from "./wiring.js";

/** @type {Record<string, [string, () => Step]>} */
const STEPS = {
  machine: ["Machine", machineStep],
  board: ["Board", boardStep],
  wiring: ["Wiring", wiringStep],
  pen: ["Pen", penStep],
  home: ["Home", homeStep],
  calibrate: ["Calibrate", calibrateStep],
};

/** @returns {Step} */
function penStep() {
  const { values } = state.machine;
  const addCard = async () => {
    await act("compose/add_example", { example: "pen-width" });
    go("#compose");
  };
  const body = [
    connectionNotice(),
    penHeights(),
    settingField("pen.width_mm", {
      label: "Width of its line",
      hint: "On the test card, it is the number under the last patch that shows no paper.",
    }),
    button("Put the test card on the sheet", addCard, { class: "small" }),
  ];
  return { summary: `Its heights, and a line of ${values["pen.width_mm"]} mm`, body };
}

/** @returns {Screen} */
export function setupScreen() {
  const open = ui.step || "machine";
  const steps = Object.entries(STEPS).map(([name, [title, make]]) => ({ name, title, ...make() }));
  const rows = steps.map(({ name, title, summary, isDone, body, phase }, index) => {
    const isOpen = name === open;
    const head = h(
      "a.step-head",
      { href: isOpen ? "#setup/all" : `#setup/${name}`, "aria-expanded": isOpen },
      h("span.number", { class: isDone && "done" }, isDone ? icon("check") : index + 1),
      h("span.grow", null, h("h2", null, title), h("span.hint.one-line", null, summary)),
      icon("chevron"),
    );
    const mounted = (/** @type {Element} */ element) => reveal(element.parentElement);
    return h("li.step", null, head, isOpen && h("div.section", { key: phase, mounted }, body));
  });
  const { status } = state.board;
  const scene = steps.find(({ name }) => name === open)?.scene ?? {
    subject: wholeWall(),
    marks: () => status?.place_mm && gondola(status.place_mm),
  };
  return { scene, panel: h("ol.steps", null, rows) };
}
