// A client on the official TypeScript SDK. Its argument is a URL, or else a server's command.
// It prints the tools, and then the result of each call that it reads from stdin, all as lines of JSON.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { env } from "./agent.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "interop", version: "1" });
await client.connect(command.startsWith("http:")
  ? new StreamableHTTPClientTransport(new URL(command), { requestInit: { headers: { Authorization: `Bearer ${env("INTURN_TOKEN")}` } } })
  : new StdioClientTransport({ command, args, env: { INTURN_URL: env("INTURN_URL"), INTURN_TOKEN: env("INTURN_TOKEN") } }));

console.log(JSON.stringify((await client.listTools()).tools));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
