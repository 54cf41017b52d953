// Compose: what is on the sheet, and what drawing it will take.

/** @import { Box, Item, Scene, Screen } from "../types.js" */
/** @import { Wish } from "../stage/layers.js" */
import { act } from "../api.js";
import { button, go, iconButton, problemNotice, progressBar, section } from "../controls.js";
import { h } from "../dom.js";
import { counted, distance, duration } from "../format.js";
import { icon } from "../icons.js";
import { colourAt, penAt } from "../stage/ink.js";
import { inkOf, isPainted } from "../stage/layers.js";
import { gondola, surroundings } from "../stage/wall.js";
import { setUi, state, ui } from "../store.js";
import { player } from "../timeline.js";
import { addButtons, invitation } from "./adding.js";
import { itemSections } from "./item.js";
import { jobSection, pensSection, sheetSection } from "./job.js";
import { dragTag, frames, matrixOf, placementOf, remove } from "./placing.js";

/** @returns {Screen} */
export function composeScreen() {
  const { items } = state.composition;
  const chosen = items.find((item) => item.id === ui.selected);
  const undo = iconButton("undo", "Undo", () => act("compose/undo"), { disabled: !state.can_undo });
  const list = items.length > 0 && h("ul.items", null, items.map(row));
  const uploading = ui.uploading && h("p.hint.one-line", null, `Sending ${ui.uploading}…`);
  const panel = [
    section("On the sheet", undo, list, uploading, addButtons()),
    chosen && itemSections(chosen),
    pensSection(),
    sheetSection(),
    jobSection(),
  ];
  return { scene: scene(), panel, foot: items.length > 0 && foot() };
}

/** @param {KeyboardEvent} event */
export function onComposeKey(event) {
  const isTyping = /** @type {Element} */ (event.target).matches("textarea, input[type=text]");
  if (event.key === "Escape") setUi({ selected: null });
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping && state.can_undo)
    act("compose/undo");
}

/** @returns {Scene} */
function scene() {
  const { items } = state.composition;
  const job = ui.placing ? null : state.plan.job;
  // The planned ink has the true pens. Until it is there, each item shows its own.
  const isPlanned = job && isPainted("plan", job.key);
  /** @type {Wish[]} */
  const layers = items.flatMap((item) => {
    const ink = state.inks[item.id]?.ink;
    if (!ink) return [];
    const look = isPlanned ? (ui.playS === null ? "hidden" : "faint") : "";
    const [made, placed] = [matrixOf(ink.made), matrixOf(placementOf(item))];
    return [{ name: item.id, key: ink.key, box: ink.box, made, placed, look }];
  });
  if (job)
    layers.push({
      name: "plan",
      key: job.key,
      box: job.box,
      untilS: ui.playS,
      look: isPlanned ? "" : "hidden",
    });
  const marks = () => {
    const ink = job && inkOf(job.key);
    return ink && ui.playS !== null
      ? gondola(penAt(ink, ui.playS), colourAt(ink, ui.playS))
      : frames();
  };
  return {
    subject: subject(),
    paper: items
      .map((item) => state.inks[item.id]?.ink?.paper)
      .find((colour) => colour && colour !== "#ffffff"),
    layers,
    marks,
    overlay: () => (items.length || ui.uploading ? dragTag() : invitation()),
    footer: items.length > 0 && player(job?.duration_s ?? 0),
    onTap: () => setUi({ selected: null, playS: null, isPlaying: false }),
  };
}

/** @type {{key: string, box: Box}} */
let framed = { key: "", box: [0, 0, 0, 0] };

/** With no sheet, the view takes in each new item, and then holds still while it is dragged. */
function subject() {
  const { sheet, safe } = state.machine;
  const inked = Object.entries(state.inks).flatMap(([id, one]) =>
    one?.ink ? [{ id, box: one.ink.frame }] : [],
  );
  const key = `${safe} ${inked.map(({ id }) => id)}`;
  if (key !== framed.key) framed = { key, box: surroundings(inked.map(({ box }) => box)) };
  return sheet ?? framed.box;
}

/** @param {Item} item */
function row(item) {
  const { ink, problem, stage } = state.inks[item.id] ?? {};
  const isChosen = item.id === ui.selected;
  const kind = item.text === null ? (ink?.kind === "photo" ? "photo" : "file") : "text";
  const choose = () => setUi({ selected: isChosen ? null : item.id });
  return h(
    "li",
    { key: item.id, class: isChosen && "chosen" },
    h(
      "button.item",
      { type: "button", "aria-pressed": isChosen, onclick: choose },
      icon(problem ? "alert" : kind),
      h("span.grow.one-line", null, item.name),
      stage && h("span.hint", null, `${stage}…`),
    ),
    iconButton("remove", `Remove ${item.name}`, () => remove(item)),
  );
}

function foot() {
  const { job, problem, stage, share } = state.plan;
  if (problem) return problemNotice(problem);
  const figures = job
    ? [
        h("strong.total", null, duration(job.duration_s)),
        state.plan.left_out.length > 0 && h("span.caution", null, "Some is left out"),
        h(
          "span.hint.one-line",
          null,
          `${distance(job.drawn_mm)} of line, ${counted(job.pens.length, "pen")}`,
        ),
      ]
    : [h("span.hint.working", null, `${stage}…`), progressBar(share || null, "Planning")];
  const next = button("Go to Draw", () => go("#draw"), { class: "primary" });
  return h(
    "div.row.summary",
    null,
    h("div.grow", { "aria-live": job ? "polite" : null }, figures),
    next,
  );
}
