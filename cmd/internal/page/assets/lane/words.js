// The words for where a lane stands.

import { count } from "../core/dom.js";
import { hrefOf } from "../core/routes.js";
import { since } from "../core/time.js";
import { plain } from "../widgets/text.js";

/** @import { Lane, LogEvent } from "../core/types.js" */

/** @type {Record<string, string>} */
const headDoings = { pending: "undecided", approved: "approved but unsent", dispatched: "at the target" };

/** @param {Lane} lane */
export const laneLook = (lane) => (lane.damage || lane.held ? "unknown" : lane.paused ? "approved" : "");

/**
 * Returns the place where a held or damaged lane is set going again.
 * @param {Lane} lane
 */
export const hrefOfTrouble = ({ lane, head, damage }) => hrefOf(damage ? { view: "inbox", lane } : { view: "inbox", ticket: `${lane}:${head}` });

/** @param {LogEvent} [pause] */
export function describePause(pause) {
  if (!pause) return "Paused.";
  return `Paused by ${pause.actor}${pause.reason ? `: “${plain(pause.reason)}”` : "."}`;
}

/**
 * Says what holds a lane up, or returns "".
 * @param {Lane} lane
 */
export function describeTrouble(lane) {
  if (lane.damage) return "Stopped: its log is damaged.";
  const held = lane.held && `Held by ${lane.head} for ${since(lane.head_since ?? "")}: outcome unknown.`;
  return [held, lane.paused && describePause(lane.pause)].filter(Boolean).join(" ");
}

/**
 * Says what a lane is doing.
 * @param {Lane} lane
 */
export function describeLane(lane) {
  if (!lane.open) return "No open tickets.";
  if (!lane.head) return `Reads wait for no other ticket. ${lane.open} open.`;
  const waiting = lane.open > 1 ? `${count(lane.open - 1, "ticket")} behind the head.` : "";
  return lane.held ? waiting : `Ticket ${lane.head} has been ${headDoings[lane.head_state ?? ""]} for ${since(lane.head_since ?? "")}. ${waiting}`;
}
