// Starts the page, and shows what the URL names.

import { startAlerts } from "./alerts.js";
import { byId } from "./core/dom.js";
import { follow } from "./core/feed.js";
import { currentRoute, onRoute } from "./core/routes.js";
import { startKeys } from "./keys.js";
import { ensureSignedIn, leave } from "./login.js";
import { startTopBar } from "./topbar.js";
import { showActivity } from "./views/activity.js";
import { showDetail } from "./views/detail.js";
import { showHistory } from "./views/history.js";
import { showInbox } from "./views/inbox.js";
import { showSessions } from "./views/sessions.js";
import { dialog } from "./widgets/dialog.js";

const views = { inbox: showInbox, history: showHistory, sessions: showSessions, activity: showActivity };

function show() {
  const route = currentRoute();
  dialog.close(); // what it asks about is leaving the screen
  for (const link of document.querySelectorAll("nav a")) {
    const view = link.getAttribute("data-view") ?? "";
    byId(view).hidden = view !== route.view;
    link.ariaCurrent = view === route.view ? "page" : null;
  }
  showDetail(route);
  views[route.view](route);
  const whole = /** @type {HTMLElement | null} */ (document.querySelector(".whole:not([hidden], :focus-within)"));
  whole?.focus({ preventScroll: true }); // so that the keys scroll it
}

await ensureSignedIn();
const signedOut = follow();
byId("app").hidden = false;
startTopBar();
startAlerts();
startKeys();
onRoute(show);
show();
signedOut.then(leave);
