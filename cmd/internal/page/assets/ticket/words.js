// The words for where a ticket stands. They go by the lane in the store, because the feed does not
// send every ticket again when a lane gets a new head.

import { capitalized, count } from "../core/dom.js";
import { isOpen, isUnsent, laneNamed, store } from "../core/store.js";
import { plain, startOf } from "../widgets/text.js";

/** @import { Act, Row, Ticket } from "../core/types.js" */

const REASON_CHARACTERS = 80; // the story has the rest

const names = new Intl.ListFormat("en-GB");

/**
 * Returns the name of the colour and icon for a ticket.
 * @param {Row | Ticket} t
 */
export function look(t) {
  if (t.unfinished) return "dispatched";
  return isOpen(t) || t.state === "succeeded" || t.state === "failed" ? t.state : "stopped";
}

/**
 * Returns the head that a ticket waits behind, or 0.
 * @param {Row | Ticket} t
 */
export function ahead(t) {
  const { head = 0 } = laneNamed(t.lane);
  return isUnsent(t) && head < t.ticket ? head : 0;
}

/** @param {Row | Ticket} t */
const votes = (t) => ("ref" in t ? t.endorsed_by?.length : t.votes) ?? 0;

/** @param {Row | Ticket} t */
export function headline(t) {
  if (t.unfinished) return "Accepted, not finished";
  switch (t.state) {
    case "pending":
      if (t.reopened && !votes(t)) return "Reopened: needs a new decision";
      return (t.quorum ?? 1) > 1 ? `Needs a decision: ${votes(t)} of ${t.quorum} approvals` : "Needs a decision";
    case "approved":
      return ahead(t) ? `Approved, waiting for ${ahead(t)}` : "Approved, not sent yet";
    case "dispatched":
      return "Sent, waiting for the answer";
    case "unknown":
      return "Sent, outcome unknown";
    default:
      return capitalized(t.state);
  }
}

/**
 * Is headline for the little room in a row. The commonest state, waiting for this reviewer, needs no word.
 * @param {Row} row
 */
export function shortState(row) {
  if (row.unfinished) return "not finished";
  switch (row.state) {
    case "pending":
      return (row.quorum ?? 1) > 1 ? `${votes(row)} of ${row.quorum}` : row.reopened ? "reopened" : row.mine ? "" : "pending";
    case "approved":
      return ahead(row) ? `waiting for ${ahead(row)}` : "not sent yet";
    case "dispatched":
      return "sent";
    default:
      return row.state;
  }
}

/** @param {Ticket} t */
export const hasVoted = (t) => t.endorsed_by?.includes(store.status.name) ?? false;

/**
 * Says what a ticket waits for, what an approval would do, or how it ended.
 * @param {Ticket} t
 */
export function explanation(t) {
  switch (t.state) {
    case "pending":
      return (votes(t) ? `Approved by ${names.format(t.endorsed_by ?? [])}. ` : "") + forecast(t);
    case "approved":
      return `Not sent yet: ${obstacle(t) || "it goes next"}. ${approval(t)}`;
    case "dispatched":
      return t.poll?.status ? `The target reports “${short(t.poll.status)}”. ${t.note}` : `${t.note} ${approval(t)}`;
    case "unknown":
      return `It may or may not have been applied. The lane is held until a reviewer resolves it. ${refusal(t)}`;
    case "succeeded":
    case "failed":
    case "abandoned":
      return t.resolution ? describeAct(`Resolved as ${t.resolution.as}`, t.resolution) : `${answer(t)} ${approval(t)}`;
    case "expired":
      return "Its time ran out. It was never sent.";
    default:
      return `Never sent. ${describeAct(capitalized(t.state), t.decision)}`;
  }
}

/** @param {Ticket} t */
const refusal = (t) => (t.refusal ? `${capitalized(t.refusal)}.` : "");

/** @param {Ticket} t */
function forecast(t) {
  if (t.refusal) return refusal(t);
  if (t.previewing) return "It can be approved once its preview is here.";
  const reason = obstacle(t);
  if (hasVoted(t)) return `${capitalized(reason)}.`;
  return reason ? `Approving will not send it yet: ${reason}.` : `Approving sends it to ${t.request.target} at once${t.preview?.compared ? ", if the resource is still as shown" : ""}.`;
}

/**
 * Says why a ticket would not be sent if this reviewer approved it now, or returns "".
 * @param {Ticket} t
 */
export function obstacle(t) {
  const { status } = store;
  const lane = laneNamed(t.lane);
  const missing = (t.quorum ?? 1) - votes(t) - (hasVoted(t) ? 0 : 1);
  if (t.state === "pending" && missing > 0) return `it needs ${count(missing, "other reviewer")}`;
  if (ahead(t)) return `${ahead(t)} must finish first`;
  if (status.damage || lane.damage) return "the log is damaged";
  if (status.paused) return "the gateway is paused";
  if (status.draining) return "the gateway is being drained for a restart";
  if (lane.paused) return "the lane is paused";
  if (t.after) return `it goes only after ${t.after.join(", ")} succeeded`;
  return "";
}

/** @param {Ticket} t */
function answer(t) {
  if (t.poll?.status) return `The target reported “${short(t.poll.status)}”.`;
  if (!t.verdict) return t.erased ? "Its answer has been erased." : "The target gave no answer.";
  return `The target answered with ${t.verdict}${t.unfinished ? " and may still be at work" : ""}.`;
}

/** @param {Ticket} t */
function approval({ decision, endorsed_by = [] }) {
  if (decision?.grant) return "Approved under a grant.";
  const voters = [...new Set([...endorsed_by, decision?.by ?? ""])];
  return voters.length > 1 ? `Approved by ${names.format(voters)}.` : describeAct("Approved", decision);
}

/** @param {string} text */
const short = (text) => plain(startOf(text, REASON_CHARACTERS)) + (text.length > REASON_CHARACTERS ? "…" : "");

/**
 * Says who did something, how and why.
 * @param {string} verb
 * @param {Act} [act]
 */
export function describeAct(verb, act) {
  if (!act) return "";
  const how = act.via === act.by ? "" : ` via ${act.via}`;
  return `${verb} by ${act.by}${how}${act.reason ? `: “${short(act.reason)}”` : "."}`;
}
