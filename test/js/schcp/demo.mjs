// Books, moves and arranges a meeting against a running `pencil demo`.
// Reads {binary, data, address} on standard input, and prints what happened.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { json } from "node:stream/consumers";
import { Agent, findHost, now, send } from "./client.mjs";
import * as consent from "./consent.mjs";
import { Passkey } from "./devices.mjs";
import { checkContract } from "./meetings.mjs";
import { hash, keyPair, sign, signAll, withPasskey } from "./signed.mjs";
import { sameTime, timeAt } from "./values.mjs";

const { binary, data, address } = await json(process.stdin);
const urlOf = (name) => `http://${name}.localhost:${address.split(":").at(-1)}`;
const pencil = (args, input) => execFileSync(binary, [...args, "--data", data], { input, encoding: "utf8", stdio: "pipe" }).trim();

const shown = [];
const approve = (text) => shown.push(text) > 0;
const people = [await keyPair(), await keyPair()];
const agentKey = await keyPair();
const agentOf = (person) => new Agent({ name: "Olive Marsh", person, key: agentKey, approve });
const agent = agentOf(people[0]);
const week = { from: timeAt(now() + 2 * 86400), to: timeAt(now() + 9 * 86400) };

async function bookAndMove() {
  const fades = await findHost(urlOf("fades"));
  const free = () => agent.availability(fades, { service: "haircut", resource: "marcus", ...week, limit: 50 });
  const isFree = async ({ start }) => (await free()).some((slot) => sameTime(slot.start, start));
  const slots = await free();
  const [first, last] = [slots[0], slots.at(-1)];

  const booked = await agent.book(await agent.hold(fades, { service: "haircut", resource: "marcus", start: first.start }));
  assert(!(await isFree(first)));
  const moved = await agent.move(fades, booked, last.start);
  assert(sameTime(moved.booking.start, last.start) && (await isFree(first)) && !(await isFree(last)));
  const cancelled = await agent.cancel(fades, moved);
  return [booked, moved, cancelled].map(({ booking }) => `${booking.status} ${booking.sequence}`);
}

async function bookSeveral() {
  const fades = await findHost(urlOf("fades"));
  const marcus = { service: "haircut", resource: "marcus" };
  const slots = await agent.availability(fades, { ...marcus, ...week });
  const [first, last] = [slots[0], slots.at(-1)].map(({ start }) => ({ ...marcus, start }));
  await assert.rejects(agent.holdBatch(fades, [first, last, first]), ({ refusal }) => refusal.details.field === "holds.2");

  const booked = await agent.bookAll(await agent.holdBatch(fades, [first, last]));
  const taken = { ...marcus, from: first.start, to: slots[0].end };
  assert.deepEqual(await agent.availability(fades, taken), []);
  assert(await agent.isOpen(fades, taken));
  assert(!(await agent.isOpen(fades, { ...marcus, from: timeAt(now() - 2 * 86400), to: timeAt(now() - 86400) })));
  for (const response of booked) await agent.cancel(fades, response);
  return booked.map(({ booking }) => booking.status);
}

const granting = (person, serial) => withPasskey(person, new Passkey("https://me.calendars.example"), { serial, now: now() });

async function bookByPasskey() {
  const [fades, root, key] = [await findHost(urlOf("fades")), await keyPair(), await keyPair()];
  const [old, present] = [await granting(root, 1), await granting(root, 2)].map((person) => new Agent({ name: "Ida Roy", person, key, approve }));
  const slots = await old.availability(fades, { service: "haircut", resource: "marcus", ...week });
  const [first, last] = [slots[0], slots.at(-1)].map(({ start }) => ({ service: "haircut", resource: "marcus", start }));
  const booked = await old.bookAll(await old.holdBatch(fades, [first, last]));
  assert.equal(old.person.passkey.prompts, 1);
  await present.cancel(fades, booked[0]);

  await agent.revoke(fades, await sign("revocation", { jti: "v-1", iat: now(), serial: 2 }, root));
  await assert.rejects(old.move(fades, booked[1], first.start), ({ refusal }) => refusal.reason === "mandate_revoked");
  const moved = await present.move(fades, booked[1], first.start);
  await present.cancel(fades, moved);
  return [...booked, moved].map(({ booking }) => `${booking.status} ${booking.sequence}`);
}

