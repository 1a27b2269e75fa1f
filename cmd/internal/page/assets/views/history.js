// History: a search through all tickets, the newest first. The gateway answers a stretch at a time,
// so a long search shows what it has found and how far it has come, and can be stopped.

import { explain, post } from "../core/api.js";
import { byId, count, formById, h, offer, setText } from "../core/dom.js";
import { currentRoute, go, hrefOf, isRef, onRoute, ticketHref } from "../core/routes.js";
import { onRow, refOf } from "../core/store.js";
import { stamp } from "../core/time.js";
import { drawRow } from "../ticket/row.js";

/** @import { Route } from "../core/routes.js" */
/** @import { Row } from "../core/types.js" */

const ROWS_AT_A_TIME = 50;
const TEXTS = ["q", "lane", "caller", "state"];
const TIMES = ["since", "until"];

const form = formById("history-filter");
const list = byId("history-rows");
const progress = byId("history-progress");
const more = byId("history-more");

class Search {
  /** @type {Map<string, {row: Row, item: HTMLElement}>} by ref */
  found = new Map();
  /** @type {string | undefined} where to go on, until the search is complete */
  #cursor = "";
  #searchedTo = "";
  /** @type {AbortController | undefined} */
  #running;

  /** @param {URLSearchParams} query */
  constructor(query) {
    this.query = query;
  }

  stop() {
    this.#running?.abort();
  }

  toggle() {
    return this.#running ? this.stop() : this.#run();
  }

  async #run() {
    const { signal } = (this.#running = new AbortController());
    const wanted = this.found.size + ROWS_AT_A_TIME;
    let failure = "";
    try {
      while (this.#cursor !== undefined && this.found.size < wanted) {
        this.#report();
        const query = { ...Object.fromEntries(this.query), writes: this.query.get("writes") === "true", cursor: this.#cursor, limit: wanted - this.found.size };
        /** @type {{rows: Row[], next?: string, searched_to?: string}} */
        const page = await (await post("history", query, signal)).json();
        signal.throwIfAborted();
        for (const row of page.rows) this.draw(row, list.appendChild(h("li")));
        [this.#cursor, this.#searchedTo] = [page.next, page.searched_to ?? this.#searchedTo];
      }
    } catch (error) {
      if (!signal.aborted) failure = explain(error);
    }
    this.#running = undefined;
    if (this === search) this.#report(failure);
  }

  /**
   * @param {Row} row
   * @param {HTMLElement} item
   */
  draw(row, item) {
    this.found.set(refOf(row), { row, item });
    drawRow(row, item, true);
  }

  #report(failure = "") {
    const found = this.found.size ? count(this.found.size, "ticket") : "No ticket";
    const reach = this.#searchedTo && ` back to ${stamp(this.#searchedTo)}`;
    const complete = this.#cursor === undefined;
    progress.classList.toggle("error", Boolean(failure));
    const sum = complete ? `${found} found, and there are no more.` : `${found} found${reach}.`;
    setText(progress, failure || (this.#running ? `Searching… ${sum}` : sum));
    offer(more, !complete && (this.#running ? "Stop" : failure ? "Try again" : "Search further"));
  }
}

/** @type {Search | undefined} */
let search;
/** Closing a ticket keeps the results. Coming from anywhere else searches afresh. */
let lastOpened = "";

/** @param {Route} route */
export function showHistory({ query, ticket }) {
  if (search && String(search.query) === String(query) && (ticket || search.found.has(lastOpened))) {
    for (const { row, item } of search.found.values()) search.draw(row, item);
    search.found.get(ticket ?? lastOpened)?.item.scrollIntoView({ block: "nearest" });
  } else {
    start(query);
  }
  lastOpened = ticket ?? "";
}

/** @param {URLSearchParams} query */
function start(query) {
  for (const name of TEXTS) form[name].value = query.get(name) ?? "";
  for (const name of TIMES) form[name].value = toLocal(query.get(name) ?? "");
  form.writes.checked = query.get("writes") === "true";
  if ([...query.keys()].some((name) => name !== "q")) form.querySelector("details")?.setAttribute("open", "");
  search?.stop();
  list.replaceChildren();
  search = new Search(query);
  search.toggle();
}

/**
 * Returns a time as an input of type datetime-local holds it.
 * @param {string} time
 */
function toLocal(time) {
  const date = new Date(time);
  return isNaN(date.getTime()) ? "" : new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** @param {1 | -1} direction */
export function stepInHistory(direction) {
  const refs = [...(search?.found.keys() ?? [])];
  const at = refs.indexOf(currentRoute().ticket ?? "");
  const ref = refs[at < 0 ? 0 : at + direction];
  if (ref) go(ticketHref(ref), at < 0 ? "pushState" : "replaceState");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const query = Object.fromEntries([
    ...TEXTS.map((name) => [name, form[name].value.trim()]),
    ...TIMES.map((name) => [name, form[name].value && new Date(form[name].value).toISOString()]),
    ["writes", form.writes.checked ? "true" : ""],
  ]);
  search?.stop();
  search = undefined;
  if (isRef(query.q)) form.q.blur();
  go(hrefOf({ view: "history", query, ticket: isRef(query.q) ? query.q : undefined }));
});
more.addEventListener("click", () => search?.toggle());
onRoute(() => {
  if (currentRoute().view === "history") return;
  search?.stop();
  lastOpened = "";
});
onRow((row) => {
  const item = search?.found.get(refOf(row))?.item;
  if (item) search?.draw(row, item);
});
