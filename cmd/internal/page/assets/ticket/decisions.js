// Deciding a ticket. Only TicketView calls these, and only for the ticket that it shows.

import { Problem, getTicket, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { ask, choice, form, reasonField } from "../widgets/dialog.js";
import { describeAct } from "./words.js";

/** @import { Ticket } from "../core/types.js" */

/**
 * Sends a decision with the digest of what was shown.
 * @param {Ticket} t
 * @param {"approve" | "reject" | "cancel" | "resolve"} verb
 * @param {Record<string, string>} [body]
 */
export async function decide(t, verb, body) {
  try {
    await post(`v1/tickets/${t.ref}/${verb}`, { ...body, digest: t.digest });
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 409) throw error;
    const now = await getTicket(t.ref);
    if (now.state === t.state) throw error;
    const who = describeAct(now.resolution ? "Resolved" : "Decided", now.resolution ?? now.decision);
    throw new Problem({ status: error.status, detail: `Nothing was recorded: ${t.ref} is already ${now.state}. ${who}` });
  }
}

/**
 * @param {Ticket} t
 * @param {"reject" | "cancel"} how
 */
export function askToStop(t, how) {
  const verb = how === "reject" ? "Reject" : "Cancel";
  ask({
    title: `${verb} ${t.ref}?`,
    text: `${t.state === "approved" ? "It has been approved and not sent. " : ""}It will never be sent, and the tickets behind it move up. Approved ones may go at once.`,
    fields: [reasonField(`Reason, for ${t.caller} to read`)],
    confirm: `${verb} ticket ${t.ticket}`,
  }, (values) => decide(t, how, values));
}

/**
 * Asks for how long an approval should cover the rest of the agent's job.
 * @param {Ticket} t
 */
export function askToApproveFor(t) {
  ask({
    title: `Approve ${t.ref} and the rest of its job?`,
    text: `This also approves ${t.for_covers}, without showing them to you. You can revoke that under Sessions.`,
    fields: [h("div", { class: "choices" },
      choice({ name: "for", value: "10m", checked: true }, "For 10 minutes", "Enough for most jobs."),
      choice({ name: "for", value: "30m" }, "For 30 minutes", "For a slow rollout."),
      choice({ name: "for", value: "1h" }, "For an hour", "The longest that is possible."))],
    confirm: `Approve ticket ${t.ticket} and more`,
  }, (values) => decide(t, "approve", values));
}

/**
 * Returns the form that resolves an unknown outcome.
 * @param {Ticket} t
 */
export function resolveForm(t) {
  return form([
    h("div", { class: "choices" },
      choice({ name: "as", value: "applied" }, "It was applied", "It has succeeded."),
      choice({ name: "as", value: "not-applied" }, "It was not applied", "It has failed."),
      choice({ name: "as", value: "abandon" }, "Abandon it", "It stays in doubt.")),
    reasonField("Reason: how do you know?", true),
  ], h("footer", {}, h("button", { class: "primary" }, `Resolve ticket ${t.ticket}`)), (values) => decide(t, "resolve", values));
}
