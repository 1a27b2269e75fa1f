// A browser allows few connections to one host, and each link in a notice opens another tab. So of
// the hidden tabs, at most the one that was looked at last follows the feed.

const tabs = new BroadcastChannel("inturn-feed");
const CLOSING = 0;

let lastSeen = Date.now();
let relieved = false;

/** Reports whether another tab follows the feed in place of this one. */
export const isRelieved = () => relieved;

function claim() {
  relieved = false;
  tabs.postMessage(lastSeen);
}

/** @param {() => void} disconnect is called when another tab takes over */
export function shareWithOtherTabs(disconnect) {
  tabs.onmessage = (/** @type {MessageEvent<number>} */ { data: otherSeen }) => {
    if (otherSeen === CLOSING) return claim();
    if (otherSeen <= lastSeen || !document.hidden) return;
    relieved = true;
    disconnect();
  };
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) return;
    lastSeen = Date.now();
    claim();
  });
  addEventListener("pagehide", () => tabs.postMessage(CLOSING));
  claim();
}
