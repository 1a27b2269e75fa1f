// The open ticket, which is the only thing on the page that can decide one. A view is made for one
// ref and never shows another, and only the reviewer's own navigation replaces it.

import { attempt, explain, getTicket, post } from "../core/api.js";
import { enable, h, icon, offer, paint, setText } from "../core/dom.js";
import { laneHref, ticketLink } from "../core/routes.js";
import { isLive, isOpen, laneNamed, refOf } from "../core/store.js";
import { duration, until } from "../core/time.js";
import { show, toast } from "../widgets/dialog.js";
import { backLink, notice } from "../widgets/pane.js";
import { askToApproveFor, askToStop, decide, resolveForm } from "./decisions.js";
import { answer, cautions, change, facts, finding, request } from "./parts.js";
import { earlier, story } from "./story.js";
import { ahead, explanation, hasVoted, headline, look, obstacle } from "./words.js";

/** @import { Ticket, Update } from "../core/types.js" */

// Approve stays off for this long after a ticket appears, so that the rest of the double tap or
// the typing that opened it cannot approve it.
const SETTLE_MS = 350;
// The feed does not report the end of a session, so a ticket that offers a grant is read this often.
const OFFER_MS = 5000;
// Nor does it carry the output of a call in flight.
const OUTPUT_MS = 1500;

export class TicketView {
  /** @type {Ticket | undefined} what is on the screen */
  #ticket;
  #settled = false;
  #approving = false;
  #outdated = false;
  #readAt = 0;
  /** @type {Promise<void> | undefined} */
  #loading;

  #title = h("div", { class: "title" });
  #headline = h("p", { class: "headline" });
  #timeLeft = h("span", { class: "time-left" });
  #parts = { hold: h("fieldset", { class: "hold stack" }), finding: stack(), cautions: stack(), change: stack(), answer: stack(), request: stack(), story: stack(), facts: stack(), earlier: stack() };
  #body = h("div", { class: "body", tabindex: 0, role: "group", "aria-label": "The ticket" });
  #explanation = h("p", { class: "explanation" });
  #message = h("p", { class: "error", role: "alert" });
  #doubt = h("p", { class: "error", role: "alert" });
  #again = h("button", { class: "check-again", onclick: () => this.#checkAgain() }, "Run the check again");
  #for = h("button", { class: "for quiet", hidden: true, onclick: () => this.#approveFor() });
  #stop = h("button", { class: "stop", hidden: true, onclick: () => this.stop() });
  #go = h("button", { class: "go primary", hidden: true, onclick: (/** @type {MouseEvent} */ event) => event.detail < 2 && this.#proceed() });

