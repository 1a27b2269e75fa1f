// Starts the page and switches between its views.

import { refreshActivity, showActivity } from "./activity.js";
import { startAlerts } from "./alerts.js";
import { Problem, pageKey } from "./api.js";
import { openTicket, showBoard } from "./board.js";
import { toast } from "./dialog.js";
import { byId } from "./dom.js";
import { follow } from "./feed.js";
import { onKey, showHelp } from "./keys.js";
import { leave, linkCode, signIn, signOut } from "./login.js";
import { refreshSessions } from "./sessions.js";
import { onChange, store } from "./store.js";
import { startStrip } from "./strip.js";

// Sessions and Activity trail the log a little, so they ask again rather than follow the feed.
const REFRESH_MS = 1000;

function route() {
  const { pathname, searchParams } = new URL(location.hash.slice(1), location.origin);
  const [, name, ref] = pathname.split("/");
  const current = name === "sessions" || name === "activity" ? name : "lanes";
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.getAttribute("href")?.slice("#/".length) ?? "";
    byId(view).hidden = view !== current;
    link.ariaCurrent = view === current ? "page" : null;
  }
  if (current === "lanes") showBoard();
  if (current === "activity") showActivity(searchParams);
  if (name === "tickets") openTicket(decodeURIComponent(ref));
  refresh().catch((error) => error instanceof Problem && toast(error.message));
}

async function refresh() {
  if (!byId("sessions").hidden) await refreshSessions();
  if (!byId("activity").hidden) await refreshActivity();
}

/**
 * A link to a ticket opens it without leaving the view, where that can be done.
 * @param {MouseEvent} event
 */
function followTicketLink(event) {
  const ref = /** @type {Element} */ (event.target).getAttribute("data-ticket");
  if (!ref || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openTicket(ref);
}

async function start() {
  addEventListener("hashchange", () => (linkCode() ? location.reload() : store.loaded && route()));
  if (linkCode() || !pageKey.get()) await signIn();
  byId("desk").hidden = false;
  startStrip();
  startAlerts();
  addEventListener("keydown", onKey);
  addEventListener("click", followTicketLink);
  byId("help").addEventListener("click", showHelp);
  byId("sign-out").addEventListener("click", signOut);
  new Promise((resolve) => onChange(() => store.loaded && resolve(undefined))).then(route);
  // A failure here is a lost connection, which the strip reports.
  setInterval(() => document.hidden || store.offlineSince || refresh().catch(() => {}), REFRESH_MS);
  await follow();
  leave();
}

start();
