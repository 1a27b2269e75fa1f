// One lane: what it is doing, and its cards in ticket order.

import { Card } from "./card.js";
import { recover, resolveForm, stopRange, togglePause } from "./decisions.js";
import { count, enable, h, paint, releaseFocus, setText } from "./dom.js";
import { evidence } from "./request.js";
import { describeLane, isOpen, isUnsent, mayDecide } from "./states.js";
import { cardsOf, store } from "./store.js";

/** @import { Lane, Ticket } from "./types.js" */

const CARDS_AT_FIRST = 10;
const CARDS_AT_A_TIME = 50;
const PLACEHOLDERS = 200; // a busy lane under a resting pointer must not grow for ever
const LINGER_MS = 5000; // how long a decided card stays, so that its ending is seen

export class Column {
  /** @type {Map<number, Card>} */
  cards = new Map();
  /** @type {WeakMap<Card, number>} when each card may go */
  #lingers = new WeakMap();
  #drawn = false;
  #limit = CARDS_AT_FIRST;
  #holdShown = 0;

  #status = h("p", { class: "lane-status" });
  #hold = h("fieldset", { class: "hold stack" });
  #list = h("ol");
  #pause = h("button", { class: "quiet pause", onclick: () => this.#pauseOrRecover() });
  #range = h("button", { class: "quiet range", onclick: () => stopRange(this.name) }, "Stop a range…");
  #clear = h("button", { class: "quiet clear" }, "Tidy");
  #more = h("button", { class: "more", onclick: () => this.extend() });

  /**
   * @param {string} name
   * @param {() => void} tidyBoard
   */
  constructor(name, tidyBoard) {
    this.name = name;
    this.#clear.addEventListener("click", () => {
      this.#clearFinished();
      tidyBoard();
    });
    this.element = h("section", { class: "lane", tabindex: -1, "aria-label": `Lane ${name}`, "data-lane": name },
      h("header", {},
        h("h2", {}, name), this.#status,
        h("div", { class: "tools" }, this.#pause, this.#range, h("a", { class: "quiet", href: `#/activity?lane=${name}` }, "Timeline"), this.#clear)),
      this.#hold, this.#list, this.#more);
  }

  get #lane() {
    return /** @type {Lane} */ (store.lanes.get(this.name));
  }

  /** @param {Ticket} ticket */
  receive(ticket) {
    const card = this.cards.get(ticket.ticket);
    if (!card) return;
    if (!isOpen(ticket) && (ticket.quorum || ticket.resolution)) this.#lingers.set(card, Date.now() + LINGER_MS);
    card.ticket = ticket;
  }

  /** @param {boolean} inUse the reviewer is in the lane, so nothing in it may move */
  render(inUse) {
    const frozen = inUse && this.#drawn;
    this.#drawn = true;
    const lane = this.#lane;
    const open = cardsOf(this.name);
    if (!frozen) this.#sweep();
    this.#add(open.slice(0, this.#limit));
    for (const card of this.cards.values()) card.update(lane, !frozen);
    const held = lane.held ? open.find((t) => t.ticket === lane.head && t.state === "unknown") : undefined;
    if (!frozen) this.#showHold(held);

    const online = !store.offlineSince;
    this.element.dataset.condition = lane.damage || lane.held ? "blocked" : lane.paused ? "paused" : "";
    setText(this.#status, describeLane(lane));
    setText(this.#pause, lane.damage ? "Recover…" : lane.paused ? "Resume…" : "Pause…");
    enable(this.#pause, online);
    enable(this.#range, online && open.some(isUnsent));
    enable(this.#clear, [...this.cards.values()].some((card) => !isOpen(card.ticket)));
    enable(this.#hold, online && held?.ticket === this.#holdShown && mayDecide(held, store.status));
    const hidden = open.filter((t) => !this.cards.has(t.ticket)).length;
    setText(this.#more, `Show more: ${count(hidden, "ticket")} further back`);
    if (!hidden) releaseFocus(this.#more);
    this.#more.hidden = !hidden;
  }

  /** Removes the cards that are no longer open. */
  #sweep(now = Date.now()) {
    for (const [number, card] of this.cards) {
      if (store.cards.get(this.name)?.has(number) || (this.#lingers.get(card) ?? 0) > now) continue;
      card.element.parentElement?.remove();
      this.cards.delete(number);
    }
  }

  /** @param {Ticket[]} tickets */
  #add(tickets) {
    for (const ticket of tickets) {
      if (this.cards.has(ticket.ticket) || this.cards.size >= this.#limit + PLACEHOLDERS) continue;
      const card = new Card(ticket, () => this.#goToHold());
      card.update(this.#lane, true);
      const next = this.inOrder().find((other) => other.ticket.ticket > ticket.ticket);
      this.#list.insertBefore(h("li", {}, card.element), next?.element.parentElement ?? null);
      this.cards.set(ticket.ticket, card);
    }
  }

  /** @param {Ticket} [held] */
  #showHold(held) {
    this.#holdShown = held?.ticket ?? 0;
    paint(this.#hold, held?.ticket, () => held ? [
      h("legend", {}, `What became of ticket ${held.ticket}?`),
      h("p", {}, mayDecide(held, store.status) ? `Look at the target, ${held.request.target}, to find out.` : `Only ${held.reviewers?.join(", ")} may say.`),
      ...evidence(held), resolveForm(held),
    ] : []);
  }

  #goToHold() {
    this.#clearFinished();
    this.#hold.querySelector("input")?.focus({ preventScroll: true });
    this.#hold.scrollIntoView({ block: "nearest" });
  }

  #clearFinished() {
    this.#sweep(Infinity);
    this.render(false);
  }

  #pauseOrRecover() {
    const { damage, paused = false } = this.#lane;
    if (damage) recover(this.name, damage);
    else togglePause(this.name, paused);
  }

  inOrder() {
    return [...this.cards.values()].sort((a, b) => a.ticket.ticket - b.ticket.ticket);
  }

  /**
   * Shows more of the lane's cards.
   * @param {number} [upTo] a ticket that must be among them
   */
  extend(upTo) {
    const wanted = upTo ? cardsOf(this.name).findIndex((t) => t.ticket === upTo) + 1 : this.#limit + CARDS_AT_A_TIME;
    this.#limit = Math.max(this.#limit, wanted);
    this.render(true);
  }
}