  /**
   * @param {string} ref
   * @param {HTMLElement} next leads to the next ticket
   */
  constructor(ref, next) {
    this.ref = ref;
    this.element = h("article", { class: "pane ticket", tabindex: -1, "data-ref": ref, "aria-label": `Ticket ${ref}` },
      h("header", {}, backLink(), this.#title, h("div", { class: "standing" }, this.#headline, this.#timeLeft), next),
      this.#body,
      h("footer", {}, h("div", { class: "words" }, this.#explanation, this.#message, this.#doubt), h("div", { class: "buttons" }, this.#for, this.#stop, this.#go)));
    this.#title.append(h("h2", {}, ref));
    this.#load();
  }

  focus() {
    this.#body.focus({ preventScroll: true }); // so that PageDown scrolls the ticket
  }

  /** @param {Update} [update] what has changed, if more than the time or the connection */
  update(update) {
    const shown = [this.ref, ...(this.#ticket?.earlier ?? []).map(refOf)];
    const offerIsOld = this.#ticket?.offer && isLive() && Date.now() - this.#readAt > OFFER_MS;
    const outputIsOld = this.#ticket?.state === "dispatched" && !this.#ticket.poll && !document.hidden && isLive() && Date.now() - this.#readAt > OUTPUT_MS;
    if (offerIsOld || outputIsOld || update?.snapshot || update?.rows.some((row) => shown.includes(refOf(row)))) this.#load();
    this.#drawStanding();
  }

  /** Reads the ticket, and again if it changed meanwhile. */
  #load() {
    this.#outdated = true;
    this.#readAt = Date.now();
    return (this.#loading ??= (async () => {
      while (this.#outdated) {
        this.#outdated = false;
        await getTicket(this.ref).then((t) => this.#draw(t), (error) => this.#fail(explain(error)));
      }
      this.#loading = undefined;
    })());
  }

  /** @param {string} message */
  #fail(message) {
    if (this.#ticket) setText(this.#doubt, `This may be out of date. ${message}`);
    else paint(this.#body, message, () => [notice("This ticket cannot be shown", message, h("button", { onclick: () => this.#load() }, "Try again"))]);
  }

  /** @param {string} message */
  #say(message) {
    if (this.element.isConnected) setText(this.#message, message);
    else if (message) toast(`${this.ref}: ${message}`);
  }

  /** @param {Ticket} t */
  #draw(t) {
    const parts = this.#parts;
    if (t.digest !== this.#ticket?.digest) { // as after a new preview, which no earlier click may approve
      this.#settled = false;
      setTimeout(() => ((this.#settled = true), this.#drawStanding()), SETTLE_MS);
    }
    setText(this.#doubt, "");
    this.#ticket = t;
    paint(this.#title, t.digest, () => [
      h("h2", {}, h("a", { href: laneHref(t.lane) }, t.lane), `:${t.ticket}`),
      h("p", { class: "muted" }, t.withheld ? `For ${t.reviewers?.join(", ")}` : `${t.action ?? "No matching action"} · ${t.caller} → ${t.request.target}`),
    ]);
    paint(this.#body, "ticket", () => [
      h("div", { class: "main" }, parts.hold, parts.finding, parts.cautions, parts.change, parts.answer, parts.request),
      h("div", { class: "margin" }, parts.story, parts.facts, parts.earlier),
    ]);
    paint(parts.hold, this.#mayResolve(t), () => (this.#mayResolve(t) ? hold(t) : []));
    paint(parts.cautions, [t.state, Boolean(t.offer), t.quorum_unreachable].join(), () => cautions(t));
    paint(parts.finding, JSON.stringify([t.check, t.finding, this.#mayResolve(t)]), () => finding(t, this.#mayResolve(t) && this.#again));
    paint(parts.change, JSON.stringify(t.change), () => change(t));
    paint(parts.answer, JSON.stringify([t.verdict, t.detail, t.answer, t.running]), () => answer(t));
    paint(parts.request, [t.digest, t.erased].join(), () => request(t));
    paint(parts.story, t.events.at(-1)?.id, () => story(t));
    paint(parts.facts, t.poll?.status, () => facts(t));
    paint(parts.earlier, t.earlier.map((row) => row.state).join(), () => earlier(t));
    this.#drawStanding();
  }

  /** Draws what also depends on the lane, the time and the connection. */
  #drawStanding() {
    const t = this.#ticket;
    if (!t) return;
    const isHead = isOpen(t) && laneNamed(t.lane).head === t.ticket;
    Object.assign(this.element.dataset, { state: t.state, look: look(t) });
    paint(this.#headline, headline(t), () => [
      icon(look(t)),
      t.state === "approved" && ahead(t) ? h("span", {}, "Approved, waiting for ", ticketLink(`${t.lane}:${ahead(t)}`, ahead(t))) : headline(t),
    ]);
    setText(this.#timeLeft, [isHead && "Head of its lane", t.expires_at && `${duration(until(t.expires_at))} left`].filter(Boolean).join(" · "));
    setText(this.#explanation, explanation(t));

    offer(this.#stop, this.#mayStop(t) && (this.#mayReject(t) ? "Reject…" : "Cancel…"));
    offer(this.#for, Boolean(t.for_covers) && this.#mayReject(t) && !hasVoted(t) && "Approve for…");
    enable(this.#for, isLive() && this.#mayApprove(t));
    offer(this.#go, this.#goLabel(t));
    this.#go.classList.toggle("settling", !this.#settled);
    enable(this.#stop, isLive());
    enable(this.#go, isLive() && (this.#mayResolve(t) || this.#mayApprove(t)));
    enable(this.#parts.hold, isLive());
  }

  /** @param {Ticket} t */
  #goLabel(t) {
    if (this.#mayResolve(t)) return "Resolve…";
    if (t.state === "approved" && this.#mayStop(t)) return "Approved"; // or Cancel would slide under the pointer
    if (!this.#mayReject(t)) return "";
    if (hasVoted(t)) return "You approved";
    if (this.#approving) return "Approving…";
    if (t.previewing) return "Previewing…";
    return obstacle(t) ? "Approve, then wait" : "Approve and send";
  }

  #mayStop = (/** @type {Ticket} */ t) => Boolean(t.may_stop);
  #mayReject = (/** @type {Ticket} */ t) => t.state === "pending" && !t.refusal;
  #mayApprove = (/** @type {Ticket} */ t) => this.#mayReject(t) && !hasVoted(t) && !t.previewing && this.#settled && !this.#approving;
  #mayResolve = (/** @type {Ticket} */ t) => t.state === "unknown" && !t.refusal;

  #proceed() {
    return this.#ticket?.state === "unknown" ? this.resolve() : this.approve();
  }

  /**
   * Returns the ticket if an act on it is possible. Otherwise it says why not in a dialog, which
   * also takes whatever the reviewer goes on typing.
   * @param {string} verb
   * @param {(t: Ticket) => boolean} may
   */
  #check(verb, may) {
    const t = this.#ticket;
    if (t && isLive() && may(t)) return t;
    let why = "It has only just opened. Read it first.";
    if (!isLive()) why = "Decisions are off while the page is disconnected.";
    else if (t && this.#settled) why = `${headline(t)}. ${explanation(t)}`;
    show(`You cannot ${verb} ${this.ref} now`, h("p", {}, why));
  }

  async approve() {
    const t = !this.#approving && this.#check("approve", this.#mayApprove);
    if (!t) return;
    this.#approving = true;
    this.#drawStanding();
    if (await attempt(() => decide(t, "approve"), (message) => this.#say(message))) await this.#load();
    this.#approving = false;
    this.#drawStanding();
  }

  #approveFor() {
    const t = this.#check("approve", this.#mayApprove);
    if (!t) return;
    this.focus();
    askToApproveFor(t);
  }

  /** @param {"reject" | "cancel"} [how] a ticket that cannot be rejected is offered for cancelling */
  stop(how = "reject") {
    const t = this.#check(how, this.#mayStop);
    if (!t) return;
    this.focus(); // the dialog hands the focus back, and the button may be gone by then
    askToStop(t, this.#mayReject(t) ? how : "cancel");
  }

  resolve() {
    if (this.#check("resolve", this.#mayResolve)) this.#parts.hold.querySelector("input")?.focus();
  }

  async #checkAgain() {
    enable(this.#again, false);
    await attempt(() => post(`v1/tickets/${this.ref}/check`, {}), (message) => this.#say(message));
    await this.#load();
    enable(this.#again, true);
  }

  toggleFolds() {
    const visible = (/** @type {string} */ kind) => /** @type {HTMLElement[]} */ ([...this.#body.querySelectorAll(`.${kind}:not([hidden])`)]);
    for (const button of visible("unfold").length ? visible("unfold") : visible("refold")) button.click();
  }
}

const stack = () => h("div", { class: "stack" });

/** @param {Ticket} t */
const hold = (t) => [
  h("legend", {}, `What became of ticket ${t.ticket}?`),
  h("p", {}, `Look at the target, ${t.request.target}, to find out. Each choice lets the lane move on, and none sends the call again.`),
  resolveForm(t),
];
