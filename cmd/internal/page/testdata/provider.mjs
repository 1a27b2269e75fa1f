// An OpenID provider for the tests. It prints its issuer, and signs in whoever types an account's id.
// PUT /accounts/ID sets that account's claims, and an empty body removes the account.

import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const accounts = new Map();
const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://localhost:${server.address().port}`; // another site than the gateway, as a real one is

const provider = new Provider(issuer, {
  clients: [{
    client_id: "inturn", client_secret: "the-client-secret", grant_types: ["authorization_code", "refresh_token"],
    application_type: "native", redirect_uris: ["http://127.0.0.1/ui/oidc/callback"], // on any port
  }],
  claims: { openid: ["sub"], profile: ["name"], groups: ["groups"] },
  findAccount: (_, id) => accounts.has(id) ? { accountId: id, claims: () => ({ sub: id, ...accounts.get(id) }) } : undefined,
  pkce: { required: () => true },
  features: { devInteractions: { enabled: false } },
  renderError: (ctx, out) => (ctx.body = out),
  cookies: { keys: ["for-tests"] },
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
});

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form method="post"><input id="account" name="account" autofocus></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("account");
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serve = provider.callback();
server.on("request", async (request, response) => {
  const [, first, id] = request.url.split("/");
  if (first === "interaction") return interact(request, response);
  if (first !== "accounts") return serve(request, response);
  const claims = await text(request);
  if (claims) accounts.set(id, JSON.parse(claims));
  else accounts.delete(id);
  response.end();
});
console.log(`issuer ${issuer}`);
process.stdin.on("end", process.exit).resume();
