// Makes one write through /t/ with a service's own SDK. It prints the result, or the message of the
// error that the SDK raised. The arguments are the service, the value to write, and optionally Inturn-Wait.
import { Octokit } from "@octokit/rest";
import Stripe from "stripe";
import { env } from "./agent.js";

const [service, value, wait] = process.argv.slice(2);
const gateway = new URL(env("INTURN_URL"));
const headers = wait ? { "Inturn-Wait": wait } : {};

/** @type {Record<string, () => Promise<unknown>>} */
const writes = {
  async github() {
    const octokit = new Octokit({ auth: env("INTURN_TOKEN"), baseUrl: `${gateway.origin}/t/github`, log: { ...console, info() {}, debug() {} } });
    const { data } = await octokit.issues.create({ owner: "acme", repo: "site", title: value, headers });
    return `${data.number} ${data.state}`;
  },
  async stripe() {
    // stripe-node has no setting for a base path, so its fetch adds one.
    const httpClient = Stripe.createFetchHttpClient((url, init) => {
      const { pathname, search } = new URL(url);
      return fetch(`${gateway.origin}/t/stripe${pathname}${search}`, init);
    });
    const stripe = new Stripe(env("INTURN_TOKEN"), { httpClient, host: gateway.hostname });
    return (await stripe.customers.update("cus_7", { name: value }, { idempotencyKey: value, headers })).name;
  },
};

console.log(JSON.stringify(await writes[service]().then((result) => ({ result }), (error) => ({ error: error.message }))));
