// One ticket. Every part that changes with its state has a fixed height, so that an update moves
// nothing; the parts that can grow wait until the reviewer has left the lane.

import { approve, stop } from "./decisions.js";
import { enable, h, icon, joined, paint, setText, ticketLink } from "./dom.js";
import { agentText, cautions, evidence, facts, reasons } from "./request.js";
import { ahead, explanation, headline, isOpen, isUnsent, look, mayDecide, obstacle } from "./states.js";
import { fateOf, store } from "./store.js";
import { duration, until } from "./time.js";

/** @import { Setting } from "./states.js" */
/** @import { Lane, Ticket } from "./types.js" */

const EARLIER_TICKETS = 3;

export class Card {
  #place = h("span", { class: "place" });
  #timeLeft = h("span", { class: "time-left" });
  #headline = h("p", { class: "headline" });
  #explanation = h("p", { class: "explanation" });
  #earlier = h("p", { class: "earlier" });
  #cautions = h("div", { class: "stack" });
  #outcome = h("div", { class: "stack" });
  #stop = h("button", { class: "stop", onclick: singly(() => this.stop()) });
  #go = h("button", { class: "go primary", onclick: singly(() => (this.ticket.state === "unknown" ? this.resolve() : this.approve())) });
  #busy = false;

  /**
   * @param {Ticket} ticket
   * @param {() => void} resolve takes the reviewer to the lane's form for an unknown outcome
   */
  constructor(ticket, resolve) {
    this.ticket = ticket;
    this.resolve = resolve;
    this.element = h("article", { class: "card", tabindex: 0, "data-ref": ticket.ref },
      h("header", {},
        h("h3", { class: "number" }, h("span", { class: "unseen" }, `${ticket.lane}:`), String(ticket.ticket)),
        h("strong", { class: "action" }, ticket.action ?? "No matching action"), this.#place,
        h("span", { class: "route" }, `${ticket.caller} → ${ticket.request.target}`), this.#timeLeft),
      h("div", { class: "state" }, this.#headline, this.#explanation),
      h("div", { class: "stack" }, agentText(ticket)),
      facts(ticket), this.#earlier, this.#cautions,
      h("footer", {}, this.#stop, this.#go),
      this.#outcome);
  }

  /**
   * @param {Lane} lane
   * @param {boolean} mayResize
   */
  update(lane, mayResize) {
    const t = this.ticket;
    const setting = { lane, status: store.status };
    const title = headline(t, setting);
    const isHead = isOpen(t) && lane.head === t.ticket;
    paint(this.#headline, title, () => {
      Object.assign(this.element.dataset, { state: t.state, look: look(t) });
      this.element.setAttribute("aria-label", `${t.ref}: ${title}`);
      const head = t.state === "approved" ? ahead(t, lane) : 0;
      return [icon(look(t)), head ? h("span", {}, "Approved, waiting for ", ticketLink(`${t.lane}:${head}`, head)) : title];
    });
    setText(this.#explanation, explanation(t, setting));
    setText(this.#place, isHead ? "Head" : "");
    setText(this.#timeLeft, t.expires_at ? `${duration(until(t.expires_at))} left` : "");
    this.#updateEarlier(lane);
    this.#updateButtons(setting);
    if (!mayResize) return;
    paint(this.#cautions, t.state, () => (isUnsent(t) ? cautions(t) : []));
    paint(this.#outcome, t, () => [...reasons(t), ...(t.state === "unknown" ? [] : evidence(t))]);
  }

  /** @param {Lane} lane */
  #updateEarlier(lane) {
    const { ticket } = this.ticket;
    const numbers = Array.from({ length: lane.unordered ? 0 : Math.min(EARLIER_TICKETS, ticket - 1) }, (_, i) => ticket - 1 - i);
    const fates = numbers.map((number) => fateOf(lane.lane, number));
    paint(this.#earlier, fates.join(), () => numbers.length ? [
      h("span", { class: "muted" }, "Before it"),
      ...joined(numbers.map((number, i) => h("span", {}, ticketLink(`${lane.lane}:${number}`, number), ` ${fates[i]}`)), " · "),
    ] : []);
  }

  /** @param {Setting} setting */
  #updateButtons(setting) {
    const t = this.ticket;
    const online = !store.offlineSince;
    setText(this.#stop, this.#stopping() === "reject" ? "Reject…" : "Cancel…");
    enable(this.#stop, online && isUnsent(t));
    setText(this.#go, goLabel(t, setting));
    enable(this.#go, online && (t.state === "unknown" || this.#mayApprove()));
  }

  #stopping() {
    return this.ticket.state === "pending" && mayDecide(this.ticket, store.status) ? "reject" : "cancel";
  }

  #mayApprove() {
    const t = this.ticket;
    return t.state === "pending" && mayDecide(t, store.status) && !t.endorsed_by?.includes(store.status.name);
  }

  /** Approves the ticket as it is shown, if its button would. */
  async approve() {
    if (this.#busy || store.offlineSince || !this.#mayApprove()) return;
    this.#busy = true;
    await approve(this.ticket);
    this.#busy = false;
  }

  /** @param {"reject" | "cancel"} [how] */
  stop(how = this.#stopping()) {
    if (this.#stop.disabled || (how === "reject" && this.#stopping() !== "reject")) return;
    this.element.focus({ preventScroll: true }); // the dialog hands the focus back to it
    stop(this.ticket, how);
  }
}

/**
 * @param {Ticket} t
 * @param {Setting} setting
 */
function goLabel(t, setting) {
  if (t.state === "unknown") return "Resolve…";
  if (t.state !== "pending") return "Approve";
  if (!mayDecide(t, setting.status)) return "Not yours to decide";
  if (t.endorsed_by?.includes(setting.status.name)) return "You approved";
  return obstacle(t, setting) ? "Approve, then wait" : "Approve and send";
}

/**
 * Ignores the second click of a double click, whatever has come under the pointer since the first.
 * @param {() => void} act
 */
const singly = (act) => (/** @type {MouseEvent} */ event) => event.detail < 2 && act();
