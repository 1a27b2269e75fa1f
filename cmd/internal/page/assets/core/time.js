// Time by the gateway's clock, which decides when a card expires.

import { count, h } from "./dom.js";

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

/**
 * Returns the time since, in a few characters.
 * @param {string} time
 */
export function age(time) {
  const minutes = Math.floor(-until(time) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

const stamps = new Intl.DateTimeFormat(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

/** @param {string | Date} time */
export function stamp(time) {
  const date = new Date(time);
  return (date.getFullYear() === new Date().getFullYear() ? "" : `${date.getFullYear()} `) + stamps.format(date);
}

/** @param {string} time */
export const timeElement = (time) => h("time", { datetime: time, title: time }, stamp(time));

/**
 * Shortens a duration as Go writes it: 1h0m0s becomes 1h.
 * @param {string} text
 */
export const brief = (text) => text.replace(/(?<=[hm])0[ms]/g, "");
