// The page's URLs. The fragment alone says which view, filter and ticket are on the screen:
//
//   #/lanes?q=…   #/lanes/LANE   #/tickets/REF   #/history?q=…   #/history/REF?q=…
//   #/sessions    #/sessions/ID  #/activity?lane=…

import { h } from "./dom.js";

/**
 * @typedef {object} Route
 * @property {"inbox" | "history" | "sessions" | "activity"} view
 * @property {URLSearchParams} query the view's filter
 * @property {string} [ticket] the ref of the open ticket
 * @property {string} [lane] the open lane
 * @property {string} [session] the id of the one session to show
 */

/** @returns {Route} */
export function currentRoute() {
  const [, name, encoded = "", search] = location.hash.match(/^#\/([^/?]*)\/?([^?]*)\??(.*)$/) ?? [];
  const query = new URLSearchParams(search);
  const item = decode(encoded);
  switch (name) {
    case "tickets":
      return { view: "inbox", query, ticket: item };
    case "history":
      return { view: name, query, ticket: item || undefined };
    case "sessions":
      return { view: name, query, session: item || undefined };
    case "activity":
      return { view: name, query };
    default:
      return { view: "inbox", query, lane: (name === "lanes" && item) || undefined };
  }
}

/** @param {string} encoded */
function decode(encoded) {
  try {
    return decodeURIComponent(encoded);
  } catch {
    return encoded; // it names nothing, and the view says so
  }
}

/** @param {Omit<Route, "query"> & {query?: URLSearchParams | Record<string, string>}} route */
export function hrefOf({ view, query, ticket, lane, session }) {
  const name = view !== "inbox" ? view : ticket === undefined ? "lanes" : "tickets";
  const item = encodeURIComponent(ticket ?? lane ?? session ?? "").replaceAll("%3A", ":");
  const search = String(new URLSearchParams([...new URLSearchParams(query)].filter(([, value]) => value)));
  return `#/${name}${item && `/${item}`}${search && `?${search}`}`;
}

/** Returns the route of the list that is on the screen, or else that of the inbox. */
export function listRoute() {
  const { view, query } = currentRoute();
  return view === "inbox" || view === "history" ? { view, query } : { view: /** @type {const} */ ("inbox") };
}

/** @param {string} ticket a ref */
export const ticketHref = (ticket) => hrefOf({ ...listRoute(), ticket });

/** @param {string} lane */
export const laneHref = (lane) => hrefOf({ ...(listRoute().view === "inbox" && listRoute()), view: "inbox", lane });

/**
 * @param {string} ref
 * @param {string | number} [label]
 */
export const ticketLink = (ref, label = ref) => h("a", { href: ticketHref(ref) }, String(label));

/** @param {string} text */
export const isRef = (text) => /^[^\s:/]+:[1-9]\d*$/.test(text);

/** @param {() => void} listener is called when the URL has changed */
export const onRoute = (listener) => addEventListener("hashchange", listener);

/**
 * Goes to a URL at once, where a link would wait for the next task.
 * @param {string} href
 * @param {"pushState" | "replaceState"} [how]
 */
export function go(href, how = "pushState") {
  history[href === location.hash ? "replaceState" : how](null, "", href);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
