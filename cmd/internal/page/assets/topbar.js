// The top bar, which says how the gateway as a whole stands.

import { buttonById, byId, count, enable, h, joined, offer, paint, setText } from "./core/dom.js";
import { hrefOf } from "./core/routes.js";
import { CONTROL_LANE, allRows, hasRole, isLive, onChange, store } from "./core/store.js";
import { stamp } from "./core/time.js";
import { recover, togglePause } from "./lane/commands.js";
import { describePause, hrefOfTrouble } from "./lane/words.js";
import { announce } from "./widgets/dialog.js";

const banner = byId("banner");
const action = buttonById("gateway-action");
let timer = 0;

/** @returns {[look: string, text: string]} */
function trouble() {
  const { status, offlineSince } = store;
  if (offlineSince) return ["unknown", `Disconnected since ${stamp(offlineSince)}. Decisions are off.`];
  if (status.damage) return ["unknown", "The gateway’s own log is damaged. Nothing is sent."];
  if (status.paused) return ["approved", `The gateway sends nothing. ${describePause(status.pause)}`];
  if (status.draining) return ["approved", "The gateway is being drained for a restart, and sends nothing new."];
  return ["", ""];
}

function render() {
  timer = 0;
  const { status } = store;
  const [look, text] = trouble();
  if (text && text !== banner.textContent) announce(text);
  banner.dataset.look = look;
  setText(banner, text);

  const mine = allRows().filter((row) => row.mine).length;
  const stopped = [...store.lanes.values()].filter((lane) => lane.held || lane.damage);
  const href = stopped.length ? hrefOfTrouble(stopped[0]) : "";
  document.title = mine ? `(${mine}) inturn` : "inturn";
  byId("status").dataset.live = String(isLive());
  paint(byId("status"), [isLive(), mine, stopped.length, href].join(), () => joined([
    isLive() ? "Live" : "Offline",
    mine > 0 && h("a", { href: hrefOf({ view: "inbox", query: { show: "mine" } }) }, `${count(mine, "ticket")} to decide`),
    href && h("a", { href, class: "error" }, `${count(stopped.length, "lane")} held`),
  ], " · "));

  setText(byId("reviewer"), status.name);
  const label = status.damage ? hasRole("admin") && "Recover…" : status.may_toggle && (status.paused ? "Resume all…" : "Pause all…");
  offer(action, !status.lanes && label);
  enable(action, isLive());
}

export function startTopBar() {
  onChange(() => (timer ||= setTimeout(render))); // a hidden tab has no frames, and its title still counts
  action.addEventListener("click", () => {
    const { damage, paused } = store.status;
    if (damage) recover(CONTROL_LANE, damage);
    else togglePause("", paused);
  });
}
