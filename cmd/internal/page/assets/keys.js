// The keyboard's shortcuts. Those that decide act on the open ticket alone.

import { byId, h } from "./core/dom.js";
import { currentRoute, go, hrefOf, listRoute } from "./core/routes.js";
import { openTicket } from "./views/detail.js";
import { stepInHistory } from "./views/history.js";
import { openNextUndecided, stepInInbox } from "./views/inbox.js";
import { dialog, show } from "./widgets/dialog.js";

/** @import { TicketView } from "./ticket/view.js" */

/** @type {{keys: string[], does: string, repeats?: boolean, act: (key: string) => unknown}[]} */
const shortcuts = [
  { keys: ["j", "ArrowDown"], does: "Open the next ticket of the list", repeats: true, act: () => step(1) },
  { keys: ["k", "ArrowUp"], does: "Open the one before", repeats: true, act: () => step(-1) },
  { keys: ["n"], does: "Open the next ticket that waits for you", act: openNextUndecided },
  { keys: ["a"], does: "Approve the open ticket", act: onTicket((view) => view.approve()) },
  { keys: ["r"], does: "Reject it, with a reason", act: onTicket((view) => view.stop("reject")) },
  { keys: ["c"], does: "Cancel it, with a reason", act: onTicket((view) => view.stop("cancel")) },
  { keys: ["u"], does: "Resolve its unknown outcome", act: onTicket((view) => view.resolve()) },
  { keys: ["e"], does: "Show what is folded away, or fold it again", act: () => openTicket()?.toggleFolds() },
  { keys: ["Escape"], does: "Close it", act: () => byId("detail").hidden || go(hrefOf(listRoute())) },
  { keys: ["/"], does: "Filter or search", act: () => /** @type {HTMLElement | null} */ (document.querySelector("#views > :not([hidden]) > .filters input"))?.focus() },
  { keys: ["1", "2", "3", "4"], does: "Inbox, Sessions, Activity, History", act: (key) => go(document.querySelectorAll("nav a")[Number(key) - 1].getAttribute("href") ?? "") },
  { keys: ["?"], does: "This list", act: showHelp },
];

/** @type {Record<string, string>} */
const keyCaps = { ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** @param {1 | -1} direction */
const step = (direction) => (currentRoute().view === "history" ? stepInHistory : stepInInbox)(direction);

/** @param {(view: TicketView) => unknown} act */
function onTicket(act) {
  return () => {
    const view = openTicket();
    if (view) act(view);
    else show("No ticket is open", h("p", {}, "Only the open ticket can be decided. Choose one in the inbox."));
  };
}

function showHelp() {
  show("Keys", h("dl", { class: "facts keys" }, shortcuts.flatMap(({ keys, does }) => [
    h("dt", {}, keys.map((key) => h("kbd", {}, keyCaps[key] ?? key))), h("dd", {}, does),
  ])));
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const shortcut = shortcuts.find(({ keys }) => keys.includes(event.key));
  if (!shortcut || dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.matches("input, select")) {
    if (event.key === "Escape") target.blur();
    return;
  }
  if (event.key.startsWith("Arrow") && byId("detail").hidden) return; // with no list to move in, they scroll
  event.preventDefault();
  if (!event.repeat || shortcut.repeats) shortcut.act(event.key);
}

export function startKeys() {
  addEventListener("keydown", onKey);
  byId("help").addEventListener("click", showHelp);
}
