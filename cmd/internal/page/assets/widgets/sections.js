// Prints the labelled sections in which a channel describes a call or an answer. A kind of section
// is all that this page knows of channels.

import { capitalized, count, fragment, h, paint } from "../core/dom.js";
import { BYTES_PER_LINE, downloadButton, hexDump, toText } from "./bytes.js";
import { folded } from "./fold.js";
import { exposed, startOf } from "./text.js";

/** @import { Section } from "../core/types.js" */

/**
 * @typedef {object} Options
 * @property {string} name for a file that is downloaded
 * @property {number} lines how many to show at first
 * @property {boolean} [brief] whether minor sections start closed
 */

const CHARACTERS_PER_LINE = 100;
const LINES_PER_VALUE = 12;
const HEX_LINES = 16;
const FILE_BYTES = 1000; // text of more than this can be downloaded too

// A fold may cut a string short, so its closing quote is optional.
const jsonTokens = /("[^"\\]*(?:\\.[^"\\]*)*"?:?|[\w.+-]+)/;

/**
 * @param {Section} section
 * @param {Options} options
 */
export function printSection(section, options) {
  const { label, kind, minor } = section;
  const content = atob(section.content ?? "");
  if (kind === "warning") return h("p", { class: "caution" }, toText(content));
  if (kind === "note") return h("p", { class: "note" }, h("strong", {}, `${capitalized(label)} `), toText(content));

  const name = `${options.name}-${label}`;
  const source = atob(section.source ?? "");
  const bytes = source || content;
  const body = h("div");
  /** @type {HTMLElement} */
  const exact = h("button", { type: "button", class: "quiet exact", "aria-pressed": "false", onclick: () => draw(exact.ariaPressed !== "true") }, "Exact bytes");

  /** @param {boolean} exactly */
  function draw(exactly) {
    exact.ariaPressed = String(exactly);
    paint(body, exactly, () => {
      if (exactly) return [text(toText(source), options.lines, "exact")];
      if (kind === "fields") return [fields(section.fields ?? [], options.lines, name)];
      return [kind === "bytes" ? dump(content) : text(toText(content), options.lines, kind)];
    });
  }

  draw(false);
  const isFile = kind === "bytes" || bytes.length > FILE_BYTES;
  const title = h("span", { class: "label" }, capitalized(label));
  if (minor && options.brief) return h("details", { class: "section" }, h("summary", {}, title), body);
  return h("div", { class: "section", "data-kind": kind },
    h("div", { class: "caption" }, title,
      (isFile || source) && h("span", { class: "size" }, count(bytes.length, "byte"), kind === "bytes" && ", not text"),
      source && exact, isFile && downloadButton(bytes, name)),
    body);
}

/**
 * Returns a labelled box of someone's prose. Unlike code, it may run from right to left.
 * @param {string} label
 * @param {string} words
 */
export const prose = (label, words) =>
  h("div", { class: "section" }, h("div", { class: "caption" }, h("span", { class: "label" }, label)), text(words, LINES_PER_VALUE, "prose"));

/**
 * @param {string} whole
 * @param {number} lines
 * @param {string} kind
 */
function text(whole, lines, kind) {
  const numbered = kind === "json" || kind === "script" || (kind === "text" && whole.slice(0, -1).includes("\n"));
  return folded((scale) => {
    const firstLines = startOf(whole, scale * lines * CHARACTERS_PER_LINE).split("\n", scale * lines).join("\n");
    const start = whole.slice(0, firstLines.length + (whole[firstLines.length] === "\n" ? 1 : 0));
    const rest = whole.slice(start.length);
    const restLines = rest.trimEnd().split("\n").length;
    return {
      shown: h("pre", { class: numbered ? "numbered" : kind }, kind === "diff" ? diffLines(start) : numbered ? numberedLines(start, kind) : exposed(start, "\n")),
      hidden: rest && count(rest.length, "hidden character") + (restLines > 1 ? ` in ${count(restLines, "line")}` : ""),
    };
  });
}

/**
 * @param {string} lines
 * @param {string} kind
 */
function numberedLines(lines, kind) {
  return fragment(lines.replace(/\n$/, "").split("\n").map((line) => {
    if (kind !== "json") return h("span", { class: "line" }, exposed(line));
    // The indentation is the gateway's, so it needs no mark. A line that wraps stays behind it.
    const depth = line.search(/[^ ]|$/);
    const element = h("span", { class: "line" }, line.slice(0, depth), fragment(line.slice(depth).split(jsonTokens).map(jsonToken)));
    element.style.setProperty("--depth", String(depth));
    return element;
  }));
}

/**
 * Marks the lines of a unified difference. The first two name its sides, which the label does here.
 * @param {string} lines
 */
function diffLines(lines) {
  return fragment(lines.replace(/\n$/, "").split("\n").slice(2).map((line) => {
    const depth = 1 + line.slice(1).search(/[^ ]|$/);
    const tag = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "span";
    return h(tag, { class: line[0] === "@" || line[0] === "\\" ? "change muted" : "change" }, line.slice(0, depth), exposed(line.slice(depth)));
  }));
}

/**
 * @param {string} token
 * @param {number} i is even for what lies between tokens
 */
function jsonToken(token, i) {
  if (i % 2 === 0) return exposed(token);
  return h("span", { class: token.endsWith('":') ? "name" : token[0] === '"' ? "string" : "literal" }, exposed(token));
}

/** @param {string} bytes */
function dump(bytes) {
  return folded((scale) => {
    const end = scale * HEX_LINES * BYTES_PER_LINE;
    return {
      shown: h("pre", { class: "hex", tabindex: 0 }, hexDump(bytes.slice(0, end))),
      hidden: bytes.length > end && count(bytes.length - end, "hidden byte"),
    };
  });
}

/**
 * @param {NonNullable<Section["fields"]>} all
 * @param {number} lines
 * @param {string} fileName
 */
function fields(all, lines, fileName) {
  const words = (/** @type {string} */ base64) => text(toText(atob(base64)), LINES_PER_VALUE, "value");
  return folded((scale) => ({
    shown: h("dl", { class: "fields" }, all.slice(0, scale * lines).flatMap(({ name = "", value = "", detail, binary }) => [
      h("dt", {}, words(name)),
      h("dd", {},
        detail && h("div", { class: "muted" }, words(detail)),
        binary ? [dump(atob(value)), downloadButton(atob(value), `${fileName}-${atob(name).slice(0, 40)}`)] : words(value)),
    ])),
    hidden: all.length > scale * lines && count(all.length - scale * lines, "hidden field"),
  }));
}
