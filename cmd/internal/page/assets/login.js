// Signing in, with a reviewer's token or with the code of a one-time link.

import { Problem, explain, pageKey, post, send } from "./api.js";
import { byId, inputById } from "./dom.js";

/** Returns the code of the one-time link that opened the page, if one did. */
export const linkCode = () => location.hash.match(/^#\/login\/(\w+)$/)?.[1];

/** Shows the form, and returns once the reviewer is signed in. */
export function signIn() {
  let code = linkCode();
  const token = inputById("token");

  // A link waits for a click, so a browser that previews it does not use it up.
  function offer() {
    byId("login-link").hidden = !code;
    byId("login-token").hidden = token.disabled = Boolean(code);
    byId(code ? "sign-in" : "token").focus();
  }

  if (code) history.replaceState(null, "", "#/lanes");
  byId("login").hidden = false;
  offer();
  return new Promise((resolve) => {
    byId("login-form").addEventListener("submit", async (event) => {
      event.preventDefault();
      try {
        const answer = await post("session", code ? { code } : { token: token.value.trim() });
        pageKey.set((await answer.json()).key);
        token.value = "";
        byId("login").hidden = true;
        resolve(undefined);
      } catch (error) {
        byId("login-error").textContent = explain(error);
        if (error instanceof Problem) code = undefined;
        offer();
      }
    });
  });
}

/** Forgets the sign-in, and with the reload all that it showed. */
export function leave() {
  pageKey.clear();
  location.reload();
}

export const signOut = () => send("session", { method: "DELETE" }).finally(leave);
