import { h } from "./dom.js";

export const LOGO = new URL("icon.svg", import.meta.url).href;

/** Lines on a grid of 24. */
const PATHS = {
  add: "M12 5v14M5 12h14",
  alert: "M12 4 3 19.5h18zM12 10v4.5M12 17v.01",
  arrow: "M12 19V5M6 11l6-6 6 6",
  check: "m5 12.5 4.5 4.5L19 7.5",
  chevron: "m7 10 5 5 5-5",
  close: "m6 6 12 12M18 6 6 18",
  compose: "M4 4h10v10H4zM17.5 10.3A5.5 5.5 0 1 1 10.3 17.5",
  download: "M12 4v11M7 10.5l5 5 5-5M5 20h14",
  draw: "m4 20 1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  file: "M6 3h8l5 5v13H6zM13.5 3v5.5H19M9 16c1.5-4 2.5 2 4-1s2-1 3 0",
  home: "m4 11 8-7 8 7M6.5 9.5V20h11V9.5",
  info: "M12 21a9 9 0 1 0 0-18 9 9 0 0 0 0 18M12 11v5.5M12 7.8v.01",
  minus: "M5 12h14",
  outline: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  pause: "M8.5 5v14M15.5 5v14",
  phone: "M7 3h10v18H7zM11 18h2",
  photo: "M4 5h16v14H4zm0 11 5-5 5 5 2.5-2.5L20 17M15.5 9v.01",
  play: "M8 5v14l11-7z",
  remove: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  report: "M4 4v16h16M8 15l3.5-5 3 3L19 7",
  setup: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  stop: "M7 7h10v10H7z",
  text: "M5 7V5h14v2M12 5v14M9 19h6",
  undo: "M8 5 4 9l4 4M4 9h10a5.5 5.5 0 0 1 0 11h-3",
  wall: "M4 5v.01M20 5v.01M4 5l8 11 8-11M12 20a2 2 0 1 0 0-4 2 2 0 0 0 0 4",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const props = { viewBox: "0 0 24 24", "aria-hidden": true, class: `icon-${name}` };
  return h("svg.icon", props, h("path", { d: PATHS[name] }));
}
