// Logs in to a server with OAuth, through the official TypeScript client, and prints the text of host_list.
// It is given no address but the server's. internal/server/clients_test.go runs it and judges.
//
//   node oauth.mjs REVISION URL [CLIENT_ID]
//
// Without a client id it registers itself. The provider must ask for no password.
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [revision, url, clientID] = process.argv.slice(2);
const callback = "http://127.0.0.1:1/callback"; // never visited

const kept = { client: clientID && { client_id: clientID } };
const authProvider = {
  redirectUrl: callback,
  clientMetadata: { client_name: "typescript-client", redirect_uris: [callback], token_endpoint_auth_method: "none" },
  state: () => crypto.randomUUID(),
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  // This stands in for the person's browser.
  async redirectToAuthorization(address) {
    while (!address.href.startsWith(callback)) {
      const page = await fetch(address, { redirect: "manual" });
      if (!page.headers.has("location")) throw new Error(`the provider showed a page: ${await page.text()}`);
      address = new URL(page.headers.get("location"), address);
    }
    kept.answer = address.searchParams;
  },
};

const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
const client = () =>
  new Client(
    { name: "typescript-client", version: "1" },
    revision >= "2026-07-28" ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] },
  );

const first = transport();
try {
  await client().connect(first);
  throw new Error("the server asked for no login");
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
}
await first.finishAuth(kept.answer);

const session = client();
await session.connect(transport());
console.log(session.getNegotiatedProtocolVersion(), (await session.callTool({ name: "host_list" })).content[0].text);
await session.close();
