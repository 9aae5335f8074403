// Runs the vectors that concern an agent (docs/spec/vectors.md), and prints {passed, failures}.
import { readFileSync, readdirSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { decodeJwt } from "jose";
import { checkAgreed, checkBatch, checkBooking, checkHold, discover } from "./checks.mjs";
import * as consent from "./consent.mjs";
import { checkHolder, checkUse, consentOf, readChain } from "./mandates.mjs";
import { checkAcceptances, checkContract, checkEntry } from "./meetings.mjs";
import { decode, spec } from "./messages.mjs";
import { checkWebhook, signRequest } from "./requests.mjs";
import { hash, hostSigned, keyPair, principal, thumbprint } from "./signed.mjs";
import { Refused, must, seconds, writeDuration } from "./values.mjs";

const folder = new URL("vectors/", spec);
const load = (file) => JSON.parse(readFileSync(new URL(file, folder)));
const world = load("world.json");
const now = seconds(world.now);
const guest = await principal(world.keys.guest);
const agent = await keyPair(world.keys.agent);
const received = (type, message) => decode(type, JSON.stringify(message));

// An operation that gives nothing has passed.
const operations = {
  principal: ({ jwk }) => principal(jwk),
  hash: ({ jws }) => hash(jws),
  duration: (input) => writeDuration(input.seconds),
  decode: ({ type, json }) => void decode(type, json),
  async sign_request(input) {
    const { base, headers } = await signRequest({ ...input, idempotencyKey: input.idempotency_key, agentKey: input.agent_key }, agent, now);
    return { base, content_digest: headers["content-digest"], signature_input: headers["Signature-Input"], signature: headers.Signature };
  },
  async verify_mandate({ chain, holder }) {
    const { links, disclosed } = await readChain(chain);
    checkHolder(links, await thumbprint(world.keys[holder]), now);
    return { principal: links[0].iss, consent: consentOf(links), disclosed };
  },
  allows: async (use) => checkUse((await readChain(use.chain)).links, use),
  async discover({ url, discovery, operator }) {
    await discover(url, ({ pathname }) => {
      const document = pathname === "/.well-known/schcp" ? discovery : operator;
      must(document, "not found");
      return JSON.stringify(document);
    });
  },
  async check_hold({ host, request, hold }) {
    await checkHold(received("Hold", hold), request, world.hosts[host], guest);
  },
  async check_batch({ host, requests, batch }) {
    await checkBatch(received("HoldBatch", batch), requests, world.hosts[host], guest);
  },
  async check_booking({ host, response, after, offer, mandate }) {
    const answer = received("BookingResponse", response);
    if (after === "read") await checkBooking(answer, world.hosts[host], guest);
    else await checkAgreed(answer, { agreed: offer, mandate, isChange: after === "accept" }, world.hosts[host], guest);
  },
  async check_webhook(call) {
    await checkWebhook(call, world.hosts[call.host], now);
  },
  async check_contract({ contract, host, offer }) {
    const claims = await checkContract(contract, now);
    if (offer) checkEntry(claims, await hostSigned("offer", offer, world.hosts[host]), offer);
  },
  check_acceptances: ({ contract, acceptances }) => checkAcceptances(contract, acceptances, now),
  text({ template, claims, guest_name, offers = [], ...reader }) {
    return consent[template](claims, { ...reader, guestName: guest_name, offers: offers.map((jws) => ({ jws, claims: decodeJwt(jws) })) });
  },
};

/** What is wrong with the client's answer to a vector, if anything. A crash is not a refusal. */
async function fault({ op, input, expect }) {
  try {
    const result = JSON.stringify((await operations[op](input)) ?? true);
    return isDeepStrictEqual(JSON.parse(result), expect.result) ? undefined : `gave ${result}, not ${JSON.stringify(expect)}`;
  } catch (error) {
    return error instanceof Refused && expect.refusal ? undefined : String(error);
  }
}

// An agent also reads mandates, contracts and acceptances, so it takes a host's vectors for those too.
const hostsChecks = ["verify_mandate", "allows", "check_contract", "check_acceptances"];

const report = { passed: 0, failures: [] };
for (const file of readdirSync(folder).filter((file) => file !== "world.json")) {
  for (const vector of load(file).filter(({ concerns, op }) => concerns !== "host" || hostsChecks.includes(op))) {
    const wrong = await fault(vector);
    if (wrong) report.failures.push(`${file}: ${vector.name} (${vector.rule}, ${vector.op}): ${wrong}`);
    else report.passed++;
  }
}
console.log(JSON.stringify(report, null, 2));
