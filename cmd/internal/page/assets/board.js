// The Lanes view. While the pointer or the focus is on the board, lanes keep their order; while it
// is in a lane, that lane keeps its finished cards.

import { explain, getAll, getTicket } from "./api.js";
import { Card } from "./card.js";
import { Column } from "./column.js";
import { dialog, show, toast } from "./dialog.js";
import { byId, count, inUse, inputById, releaseFocus, setText } from "./dom.js";
import { renderEmpty } from "./empty.js";
import { isOpen } from "./states.js";
import { CONTROL_LANE, isActive, onChange, onTicket, store } from "./store.js";

/** @import { Lane } from "./types.js" */

const LANES_AT_A_TIME = 12;

const view = byId("lanes");
const board = byId("board");
const more = byId("more-lanes");
const filter = inputById("lane-filter");
const showIdle = inputById("show-idle");

/** @type {Map<string, Column>} */
const columns = new Map();
let limit = LANES_AT_A_TIME;
let frame = 0;
// A finger gives no warning of where it will land, so it counts as being everywhere.
let touched = false;

/** Returns the columns in the order they are shown. */
export const shownColumns = () =>
  [...board.children].flatMap((element) => columns.get(/** @type {HTMLElement} */ (element).dataset.lane ?? "") ?? []);

/** Lanes that need a person come first. */
function wantedLanes() {
  const text = filter.value.trim().toLowerCase();
  const rank = (/** @type {Lane} */ lane) => (lane.damage || lane.held ? 0 : lane.head_state === "pending" ? 1 : 2);
  const wanted = (/** @type {Lane} */ lane) => isActive(lane) || showIdle.checked || columns.get(lane.lane)?.cards.size;
  const byName = (/** @type {Lane} */ a, /** @type {Lane} */ b) => (a.lane < b.lane ? -1 : 1);
  const lanes = [...store.lanes.values()].filter((lane) => lane.lane.includes(text) && wanted(lane));
  // Rank decides which lanes get a column. Among those only trouble moves one forward, so that an
  // ordinary decision never shuffles the board.
  const chosen = lanes.sort((a, b) => rank(a) - rank(b) || byName(a, b)).slice(0, limit);
  chosen.sort((a, b) => Math.sign(rank(a)) - Math.sign(rank(b)) || byName(a, b));
  return { names: chosen.map((lane) => lane.lane), all: lanes };
}

/** @param {boolean} [asked] the reviewer asked for other lanes, so they may move */
function render(asked = false) {
  if (view.hidden || !store.loaded) return;
  const everywhere = touched || dialog.open;
  const restore = holdInPlace(board.querySelector(".card:hover") ?? board.querySelector(".card:focus-within"));
  const { names, all } = wantedLanes();
  if (asked || !(everywhere || shownColumns().some((column) => inUse(column.element)))) arrange(names);
  else append(names);
  for (const column of columns.values()) column.render(everywhere || inUse(column.element));

  const hidden = all.filter((lane) => !columns.has(lane.lane)).length;
  setText(more, `Show more: ${count(hidden, "other lane")}`);
  if (!hidden) releaseFocus(more);
  more.hidden = !hidden;
  renderEmpty(columns.size === 0, filter.value !== "");
  restore();
}

/** @param {string} name */
function add(name) {
  const column = new Column(name, showBoard);
  columns.set(name, column);
  return column;
}

/**
 * Adds the new lanes at the end, where they move nothing.
 * @param {string[]} names
 */
function append(names) {
  for (const name of names) {
    if (!columns.has(name) && columns.size < 2 * limit) more.before(add(name).element);
  }
}

/** @param {string[]} names */
function arrange(names) {
  for (const [name, column] of columns) {
    if (names.includes(name)) continue;
    column.element.remove();
    columns.delete(name);
  }
  names.forEach((name, i) => {
    const { element } = columns.get(name) ?? add(name);
    if (board.children[i] !== element) board.children[i].before(element);
  });
}

/**
 * Where lanes are stacked, one that grows pushes down those below. The function that this returns
 * scrolls by as much.
 * @param {Element | null} card
 */
function holdInPlace(card) {
  const top = card?.getBoundingClientRect().top ?? 0;
  return () => card?.isConnected && scrollBy(0, card.getBoundingClientRect().top - top);
}

function schedule() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    render();
  });
}

export function showMoreLanes() {
  limit += LANES_AT_A_TIME;
  render();
}

export const showBoard = () => render(true);

/**
 * Takes the reviewer to an open ticket's card, or shows a closed ticket in a dialog.
 * @param {string} ref
 */
export async function openTicket(ref) {
  try {
    const ticket = await getTicket(ref);
    const lane = store.lanes.get(ticket.lane) ?? { lane: ticket.lane, last_ticket: ticket.ticket, open: 0 };
    if (isOpen(ticket)) return reveal(ticket.lane, ticket.ticket);
    const card = new Card(ticket, () => {});
    card.update(lane, true);
    show(ref, card.element);
  } catch (error) {
    toast(explain(error));
  }
}

/**
 * @param {string} lane
 * @param {number} number
 */
function reveal(lane, number) {
  dialog.close();
  if (view.hidden) {
    location.hash = `#/tickets/${lane}:${number}`;
    return;
  }
  if (!columns.has(lane) && store.lanes.has(lane)) more.before(add(lane).element);
  const column = columns.get(lane);
  column?.extend(number);
  focusCard(column?.cards.get(number));
}

/** @param {Card} [card] */
export function focusCard(card) {
  card?.element.focus({ preventScroll: true });
  card?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
}

async function loadIdleLanes() {
  /** @type {Lane[]} */
  const lanes = showIdle.checked ? await getAll("lanes") : [];
  for (const lane of lanes) if (!store.lanes.has(lane.lane) && lane.lane !== CONTROL_LANE) store.lanes.set(lane.lane, lane);
  render(true);
}

onTicket((ticket) => columns.get(ticket.lane)?.receive(ticket));
onChange(schedule);
setInterval(schedule, 1000); // times run on, and a lane that the reviewer has left is tidied
addEventListener("pointerover", (event) => (touched = event.pointerType === "touch"));
filter.addEventListener("input", () => render(true));
showIdle.addEventListener("change", () => loadIdleLanes().catch((error) => toast(explain(error))));
more.addEventListener("click", showMoreLanes);
