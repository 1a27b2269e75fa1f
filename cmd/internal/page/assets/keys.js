// The keyboard's shortcuts. Those that decide act only on the card that has the focus.

import { focusCard, showMoreLanes, shownColumns } from "./board.js";
import { dialog, show } from "./dialog.js";
import { byId, h } from "./dom.js";

/** @import { Card } from "./card.js" */

/** @type {{keys: string[], does: string, act: (key: string, card?: Card) => void}[]} */
const shortcuts = [
  { keys: ["ArrowUp", "ArrowDown"], does: "Previous or next card", act: (key, card) => move(0, key === "ArrowUp" ? -1 : 1, card) },
  { keys: ["ArrowLeft", "ArrowRight"], does: "Previous or next lane", act: (key, card) => move(key === "ArrowLeft" ? -1 : 1, 0, card) },
  { keys: ["a"], does: "Approve the card", act: (_, card) => card?.approve() },
  { keys: ["r"], does: "Reject it, with a reason", act: (_, card) => card?.stop("reject") },
  { keys: ["c"], does: "Cancel it, with a reason", act: (_, card) => card?.stop("cancel") },
  { keys: ["u"], does: "Resolve its unknown outcome", act: (_, card) => card?.ticket.state === "unknown" && card.resolve() },
  { keys: ["e"], does: "Show what is folded away", act: (_, card) => card?.element.querySelectorAll("button.unfold").forEach(click) },
  { keys: ["Escape"], does: "Leave the lane, so that finished cards go", act: () => /** @type {HTMLElement} */ (document.activeElement).blur() },
  { keys: ["/"], does: "Find a lane", act: () => byId("lane-filter").focus() },
  { keys: ["1", "2", "3"], does: "Lanes, Sessions, Activity", act: (key) => click(document.querySelectorAll("nav a")[Number(key) - 1]) },
  { keys: ["?"], does: "This list", act: showHelp },
];

/** @type {Record<string, string>} */
const keyCaps = { ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/** @param {Element} element */
const click = (element) => /** @type {HTMLElement} */ (element).click();

export function showHelp() {
  show("Keys", h("dl", { class: "facts keys" }, shortcuts.flatMap(({ keys, does }) => [
    h("dt", {}, keys.map((key) => h("kbd", {}, keyCaps[key] ?? key))), h("dd", {}, does),
  ])));
}

/**
 * @param {number} across
 * @param {number} down
 * @param {Card} [from]
 */
function move(across, down, from) {
  const withCards = () => shownColumns().filter((column) => column.cards.size);
  const at = withCards().findIndex((column) => column.element.contains(document.activeElement));
  if (across > 0 && at === withCards().length - 1 && !byId("more-lanes").hidden) showMoreLanes();
  const column = withCards()[at < 0 ? 0 : at + across];
  if (!column || !from || across) return focusCard(column?.inOrder()[0]);
  const row = column.inOrder().indexOf(from) + down;
  if (row === column.cards.size) column.extend();
  focusCard(column.inOrder()[row]);
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const shortcut = shortcuts.find(({ keys }) => keys.includes(event.key));
  const typing = /** @type {Element} */ (event.target).matches("input") && event.key !== "Escape";
  const isArrow = event.key.startsWith("Arrow");
  if (!shortcut || typing || dialog.open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isArrow ? byId("lanes").hidden : event.repeat) return;
  event.preventDefault();
  const cards = shownColumns().flatMap((column) => column.inOrder());
  shortcut.act(event.key, cards.find((card) => card.element.contains(document.activeElement)));
}
