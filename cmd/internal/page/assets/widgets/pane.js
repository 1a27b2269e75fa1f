// What the panes beside the list have in common.

import { h, icon } from "../core/dom.js";
import { go, hrefOf, listRoute } from "../core/routes.js";

/** @import { Child } from "../core/dom.js" */

/** Returns the way back to the list, for a screen that is too narrow to show both. */
export const backLink = () =>
  h("button", { class: "back quiet", "aria-label": "Back to the list", onclick: () => go(hrefOf(listRoute())) }, icon("back"));

/**
 * @param {string} title
 * @param {string} text
 * @param {...Child} more
 */
export const notice = (title, text, ...more) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, text), more);
