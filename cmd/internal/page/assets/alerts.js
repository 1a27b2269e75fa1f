// Telling a reviewer who is not looking: a screen reader's log, and the browser's notifications.

import { openTicket } from "./board.js";
import { announce, toast } from "./dialog.js";
import { byId } from "./dom.js";
import { headline } from "./states.js";
import { allCards, onTicket, store } from "./store.js";
import { plain } from "./text.js";
import { duration, until } from "./time.js";

/** @import { Ticket } from "./types.js" */

const SETTING = "inturn-notify";
const WARNING_MS = 5 * 60_000; // as in package notices
const BODY_CHARACTERS = 200;

const button = byId("notify");
/** @type {Set<string>} */
let expiring = new Set();

const isOn = () => localStorage.getItem(SETTING) === "on" && Notification.permission === "granted";

async function toggle() {
  const on = !isOn() && (await Notification.requestPermission()) === "granted";
  if (Notification.permission === "denied") toast("The browser blocks notifications from this page. Allow them in its site settings.");
  localStorage.setItem(SETTING, on ? "on" : "off");
  button.ariaPressed = String(on);
}

/**
 * @param {string} title
 * @param {Ticket} t
 */
function notify(title, t) {
  if (!isOn() || document.hasFocus()) return;
  const call = t.request.command ?? `${t.request.method} ${t.request.path}`;
  const shown = plain(call.slice(0, BODY_CHARACTERS)) + (call.length > BODY_CHARACTERS ? "… (shortened)" : "");
  // One for each lane, so that a burst of cards does not become a burst of notifications.
  new Notification(title, { body: `${t.caller} → ${t.request.target}: ${shown}`, tag: t.lane }).onclick = () => {
    focus();
    openTicket(t.ref);
  };
}

/**
 * @param {Ticket} t
 * @param {Ticket} [before]
 */
function report(t, before) {
  const lane = store.lanes.get(t.lane);
  const needsPerson = t.quorum || t.state === "unknown" || t.resolution;
  const unchanged = before?.state === t.state && before.endorsed_by?.length === t.endorsed_by?.length;
  if (!store.loaded || !lane || !needsPerson || unchanged) return;
  announce(`${t.ref}: ${headline(t, { lane, status: store.status })}`);
  if (t.state === "unknown") notify(`${t.lane} is held by ${t.ticket}`, t);
  else if (t.state === "pending" && !before) notify(`${t.ref} needs a decision`, t);
}

/** @param {Ticket} t */
function isExpiring({ state, changed_at, expires_at }) {
  if (state !== "pending" || !expires_at) return false;
  return until(expires_at) < Math.min(WARNING_MS, (Date.parse(expires_at) - Date.parse(changed_at)) / 5);
}

function warnOfExpiry() {
  const cards = [...allCards()].filter(isExpiring);
  for (const t of cards.filter(({ ref }) => !expiring.has(ref))) {
    const warning = `${t.ref} expires in ${duration(until(t.expires_at ?? ""))}`;
    announce(warning);
    notify(warning, t);
  }
  expiring = new Set(cards.map(({ ref }) => ref));
}

export function startAlerts() {
  // Browsers on phones, and pages served in the clear from another host, have no notifications.
  button.hidden = !isSecureContext || !("Notification" in window);
  button.ariaPressed = String(isOn());
  button.addEventListener("click", toggle);
  onTicket(report);
  setInterval(warnOfExpiry, 1000);
}
