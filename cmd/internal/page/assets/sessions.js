// The Sessions view.

import { get } from "./api.js";
import { revoke } from "./decisions.js";
import { dialog } from "./dialog.js";
import { byId, count, h, inUse, joined, paint, ticketLink } from "./dom.js";
import { definitions, describeProcess } from "./request.js";
import { describeParams, quoted } from "./text.js";
import { stamp } from "./time.js";

/** @import { Grant, Session } from "./types.js" */

const SESSIONS_AT_A_TIME = 50;

const list = byId("session-list");
const more = byId("more-sessions");
/** @type {Map<string, HTMLElement>} */
const rows = new Map();
let limit = SESSIONS_AT_A_TIME;

/** Brings the list up to date. A new session waits while it would push a row from under the pointer. */
export async function refreshSessions() {
  /** @type {{sessions: Session[], next?: string}} */
  const { sessions, next } = await get("v1/sessions", { limit: String(limit) });
  for (const session of sessions) {
    const row = rows.get(session.id) ?? h("li", { class: "panel session", tabindex: -1 });
    rows.set(session.id, row);
    paint(row, JSON.stringify(session), () => describe(session));
  }
  if (!list.childElementCount || !(inUse(list) || dialog.open)) {
    const ids = sessions.map(({ id }) => id);
    for (const id of rows.keys()) if (!ids.includes(id)) rows.delete(id);
    paint(list, ids.join(), () => ids.map((id) => rows.get(id)));
  }
  more.hidden = !next;
  byId("no-sessions").hidden = sessions.length > 0;
}

/** @param {Session} session */
function describe(session) {
  const { id, agent, name, process, state, calls, recent, grants = [] } = session;
  const onclick = () => revoke(session, refreshSessions);
  return [
    h("header", {},
      h("h3", {}, agent), h("span", { class: "badge", "data-look": state === "active" ? "pending" : "stopped" }, state),
      h("a", { class: "quiet", href: `#/activity?${new URLSearchParams({ session: id })}` }, "Activity"),
      state === "active" && name && h("button", { class: "quiet revoke", onclick }, "Revoke…")),
    definitions([
      ["Session", [name ? quoted(name) : "calls that named no session"]],
      ["Process", process ? describeProcess(process) : []],
      ["Calls", [`${count(calls, "call")}, from ${stamp(session.first_call)} to ${stamp(session.last_call)}`]],
      ["Latest", joined(recent.map((ref) => ticketLink(ref)), ", ")],
      ["Grants", grants.map(describeGrant)],
    ]),
  ];
}

/** @param {Grant} grant */
function describeGrant({ action, params = {}, lane, by, until }) {
  const scope = describeParams(params);
  return h("p", {}, h("strong", {}, action), scope && " with ", scope && quoted(scope), ` in ${lane}, by ${by}, until ${stamp(until)}`);
}

more.addEventListener("click", () => {
  limit += SESSIONS_AT_A_TIME;
  refreshSessions();
});
