// Activity: the events of the log, the newest first. It follows the log until the reviewer scrolls
// or asks for earlier events. From then on it keeps its place, and says when there are newer ones.

import { explain, get } from "../core/api.js";
import { arrange, byId, formById, h, joined, setText } from "../core/dom.js";
import { go, hrefOf, ticketLink } from "../core/routes.js";
import { isLive } from "../core/store.js";
import { timeElement } from "../core/time.js";
import { Timeline } from "../lane/timeline.js";
import { eventActor, eventDetails, eventLook, eventName } from "../ticket/events.js";
import { toast } from "../widgets/dialog.js";
import { excerpt } from "../widgets/text.js";

/** @import { Route } from "../core/routes.js" */
/** @import { LogEvent } from "../core/types.js" */

const EVENTS_AT_A_TIME = 100;
const REFRESH_MS = 1000;
const FILTERS = ["lane", "caller", "session"];

const view = byId("activity");
const form = formById("activity-filter");
const rows = byId("event-rows");
const earlier = byId("earlier-events");
const newer = byId("newer-events");

/**
 * What is on the screen. It is replaced with the filter, so a late answer for the old one is dropped.
 * @type {{filter: Record<string, string>, scrollTop: number, extended?: boolean, reading?: boolean, timeline?: Timeline}}
 */
let shown = { filter: {}, scrollTop: 0 };

/** @param {Route} route */
export function showActivity({ query }) {
  const filter = Object.fromEntries(FILTERS.map((name) => [name, query.get(name) ?? ""]));
  if (JSON.stringify(filter) !== JSON.stringify(shown.filter)) start(filter);
  view.scrollTop = shown.scrollTop;
  refresh();
}

/** @param {Record<string, string>} filter */
function start(filter) {
  shown = { filter, scrollTop: 0, timeline: filter.lane ? new Timeline(filter.lane) : undefined };
  for (const name of FILTERS) form[name].value = filter[name];
  arrange(byId("activity-timeline"), shown.timeline ? [shown.timeline.element] : []);
  rows.replaceChildren();
  earlier.hidden = newer.hidden = byId("events").hidden = byId("no-events").hidden = true;
}

/**
 * @param {string} cursor the event to read back from, or "" for the latest
 * @returns {Promise<{events: LogEvent[], next?: string}>}
 */
async function read(cursor) {
  const { events, next } = await get("v1/activity", { ...shown.filter, cursor, latest: "true", limit: String(EVENTS_AT_A_TIME) });
  return { events: events.reverse(), next };
}

async function refresh() {
  const asked = shown;
  if (asked.reading) return;
  asked.reading = true;
  const page = await read("").catch(explain);
  asked.reading = false;
  if (asked !== shown) return;
  setText(byId("activity-error"), typeof page === "string" ? page : "");
  if (typeof page === "string") return;

  byId("no-events").hidden = page.events.length > 0;
  byId("events").hidden = page.events.length === 0;
  if (page.events[0]?.id === rows.firstElementChild?.id) return;
  newer.hidden = !rows.firstElementChild || !(shown.extended || shown.scrollTop > 0);
  if (!newer.hidden) return;
  arrange(rows, page.events.map((e) => document.getElementById(e.id) ?? row(e)));
  earlier.hidden = !page.next;
  shown.timeline?.refresh();
}

async function showEarlier() {
  const asked = shown;
  const cursor = rows.lastElementChild?.id ?? "";
  asked.extended = true;
  const { events, next } = await read(cursor);
  if (asked !== shown || cursor !== rows.lastElementChild?.id) return;
  rows.append(...events.map(row));
  earlier.hidden = !next;
}

/** @param {LogEvent} e */
function row(e) {
  const details = [
    e.action, !e.ticket && e.caller, e.subject && excerpt(e.subject), e.call && excerpt(e.call),
    e.grant !== undefined && `grant #${e.grant}`, ...eventDetails(e), e.reason && excerpt(e.reason),
  ];
  return h("tr", { id: e.id },
    h("td", {}, timeElement(e.time)),
    h("td", {}, h("a", { href: hrefOf({ view: "activity", query: { lane: e.lane } }) }, e.lane)),
    h("td", { class: "position" }, `#${e.position}`),
    h("td", { class: "number" }, e.ticket ? ticketLink(`${e.lane}:${e.ticket}`, e.ticket) : ""),
    h("td", {}, h("span", { class: "badge", "data-look": eventLook(e) }, eventName(e))),
    h("td", {}, eventActor(e)),
    h("td", { class: "details" }, joined(details, " · ")));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  go(hrefOf({ view: "activity", query: Object.fromEntries(FILTERS.map((name) => [name, form[name].value.trim()])) }));
});
view.addEventListener("scroll", () => view.hidden || (shown.scrollTop = view.scrollTop));
earlier.addEventListener("click", () => showEarlier().catch((error) => toast(explain(error))));
newer.addEventListener("click", () => {
  start(shown.filter);
  refresh();
});
setInterval(() => view.hidden || document.hidden || !isLive() || refresh(), REFRESH_MS);
