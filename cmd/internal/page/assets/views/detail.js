// The pane beside the list. The URL alone decides what it holds; nothing that the feed says can.

import { byId, h, paint } from "../core/dom.js";
import { isRef } from "../core/routes.js";
import { onChange } from "../core/store.js";
import { LaneView } from "../lane/view.js";
import { TicketView } from "../ticket/view.js";
import { backLink, notice } from "../widgets/pane.js";
import { welcome } from "./empty.js";
import { openNextUndecided } from "./inbox.js";

/** @import { Route } from "../core/routes.js" */

const detail = byId("detail");
/** @type {TicketView | LaneView | undefined} */
let open;

/** Returns the view of the ticket that is on the screen, if one is. */
export const openTicket = () => (open instanceof TicketView ? open : undefined);

/** @param {Route} route */
export function showDetail({ view, ticket, lane }) {
  detail.hidden = view !== "inbox" && view !== "history";
  document.body.classList.toggle("has-detail", ticket !== undefined || lane !== undefined);
  paint(detail, JSON.stringify([view, ticket, lane]), () => {
    if (ticket && isRef(ticket)) open = new TicketView(ticket, h("button", { class: "quiet next", onclick: openNextUndecided }, h("span", {}, "Next", h("span", {}, " to decide"))));
    else open = lane ? new LaneView(lane) : undefined;
    if (open) return [open.element];
    if (ticket !== undefined) return [notice("This link names no ticket", "A ticket’s ref is its lane and its number, such as release-prod:42.", backLink())];
    return [view === "history" ? notice("History", "Search every ticket by text in its request, reason or answer.") : welcome];
  });
  if (!document.activeElement?.matches("input, select")) open?.focus();
}

onChange((update) => open?.update(update));
setInterval(() => open?.update(), 1000); // times run on
