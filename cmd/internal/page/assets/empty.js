// What the Lanes view says when it has no lane to show.

import { get } from "./api.js";
import { toast } from "./dialog.js";
import { byId, h, paint } from "./dom.js";
import { store } from "./store.js";

/**
 * @param {boolean} empty
 * @param {boolean} filtered
 */
export function renderEmpty(empty, filtered) {
  const element = byId("empty");
  element.hidden = !empty;
  if (!empty) return;
  if (filtered) paint(element, "filtered", () => [h("h2", {}, "No lane matches")]);
  else if (store.used) paint(element, "decided", allDecided);
  else paint(element, "new", nothingYet);
}

const allDecided = () => [
  h("h2", {}, "All decided"),
  h("p", {}, "No ticket is open. A new card appears here by itself, and ", h("a", { href: "#/activity" }, "Activity"), " shows what has happened."),
];

function nothingYet() {
  const command = h("code");
  get("v1/actions").then(({ targets }) => (command.textContent = firstCall(targets)), () => (command.textContent = firstCall([])));
  const copy = () => {
    getSelection()?.selectAllChildren(command);
    navigator.clipboard.writeText(command.textContent ?? "").then(() => toast("Copied."));
  };
  return [
    h("h2", {}, "Nothing yet"),
    h("p", {}, "Each call by an agent takes a numbered ticket in a lane, and a lane sends its tickets in that order, whichever you approve first."),
    h("p", {}, "To make a first card, run this with an agent’s token in ", h("code", {}, "INTURN_TOKEN"), ":"),
    h("div", { class: "command" }, command, isSecureContext && h("button", { onclick: copy }, "Copy")),
  ];
}

/** @param {{name: string, channel: string, unmatched: string}[]} targets */
function firstCall(targets) {
  const asking = targets.filter((target) => target.unmatched !== "deny");
  const { name, channel } = asking.find((target) => target.channel === "http") ?? asking[0] ?? { name: "TARGET", channel: "http" };
  return `INTURN_URL=${location.origin} inturn ${channel === "ssh" ? `ssh ${name} -- uptime` : `http ${name} POST /hello`}`;
}
