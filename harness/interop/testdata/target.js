// A small API. It records each POST, and answers a GET with that record.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** @type {{call: string, ticket: string, authorization: string, body: string}[]} */
const arrivals = [];

const server = createServer(async (request, response) => {
  response.setHeader("Content-Type", "application/json");
  if (request.method === "GET") {
    response.end(JSON.stringify(arrivals));
    return;
  }
  const body = await text(request);
  const count = arrivals.push({
    call: `${request.method} ${request.url}`,
    ticket: String(request.headers["inturn-ticket"]),
    authorization: String(request.headers.authorization),
    body,
  });
  response.end(JSON.stringify({ revision: count }));
});

server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(JSON.stringify(`http://127.0.0.1:${port}`));
});
