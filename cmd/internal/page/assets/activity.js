// The Activity view: the log in append order, and a lane's timeline.

import { get, pageKey } from "./api.js";
import { byId, h, joined, ticketLink } from "./dom.js";
import { store } from "./store.js";
import { quoted } from "./text.js";
import { stamp } from "./time.js";

/** @import { LogEvent } from "./types.js" */

const EVENTS_AT_A_TIME = 100;
const QUOTED_CHARACTERS = 300;
const FILTERS = ["lane", "caller", "session"];

const form = /** @type {HTMLFormElement} */ (byId("activity-filter"));
const rows = byId("event-rows");
const earlier = byId("earlier-events");
const timeline = byId("timeline");

/** What is on the screen. It is replaced with the filter, so a late answer for the old one is dropped. */
let shown = { filter: /** @type {Record<string, string>} */ ({}), last: "", room: 0 };

/** @param {URLSearchParams} query */
export function showActivity(query) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? ""]));
  shown = { filter, last: "", room: 10 * EVENTS_AT_A_TIME };
  for (const name of FILTERS) form[name].value = filter[name];
  byId("lane-names").replaceChildren(...[...store.lanes.keys()].map((value) => h("option", { value })));
  rows.replaceChildren();
  timeline.hidden = earlier.hidden = true;
}

/**
 * @param {Record<string, string>} query
 * @returns {Promise<LogEvent[]>}
 */
const read = async (query) => (await get("v1/activity", { ...shown.filter, limit: String(EVENTS_AT_A_TIME), ...query })).events;

/** Adds the events that followed the last one shown, or at first the latest ones. */
export async function refreshActivity() {
  const view = shown;
  const cursor = view.last;
  const events = await read(cursor ? { cursor } : { latest: "true" });
  if (view !== shown || cursor !== view.last) return;
  byId("no-events").hidden = Boolean(cursor || events.length);
  byId("events").hidden = !byId("no-events").hidden;
  if (!events.length) return;
  rows.append(...events.map(row));
  view.last = events[events.length - 1].id;
  if (!cursor) earlier.hidden = events.length < EVENTS_AT_A_TIME;
  while (rows.childElementCount > view.room) {
    rows.firstElementChild?.remove();
    earlier.hidden = false;
  }
  if (!view.filter.lane || !events.some((e) => e.ticket)) return;
  const picture = await readTimeline(view.filter.lane);
  if (view !== shown || !picture) return;
  timeline.replaceChildren(picture);
  timeline.hidden = false;
}

async function showEarlier() {
  const view = shown;
  const cursor = rows.firstElementChild?.id ?? "";
  const events = await read({ cursor, latest: "true" });
  if (view !== shown || cursor !== rows.firstElementChild?.id) return;
  view.room += events.length;
  rows.prepend(...events.map(row));
  earlier.hidden = events.length < EVENTS_AT_A_TIME;
}

/**
 * The page's policy forbids turning a string into markup, so the browser parses the answer itself.
 * @param {string} lane
 * @returns {Promise<Element | undefined>}
 */
function readTimeline(lane) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("GET", `ui/timeline?${new URLSearchParams({ lane })}`);
    request.setRequestHeader(pageKey.header, pageKey.get());
    request.onloadend = () => resolve(request.responseXML?.documentElement);
    request.send();
  });
}

/** @type {Record<string, string>} */
const looks = {
  accepted: "pending", endorsed: "approved", approved: "approved", dispatched: "dispatched", polled: "dispatched",
  succeeded: "succeeded", failed: "failed", unknown: "unknown",
};

/** @param {LogEvent} e */
function row(e) {
  const outcome = e.event === "outcome" ? e.outcome : undefined;
  return h("tr", { id: e.id },
    h("td", {}, h("time", { datetime: e.time, title: e.time }, stamp(e.time))),
    h("td", {}, h("a", { href: `#/activity?lane=${e.lane}` }, e.lane)),
    h("td", { class: "position" }, `#${e.position}`),
    h("td", { class: "ticket" }, e.ticket ? ticketLink(`${e.lane}:${e.ticket}`, e.ticket) : ""),
    h("td", {}, h("span", { class: "badge", "data-look": looks[outcome ?? e.event] ?? "stopped" }, outcome ? `outcome: ${outcome}` : e.event)),
    h("td", {}, e.actor, e.via && e.via !== e.actor && h("span", { class: "muted" }, ` via ${e.via}`)),
    h("td", { class: "details" }, joined(details(e), " · ")));
}

/** @param {LogEvent} e */
function details(e) {
  return [
    e.action, e.subject, e.resolution, excerpt(e.call),
    e.waiting_for !== undefined && `waiting for ${e.waiting_for}`,
    e.grant !== undefined && `grant #${e.grant}`,
    e.attempt !== undefined && `attempt ${e.attempt}`,
    e.status !== undefined && `HTTP ${e.status}`,
    e.exit_code !== undefined && `exit status ${e.exit_code}`,
    excerpt(e.progress), excerpt(e.reason),
  ];
}

/** @param {string} [text] */
function excerpt(text) {
  if (!text) return undefined;
  const hidden = text.length - QUOTED_CHARACTERS;
  return h("span", {}, quoted(text.slice(0, QUOTED_CHARACTERS)), hidden > 0 && ` and ${hidden} more characters`);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const chosen = FILTERS.map((name) => [name, form[name].value.trim()]).filter(([, value]) => value);
  location.hash = `#/activity?${new URLSearchParams(chosen)}`;
});
earlier.addEventListener("click", showEarlier);
