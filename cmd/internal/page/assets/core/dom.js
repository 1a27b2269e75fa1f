// Building and updating elements. Strings become text nodes: nothing on the page parses HTML.

/** @typedef {Node | string | false | undefined} Child */

/**
 * Makes an element. An attribute whose value is a function is a listener, such as onclick.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(fragment(children.flat()));
  return element;
}

/** @param {Child[]} children */
export function fragment(children) {
  const all = new DocumentFragment();
  for (const child of children) if (child) all.append(child);
  return all;
}

/** @param {string} id of an element in index.html */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} id */
export const formById = (id) => /** @type {HTMLFormElement} */ (byId(id));

/** @param {string} id */
export const buttonById = (id) => /** @type {HTMLButtonElement} */ (byId(id));

/** @param {string} name of a symbol in index.html */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "use")).setAttribute("href", `#${name}`);
  return svg;
}

/** @type {WeakMap<Element, unknown>} */
const painted = new WeakMap();

/**
 * Rebuilds an element's content, unless it was last built for the same key. Leaving it alone
 * keeps focus, selection and a click that has begun.
 * @param {Element} element
 * @param {unknown} key
 * @param {() => Child[]} build
 */
export function paint(element, key, build) {
  if (painted.has(element) && painted.get(element) === key) return;
  painted.set(element, key);
  if (element !== document.activeElement) releaseFocus(element);
  element.replaceChildren(fragment(build()));
}

/**
 * @param {Element} element
 * @param {string} text
 */
export const setText = (element, text) => paint(element, text, () => [text]);

/**
 * Makes these the children of an element. It does not move those that are in order already, so
 * they keep their focus and selection.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Gives a button its label, or hides it if there is none.
 * @param {HTMLElement} button
 * @param {string | false | undefined} label
 */
export function offer(button, label) {
  if (label) setText(button, label);
  else releaseFocus(button);
  button.hidden = !label;
}

/**
 * @param {HTMLButtonElement | HTMLFieldSetElement} control
 * @param {boolean} enabled
 */
export function enable(control, enabled) {
  if (!enabled) releaseFocus(control);
  if (control.disabled === enabled) control.disabled = !enabled;
}

/**
 * Hands the focus, if an element that is about to change has it, to the nearest part around it that can take it.
 * @param {Element} element
 */
export function releaseFocus(element) {
  if (!element.contains(document.activeElement)) return;
  /** @type {HTMLElement | null | undefined} */ (element.closest("[tabindex]"))?.focus({ preventScroll: true });
}

/**
 * Reports whether the pointer or the focus is in an element.
 * @param {Element} element
 */
export const inUse = (element) => element.matches(":hover") || element.contains(document.activeElement);

/**
 * @param {Child[]} items
 * @param {string} separator
 * @returns {Child[]}
 */
export const joined = (items, separator) => items.filter(Boolean).flatMap((item, i) => (i ? [separator, item] : [item]));

/** @param {[string, Child[]][]} rows names and values; those with nothing to say are left out */
export function definitions(rows) {
  const filled = rows.filter(([, value]) => value.some(Boolean));
  return filled.length > 0 && h("dl", { class: "facts" }, filled.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${numbers.format(n)} ${noun}${n === 1 ? "" : "s"}`;

export const numbers = new Intl.NumberFormat("en");

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
