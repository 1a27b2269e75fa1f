// What a reviewer can do to a lane or to the whole gateway. Each asks first.

import { post } from "../core/api.js";
import { count, h } from "../core/dom.js";
import { CONTROL_LANE, isUnsent, laneNamed, rowsOf, store } from "../core/store.js";
import { ask, choice, field, reasonField, toast } from "../widgets/dialog.js";

/**
 * Asks for a range of a lane to stop. It suggests all that have not been sent.
 * @param {string} lane
 */
export function stopRange(lane) {
  const unsent = rowsOf(lane).filter(isUnsent);
  const number = { type: "number", min: 1, required: true };
  ask({
    title: `Stop a range in ${lane}`,
    text: "Approved tickets behind the range may go at once.",
    fields: [
      h("div", { class: "pair" },
        field("From ticket", { ...number, name: "from", value: unsent[0]?.ticket }),
        field("To ticket", { ...number, name: "to", value: unsent.at(-1)?.ticket })),
      choice({ name: "how", value: "cancel", checked: true }, "Cancel them all", "The pending and the approved ones will never be sent."),
      choice({ name: "how", value: "reject" }, "Reject only the pending ones", "The approved ones in the range are sent, perhaps at once."),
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

/** @param {string} lane "" for the whole gateway */
function afterResuming(lane) {
  if (!lane) return "Approved tickets are sent in their turn, starting now, except in lanes that are paused or held.";
  if (store.status.paused) return "Nothing goes yet, because the whole gateway is paused.";
  if (store.status.damage) return "Nothing goes yet, because the gateway’s own log is damaged.";
  if (laneNamed(lane).held) return `Nothing goes yet, because ticket ${laneNamed(lane).head} holds the lane.`;
  return "Approved tickets are sent in their turn, starting now.";
}

/**
 * @param {string} lane "" for the whole gateway
 * @param {boolean} paused whether it is paused now
 */
export function togglePause(lane, paused) {
  const verb = paused ? "Resume" : "Pause";
  ask({
    title: `${verb} ${lane || "the gateway"}?`,
    text: paused ? afterResuming(lane) : "Nothing new is sent until a reviewer resumes. Calls in flight finish, and tickets can still be decided.",
    fields: [reasonField()],
    confirm: verb,
  }, (values) => post(`v1/${lane && `lanes/${encodeURIComponent(lane)}/`}${verb.toLowerCase()}`, values));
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
