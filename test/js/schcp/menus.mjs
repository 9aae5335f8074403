// Books services at running hosts. Reads {now, first, orders} on standard input, and prints what each booking shows.
// With `first` it is an agent of the first release: it reads by that schema, and has no extension.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { Agent, findHost, joinAddress, now } from "./client.mjs";
import { spec, useSchema } from "./messages.mjs";
import { keyPair } from "./signed.mjs";
import { sameSlot, seconds, timeAt } from "./values.mjs";

const input = await json(process.stdin);
Date.now = () => Date.parse(input.now);
if (input.first) useSchema(gunzipSync(readFileSync(new URL("../testdata/schema-format1.json.gz", import.meta.url))));

// The same person in every run.
const person = await keyPair(JSON.parse(readFileSync(new URL("vectors/world.json", spec))).keys.guest);
let beside;
function approve(_, hostsWords) {
  beside = hostsWords;
  return true;
}
const agent = new Agent({ name: "Olive Marsh", person, key: await keyPair(), approve });

async function book({ url, service, unlisted, ask, told, keep }) {
  const host = await findHost(url, unlisted && service);
  if (input.first) host.capabilities = host.capabilities.filter((capability) => ["holds", "changes", "waitlist"].includes(capability));
  const { duration } = host.services.find(({ id }) => id === service);
  const week = { from: timeAt(now() + 2 * 86400), to: timeAt(now() + 9 * 86400) };
  const [slot] = await agent.availability(host, { service, ...ask, ...week, duration });
  // Those that are kept give no end, and the others the slot's own.
  const held = await agent.hold(host, { service, ...ask, start: slot.start, end: keep ? undefined : slot.end });
  assert(sameSlot(held.claims.slot, slot));
  const response = await agent.read(host, await agent.book(held, told));
  if (!keep) await agent.cancel(host, response);
  const { id, status, addons, replies, for: whom } = response.booking;
  const [minutes, total] = [(seconds(slot.end) - seconds(slot.start)) / 60, held.claims.total?.amount];
  const shown = [response.booking.service.name, status, minutes, total, addons, JSON.stringify(replies), whom?.name, joinAddress(response)];
  return { id, end: slot.end, shown: shown.filter(Boolean).join(", "), beside };
}

const booked = [];
for (const order of input.orders) booked.push(await book(order));
console.log(JSON.stringify(booked));