// Named after its owner's key, so that the script can run again on the same demo.
const calendarOf = (owner) => urlOf(`js-${Buffer.from(owner.thumbprint, "base64url").toString("hex", 0, 6)}`);

function personalCalendar(name, owner, contact) {
  const url = calendarOf(owner);
  const file = { url, name, kind: "person", timezone: "America/Toronto", owner: owner.principal, contacts: [contact.principal], devices_required: Boolean(owner.passkey) };
  pencil(["host", "apply", "-"], JSON.stringify({ ...file, hours: { daily: "08:00-20:00" }, policies: { retention: "P30D" } }));
  return findHost(url);
}

// How an acceptance reaches a person's own calendar is no part of SchCP: docs/desk-api.md.
async function answerAtDesk(person, accepts) {
  const url = calendarOf(person);
  const headers = { authorization: `Bearer ${pencil(["host", "token", url])}`, "content-type": "application/json" };
  async function desk(method, path, message) {
    const { status, body } = await send(new URL(`/desk/api${path}`, url), { method, headers, body: JSON.stringify(message) });
    assert.equal(status, 200, body.toString());
    return JSON.parse(body);
  }
  const [{ id, question }] = (await desk("GET", "/waiting")).bookings;
  if (!accepts) return desk("POST", `/bookings/${id}/decline`, { message: "Away that day." });
  approve(consent.meeting(await checkContract(question.signed, now()), { reader: person.principal }));
  const [acceptance] = await signAll([["acceptance", { iat: now(), contract_hash: hash(question.signed), by: "person" }]], person);
  await desk("POST", `/bookings/${id}/approve`, { acceptance });
}

async function meet({ accepts, passkeys }) {
  const [olive, mateo] = passkeys ? await Promise.all(people.map((person) => granting(person, 1))) : people;
  const agent = agentOf(olive);
  const place = { name: "Bellwoods Café" };
  const calendars = [
    { host: await personalCalendar("Olive Marsh", olive, mateo), terms: { service: "meet" }, place },
    { host: await personalCalendar("Mateo Ruiz", mateo, olive), terms: { service: "meet" }, place },
    { host: await findHost(urlOf("bellwoods")), terms: { service: "table", party_size: 2 } },
  ];
  const free = await Promise.all(calendars.map(({ host, terms }) => agent.availability(host, { ...terms, ...week, duration: "PT1H" })));
  const { start, end } = free[0].find((slot) => free.every((slots) => slots.some((other) => sameTime(other.start, slot.start))));
  const holds = await agent.holdForMeeting(calendars.map(({ host, terms, place }) => ({ host, request: { ...terms, start, end, place } })));

  const meeting = await agent.proposeMeeting({ title: "Coffee", place, contacts: { [mateo.principal]: "Mateo" } }, holds);
  const statuses = () => meeting.seats.map(({ response }) => response.booking.status).join(" ");
  await agent.advanceMeeting(meeting);
  const proposed = statuses();
  await answerAtDesk(mateo, accepts);
  await agent.advanceMeeting(meeting);
  assert.equal(olive.passkey?.prompts, passkeys && 1);
  return [proposed, statuses()];
}

const story = { booking: await bookAndMove(), batch: await bookSeveral(), meeting: await meet({ accepts: true }), declined: await meet({ accepts: false }) };
const byPasskey = { passkey_booking: await bookByPasskey(), passkey_meeting: await meet({ accepts: true, passkeys: true }) };
console.log(JSON.stringify({ ...story, ...byPasskey, shown }, null, 2));
