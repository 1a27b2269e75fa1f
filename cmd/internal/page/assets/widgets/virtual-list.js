// A list of any length. Its items are equally high, and only those near the screen have elements.

import { arrange, h } from "../core/dom.js";

const ITEM_REM = 3; // as in rows.css
const SPARE_ITEMS = 10;

/** @template Item */
export class VirtualList {
  /** @type {Item[]} */
  items = [];
  /** @type {Map<string, HTMLElement>} */
  #elements = new Map();

  /**
   * @param {HTMLElement} scroller
   * @param {HTMLElement} list
   * @param {{key: (item: Item) => string, isHeading: (item: Item) => boolean, draw: (item: Item, element: HTMLElement) => void}} kind
   */
  constructor(scroller, list, kind) {
    this.scroller = scroller;
    this.list = list;
    this.kind = kind;
    scroller.addEventListener("scroll", () => this.#draw());
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(scroller);
  }

  get #itemHeight() {
    return ITEM_REM * parseFloat(getComputedStyle(document.documentElement).fontSize);
  }

  /**
   * Replaces the items. The one under the pointer, or else the first in view, keeps its place.
   * @param {Item[]} items
   */
  show(items) {
    const { scroller, kind } = this;
    const top = scroller.scrollTop;
    const hovered = /** @type {HTMLElement | null} */ (this.list.querySelector("li:hover:not(.heading)"));
    const was = hovered ? Number(hovered.dataset.index) : top > 0 ? Math.ceil(top / this.#itemHeight) + 1 : -1;
    const anchor = this.items[was] && kind.key(this.items[was]);
    const is = anchor ? items.findIndex((item) => kind.key(item) === anchor) : -1;
    this.items = items;
    this.list.style.height = `${items.length * ITEM_REM}rem`;
    if (is >= 0 && is !== was) scroller.scrollTop = top + (is - was) * this.#itemHeight;
    this.#draw();
  }

  /** @param {number} index of an item to scroll into view, clear of the heading that sticks to the top */
  reveal(index) {
    const { scroller } = this;
    const height = this.#itemHeight;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, (index + 1) * height - scroller.clientHeight), (index - 1) * height);
    this.#draw();
  }

  #draw() {
    const { scroller, items, kind } = this;
    const first = Math.max(0, Math.floor(scroller.scrollTop / this.#itemHeight) - SPARE_ITEMS);
    const end = Math.min(items.length, first + Math.ceil(scroller.clientHeight / this.#itemHeight) + 2 * SPARE_ITEMS);
    const indexes = Array.from({ length: Math.max(0, end - first) }, (_, i) => first + i);
    // The first spare item gives way to its heading, which sticks to the top.
    while (indexes[0] > 0 && !kind.isHeading(items[indexes[0]])) indexes[0]--;

    const elements = new Map();
    for (const index of indexes) {
      const item = items[index];
      const element = this.#elements.get(kind.key(item)) ?? h("li", { class: kind.isHeading(item) && "heading" });
      Object.assign(element, { ariaPosInSet: index + 1, ariaSetSize: items.length }).dataset.index = String(index);
      kind.draw(item, element);
      elements.set(kind.key(item), element);
    }
    this.#elements = elements;
    this.list.style.paddingTop = `${first * ITEM_REM}rem`;
    arrange(this.list, [...elements.values()]);
  }
}
