// Calls every tool that a stdio server lists, through the official TypeScript client, and prints
// what came back as JSON. test/lab/client_test.go runs it and judges.
//
//   node client.mjs REVISION ARGUMENTS SERVER [ARG...]
//
// ARGUMENTS is a JSON object from a tool's name to its arguments; other tools are called with none.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [revision, table, command, ...args] = process.argv.slice(2);
const argumentsOf = JSON.parse(table);

// From 2026-07-28 on, discovery replaces the initialize handshake.
const client = new Client(
  { name: "typescript-client", version: "1" },
  revision >= "2026-07-28"
    ? { versionNegotiation: { mode: { pin: revision } } }
    : { supportedProtocolVersions: [revision] },
);
client.onerror = (error) => {
  console.error(error);
  process.exitCode = 1;
};
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const calls = [];
for (const { name } of (await client.listTools()).tools) {
  const result = await client.callTool({ name, arguments: argumentsOf[name] ?? {} });
  calls.push({ tool: name, failed: result.isError ?? false, text: result.content.map((c) => c.text).join("") });
}
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), calls }));
await client.close();
