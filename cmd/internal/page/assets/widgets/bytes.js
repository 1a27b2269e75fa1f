// Bytes from an agent or a target. They are held as a string with one character for each byte.

import { h } from "../core/dom.js";
import { STRAY_BYTE } from "./text.js";

export const BYTES_PER_LINE = 16;

// A well-formed UTF-8 sequence (RFC 3629), or else one stray byte.
const sequences = new RegExp(String.raw`([\xc2-\xdf]|\xe0[\xa0-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]|\xed[\x80-\x9f]|` +
  String.raw`(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]|[\x80-\xff]`, "g");
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true, fatal: true });

/** @param {string} bytes */
const toArray = (bytes) => Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));

/**
 * Decodes UTF-8. Unlike TextDecoder it keeps the value of each byte that is not.
 * @param {string} bytes
 * @returns {string}
 */
export function toText(bytes) {
  try {
    return utf8.decode(toArray(bytes));
  } catch {
    return bytes.replace(sequences, (found, wellFormed) => (wellFormed ? toText(found) : String.fromCharCode(STRAY_BYTE + found.charCodeAt(0))));
  }
}

/**
 * Returns lines with an offset, the bytes in hex, and those that are ASCII as text.
 * @param {string} bytes
 */
export function hexDump(bytes) {
  const lines = [];
  for (let offset = 0; offset < bytes.length; offset += BYTES_PER_LINE) {
    const part = bytes.slice(offset, offset + BYTES_PER_LINE);
    const hex = Array.from(toArray(part), (byte) => byte.toString(16).padStart(2, "0")).join(" ");
    lines.push(`${offset.toString(16).padStart(8, "0")}  ${hex.padEnd(3 * BYTES_PER_LINE)} ${part.replace(/[^ -~]/g, ".")}`);
  }
  return lines.join("\n");
}

/**
 * @param {string} bytes
 * @param {string} name of the file, without its ending
 */
export function downloadButton(bytes, name) {
  function onclick() {
    const href = URL.createObjectURL(new Blob([toArray(bytes)], { type: "application/octet-stream" }));
    h("a", { href, download: `${name.replace(/[^\w-]+/g, "-")}.bin` }).click();
    setTimeout(() => URL.revokeObjectURL(href));
  }
  return h("button", { type: "button", class: "quiet download", onclick }, "Download");
}
