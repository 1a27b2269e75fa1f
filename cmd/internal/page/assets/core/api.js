// Calls to the gateway. The routes under ui/v1 are those of the HTTP API.

import { setClock } from "./time.js";

/** @import { Ticket } from "./types.js" */

const SLOW_MS = 2000;
const TIMEOUT_MS = 30_000;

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
export const KEY_ITEM = "inturn-page-key";

// A window keeps the key that it started with, so it never acts for someone who signed in later.
export const pageKey = { header: "Inturn-Page-Key", value: localStorage.getItem(KEY_ITEM) ?? "" };

/**
 * @param {string} path below ui/
 * @param {RequestInit} [options]
 */
export async function send(path, options) {
  const headers = { "Content-Type": "application/json", [pageKey.header]: pageKey.value };
  const response = await fetch(`ui/${path}`, { ...options, headers, signal: options?.signal ?? AbortSignal.timeout(TIMEOUT_MS) });
  setClock(response.headers.get("Date") ?? "");
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const problem = await response.json().catch(() => undefined); // a proxy answers in its own way
  throw new Problem({ status: response.status, detail: problem?.detail ?? `The gateway could not be reached (HTTP ${response.status}).` });
}

/**
 * @param {string} path
 * @param {Record<string, string>} [query]
 */
export const get = async (path, query = {}) => (await send(`${path}?${new URLSearchParams(query)}`)).json();

/**
 * @param {string} path
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
export const post = (path, body, signal) => send(path, { method: "POST", body: JSON.stringify(body), signal });

/**
 * @param {string} ref
 * @returns {Promise<Ticket>}
 */
export const getTicket = (ref) => get("ticket", { ref });

/**
 * Says what went wrong with a call.
 * @param {unknown} error
 */
export const explain = (error) => (error instanceof Problem ? error.message : "The gateway did not answer.");

/**
 * Runs a call that changes something, and says so if it is slow or fails. It reports whether the
 * call succeeded.
 * @param {() => Promise<unknown>} call
 * @param {(message: string) => unknown} say is given "" when there is nothing to say
 */
export async function attempt(call, say) {
  say("");
  const slow = setTimeout(() => say("The gateway has not answered yet. It may still record this."), SLOW_MS);
  try {
    await call();
    say("");
    return true;
  } catch (error) {
    say(error instanceof Problem ? error.message : "The gateway did not answer. Check what it recorded before you try again.");
    return false;
  } finally {
    clearTimeout(slow);
  }
}
