// What the inbox says when it lists nothing, or when no ticket is open.

import { get } from "../core/api.js";
import { count, h, paint } from "../core/dom.js";
import { hrefOf } from "../core/routes.js";
import { store } from "../core/store.js";
import { toast } from "../widgets/dialog.js";

/** Stands beside the list while no ticket is open. */
export const welcome = h("div", { class: "empty" });

/**
 * @param {HTMLElement} element
 * @param {number} mine how many tickets wait for this reviewer
 * @param {() => void} openFirst
 */
export function drawWelcome(element, mine, openFirst) {
  if (mine) paint(element, mine, () => waiting(mine, openFirst));
  else paint(element, store.used, store.used ? allDecided : nothingYet);
}

/**
 * @param {HTMLElement} element
 * @param {string} q
 */
export const drawNoMatch = (element, q) => paint(element, q, () => [
  h("p", {}, "No open ticket matches. ", h("a", { href: hrefOf({ view: "history", query: { q } }) }, "Search the history"), "."),
]);

/**
 * @param {number} mine
 * @param {() => void} onclick
 */
const waiting = (mine, onclick) => [
  h("h2", {}, `${count(mine, "ticket")} to decide`),
  h("p", {}, "Open one to read it. Only the open ticket can be decided, and it stays open until you choose another."),
  h("button", { class: "primary", onclick }, "Open the first"),
  h("p", { class: "hints" }, h("kbd", {}, "n"), "next to decide ", h("kbd", {}, "a"), "approve ", h("kbd", {}, "r"), "reject ", h("kbd", {}, "?"), "all keys"),
];

const allDecided = () => [
  h("h2", {}, "All decided"),
  h("p", {}, "Nothing waits for you. A new ticket appears by itself, and ", h("a", { href: "#/history" }, "History"), " has the earlier ones."),
];

function nothingYet() {
  const command = h("code");
  get("v1/actions").catch(() => ({ targets: [] })).then(({ targets }) => (command.textContent = firstCall(targets)));
  const copy = () => {
    getSelection()?.selectAllChildren(command);
    navigator.clipboard.writeText(command.textContent ?? "").then(() => toast("Copied."));
  };
  return [
    h("h2", {}, "Nothing yet"),
    h("p", {}, "Each call by an agent takes a numbered ticket in a lane, and a lane sends its tickets in that order, whichever you approve first."),
    h("p", {}, "To make a first ticket, run this with an agent’s token in ", h("code", {}, "INTURN_TOKEN"), ":"),
    h("div", { class: "command" }, command, isSecureContext && h("button", { onclick: copy }, "Copy")),
  ];
}

/** @param {{name: string, channel: string, unmatched: string}[]} targets */
function firstCall(targets) {
  /** @type {Record<string, (target: string) => string>} */
  const examples = {
    http: (target) => `http ${target} POST /hello`,
    ssh: (target) => `ssh ${target} -- uptime`,
    postgres: (target) => `sql ${target} --execute 'select 1'`,
  };
  const target = targets.find(({ channel, unmatched }) => unmatched !== "deny" && examples[channel]);
  return `INTURN_URL=${location.origin} inturn ${target ? examples[target.channel](target.name) : "actions"}`;
}
