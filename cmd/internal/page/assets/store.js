// What the gateway has said. The feed writes it and the views read it.

import { getTicket } from "./api.js";
import { isOpen, stateName } from "./states.js";

/** @import { Change, Lane, Status, Ticket } from "./types.js" */

export const CONTROL_LANE = "_control";
const REMEMBERED_ENDINGS = 5000;

export const store = {
  /** @type {Status} */
  status: { name: "", paused: false },
  loaded: false,
  /** Whether any lane has ever had a ticket. */
  used: false,
  /** @type {Date | undefined} */
  offlineSince: undefined,
  /** @type {Map<string, Lane>} */
  lanes: new Map(),
  /** @type {Map<string, Map<number, Ticket>>} the open tickets of each lane */
  cards: new Map(),
};

/** @type {Map<string, string>} how closed tickets ended, by ref */
const endings = new Map();

/** @type {(() => void)[]} */
const changeListeners = [];
/** @type {((ticket: Ticket, before?: Ticket) => void)[]} */
const ticketListeners = [];

/** @param {() => void} listener is called after anything in the store changed */
export const onChange = (listener) => changeListeners.push(listener);

/** @param {(ticket: Ticket, before?: Ticket) => void} listener is called for each ticket that changed */
export const onTicket = (listener) => ticketListeners.push(listener);

export const changed = () => changeListeners.forEach((listener) => listener());

/** @param {Lane} lane */
export const isActive = (lane) => Boolean(lane.open || lane.paused || lane.damage);

/** @param {string} lane */
export const cardsOf = (lane) => [...(store.cards.get(lane)?.values() ?? [])].sort((a, b) => a.ticket - b.ticket);

export function* allCards() {
  for (const cards of store.cards.values()) yield* cards.values();
}

/** @param {Change} change */
export function applyChange({ lane, cards }) {
  store.lanes.set(lane.lane, lane);
  store.used = true;
  cards.forEach(putTicket);
}

/**
 * Replaces what is known, after a connection was made. It returns the refs that closed meanwhile.
 * @param {Lane[]} active
 * @param {Ticket[]} cards
 */
export function applySnapshot(active, cards) {
  for (const { lane, unordered, last_ticket } of store.lanes.values()) store.lanes.set(lane, { lane, unordered, last_ticket, open: 0 });
  for (const lane of active) if (lane.lane !== CONTROL_LANE) store.lanes.set(lane.lane, lane);
  const open = new Set(cards.map((card) => card.ref));
  const closed = [...allCards()].filter((card) => !open.has(card.ref));
  for (const card of closed) store.cards.get(card.lane)?.delete(card.ticket);
  cards.forEach(putTicket);
  return closed.map((card) => card.ref);
}

const progress = ["pending", "approved", "dispatched", "unknown"];

/** @param {Ticket} ticket */
export function putTicket(ticket) {
  const cards = store.cards.get(ticket.lane) ?? new Map();
  const before = cards.get(ticket.ticket);
  if (isOpen(ticket)) {
    // The first changes of a feed can be older than the snapshot.
    if (before && progress.indexOf(ticket.state) < progress.indexOf(before.state)) return;
    store.cards.set(ticket.lane, cards.set(ticket.ticket, ticket));
  } else {
    cards.delete(ticket.ticket);
    remember(ticket.ref, stateName(ticket));
  }
  for (const listener of ticketListeners) listener(ticket, before);
}

/**
 * @param {string} ref
 * @param {string} ending
 */
function remember(ref, ending) {
  endings.set(ref, ending);
  if (endings.size > REMEMBERED_ENDINGS) endings.delete(endings.keys().next().value ?? "");
}

/**
 * Says what has become of a ticket. It asks the gateway about one that closed unseen.
 * @param {string} lane
 * @param {number} number
 */
export function fateOf(lane, number) {
  const open = store.cards.get(lane)?.get(number);
  if (open) return stateName(open);
  const ref = `${lane}:${number}`;
  if (!endings.has(ref)) {
    remember(ref, "…");
    getTicket(ref).then(stateName, () => "closed").then((ending) => remember(ref, ending)).then(changed);
  }
  return endings.get(ref);
}
