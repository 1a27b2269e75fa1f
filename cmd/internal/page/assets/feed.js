// The live connection: subscribe, list, then apply each change.

import { Problem, get, getAll, getTicket, send } from "./api.js";
import { CONTROL_LANE, applyChange, applySnapshot, changed, putTicket, store } from "./store.js";
import { isRelieved, shareWithOtherTabs } from "./tabs.js";

/** @import { Change } from "./types.js" */

const RETRY_MS = 1000;
const SILENCE_MS = 45_000; // the gateway writes a comment line well within this

let connection = new AbortController();
addEventListener("offline", () => connection.abort());

/** Keeps the store current. It returns when the gateway no longer accepts the sign-in. */
export async function follow() {
  shareWithOtherTabs(() => connection.abort());
  for (;;) {
    try {
      if (!isRelieved()) await connect();
    } catch (error) {
      if (error instanceof Problem && error.status === 401) return;
    }
    connection.abort();
    store.offlineSince ??= new Date();
    changed();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function connect() {
  connection = new AbortController();
  const feed = await send("v1/changes", { signal: connection.signal });
  await list();
  for await (const batch of changesIn(/** @type {ReadableStream} */ (feed.body))) {
    for (const change of batch) {
      if (change.lane.lane === CONTROL_LANE) store.status = await get("v1/status");
      else applyChange(change);
    }
    if (batch.length) changed();
  }
}

async function list() {
  const [status, active, cards, first] = await Promise.all([
    get("v1/status"), get("active-lanes"), getAll("cards"), get("v1/lanes", { limit: "2" }),
  ]);
  const closed = applySnapshot(active.lanes, cards);
  const used = first.lanes.some((/** @type {{last_ticket: number}} */ lane) => lane.last_ticket > 0);
  Object.assign(store, { status, used, loaded: true, offlineSince: undefined });
  // A card on the screen learns how it ended. One that a damaged lane lost just goes.
  await Promise.allSettled(closed.filter(isOnScreen).map((ref) => getTicket(ref).then(putTicket)));
  changed();
}

/** @param {string} ref */
const isOnScreen = (ref) => document.querySelector(`[data-ref="${ref}"]`) !== null;

/**
 * Reads server-sent events. EventSource would do, but it cannot send the page's key.
 * @param {ReadableStream} body
 * @returns {AsyncGenerator<Change[]>}
 */
async function* changesIn(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
    const { value, done } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
  }
}
