// Runs the MCP server that its arguments name, and loses each answer that mentions a file named lost.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [command, ...args] = process.argv.slice(2);
const server = spawn(command, args, { stdio: ["inherit", "pipe", "inherit"] });
for await (const line of createInterface({ input: server.stdout })) {
  if (line.includes("lost.txt")) process.exit(1);
  console.log(line);
}
