// The live connection. Its first update is a snapshot, and each later one a change.

import { Problem, send } from "./api.js";
import { apply, disconnect } from "./store.js";
import { isRelieved, shareWithOtherTabs } from "./tabs.js";

const RETRY_MS = 1000;
const SILENCE_MS = 45_000; // the gateway writes a comment line well within this

let connection = new AbortController();
// After a refused call, the next connection finds out whether the sign-in has ended.
for (const event of ["offline", "unauthorized"]) addEventListener(event, () => connection.abort());

/** Keeps the store current. It returns when the gateway no longer accepts the sign-in. */
export async function follow() {
  shareWithOtherTabs(() => connection.abort());
  for (;;) {
    try {
      if (!isRelieved()) await connect();
    } catch (error) {
      if (error instanceof Problem && (error.status === 401 || error.status === 403)) return;
    }
    connection.abort();
    disconnect();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

// EventSource would do, but it cannot send the page's key.
async function connect() {
  connection = new AbortController();
  const { body } = await unlessSilent(send("feed", { signal: connection.signal }));
  const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  for (let begun = ""; ; ) {
    const { value, done } = await unlessSilent(reader.read());
    if (done) return;
    const lines = value.split("\n");
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) apply(JSON.parse(line.slice("data:".length)));
  }
}

/**
 * @template T
 * @param {Promise<T>} next
 */
function unlessSilent(next) {
  const watchdog = setTimeout(() => connection.abort(), SILENCE_MS);
  return next.finally(() => clearTimeout(watchdog));
}
