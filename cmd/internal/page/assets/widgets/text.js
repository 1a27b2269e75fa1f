// Showing text that an agent, a target or another reviewer wrote.

import { count, fragment, h } from "../core/dom.js";

// What prints as nothing, moves other text, or passes for a plain space.
const unseen = String.raw`[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ ]]`;
const unseenCharacters = new RegExp(unseen, "gv");
// A long run of spaces could push the rest of a command out of sight.
const marked = new RegExp(`(\n| {24,}|[${unseen}--[\n]]+)`, "v");

/** A byte that is no part of a character is kept as this lone surrogate plus its value. */
export const STRAY_BYTE = 0xdc00;

/** @type {Record<string, string>} */
const shortEscapes = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** @param {string} character */
function escape(character) {
  let code = character.codePointAt(0) ?? 0;
  const isByte = code < 0x80 || (code & ~0xff) === STRAY_BYTE;
  if (isByte) code &= 0xff;
  const [prefix, digits] = isByte ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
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
 * @param {string} [afterLineFeed] what follows the mark of one
 */
export function exposed(text, afterLineFeed = "") {
  return fragment(text.split(marked).flatMap((part, i) => {
    if (i % 2 === 0) return [part];
    return [h("span", { class: "escape" }, part[0] === " " ? count(part.length, "space") : plain(part)), part === "\n" && afterLineFeed];
  }));
}

/**
 * Returns someone's words for use within a sentence of the gateway's.
 * @param {string} text
 */
export const quoted = (text) => h("bdi", { class: "quoted" }, exposed(text));

/**
 * Returns the start of a text, without splitting a character.
 * @param {string} text
 * @param {number} length
 */
export const startOf = (text, length) => text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length + 1 : length);

/**
 * Is quoted for a text that may be long.
 * @param {string} text
 * @param {number} [length]
 */
export function excerpt(text, length = 300) {
  const start = startOf(text, length);
  return h("span", {}, quoted(start), start !== text && ` and ${count(text.length - start.length, "more character")}`);
}

/** @param {Record<string, string>} params */
export const describeParams = (params) => Object.entries(params).map(([name, value]) => `${name}=${value}`).join(", ");
