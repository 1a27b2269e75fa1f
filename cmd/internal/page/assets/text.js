// Showing text that an agent, a target or another reviewer wrote.

import { count, fragment, h, releaseFocus } from "./dom.js";

// What prints as nothing, moves other text, or passes for a plain space.
const unseen = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ ]]`;
const unseenCharacters = new RegExp(unseen, "gv");
// A long run of spaces could push the rest of a command out of sight.
const marked = new RegExp(`(\n| {24,}|[${unseen}--[\n]]+)`, "v");

const FOLD_CHARACTERS = 700;
const FOLD_LINES = 10;
const UNFOLD_CHARACTERS = 50_000; // a megabyte at once would stall the page

/** @type {Record<string, string>} */
const shortEscapes = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** @param {string} character */
function escape(character) {
  const code = character.codePointAt(0) ?? 0;
  const [prefix, digits] = code < 0x80 ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return shortEscapes[character] ?? `\\${prefix}${code.toString(16).padStart(digits, "0")}`;
}

/**
 * Returns one line of text, with escapes for what would not be seen.
 * @param {string} text
 */
export const plain = (text) => text.replace(unseenCharacters, escape);

/**
 * Returns text with marks for what would not be seen. The marks are styled, so no text can
 * imitate one.
 * @param {string} text
 * @param {() => Node | string} [lineFeed] what stands for one
 */
function exposed(text, lineFeed = () => mark("\\n")) {
  return fragment(text.split(marked).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part === "\n") return lineFeed();
    return mark(part[0] === " " ? count(part.length, "space") : plain(part));
  }));
}

/** @param {string} text */
const mark = (text) => h("span", { class: "escape" }, text);

/**
 * Returns someone's words for use within a sentence of the gateway's.
 * @param {string} text
 */
export const quoted = (text) => h("bdi", { class: "quoted" }, exposed(text));

/**
 * Returns a labelled box of someone's text. Long text is folded, and a button says by how much.
 * @param {string} label
 * @param {string} text
 * @param {"code" | "pairs" | "prose"} [kind] only prose may run right to left, and the line feeds
 *   of pairs are the page's own
 */
export function inset(label, text, kind = "code") {
  const content = h("pre", { class: kind });
  const more = h("button", { type: "button", class: "unfold", onclick: () => showUpTo(shown + UNFOLD_CHARACTERS) });
  const lineFeed = () => fragment([kind !== "pairs" && mark("\\n"), "\n"]);
  let shown = 0;

  /** @param {number} end */
  function showUpTo(end) {
    if (!text.slice(shown, end).isWellFormed()) end++;
    content.append(exposed(text.slice(shown, end), lineFeed));
    shown = end;
    const rest = text.slice(shown);
    const lines = rest.trimEnd().split("\n").length;
    more.textContent = `Show ${count([...rest].length, "hidden character")}${lines > 1 ? ` in ${count(lines, "line")}` : ""}`;
    if (rest) return;
    releaseFocus(more);
    more.remove();
  }

  const box = h("div", { class: "inset" }, h("p", { class: "label" }, label), content, more);
  showUpTo(text.slice(0, FOLD_CHARACTERS).split("\n", FOLD_LINES).join("\n").length + 1);
  return box;
}

/**
 * Returns an inset for whichever of a text and its base64 twin is set. Bytes are shown in hex.
 * @param {string} label
 * @param {string} [text]
 * @param {string} [base64]
 */
export function payload(label, text, base64) {
  if (!base64) return text ? inset(label, text) : undefined;
  const bytes = Array.from(atob(base64), (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
  return inset(`${label}, ${count(bytes.length, "byte")} in hex`, bytes.join(" "));
}

/**
 * Returns an inset with a line for each name and value. Each is escaped first, so that a line
 * feed in a value cannot pass for another pair.
 * @param {string} label
 * @param {[string, string][]} pairs
 */
export function pairsInset(label, pairs) {
  const lines = pairs.map(([name, value]) => `${plain(name)}: ${plain(value)}`);
  return lines.length ? inset(label, lines.join("\n"), "pairs") : undefined;
}

/** @param {Record<string, string>} params */
export const describeParams = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(", ");
