// The lanes and open tickets, as the feed has reported them. The feed writes and the views read.

/** @import { Lane, Row, State, Status, Update } from "./types.js" */

export const CONTROL_LANE = "_control";
const LINGER_MS = 5000; // how long a decided ticket keeps its row, so that its ending is seen

export const store = {
  /** @type {Status} */
  status: { name: "", roles: [], paused: false },
  loaded: false,
  /** Whether any lane has ever had a ticket. */
  used: false,
  /** @type {Date | undefined} */
  offlineSince: undefined,
  /** @type {Map<string, Lane>} the lanes that have rows, or are paused or damaged */
  lanes: new Map(),
  /** @type {Map<string, Map<number, Row>>} by lane and ticket */
  rows: new Map(),
};

/** @type {Map<Row, number>} the rows of closed tickets, and when each may go */
const lingering = new Map();

/** @type {Set<(update?: Update) => void>} */
const changeListeners = new Set();
/** @type {Set<(row: Row, before?: Row) => void>} */
const rowListeners = new Set();

/** @param {(update?: Update) => void} listener is called after anything in the store changed */
export const onChange = (listener) => changeListeners.add(listener);

/** @param {(row: Row, before?: Row) => void} listener is called for each ticket that changes while the page is open */
export const onRow = (listener) => rowListeners.add(listener);

/** @param {{state: State}} t */
export const isUnsent = (t) => t.state === "pending" || t.state === "approved";

/** @param {{state: State}} t */
export const isOpen = (t) => isUnsent(t) || t.state === "dispatched" || t.state === "unknown";

/** @param {{lane: string, ticket: number}} t */
export const refOf = (t) => `${t.lane}:${t.ticket}`;

/** @param {"review" | "admin"} role */
export const hasRole = (role) => store.status.roles.includes(role);

/** Reports whether what the page shows is current, as it must be for any decision. */
export const isLive = () => store.loaded && !store.offlineSince;

/**
 * @param {string} lane
 * @returns {Lane}
 */
export const laneNamed = (lane) => store.lanes.get(lane) ?? { lane, last_ticket: 0, open: 0 };

/** @param {string} lane */
export const rowsOf = (lane) => [...(store.rows.get(lane)?.values() ?? [])].sort((a, b) => a.ticket - b.ticket);

export const allRows = () => [...store.rows.values()].flatMap((rows) => [...rows.values()]);

/** @param {Update} update */
export function apply(update) {
  const earlier = store.rows;
  if (update.snapshot) Object.assign(store, { lanes: new Map(), rows: new Map(), offlineSince: undefined });
  store.status = update.status ?? store.status;
  store.used ||= update.used || update.rows.length > 0;
  for (const lane of update.lanes) store.lanes.set(lane.lane, lane);
  for (const row of update.rows) put(row, earlier.get(row.lane)?.get(row.ticket));
  store.loaded = true;
  for (const lane of update.lanes) forgetIfIdle(lane.lane);
  for (const listener of changeListeners) listener(update);
}

export function disconnect() {
  store.offlineSince ??= new Date();
  for (const listener of changeListeners) listener();
}

/**
 * @param {Row} row
 * @param {Row} [before]
 */
function put(row, before) {
  const rows = store.rows.get(row.lane) ?? new Map();
  store.rows.set(row.lane, rows.set(row.ticket, row));
  if (!isOpen(row)) {
    if (row.quorum || before?.state === "unknown") lingering.set(row, Date.now() + LINGER_MS);
    else rows.delete(row.ticket);
  }
  if (store.loaded) for (const listener of rowListeners) listener(row, before);
}

/**
 * Drops the rows of closed tickets that have had their time.
 * @param {string} [keptRef]
 */
export function sweep(keptRef) {
  for (const [row, time] of lingering) {
    if (time > Date.now() || refOf(row) === keptRef) continue;
    lingering.delete(row);
    store.rows.get(row.lane)?.delete(row.ticket);
    forgetIfIdle(row.lane);
  }
}

/** @param {string} name */
function forgetIfIdle(name) {
  const { open, paused, damage } = laneNamed(name);
  if (open || paused || damage || store.rows.get(name)?.size) return;
  store.lanes.delete(name);
  store.rows.delete(name);
}
