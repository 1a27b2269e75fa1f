// A ticket as a row of a list. A row opens its ticket and can decide nothing.

import { h, icon, paint } from "../core/dom.js";
import { currentRoute, ticketHref } from "../core/routes.js";
import { isOpen, laneNamed, refOf } from "../core/store.js";
import { age, stamp } from "../core/time.js";
import { exposed } from "../widgets/text.js";
import { look, shortState } from "./words.js";

/** @import { Row } from "../core/types.js" */

const lastWords = /(?<=.{8})[/ ].{0,14}$/u;

/**
 * Returns a call in one line. If it does not fit it loses its middle, because calls of one kind
 * differ most at their end.
 * @param {string} line
 */
export function callLine(line) {
  const start = line.replace(lastWords, "");
  return h("span", { class: "call" }, h("span", {}, exposed(start)), h("span", {}, exposed(line.slice(start.length))));
}

/**
 * @param {Row} row
 * @param {HTMLElement} item of the list
 * @param {boolean} [alone] it stands under no lane's heading
 */
export function drawRow(row, item, alone = false) {
  const ref = refOf(row);
  const link = item.querySelector("a") ?? item.appendChild(h("a", { class: "row", "data-ref": ref }));
  const isHead = isOpen(row) && laneNamed(row.lane).head === row.ticket;
  const [state, time] = [shortState(row), alone ? stamp(row.accepted_at) : age(row.accepted_at)];
  link.href = ticketHref(ref);
  link.ariaCurrent = currentRoute().ticket === ref ? "true" : null;
  link.dataset.look = look(row);
  link.classList.toggle("mine", Boolean(row.mine));
  paint(link, [state, time, isHead].join(), () => [
    icon(look(row)),
    h("span", { class: "title" },
      h("span", { class: "number" }, h("span", { class: !alone && "unseen" }, `${row.lane}:`), String(row.ticket)), " ",
      !alone && [h("span", { class: "action" }, row.withheld ? "Withheld" : row.action ?? "No matching action"), " ", h("span", { class: "muted" }, row.caller)]),
    h("span", { class: "when" }, isHead && h("span", { class: "head" }, "Head"), " ", time),
    callLine(row.line),
    h("span", { class: "state" }, state || h("span", { class: "unseen" }, "to decide")),
  ]);
}
