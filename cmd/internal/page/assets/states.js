// The words for where a ticket and a lane stand.

import { count } from "./dom.js";
import { plain } from "./text.js";
import { since } from "./time.js";

/** @import { Act, Lane, Status, Ticket } from "./types.js" */

/**
 * What a ticket's words depend on, besides the ticket.
 * @typedef {{lane: Lane, status: Status}} Setting
 */

/** @param {Ticket} t */
export const isUnsent = (t) => t.state === "pending" || t.state === "approved";

/** @param {Ticket} t */
export const isOpen = (t) => isUnsent(t) || t.state === "dispatched" || t.state === "unknown";

/**
 * Reports whether the target took the call and has not said that the work is done.
 * @param {Ticket} t
 */
function isUnfinished(t) {
  if (t.state === "dispatched") return Boolean(t.poll);
  return t.state === "succeeded" && t.result?.status === 202 && !t.poll && !t.resolution;
}

/** @param {Ticket} t */
export const stateName = (t) => (isUnfinished(t) ? "accepted, not finished" : t.state);

/**
 * Returns the name of the colour and icon for a ticket.
 * @param {Ticket} t
 */
export function look(t) {
  if (isUnfinished(t)) return "dispatched";
  return isOpen(t) || t.state === "succeeded" || t.state === "failed" ? t.state : "stopped";
}

/**
 * Returns the head that a ticket waits behind, or 0. It goes by the lane, because the feed does
 * not resend every card when the head changes.
 * @param {Ticket} t
 * @param {Lane} lane
 */
export const ahead = (t, lane) => (isUnsent(t) && lane.head && lane.head < t.ticket ? lane.head : 0);

/**
 * @param {Ticket} t
 * @param {Setting} setting
 */
export function headline(t, { lane }) {
  if (isUnfinished(t)) return "Accepted, not finished";
  switch (t.state) {
    case "pending":
      return (t.quorum ?? 1) > 1 ? `Needs a decision: ${votes(t)} of ${t.quorum} approvals` : "Needs a decision";
    case "approved":
      return ahead(t, lane) ? `Approved, waiting for ${ahead(t, lane)}` : "Approved, not sent yet";
    case "dispatched":
      return "Sent, waiting for the answer";
    case "unknown":
      return "Sent, outcome unknown";
    default:
      return t.state[0].toUpperCase() + t.state.slice(1);
  }
}

/** @param {Ticket} t */
const votes = (t) => t.endorsed_by?.length ?? 0;

/**
 * Says what a ticket waits for, what an approval would do, or how it ended.
 * @param {Ticket} t
 * @param {Setting} setting
 */
export function explanation(t, setting) {
  switch (t.state) {
    case "pending":
      return (votes(t) ? `Approved by ${t.endorsed_by?.join(", ")}. ` : "") + forecast(t, setting);
    case "approved":
      return `Not sent yet: ${obstacle(t, setting) || "it goes next"}. ${describeAct("Approved", t.decision)}`;
    case "dispatched":
      return t.poll?.status ? `The target reports “${plain(t.poll.status)}”. ${t.note}` : t.note;
    case "unknown":
      return "It may or may not have been applied. The lane is held until a reviewer resolves it.";
    case "succeeded":
    case "failed":
    case "abandoned":
      return t.resolution ? describeAct(`Resolved as ${t.resolution.as}`, t.resolution) : `${answer(t)} ${describeAct("Approved", t.decision)}`;
    case "expired":
      return "Its time ran out. It was never sent.";
    default:
      return `Never sent. ${describeAct(headline(t, setting), t.decision)}`;
  }
}

/**
 * @param {Ticket} t
 * @param {Setting} setting
 */
function forecast(t, setting) {
  if (!mayDecide(t, setting.status)) return `Only ${t.reviewers?.join(", ")} may decide it.`;
  const reason = obstacle(t, setting);
  return reason ? `Approving will not send it yet: ${reason}.` : `Approving sends it to ${t.request.target} at once.`;
}

/**
 * Says why a ticket would not be sent if this reviewer approved it now, or returns "".
 * @param {Ticket} t
 * @param {Setting} setting
 */
export function obstacle(t, { lane, status }) {
  const missing = (t.quorum ?? 1) - votes(t) - (t.endorsed_by?.includes(status.name) ? 0 : 1);
  if (t.state === "pending" && missing > 0) return `it needs ${count(missing, "other reviewer")}`;
  if (ahead(t, lane)) return `${ahead(t, lane)} must finish first`;
  if (status.damage || lane.damage) return "the log is damaged";
  if (status.paused) return "the gateway is paused";
  if (lane.paused) return "the lane is paused";
  if (t.after) return `it goes only after ${t.after.join(", ")} succeeded`;
  return "";
}

/** @param {Ticket} t */
function answer(t) {
  if (t.poll?.status) return `The target reported “${plain(t.poll.status)}”.`;
  if (isUnfinished(t)) return "The target answered 202 and may still be at work.";
  if (t.result?.status) return `The target answered ${t.result.status}.`;
  return t.result?.exit_code === undefined ? "The target gave no answer." : `The command exited with ${t.result.exit_code}.`;
}

/**
 * Says who did something, how and why.
 * @param {string} verb
 * @param {Act} [act]
 */
export function describeAct(verb, act) {
  if (!act) return "";
  if (act.grant) return `${verb} under a grant.`;
  const how = act.via === act.by ? "" : ` via ${act.via}`;
  return `${verb} by ${act.by}${how}${act.reason ? `: “${plain(act.reason)}”` : "."}`;
}

/** @type {Record<string, string>} */
const headDoings = {
  pending: "undecided",
  approved: "approved but unsent",
  dispatched: "at the target",
  unknown: "sent, outcome unknown",
};

/**
 * Says what a lane is doing, and what holds it up.
 * @param {Lane} lane
 */
export function describeLane(lane) {
  if (lane.damage) return "Stopped: its log is damaged. It sends nothing until a reviewer recovers it.";
  const paused = lane.paused ? "Paused. " : "";
  if (!lane.open) return `${paused}No open tickets. The last was ${lane.last_ticket}.`;
  if (!lane.head) return `${paused}Reads wait for no other ticket. ${lane.open} open.`;
  const waiting = lane.open > 1 ? ` ${lane.open - 1} waiting.` : "";
  const [time, doing] = [since(lane.head_since ?? ""), headDoings[lane.head_state ?? ""]];
  return paused + (lane.held ? `Held by ${lane.head} for ${time}: ${doing}.` : `Ticket ${lane.head} has been ${doing} for ${time}.`) + waiting;
}

/**
 * Reports whether the action lets this reviewer decide the ticket.
 * @param {Ticket} t
 * @param {Status} status
 */
export const mayDecide = (t, status) => t.reviewers?.includes(status.name) ?? true;
