// The open lane: what it is doing, its commands and its timeline.

import { enable, h, offer, paint, setText } from "../core/dom.js";
import { hrefOf } from "../core/routes.js";
import { hasRole, isLive, isUnsent, laneNamed, rowsOf } from "../core/store.js";
import { heading } from "../ticket/parts.js";
import { backLink } from "../widgets/pane.js";
import { recover, stopRange, togglePause } from "./commands.js";
import { Timeline } from "./timeline.js";
import { describeLane, describeTrouble, hrefOfTrouble } from "./words.js";

/** @import { Update } from "../core/types.js" */

export class LaneView {
  #trouble = h("div", { class: "stack" });
  #status = h("p", { class: "explanation" });
  #pause = h("button", { class: "pause", onclick: () => this.#pauseOrRecover() });
  #range = h("button", { class: "range", onclick: () => stopRange(this.name) });
  #body = h("div", { class: "body", tabindex: 0, role: "group", "aria-label": "The lane" });
  #timeline;
  #outdated = true;

  /** @param {string} name */
  constructor(name) {
    const link = (/** @type {"history" | "activity"} */ view, /** @type {string} */ label) =>
      h("a", { class: "quiet", href: hrefOf({ view, query: { lane: name } }) }, label);
    this.name = name;
    this.#timeline = new Timeline(name);
    this.#body.append(h("div", { class: "main" }, this.#trouble, h("div", { class: "stack" }, heading("Timeline"), this.#timeline.element)));
    this.element = h("article", { class: "pane lane", tabindex: -1, "aria-label": `Lane ${name}` },
      h("header", {}, backLink(), h("div", { class: "title" }, h("h2", {}, name), h("p", { class: "muted" }, "Lane")),
        h("div", { class: "tools" }, link("history", "Its history"), link("activity", "Its activity"))),
      this.#body,
      h("footer", {}, h("div", { class: "words" }, this.#status), h("div", { class: "buttons" }, this.#range, this.#pause)));
    this.update();
  }

  focus() {
    this.#body.focus({ preventScroll: true });
  }

  /** @param {Update} [update] what has changed, if more than the time or the connection */
  update(update) {
    const lane = laneNamed(this.name);
    const trouble = describeTrouble(lane);
    paint(this.#trouble, trouble, () => [
      trouble && h("p", { class: "caution" }, h("strong", {}, trouble), " ",
        lane.damage ? `It sends nothing until an admin recovers it. ${lane.damage}` : lane.held && h("a", { href: hrefOfTrouble(lane) }, "Resolve it")),
    ]);
    setText(this.#status, describeLane(lane));
    offer(this.#pause, lane.damage ? hasRole("admin") && "Recover…" : hasRole("review") && (lane.paused ? "Resume…" : "Pause…"));
    offer(this.#range, hasRole("review") && "Stop a range…");
    enable(this.#pause, isLive());
    enable(this.#range, isLive() && rowsOf(this.name).some(isUnsent));

    // A busy lane is drawn again with the clock, not with each change.
    if (update) this.#outdated ||= update.snapshot || update.lanes.some((changed) => changed.lane === this.name);
    else if (this.#outdated) {
      this.#outdated = false;
      this.#timeline.refresh();
    }
  }

  #pauseOrRecover() {
    const { damage, paused = false } = laneNamed(this.name);
    if (damage) recover(this.name, damage);
    else togglePause(this.name, paused);
  }
}
