// A job's pens, and what its planning left out or assumed.

/** @import { Job } from "../types.js" */
import { cureButtons, notice, swatch } from "../controls.js";
import { h } from "../dom.js";
import { duration, titled } from "../format.js";
import { state } from "../store.js";

/** @param {Job} job @param {number} [doneS] */
export function penList({ pens }, doneS = 0) {
  const rows = pens.map((pen) =>
    h(
      "li.row",
      { class: doneS >= pen.start_s + pen.duration_s && "muted" },
      swatch(pen.colour),
      h("span.grow.one-line", null, titled(pen.name)),
      h("span.muted", null, duration(pen.duration_s)),
    ),
  );
  return h("ol.pens", { "aria-label": "Pens in order" }, rows);
}

export function leftOut() {
  const cures = state.composition.items
    .filter(({ id }) => state.inks[id]?.ink?.is_cropped)
    .map(({ id, name }) => ({
      label: `Keep all of ${name}`,
      action: "compose/change",
      arguments: { id, changes: { no_crop: true } },
    }));
  const lines = state.plan.left_out.map((text) => h("p", null, text));
  return (
    lines.length > 0 &&
    notice("warning", h("strong", null, "Left out"), lines, cureButtons({ cures }))
  );
}

export function assumptions() {
  const lines = state.plan.assumed.map((text) => h("p", null, text));
  return lines.length > 0 && notice("info", lines);
}

/** As "the red pen", or "pen 2" for a program that only numbers them. @param {{name: string}} pen */
export function penName({ name }) {
  return name.startsWith("pen ") ? name : `the ${name} pen`;
}
