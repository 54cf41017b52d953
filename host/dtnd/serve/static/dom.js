// Views return plain descriptions, and `patch` makes the document match them. Strings only ever
// become text nodes and attribute values, so nothing that an owner's file holds can become markup.

/** @typedef {Record<string, any>} Props */
/** @typedef {{tag: string, props: Props, children: Child[]}} Description */
/** @typedef {Description | string | number | false | null | undefined | import("./types.js").Children} Child */

const SVG = "http://www.w3.org/2000/svg";
/** @type {WeakMap<Node, Description>} */
const described = new WeakMap();
/** @type {WeakMap<Node, Map<string, ChildNode>>} */
const nodesOf = new WeakMap();
/** Fields whose value is the owner's until the server has answered. @type {WeakSet<Node>} */
const edited = new WeakSet();
/** @type {WeakSet<Node>} */
const submitted = new WeakSet();
let afterEvent = () => {};

/**
 * `tag` may carry classes, as in "p.hint". Special props: `key` (another key makes a new element),
 * `mounted` (called with a new element), `style` (an object) and `on...` handlers.
 * @param {string} tag @param {Props | null} [props] @param {Child[]} children
 * @returns {Description}
 */
export function h(tag, props, ...children) {
  const [name = "", ...classes] = tag.split(".");
  const all = [...classes, props?.class].filter(Boolean).join(" ");
  return { tag: name, props: { ...props, class: all || null }, children };
}

/** @param {() => void} callback is called when a handler has run, and when its promise settles */
export function onEventHandled(callback) {
  afterEvent = callback;
}

/** @param {Element} parent @param {Child[]} children */
export function patch(parent, children) {
  const wanted = keyed(children, "", new Map());
  const before = nodesOf.get(parent) ?? new Map();
  const nodes = new Map();
  for (const [key, node] of before) if (!wanted.has(key)) node.remove();
  for (const [key, child] of wanted) {
    const old = before.get(key);
    const node = updated(old, child, parent);
    if (node !== old) old?.remove();
    const present = parent.childNodes[nodes.size] ?? null;
    if (node !== present) parent.insertBefore(node, present);
    if (node !== old && typeof child === "object") child.props.mounted?.(node);
    nodes.set(key, node);
  }
  nodesOf.set(parent, nodes);
}

/**
 * A child with no key goes by its place, so that it keeps its element as its neighbours come and go.
 * @param {Child[]} children @param {string} place @param {Map<string, Description | string>} found
 */
function keyed(children, place, found) {
  children.forEach((child, index) => {
    const here = `${place}.${index}`;
    if (Array.isArray(child)) keyed(child, here, found);
    else if (child && typeof child === "object")
      found.set(child.props.key ? `key ${child.props.key}` : here, child);
    else if (child || child === 0) found.set(here, String(child));
  });
  return found;
}

/** @param {ChildNode | undefined} node @param {Description | string} child @param {Element} parent */
function updated(node, child, parent) {
  if (typeof child === "string") {
    if (!(node instanceof Text)) return document.createTextNode(child);
    if (node.data !== child) node.data = child;
    return node;
  }
  const before = node && described.get(node);
  const isKept = before?.tag === child.tag && before.props.type === child.props.type;
  const element = /** @type {HTMLElement} */ (isKept ? node : created(child.tag, parent));
  described.set(element, child);
  patch(element, child.children);
  setProps(element, isKept ? before.props : {}, child.props);
  return element;
}

/** @param {string} tag @param {Element} parent */
function created(tag, parent) {
  if (tag === "svg" || parent.namespaceURI === SVG) return document.createElementNS(SVG, tag);
  const element = document.createElement(tag);
  if (tag === "input" || tag === "textarea" || tag === "select") {
    element.addEventListener("input", () => edited.add(element));
    element.addEventListener("blur", () => submitted.has(element) || edited.delete(element));
  }
  return element;
}

/** @param {HTMLElement} element @param {Props} before @param {Props} props */
function setProps(element, before, props) {
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (["key", "mounted", "value", "checked"].includes(name)) continue;
    if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), dispatch, { passive: false });
    } else if (name === "style") {
      for (const property of Object.keys({ ...before.style, ...value })) {
        element.style.setProperty(property, value?.[property] ?? null);
      }
    } else if (value !== before[name]) {
      const isState = name.startsWith("aria-") && typeof value === "boolean";
      if (!isState && (value === false || value == null)) element.removeAttribute(name);
      else element.setAttribute(name, value === true && !isState ? "" : value);
    }
  }
  const field = /** @type {HTMLInputElement} */ (element);
  if (edited.has(field)) return;
  if (props.value != null) {
    if (field.tagName === "OPTION") field.setAttribute("value", props.value);
    else if (String(field.value) !== String(props.value)) field.value = props.value;
  }
  if ("checked" in props) field.checked = props.checked;
}

/** @param {Event} event */
async function dispatch(event) {
  const element = /** @type {Node} */ (event.currentTarget);
  const result = described.get(element)?.props[`on${event.type}`]?.(event);
  afterEvent();
  const isChange = event.type === "change";
  if (isChange) submitted.add(element);
  await result;
  if (isChange) {
    submitted.delete(element);
    edited.delete(element);
  }
  if (isChange || result instanceof Promise) afterEvent();
}

/** Scroll a new element into sight, or its top if it is too tall. @param {Element | null} element */
export function reveal(element) {
  // It is not in the document yet while its parent is new too.
  queueMicrotask(() => {
    const isTall =
      (element?.clientHeight ?? 0) > (element?.closest(".panel-body")?.clientHeight ?? 0);
    element?.scrollIntoView({ block: isTall ? "start" : "nearest" });
  });
}
