// Runs the MCP conformance suite's scenarios for an authorization server, and prints
// how each check ended. Where the suite asks for a browser, the test's user says yes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

const { issuer, tools, clientId, user } = await json(process.stdin);

const spare = createServer().listen(0, "127.0.0.1");
await once(spare, "listening");
const { port } = spare.address();
await once(spare.close(), "close");

const results = mkdtempSync(join(tmpdir(), "conformance-"));
const suite = spawn(process.execPath, [
  "--import", "./localhost.mjs", "node_modules/@modelcontextprotocol/conformance/dist/index.js", "authorization",
  "--url", issuer, "--resource", tools, "--client-id", clientId, "--port", port, "--output-dir", results,
], { stdio: ["ignore", "pipe", "inherit"] });
try {
  for await (const line of createInterface(suite.stdout)) {
    if (!line.startsWith(issuer) || !line.includes("code_challenge=")) continue;
    const back = await fetch(user, { method: "POST", body: line });
    await fetch(await back.text());
  }
  const checks = globSync(join(results, "**", "checks.json")).flatMap(file => JSON.parse(readFileSync(file)));
  console.log(JSON.stringify(checks.map(check => `${check.id} ${check.status} ${check.errorMessage ?? ""}`.trim())));
} finally {
  suite.kill();
  rmSync(results, { recursive: true });
}
