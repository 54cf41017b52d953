// Getting files, text and the example onto the sheet.

import { act, call, shown } from "../api.js";
import { button, go } from "../controls.js";
import { h } from "../dom.js";
import { refresh, setUi, state, ui } from "../store.js";

/** @param {Iterable<File>} files */
async function upload(files) {
  for (const file of [...files]) {
    const limit = state.choices.upload_bytes;
    if (file.size > limit) {
      const message = `${file.name} is over the limit of ${limit / 1e6} MB. Simplify it, or save it smaller.`;
      setUi({ toast: { message, isError: true } });
      continue;
    }
    setUi({ uploading: file.name });
    const id = await shown(call(`files?name=${encodeURIComponent(file.name)}`, file));
    setUi({ uploading: null, selected: id ?? ui.selected });
  }
}

function chooseFiles() {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => upload(input.files ?? []);
  input.click();
}

async function addText() {
  setUi({ selected: await act("compose/add_text", { text: "Hello" }) });
  requestAnimationFrame(() => document.querySelector("textarea")?.select());
}

export function addButtons() {
  return h(
    "div.columns",
    null,
    button("Add a file", chooseFiles, { icon: "add" }),
    button("Add text", addText, { icon: "text" }),
  );
}

export function invitation() {
  const addExample = async () => setUi({ selected: await act("compose/add_example") });
  return h(
    "div.invitation",
    { key: "invitation" },
    h(
      "h2",
      null,
      matchMedia("(pointer: coarse)").matches
        ? "Add a drawing or a photo"
        : "Drop a drawing or a photo here",
    ),
    h("p.hint", null, "SVG, PDF, DXF, HPGL, G-code, THR, CSV, JPEG, PNG or WebP"),
    h(
      "div.row",
      null,
      button("Choose a file", chooseFiles, { class: "primary" }),
      button("Try the rabbit", addExample),
    ),
  );
}

export function dropZone() {
  return ui.isDropping && h("div.drop-zone", null, "Drop to add it to the sheet");
}

/** Files may be dropped or pasted anywhere on the page. */
export function takeDroppedFiles() {
  /** @param {Event} event @param {DataTransfer | null} transfer */
  const take = (event, transfer) => {
    setUi({ isDropping: false });
    if (!transfer?.files.length) return;
    event.preventDefault();
    go("#compose");
    upload(transfer.files);
  };
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setUi({ isDropping: true });
  });
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) ui.isDropping = false;
    refresh();
  });
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("paste", (event) => take(event, event.clipboardData));
}
