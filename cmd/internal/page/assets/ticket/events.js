// The words for an event, in a ticket's story and in Activity.

import { excerpt } from "../widgets/text.js";

/** @import { LogEvent } from "../core/types.js" */

/** @type {Record<string, string>} */
const looks = {
  accepted: "pending", previewed: "pending", reopened: "pending", endorsed: "approved", approved: "approved", dispatched: "dispatched", polled: "dispatched",
  succeeded: "succeeded", failed: "failed", unknown: "unknown",
};

/** @type {Record<string, string>} */
const findings = { succeeded: "true", failed: "false", unknown: "could not tell" };

/** @param {LogEvent} e */
export const eventLook = (e) => looks[(e.event === "outcome" && e.outcome) || e.event] ?? "stopped";

/** @param {LogEvent} e */
export const eventName = (e) => (e.event === "outcome" ? `outcome: ${e.outcome}` : e.event);

/** @param {LogEvent} e */
export const eventActor = (e) => (e.via && e.via !== e.actor ? `${e.actor} via ${e.via}` : e.actor ?? "");

/** @param {LogEvent} e */
export const eventDetails = (e) => [
  e.resolution,
  e.event === "checked" && findings[e.outcome ?? ""],
  e.waiting_for !== undefined && `${e.event === "previewed" ? "behind" : "waiting for"} ${e.waiting_for}`,
  e.attempt !== undefined && `attempt ${e.attempt}`,
  e.status !== undefined && `status ${e.status}`,
  e.exit_code !== undefined && `exit status ${e.exit_code}`,
  e.progress && excerpt(e.progress),
];
