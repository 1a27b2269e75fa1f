/**
 * @typedef {{ref: string, state: string}} Ticket
 * @typedef {{target: string, method: string, path: string, json: {value: string}}} Write
 * @typedef {{submit(write: Write): Promise<Ticket>, wait(ref: string): Promise<Ticket>}} Connection
 */

/**
 * Writes $VALUE, and prints its ticket twice: as it was accepted and as it ended.
 * @param {Connection} connection
 */
export async function write(connection) {
  let ticket = await connection.submit({ target: "docs", method: "POST", path: "/write", json: { value: env("VALUE") } });
  console.log(JSON.stringify(ticket));
  while (["pending", "approved", "dispatched"].includes(ticket.state)) {
    ticket = await connection.wait(ticket.ref);
  }
  console.log(JSON.stringify(ticket));
}

/** @param {string} name */
export function env(name) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}
