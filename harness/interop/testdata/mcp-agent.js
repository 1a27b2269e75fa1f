// An agent on the official MCP SDK. Its argument is the transport: stdio or http.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { env, write } from "./agent.js";

const transport = process.argv[2] === "stdio"
  ? new StdioClientTransport({
    command: env("INTURN_BIN"),
    args: ["mcp"],
    env: { INTURN_URL: env("INTURN_URL"), INTURN_TOKEN: env("INTURN_TOKEN") },
  })
  : new StreamableHTTPClientTransport(new URL("/mcp", env("INTURN_URL")), {
    requestInit: { headers: { Authorization: `Bearer ${env("INTURN_TOKEN")}` } },
  });

const client = new Client({ name: env("AGENT"), version: "1" });
await client.connect(transport);
await client.listTools(); // the SDK checks the list, and later answers against its schemas

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
async function call(name, args) {
  const answer = await client.callTool({ name, arguments: args });
  if (answer.isError) throw new Error(JSON.stringify(answer.content));
  return /** @type {import("./agent.js").Ticket} */ (answer.structuredContent);
}

await write({
  submit: (request) => call("http_request", request),
  wait: (ref) => call("wait_ticket", { ref }),
});
await client.close();
