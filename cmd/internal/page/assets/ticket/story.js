// What has happened to a ticket, and what came before it in its lane.

import { capitalized, count, h, icon, joined } from "../core/dom.js";
import { hrefOf, ticketHref, ticketLink } from "../core/routes.js";
import { refOf } from "../core/store.js";
import { stamp, timeElement } from "../core/time.js";
import { exposed } from "../widgets/text.js";
import { eventActor, eventDetails, eventLook, eventName } from "./events.js";
import { heading } from "./parts.js";
import { callLine } from "./row.js";
import { look } from "./words.js";

/** @import { LogEvent, Ticket } from "../core/types.js" */

/** @param {Ticket} t */
export const story = (t) => [
  heading("Story"),
  h("ol", { class: "story" }, t.events.map((e) => step(e, t.grant))),
  t.omitted !== undefined && h("p", { class: "muted" }, `${count(t.omitted, "event")} in the middle are only in `,
    h("a", { href: hrefOf({ view: "activity", query: { lane: t.lane } }) }, "Activity"), "."),
];

/**
 * @param {LogEvent} e
 * @param {LogEvent} [grant]
 */
function step(e, grant) {
  const actor = e.actor === "gateway" || e.grant ? "" : eventActor(e);
  return h("li", { "data-look": eventLook(e) },
    h("p", { class: "what" }, h("strong", {}, capitalized(eventName(e))), timeElement(e.time)),
    h("p", { class: "muted" }, joined([actor, ...eventDetails(e)], " · ")),
    e.grant !== undefined && grant && h("p", { class: "muted" }, `under the grant that ${grant.actor} gave on ${stamp(grant.time)} with `,
      ticketLink(`${grant.lane}:${grant.ticket}`)),
    e.event !== "accepted" && e.reason && h("p", { class: "reason" }, h("bdi", {}, exposed(e.reason, "\n"))));
}

/** @param {Ticket} t */
export const earlier = (t) => t.earlier.length === 0 ? [] : [
  heading("Before it"),
  h("ul", { class: "earlier" }, t.earlier.map((row) => h("li", {},
    h("a", { href: ticketHref(refOf(row)), "data-look": look(row) },
      icon(look(row)), h("span", {}, h("strong", {}, String(row.ticket)), ` ${row.unfinished ? "not finished" : row.state}`),
      callLine(row.line))))),
];
