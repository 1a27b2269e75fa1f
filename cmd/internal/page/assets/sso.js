// Signing in through the OpenID provider. This tab keeps the verifier meanwhile, so a code from
// anywhere else signs nobody in.

import { Problem, get, post } from "./core/api.js";

const ATTEMPT_ITEM = "inturn-sso";

/** @returns {Promise<string | undefined>} the provider's host, if the gateway has one */
export const findProvider = () => get("oidc").then((answer) => answer.provider, () => undefined);

export async function leaveForProvider() {
  const { url, state, verifier } = await (await post("oidc/begin", {})).json();
  sessionStorage.setItem(ATTEMPT_ITEM, JSON.stringify({ state, verifier }));
  location.assign(url);
}

/** Returns the provider's answer, if that is what opened the page. */
export function providerAnswer() {
  const query = location.hash.match(/^#\/sso\?(.*)$/)?.[1];
  return query === undefined ? undefined : new URLSearchParams(query);
}

/**
 * Returns what finishes the sign-in that this tab began.
 * @param {URLSearchParams} answer
 */
export function credentialsOf(answer) {
  const { state, verifier } = JSON.parse(sessionStorage.getItem(ATTEMPT_ITEM) ?? "{}");
  sessionStorage.removeItem(ATTEMPT_ITEM);
  if (answer.get("state") !== state) throw new Problem({ status: 400, detail: "This sign-in did not begin in this tab. Sign in again." });
  if (answer.has("error")) throw new Problem({ status: 403, detail: `The provider did not sign you in (${answer.get("error")}).` });
  return { oidc: { code: answer.get("code"), verifier } };
}
