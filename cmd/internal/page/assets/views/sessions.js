// Sessions: each agent's sessions, with their processes, calls and grants.

import { explain, get, post } from "../core/api.js";
import { arrange, byId, count, definitions, h, inUse, joined, paint, setText } from "../core/dom.js";
import { hrefOf, ticketLink } from "../core/routes.js";
import { hasRole, isLive, store } from "../core/store.js";
import { stamp } from "../core/time.js";
import { describeProcess } from "../ticket/parts.js";
import { ask, dialog, reasonField } from "../widgets/dialog.js";
import { describeParams, quoted } from "../widgets/text.js";
import { refreshUnreviewed } from "./unreviewed.js";

/** @import { Route } from "../core/routes.js" */
/** @import { Grant, Session } from "../core/types.js" */

const SESSIONS_AT_A_TIME = 50;
const REFRESH_MS = 1000;

const view = byId("sessions");
const list = byId("session-list");
const more = byId("more-sessions");
/** @type {Map<string, HTMLElement>} */
let items = new Map();
let limit = SESSIONS_AT_A_TIME;
/** @type {string | undefined} the id of the one session that is asked for */
let only;

/** @param {Route} route */
export function showSessions({ session }) {
  if (only !== session) list.replaceChildren();
  only = session;
  byId("all-sessions").hidden = !only;
  refresh();
}

/** @returns {Promise<{sessions: Session[], next?: string}>} */
const read = async () => (only ? { sessions: [await get("agent-session", { id: only })] } : get("v1/sessions", { limit: String(limit) }));

/** Brings the list up to date. A new session waits while it would push another from under the pointer. */
async function refresh() {
  const asked = only;
  const page = await Promise.all([read(), refreshUnreviewed()]).then(([found]) => found, explain);
  if (asked !== only) return;
  setText(byId("sessions-error"), typeof page === "string" ? page : "");
  if (typeof page === "string") return;
  const next = new Map();
  for (const session of page.sessions) {
    const item = items.get(session.id) ?? h("li", { class: "panel session" });
    paint(item, JSON.stringify([session, mayRevokeAny()]), () => describe(session));
    next.set(session.id, item);
  }
  if (!list.childElementCount || !(inUse(list) || dialog.open)) {
    items = next;
    arrange(list, [...items.values()]);
  }
  more.hidden = !page.next;
  byId("no-sessions").hidden = page.sessions.length > 0;
}

// A session may reach into any lane.
const mayRevokeAny = () => hasRole("review") && !store.status.lanes;

/** @param {Session} session */
function describe(session) {
  const { id, agent, name, processes = [], state, calls, recent, grants = [] } = session;
  // A session that has ended may have left approved tickets, which revoking it cancels.
  const mayRevoke = state !== "revoked" && name && mayRevokeAny();
  return [
    h("header", {},
      h("h3", {}, agent), h("span", { class: "badge", "data-look": state === "active" ? "pending" : "stopped" }, state),
      h("a", { class: "quiet", href: hrefOf({ view: "activity", query: { session: id } }) }, "Activity"),
      mayRevoke && h("button", { class: "quiet revoke", onclick: () => revoke(session) }, "Revoke…")),
    definitions([
      ["Session", [name ? quoted(name) : "calls that named no session"]],
      [processes.length > 1 ? "Processes" : "Process", processes.map((p) => h("p", {}, describeProcess(p), processes.length > 1 && `: ${count(p.calls, "call")}`))],
      ["Calls", [`${count(calls, "call")}, from ${stamp(session.first_call)} to ${stamp(session.last_call)}`]],
      ["Latest", joined(recent.map((ref) => ticketLink(ref)), ", ")],
      ["Grants", grants.map(describeGrant)],
    ]),
  ];
}

/** @param {Grant} grant */
function describeGrant({ action, params = {}, lane, by, until }) {
  const scope = describeParams(params);
  return h("p", {}, h("strong", {}, action ?? "A whole job"), scope && " with ", scope && quoted(scope), ` in ${lane}, by ${by}, until ${stamp(until)}`);
}

/** @param {Session} session */
function revoke({ id, agent }) {
  ask({
    title: `Revoke this session of ${agent}?`,
    text: "Its grants end, its unsent tickets are cancelled, and its further calls are refused.",
    fields: [reasonField()],
    confirm: "Revoke",
  }, (values) => post(`v1/sessions/${encodeURIComponent(id)}/revoke`, values).then(refresh));
}

more.addEventListener("click", () => {
  limit += SESSIONS_AT_A_TIME;
  refresh();
});
setInterval(() => view.hidden || document.hidden || !isLive() || refresh(), REFRESH_MS);
