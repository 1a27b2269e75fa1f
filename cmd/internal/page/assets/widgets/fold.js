// Content that is too long to show at once.

import { h, offer } from "../core/dom.js";

const GROWTH = 10; // a megabyte at once would stall the page

/**
 * Returns the start of some content, with a button that says how much is hidden and one that folds
 * it again.
 * @param {(scale: number) => {shown: Node, hidden: string | false}} draw shows scale times its usual amount
 */
export function folded(draw) {
  const content = h("div");
  const unfold = h("button", { type: "button", class: "unfold", onclick: () => show(scale * GROWTH) });
  const refold = h("button", { type: "button", class: "refold", onclick: foldAgain });
  const box = h("div", { class: "fold" }, content, unfold, refold);
  let scale = 1;

  /** @param {number} wanted */
  function show(wanted) {
    const { shown, hidden } = draw((scale = wanted));
    content.replaceChildren(shown);
    offer(unfold, hidden && `Show ${hidden}`);
    offer(refold, scale > 1 && "Fold again");
  }

  function foldAgain() {
    show(1);
    box.scrollIntoView({ block: "nearest" });
  }

  show(1);
  return box;
}
