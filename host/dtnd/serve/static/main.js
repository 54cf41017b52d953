// The page's shell: the bar with Stop, the three screens, and whatever floats above them.

/** @import { IconName } from "./icons.js" */
/** @import { Screen, Ui } from "./types.js" */
import { connect } from "./api.js";
import { dropZone, takeDroppedFiles } from "./compose/adding.js";
import { composeScreen, onComposeKey } from "./compose/screen.js";
import { cureButtons, iconButton, withCode } from "./controls.js";
import { h, onEventHandled, patch } from "./dom.js";
import { alertOnChanges } from "./draw/alerts.js";
import { reportDialog } from "./draw/report.js";
import { drawScreen } from "./draw/screen.js";
import { statusBar, stopDialog } from "./header.js";
import { icon, LOGO } from "./icons.js";
import { phoneDialog } from "./phone.js";
import { setupScreen } from "./setup/screen.js";
import { stage } from "./stage/stage.js";
import { onRefresh, refresh, setUi, state, ui } from "./store.js";

const TOAST_MS = 7000;
/** @type {Record<Ui["tab"] & IconName, [string, () => Screen]>} */
const SCREENS = {
  compose: ["Compose", composeScreen],
  draw: ["Draw", drawScreen],
  setup: ["Set up", setupScreen],
};
const root = /** @type {HTMLElement} */ (document.getElementById("app"));
const logo = h("img", { src: LOGO, alt: "", width: 26, height: 26 });

function page() {
  if (ui.connection === "refused") {
    return splash(
      "This address is missing its token, or has an old one",
      "Open the address that `dtnd serve` printed, or scan its QR code again.",
    );
  }
  if (!state.version) {
    return (
      ui.connection === "lost" && splash("The server does not answer", "Run `dtnd serve` again.")
    );
  }
  const [title, screen] = SCREENS[ui.tab];
  const { scene, panel, foot } = screen();
  const isCovered = ui.connection === "lost" || ui.dialog !== null;
  const body = h("div.panel-body", { key: ui.tab }, panel);
  return [
    h(
      "header.brand",
      null,
      logo,
      h("h1", null, "dtnd-plotter"),
      state.phone &&
        iconButton("phone", "Open on a phone", () => setUi({ dialog: "phone" }), {
          class: "to-phone",
        }),
    ),
    statusBar(),
    h(
      "nav.tabs",
      { "aria-label": "Screens", inert: ui.dialog !== null },
      Object.entries(SCREENS).map(tab),
    ),
    h(
      "main",
      { inert: isCovered, class: ui.connection === "lost" && "stale" },
      stage(scene),
      h("aside.panel", { "aria-label": title }, body, foot && h("div.panel-foot", null, foot)),
    ),
    toast(),
    ui.dialog === "stop" && stopDialog(),
    ui.dialog === "report" && reportDialog(),
    ui.dialog === "phone" && phoneDialog(),
    dropZone(),
  ];
}

/** @param {[string, [string, unknown]]} entry */
function tab([name, [title]]) {
  const props = { href: `#${name}`, "aria-current": name === ui.tab ? "page" : null };
  return h("a", props, icon(/** @type {IconName} */ (name)), title);
}

/** @param {string} title @param {string} text */
function splash(title, text) {
  return h("div.splash", null, logo, h("h1", null, title), h("p.muted", null, withCode(text)));
}

/** @type {Ui["toast"]} */
let timed = null;

function toast() {
  const lost =
    "The server does not answer. A drawing goes on without it, and the plotter's button still pauses it.";
  const shown = ui.connection === "lost" ? { message: lost, isError: true } : ui.toast;
  if (!shown) return null;
  if (shown !== timed && !shown.isError) {
    timed = shown;
    setTimeout(() => ui.toast === shown && setUi({ toast: null }), TOAST_MS);
  }
  return h(
    "div.toast",
    { role: shown.isError ? "alert" : "status", class: shown.isError && "error" },
    h("div.stack.tight", null, h("p", null, withCode(shown.message)), cureButtons(shown)),
    shown === ui.toast && iconButton("close", "Dismiss", () => setUi({ toast: null })),
  );
}

function followAddress() {
  const [name = "", step = ""] = location.hash.slice(1).split("/");
  const fallback = state.board?.has_job ? "draw" : "compose";
  const shown = /** @type {Ui["tab"]} */ (Object.hasOwn(SCREENS, name) ? name : fallback);
  setUi({
    tab: shown,
    step,
    toast: null,
    playS: null,
    isPlaying: false,
    redoS: null,
    showing: null,
  });
}

let isFirst = true;
/** What had the focus before a dialog took it. @type {Element | null} */
let opener = null;
onRefresh(() => {
  if (ui.dialog) opener ??= document.activeElement;
  patch(root, [page()]);
  if (ui.dialog) return;
  if (opener instanceof HTMLElement) opener.focus();
  opener = null;
});
onEventHandled(refresh);
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (ui.dialog && event.key === "Escape") setUi({ dialog: null });
  else if (!ui.dialog && ui.tab === "compose") onComposeKey(event);
});
takeDroppedFiles();
connect(() => {
  if (isFirst) followAddress();
  isFirst = false;
  alertOnChanges();
});
