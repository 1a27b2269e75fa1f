// What may go without a click: the standing grants, and what is left of each budget.

import { get, post } from "../core/api.js";
import { byId, h, paint } from "../core/dom.js";
import { ticketLink } from "../core/routes.js";
import { stamp } from "../core/time.js";
import { ask, reasonField } from "../widgets/dialog.js";

/** @import { Budget, Grant } from "../core/types.js" */

/** Draws both lists. Each is hidden while it is empty. */
export async function refreshUnreviewed() {
  /** @type {[Grant[], {budgets: Budget[]}]} */
  const [grants, { budgets }] = await Promise.all([get("grants"), get("v1/budgets")]);
  draw(byId("grants"), "Standing grants", grants, describeGrant);
  draw(byId("budgets"), "Budgets", budgets, describeBudget);
}

/**
 * @template T
 * @param {HTMLElement} panel
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} describe
 */
function draw(panel, title, items, describe) {
  panel.hidden = items.length === 0;
  paint(panel, JSON.stringify(items), () => [h("h3", {}, title), h("ul", {}, items.map(describe))]);
}

/** @param {Grant} grant */
const describeGrant = (grant) => h("li", {},
  h("span", {}, ticketLink(grant.ref), `, by ${grant.by}, covers ${grant.covers}, until ${stamp(grant.until)}`),
  grant.may_stop && h("button", { class: "quiet", onclick: () => revoke(grant) }, "Revoke…"));

/** @param {Budget} budget */
const describeBudget = ({ action, budget, caller, left, max }) => h("li", {},
  h("span", {}, h("strong", {}, action), `${caller ? ` by ${caller}` : ""}: ${left} left of ${budget}`),
  h("meter", { value: left, max, "aria-label": `Left for ${action}` }));

/** @param {Grant} grant */
function revoke({ ref, covers }) {
  ask({
    title: `Revoke the grant from ${ref}?`,
    text: `It covers ${covers}. The unsent tickets that it approved are cancelled.`,
    fields: [reasonField()],
    confirm: "Revoke",
  }, (values) => post(`v1/grants/${ref}/revoke`, values).then(refreshUnreviewed));
}
