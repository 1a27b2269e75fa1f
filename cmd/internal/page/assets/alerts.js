// Telling a reviewer who is not looking: a screen reader's log, and the browser's notifications.

import { byId } from "./core/dom.js";
import { go, hrefOf } from "./core/routes.js";
import { allRows, onRow, refOf } from "./core/store.js";
import { duration, until } from "./core/time.js";
import { headline } from "./ticket/words.js";
import { announce, toast } from "./widgets/dialog.js";
import { plain } from "./widgets/text.js";

/** @import { Row } from "./core/types.js" */

const SETTING = "inturn-notify";
const WARNING_MS = 5 * 60_000; // as in package notices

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
 * @param {Row} row
 */
function notify(title, row) {
  if (!isOn() || document.hasFocus()) return;
  // One for each lane, so that a burst of cards does not become a burst of notifications.
  new Notification(title, { body: `${row.caller} → ${row.target}: ${plain(row.line)}`, tag: row.lane }).onclick = () => {
    focus();
    go(hrefOf({ view: "inbox", ticket: refOf(row) }));
  };
}

/**
 * @param {Row} row
 * @param {Row} [before]
 */
function report(row, before) {
  const needsPerson = row.quorum || row.state === "unknown" || before?.state === "unknown";
  if (!needsPerson || (before?.state === row.state && before.votes === row.votes)) return;
  announce(`${refOf(row)}: ${headline(row)}`);
  if (row.state === "unknown") notify(`${row.lane} is held by ${row.ticket}`, row);
  else if (row.mine && !before) notify(`${refOf(row)} needs a decision`, row);
}

/** @param {Row} row */
function isExpiring({ mine, accepted_at, expires_at }) {
  if (!mine || !expires_at) return false;
  const left = until(expires_at);
  return left < WARNING_MS && left < (Date.parse(expires_at) - Date.parse(accepted_at)) / 5;
}

function warnOfExpiry() {
  const rows = allRows().filter(isExpiring);
  for (const row of rows.filter((row) => !expiring.has(refOf(row)))) {
    const warning = `${refOf(row)} expires in ${duration(until(row.expires_at ?? ""))}`;
    announce(warning);
    notify(warning, row);
  }
  expiring = new Set(rows.map(refOf));
}

export function startAlerts() {
  // Browsers on phones, and pages served in the clear from another host, have no notifications.
  button.hidden = !isSecureContext || !("Notification" in window);
  button.ariaPressed = String(isOn());
  button.addEventListener("click", toggle);
  onRow(report);
  setInterval(warnOfExpiry, 1000);
}
