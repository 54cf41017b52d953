// The QR code that opens this page on a phone.

import { dialog } from "./controls.js";
import { h } from "./dom.js";
import { state } from "./store.js";

const QUIET = 4; // the white border that a scanner needs

export function phoneDialog() {
  const rows = state.phone ?? [];
  const squares = rows.flatMap((row, y) =>
    [...row].map((bit, x) => (bit === "1" ? `M${x} ${y}h1v1h-1z` : "")),
  );
  const side = rows.length + 2 * QUIET;
  const props = {
    viewBox: `${-QUIET} ${-QUIET} ${side} ${side}`,
    role: "img",
    "aria-label": "QR code",
  };
  return dialog(
    "Open on a phone",
    h("svg.qr", props, h("path", { d: squares.join("") })),
    h(
      "p.muted",
      null,
      "Scan it with a phone on the same network. Whoever has this code can work the plotter.",
    ),
  );
}
