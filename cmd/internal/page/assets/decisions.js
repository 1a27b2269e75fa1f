// What a reviewer can do. Nothing here changes the page: that happens when the feed reports what
// the gateway recorded.

import { Problem, explain, getTicket, post } from "./api.js";
import { ask, choice, field, form, toast } from "./dialog.js";
import { count, h } from "./dom.js";
import { describeAct, isUnsent } from "./states.js";
import { CONTROL_LANE, cardsOf } from "./store.js";

/** @import { Session, Ticket } from "./types.js" */

/**
 * Sends a decision with the digest of the card that was shown.
 * @param {Ticket} t
 * @param {string} verb
 * @param {Record<string, string>} [body]
 */
async function decide(t, verb, body) {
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

/** @param {Ticket} t */
export const approve = (t) => decide(t, "approve").catch((error) => toast(explain(error)));

const reasonField = (label = "Reason", required = false) => field(required ? label : `${label} (optional)`, { name: "reason", required });

/**
 * @param {Ticket} t
 * @param {"reject" | "cancel"} how
 */
export function stop(t, how) {
  const verb = how === "reject" ? "Reject" : "Cancel";
  ask({
    title: `${verb} ${t.ref}?`,
    text: "It will never be sent, and the tickets behind it move up. Approved ones may go at once.",
    fields: [reasonField(`Reason, for ${t.caller} to read`)],
    confirm: `${verb} ticket ${t.ticket}`,
  }, (values) => decide(t, how, values));
}

/**
 * Returns the form that resolves an unknown outcome.
 * @param {Ticket} t
 */
export function resolveForm(t) {
  return form([
    choice({ name: "as", value: "applied" }, "It was applied", "It ends as succeeded, and the lane moves on."),
    choice({ name: "as", value: "not-applied" }, "It was not applied", "It ends as failed and is not sent again. The lane moves on."),
    choice({ name: "as", value: "abandon" }, "Abandon it", "It stays in doubt, and the lane moves on."),
    reasonField("Reason: how do you know?", true),
  ], h("button", { class: "primary" }, `Resolve ticket ${t.ticket}`), (values) => decide(t, "resolve", values));
}

/**
 * Asks for a range of a lane to stop. It suggests the pending tickets at the front.
 * @param {string} lane
 */
export function stopRange(lane) {
  const unsent = cardsOf(lane).filter(isUnsent);
  const firstApproved = unsent.findIndex((t) => t.state === "approved");
  const last = unsent.at(firstApproved > 0 ? firstApproved - 1 : -1);
  const number = { type: "number", min: 1, required: true };
  ask({
    title: `Stop a range in ${lane}`,
    text: "The tickets in the range will never be sent. Approved ones behind it may go at once.",
    fields: [
      h("div", { class: "pair" },
        field("From ticket", { ...number, name: "from", value: unsent[0]?.ticket }), field("To ticket", { ...number, name: "to", value: last?.ticket })),
      choice({ name: "how", value: "reject", checked: true }, "Reject", "Stops the pending ones and keeps the approved ones."),
      choice({ name: "how", value: "cancel" }, "Cancel", "Stops the approved ones too."),
      reasonField(),
    ],
    confirm: "Stop these tickets",
  }, async ({ how, from, to, reason }) => {
    const answer = await post(`v1/lanes/${lane}/${how}`, { from: Number(from), to: Number(to), reason });
    /** @type {{stopped: string[], skipped: {ref: string, why: string}[]}} */
    const { stopped, skipped } = await answer.json();
    const left = skipped.length ? ` Skipped ${skipped.length}, the first ${skipped[0].ref}: ${skipped[0].why}` : "";
    toast(`Stopped ${count(stopped.length, "ticket")}.${left}`);
  });
}

/**
 * @param {string} lane "" for the whole gateway
 * @param {boolean} paused whether it is paused now
 */
export function togglePause(lane, paused) {
  const verb = paused ? "Resume" : "Pause";
  ask({
    title: `${verb} ${lane || "the gateway"}?`,
    text: paused ? "Approved tickets are sent again, in their turn, starting now."
      : "Nothing new is sent until a reviewer resumes. Calls in flight finish, and cards can still be decided.",
    fields: [reasonField()],
    confirm: verb,
  }, (values) => post(`v1/${lane && `lanes/${lane}/`}${verb.toLowerCase()}`, values));
}

/**
 * @param {string} lane
 * @param {string} damage
 */
export function recover(lane, damage) {
  const isControl = lane === CONTROL_LANE;
  ask({
    title: `Recover ${isControl ? "the gateway" : lane}?`,
    text: "Recovering accepts that events were lost. Open tickets become unknown, and every audit will show it.",
    fields: [
      h("p", { class: "caution" }, damage),
      reasonField("Reason", true),
      !isControl && field("Highest ticket that the target has seen (optional)", { name: "last", type: "number", min: 1 }),
    ],
    confirm: "Recover",
  }, ({ reason, last }) => post(`v1/lanes/${lane}/recover`, { reason, last_ticket: Number(last ?? 0) }));
}

/**
 * @param {Session} session
 * @param {() => void} done
 */
export function revoke(session, done) {
  ask({
    title: `Revoke this session of ${session.agent}?`,
    text: "Its grants end, its unsent tickets are cancelled, and its further calls are refused.",
    fields: [reasonField()],
    confirm: "Revoke",
  }, (values) => post(`v1/sessions/${encodeURIComponent(session.id)}/revoke`, values).then(done));
}
