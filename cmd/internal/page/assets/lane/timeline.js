// A lane's timeline, which the gateway draws.

import { pageKey } from "../core/api.js";
import { h } from "../core/dom.js";

export class Timeline {
  element = h("div", { class: "timeline-box panel", role: "group", "aria-label": "Timeline", tabindex: 0, hidden: true });
  #request = new XMLHttpRequest();

  /** @param {string} lane */
  constructor(lane) {
    this.lane = lane;
  }

  // The page's policy forbids turning a string into markup, so the browser parses the answer itself.
  refresh() {
    const request = this.#request;
    request.open("GET", `ui/timeline?${new URLSearchParams({ lane: this.lane })}`);
    request.setRequestHeader(pageKey.header, pageKey.value);
    request.onloadend = () => {
      const problem = request.status === 404 ? "There is no such lane." : "The timeline could not be read.";
      this.element.replaceChildren((request.status === 200 && request.responseXML?.documentElement) || h("p", { class: "error" }, problem));
      this.element.hidden = false;
    };
    request.send();
  }
}
