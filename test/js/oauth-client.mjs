// Connects the official MCP client by OAuth: once by a metadata document, and once by
// registering. Each calls a tool, and calls it again after its access token has run out.
import "./localhost.mjs";
import { json } from "node:stream/consumers";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { tools, tool, user, document } = await json(process.stdin);

async function connect(clientMetadataUrl) {
  const kept = { consents: 0 };
  const redirectUrl = "http://localhost:4711/callback";
  const authProvider = {
    redirectUrl,
    clientMetadataUrl,
    clientMetadata: { client_name: "Test", redirect_uris: [redirectUrl], grant_types: ["authorization_code", "refresh_token"] },
    clientInformation: () => kept.client,
    saveClientInformation: client => (kept.client = client),
    tokens: () => kept.tokens,
    saveTokens: tokens => (kept.tokens = tokens),
    codeVerifier: () => kept.verifier,
    saveCodeVerifier: verifier => (kept.verifier = verifier),
    async redirectToAuthorization(page) {
      kept.consents++;
      const back = await fetch(user, { method: "POST", body: page.href });
      kept.code = new URL(await back.text()).searchParams.get("code");
    },
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(tools), { authProvider });
  const client = new Client({ name: "test", version: "1" });
  const first = transport();
  await client.connect(first).catch(error => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
  await first.finishAuth(kept.code);
  await client.connect(transport());

  const call = async () => (await client.callTool({ name: tool, arguments: {} })).content[0].text;
  const results = [await call()];
  const before = kept.tokens.refresh_token;
  await fetch(user + "/wait", { method: "POST" });
  results.push(await call());
  await client.close();
  return { clientId: kept.client.client_id, results, consents: kept.consents, refreshed: kept.tokens.refresh_token !== before };
}

console.log(JSON.stringify([await connect(document), await connect(undefined)]));
