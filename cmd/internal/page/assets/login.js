// Signing in and out. A browser has one sign-in, which all its windows share.

import { KEY_ITEM, Problem, attempt, explain, pageKey, post, send } from "./core/api.js";
import { buttonById, byId, inputById } from "./core/dom.js";
import { credentialsOf, findProvider, leaveForProvider, providerAnswer } from "./sso.js";
import { toast } from "./widgets/dialog.js";

// Where the reviewer wanted to go. A sign-in link may be opened in another tab, and leads there too.
const DESTINATION_ITEM = "inturn-destination";

/** Returns the code of the one-time link that opened the page, if one did. */
const linkCode = () => location.hash.match(/^#\/login\/(\w+)$/)?.[1];

/** Returns once the reviewer is signed in. Until then it shows the form. */
export async function ensureSignedIn() {
  addEventListener("hashchange", () => linkCode() && location.reload());
  addEventListener("storage", () => (localStorage.getItem(KEY_ITEM) ?? "") !== pageKey.value && location.reload());
  byId("sign-out").addEventListener("click", signOut);

  const [code, answer] = [linkCode(), providerAnswer()];
  if (code || answer) history.replaceState(null, "", localStorage.getItem(DESTINATION_ITEM) || "#/lanes");
  else if (pageKey.value) return;
  else if (location.hash) localStorage.setItem(DESTINATION_ITEM, location.hash);
  byId("login").hidden = false;
  const returned = answer && await attempt(() => startSession(credentialsOf(answer)), sayWhyNot);
  if (!returned) await signIn(code);
  byId("login").hidden = true;
  localStorage.removeItem(DESTINATION_ITEM);
}

const sayWhyNot = (/** @type {string} */ message) => (byId("login-error").textContent = message);

/** @param {object} credentials */
async function startSession(credentials) {
  pageKey.value = (await (await post("session", credentials)).json()).key;
  localStorage.setItem(KEY_ITEM, pageKey.value);
}

async function offerProvider() {
  const [button, provider] = [buttonById("sso"), await findProvider()];
  if (!provider) return;
  Object.assign(button, { hidden: false, textContent: `Sign in with ${provider}`, onclick: () => attempt(leaveForProvider, sayWhyNot) });
}

/** @param {string} [code] */
function signIn(code) {
  const token = inputById("token");
  const button = buttonById("sign-in");

  // A link waits for a click, so a browser that previews it does not use it up.
  function offer() {
    byId("login-link").hidden = !code;
    byId("login-token").hidden = token.disabled = Boolean(code);
    button.disabled = false;
    (code ? button : token).focus();
  }

  async function submit() {
    await startSession(code ? { code } : { token: token.value.trim() }).catch((error) => {
      if (error instanceof Problem && error.status === 401) code = undefined;
      throw error;
    });
    token.value = "";
  }

  offer();
  offerProvider();
  return new Promise((resolve) => {
    byId("login-form").addEventListener("submit", async (event) => {
      event.preventDefault();
      button.disabled = true; // a second sign-in would replace the cookie of the first
      if (await attempt(submit, sayWhyNot)) resolve(undefined);
      else offer();
    });
  });
}

/** Forgets this window's sign-in, and with the reload all that it showed. */
export function leave() {
  if (localStorage.getItem(KEY_ITEM) === pageKey.value) localStorage.removeItem(KEY_ITEM);
  location.reload();
}

const signOut = () => send("session", { method: "DELETE" }).then(leave, (error) => toast(`You are still signed in. ${explain(error)}`));
