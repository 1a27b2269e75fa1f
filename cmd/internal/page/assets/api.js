// Calls to the gateway. The routes under ui/v1 are those of the HTTP API.

import { setClock } from "./time.js";

/** @import { Ticket } from "./types.js" */

const KEY_ITEM = "inturn-page-key";

/** A refusal by the gateway. */
export class Problem extends Error {
  /** @param {{status: number, detail: string}} problem */
  constructor({ status, detail }) {
    super(detail);
    this.status = status;
  }
}

// A browser sends the cookie to every port of this host. The key is kept where only this port can
// read it, and the gateway wants both.
export const pageKey = {
  header: "Inturn-Page-Key",
  get: () => localStorage.getItem(KEY_ITEM) ?? "",
  set: (/** @type {string} */ key) => localStorage.setItem(KEY_ITEM, key),
  clear: () => localStorage.removeItem(KEY_ITEM),
};

/**
 * @param {string} path below ui/
 * @param {RequestInit} [options]
 */
export async function send(path, options) {
  const headers = { "Content-Type": "application/json", [pageKey.header]: pageKey.get() };
  const response = await fetch(`ui/${path}`, { ...options, headers });
  setClock(response.headers.get("Date") ?? "");
  if (response.ok) return response;
  const fromProxy = { status: response.status, detail: `The gateway could not be reached (HTTP ${response.status}).` };
  throw new Problem(await response.json().catch(() => fromProxy));
}

/**
 * @param {string} path
 * @param {Record<string, string>} [query]
 */
export const get = async (path, query = {}) => (await send(`${path}?${new URLSearchParams(query)}`)).json();

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body) => send(path, { method: "POST", body: JSON.stringify(body) });

/**
 * Reads every page of a list.
 * @param {"cards" | "lanes"} name
 */
export async function getAll(name) {
  const items = [];
  for (let cursor = ""; ; ) {
    const page = await get(`v1/${name}`, { cursor, limit: "5000" });
    items.push(...page[name]);
    if (!(cursor = page.next)) return items;
  }
}

/**
 * @param {string} ref
 * @returns {Promise<Ticket>}
 */
export const getTicket = (ref) => get(`v1/tickets/${encodeURIComponent(ref)}`);

/**
 * Says what went wrong with a call.
 * @param {unknown} error
 */
export const explain = (error) =>
  error instanceof Problem ? error.message : "The gateway did not answer. Check what it recorded before you try again.";
