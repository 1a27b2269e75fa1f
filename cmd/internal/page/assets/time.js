// Time by the gateway's clock, which decides when a card expires.

import { count } from "./dom.js";

let skew = 0;

/** @param {string} date the Date header of an answer */
export function setClock(date) {
  const difference = Date.parse(date) + 500 - Date.now();
  skew = Math.abs(difference) > 2000 ? difference : 0; // the header counts whole seconds
}

/**
 * Returns the milliseconds from now to a time.
 * @param {string} time
 */
export const until = (time) => Date.parse(time) - Date.now() - skew;

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 120) return count(seconds, "second");
  if (seconds < 7200) return count(Math.floor(seconds / 60), "minute");
  if (seconds < 172_800) return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
  return count(Math.floor(seconds / 86_400), "day");
}

/** @param {string} time */
export const since = (time) => duration(-until(time));

const stamps = new Intl.DateTimeFormat(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

/** @param {string | Date} time */
export const stamp = (time) => stamps.format(new Date(time));

/**
 * Shortens a duration as Go writes it: 1h0m0s becomes 1h.
 * @param {string} text
 */
export const brief = (text) => text.replace(/(?<=[hm])0[ms]/g, "");
