// The inbox: every open ticket, by lane and in ticket order. Lanes in trouble come first.

import { explain, get } from "../core/api.js";
import { byId, formById, h, numbers, paint } from "../core/dom.js";
import { currentRoute, go, hrefOf, isRef, laneHref, ticketHref } from "../core/routes.js";
import { CONTROL_LANE, allRows, onChange, refOf, rowsOf, store, sweep } from "../core/store.js";
import { until } from "../core/time.js";
import { describeTrouble, laneLook } from "../lane/words.js";
import { drawRow } from "../ticket/row.js";
import { toast } from "../widgets/dialog.js";
import { VirtualList } from "../widgets/virtual-list.js";
import { drawNoMatch, drawWelcome, welcome } from "./empty.js";

/** @import { Route } from "../core/routes.js" */
/** @import { Lane, Row } from "../core/types.js" */
/** @typedef {Lane | Row} Item */

// A call that needs nobody is listed only once it has taken this long, so the list does not flicker.
const QUICK_MS = 2000;

const view = byId("inbox");
const form = formById("inbox-filter");
const empty = byId("inbox-empty");

/** @type {(item: Item) => item is Row} */
const isRow = (item) => "ticket" in item;

/** @type {VirtualList<Item>} */
const list = new VirtualList(byId("inbox-scroller"), byId("inbox-rows"), {
  key: (item) => (isRow(item) ? refOf(item) : item.lane),
  isHeading: (item) => !isRow(item),
  draw: (item, element) => (isRow(item) ? drawRow(item, element) : drawLane(item, element)),
});

/** @type {Lane[] | undefined} every lane that there is, while they are asked for */
let everyLane;
let frame = 0;
let revealOpen = false;

/** @param {Route} route */
export function showInbox({ query }) {
  const show = query.get("show") ?? "";
  if (form.q.value.trim() !== (query.get("q") ?? "")) form.q.value = query.get("q") ?? "";
  form.show.value = show;
  if (show !== "all") everyLane = undefined;
  else if (!everyLane) readEveryLane().catch((error) => toast(explain(error)));
  revealOpen = true;
  render();
}

async function readEveryLane() {
  const lanes = (everyLane = /** @type {Lane[]} */ ([]));
  for (let cursor = ""; lanes === everyLane; ) {
    const page = await get("v1/lanes", { cursor, limit: "10000" });
    for (const { lane, last_ticket } of page.lanes) if (lane !== CONTROL_LANE) lanes.push({ lane, last_ticket, open: 0 });
    schedule();
    if (!(cursor = page.next)) return;
  }
}

/** @param {Route} route */
function items({ query, ticket }) {
  const text = (query.get("q") ?? "").toLowerCase();
  const onlyMine = query.get("show") === "mine";
  const rank = (/** @type {Lane} */ lane) => (lane.damage || lane.held ? 0 : lane.paused ? 1 : 2);
  const lanes = [...store.lanes.values(), ...(everyLane ?? []).filter(({ lane }) => !store.lanes.has(lane))];
  lanes.sort((a, b) => rank(a) - rank(b) || (a.lane < b.lane ? -1 : 1));

  /** @param {Row} row */
  const matches = (row) => !text || `${refOf(row)} ${row.action ?? ""} ${row.caller} ${row.line}`.toLowerCase().includes(text);
  /** @param {Row} row */
  const isNotable = (row) => row.quorum || row.state === "unknown" || until(row.accepted_at) < -QUICK_MS;

  return lanes.flatMap((lane) => {
    const rows = rowsOf(lane.lane).filter((row) => matches(row) && (!onlyMine || row.mine || refOf(row) === ticket));
    const isListed = rows.some(isNotable) || ((rank(lane) < 2 || everyLane) && lane.lane.includes(text));
    return isListed ? /** @type {Item[]} */ ([lane]).concat(rows) : [];
  });
}

/**
 * @param {Lane} lane
 * @param {HTMLElement} item of the list
 */
function drawLane(lane, item) {
  const link = item.querySelector("a") ?? item.appendChild(h("a", { class: "lane-row", "data-lane": lane.lane }));
  const trouble = describeTrouble(lane);
  link.href = laneHref(lane.lane);
  link.ariaCurrent = currentRoute().lane === lane.lane ? "true" : null;
  link.dataset.look = laneLook(lane);
  paint(link, `${trouble} ${lane.open}`, () => [
    h("span", { class: "title" }, lane.lane), h("span", { class: "when" }, lane.open ? `${numbers.format(lane.open)} open` : "idle"),
    trouble && h("span", { class: "trouble" }, trouble),
  ]);
}

function render() {
  if (view.hidden || !store.loaded) return;
  const route = currentRoute();
  const q = route.query.get("q") ?? "";
  const mine = allRows().filter((row) => row.mine).length;
  list.show(items(route));
  drawWelcome(welcome, mine, openNextUndecided);
  empty.hidden = list.items.length > 0;
  empty.classList.toggle("narrow-only", !q); // a wide window has the same words beside the list
  if (!empty.hidden) q ? drawNoMatch(empty, q) : drawWelcome(empty, mine, openNextUndecided);
  if (revealOpen && indexOfOpen() >= 0) list.reveal(indexOfOpen());
  revealOpen = false;
}

function schedule() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    render();
  });
}

function indexOfOpen(among = list.items) {
  const { ticket, lane } = currentRoute();
  return ticket || lane ? among.findIndex((item) => (isRow(item) ? refOf(item) === ticket : item.lane === lane)) : -1;
}

/** @param {1 | -1} direction */
export function stepInInbox(direction) {
  if (view.hidden) return;
  const at = indexOfOpen();
  const row = direction > 0 || at < 0 ? list.items.slice(at + 1).find(isRow) : list.items.slice(0, at).findLast(isRow);
  if (row) go(ticketHref(refOf(row)), at < 0 ? "pushState" : "replaceState");
}

/** Opens the next ticket that waits for this reviewer, going round to the top. */
export function openNextUndecided() {
  const { view, query } = currentRoute();
  const route = { view: /** @type {const} */ ("inbox"), query: view === "inbox" ? query : new URLSearchParams(), ticket: currentRoute().ticket };
  const all = items(route);
  const at = indexOfOpen(all);
  const row = [...all.slice(at + 1), ...all.slice(0, Math.max(at, 0))].filter(isRow).find(({ mine }) => mine);
  if (row) go(hrefOf({ ...route, ticket: refOf(row) }));
  else toast(route.query.has("q") ? "No other ticket that matches the filter waits for you." : "No other ticket waits for you.");
}

form.addEventListener("input", () => go(hrefOf({ ...currentRoute(), query: { q: form.q.value.trim(), show: form.show.value } }), "replaceState"));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = form.q.value.trim().toLowerCase();
  const first = list.items.find(isRow);
  if (!isRef(text) && !first) return;
  form.q.blur();
  go(isRef(text) || !first ? hrefOf({ view: "inbox", ticket: text }) : ticketHref(refOf(first)));
});
onChange(schedule);
setInterval(() => {
  if (document.hidden || !byId("inbox-rows").matches(":hover")) sweep(currentRoute().ticket); // no row goes from under the pointer
  schedule();
}, 1000);
