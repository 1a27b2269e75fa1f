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
 * @param {HTMLButtonElement | HTMLFieldSetElement} control
 * @param {boolean} enabled
 */
export function enable(control, enabled) {
  if (!enabled) releaseFocus(control);
  if (control.disabled === enabled) control.disabled = !enabled;
}

/**
 * Hands the focus, if an element that is about to change has it, to the card or lane around it.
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

/**
 * @param {string} ref
 * @param {string | number} [label]
 */
export const ticketLink = (ref, label = ref) => h("a", { href: `#/tickets/${ref}`, "data-ticket": ref }, String(label));

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${numbers.format(n)} ${noun}${n === 1 ? "" : "s"}`;

const numbers = new Intl.NumberFormat("en");
