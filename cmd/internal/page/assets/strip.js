// The line under the top bar, which says how the gateway as a whole stands.

import { recover, togglePause } from "./decisions.js";
import { announce } from "./dialog.js";
import { buttonById, byId, count, enable, setText } from "./dom.js";
import { CONTROL_LANE, allCards, onChange, store } from "./store.js";
import { stamp } from "./time.js";

const strip = byId("strip");
const action = buttonById("gateway-action");

/**
 * @param {number} pending
 * @returns {[condition: string, text: string]}
 */
function describe(pending) {
  const { status, offlineSince, lanes } = store;
  if (offlineSince) return ["blocked", `Disconnected since ${stamp(offlineSince)}. Decisions are off.`];
  if (status.damage) return ["blocked", "The gateway’s own log is damaged. Nothing is sent."];
  if (status.paused) return ["paused", "The gateway is paused. Nothing is sent."];
  const blocked = [...lanes.values()].filter((lane) => lane.held || lane.damage).length;
  return ["live", `Live · ${count(pending, "card")} to decide${blocked ? ` · ${count(blocked, "lane")} held` : ""}`];
}

function render() {
  const { status, offlineSince } = store;
  let pending = 0;
  for (const card of allCards()) if (card.state === "pending") pending++;
  const [condition, text] = describe(pending);
  if (strip.dataset.condition && strip.dataset.condition !== condition) announce(text);
  strip.dataset.condition = condition;
  document.title = pending ? `(${pending}) inturn` : "inturn";
  setText(byId("strip-text"), text);
  setText(byId("reviewer"), status.name);
  setText(action, status.damage ? "Recover…" : status.paused ? "Resume all…" : "Pause all…");
  enable(action, !offlineSince);
}

export function startStrip() {
  onChange(render);
  action.addEventListener("click", () => {
    const { damage, paused } = store.status;
    if (damage) recover(CONTROL_LANE, damage);
    else togglePause("", paused);
  });
}
