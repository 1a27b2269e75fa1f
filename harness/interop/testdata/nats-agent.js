// An agent on the Node NATS client.
import { connect } from "@nats-io/transport-node";
import { env, write } from "./agent.js";

const nats = await connect({ servers: env("NATS_URL"), user: env("AGENT"), pass: env("INTURN_TOKEN") });

/**
 * @param {string} subject
 * @param {object} payload
 * @returns {Promise<import("./agent.js").Ticket>}
 */
async function request(subject, payload) {
  const reply = await nats.request(subject, JSON.stringify(payload), { timeout: 60_000 });
  if (reply.headers?.has("Nats-Service-Error-Code")) throw new Error(reply.string());
  return reply.json();
}

await write({
  submit: (payload) => request("inturn.submit", payload),
  wait: (ref) => request("inturn.wait", { ref, wait: "30s" }),
});
await nats.close();
