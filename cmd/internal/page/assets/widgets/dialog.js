// The page's one dialog, its toast and its voice for screen readers.

import { attempt } from "../core/api.js";
import { byId, h } from "../core/dom.js";

/** @import { Child } from "../core/dom.js" */

const TOAST_MS = 8000;
const ANNOUNCEMENTS = 5;

export const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));

/**
 * @param {string} title
 * @param {...Child} content
 */
function open(title, ...content) {
  const heading = h("h2", { id: "dialog-title", tabindex: -1 }, title);
  dialog.replaceChildren(h("div", { class: "stack" }, heading, content));
  dialog.showModal();
  // Never a button: a typed space would press it, and the letters after that would be shortcuts.
  (dialog.querySelector("input") ?? heading).focus();
}

/** @param {string} label */
const closeButton = (label) => h("button", { type: "button", onclick: () => dialog.close() }, label);

/**
 * Shows something that needs no answer.
 * @param {string} title
 * @param {Node} content
 */
export const show = (title, content) => open(title, content, h("footer", {}, closeButton("Close")));

/**
 * Asks before an act. The dialog stays open, with the cause, if the act fails.
 * @param {{title: string, text: string, fields: Child[], confirm: string}} question
 * @param {(values: Record<string, string>) => Promise<unknown>} act
 */
export function ask({ title, text, fields, confirm }, act) {
  const footer = h("footer", {}, closeButton("Go back"), h("button", { class: "primary" }, confirm));
  open(title, h("p", {}, text), form(fields, footer, (values) => act(values).then(() => footer.isConnected && dialog.close())));
}

/**
 * Returns a form that submits once at a time and shows why it failed.
 * @param {Child[]} fields
 * @param {Node} footer
 * @param {(values: Record<string, string>) => Promise<unknown>} act
 */
export function form(fields, footer, act) {
  const error = h("p", { class: "error", role: "alert" });
  const say = (/** @type {string} */ message) => (element.checkVisibility() ? (error.textContent = message) : message && toast(message));
  let busy = false;
  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const values = /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(element)));
    await attempt(() => act(values), say);
    busy = false;
  }
  const element = h("form", { class: "stack", onsubmit }, fields, error, footer);
  return element;
}

/**
 * @param {string} label
 * @param {Record<string, string | number | boolean | undefined>} attributes of the input
 */
export const field = (label, attributes) => h("label", { class: "field" }, label, h("input", { autocomplete: "off", ...attributes }));

/**
 * @param {string} [label]
 * @param {boolean} [required]
 */
export const reasonField = (label = "Reason", required = false) => field(required ? label : `${label} (optional)`, { name: "reason", required });

/**
 * Returns one of several options, with what it leads to.
 * @param {{name: string, value: string, checked?: boolean}} attributes of the input
 * @param {string} label
 * @param {string} consequence
 */
export const choice = (attributes, label, consequence) =>
  h("label", { class: "choice" }, h("input", { type: "radio", required: true, ...attributes }), h("strong", {}, label), h("span", {}, consequence));

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

/** @param {string} text for screen readers only */
export function announce(text) {
  const log = byId("announcer");
  log.append(h("p", {}, text));
  if (log.childElementCount > ANNOUNCEMENTS) log.firstElementChild?.remove();
}
