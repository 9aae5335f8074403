// A small SchCP agent, written from docs/spec and, passkeys and menus apart, not from Pencil's code.
// It holds both the person's key and the agent's, and checks all that a host answers.
import { randomUUID } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { checkAgreed, checkBatch, checkBooking, checkHold, discover } from "./checks.mjs";
import * as consent from "./consent.mjs";
import { mandateClaims } from "./mandates.mjs";
import { checkAcceptances } from "./meetings.mjs";
import { decode } from "./messages.mjs";
import { signRequest } from "./requests.mjs";
import { hash, hostSigned, sign, signAll } from "./signed.mjs";
import { must, samePlace, sameTime, seconds } from "./values.mjs";

export const now = () => Math.floor(Date.now() / 1000);

/** One HTTP call. It follows no redirect, and dials loopback for *.localhost. */
export async function send(url, { method = "GET", headers, body } = {}) {
  const hostname = url.hostname.endsWith(".localhost") ? "127.0.0.1" : url.hostname;
  const options = { method, hostname, headers: { ...headers, host: url.host }, signal: AbortSignal.timeout(60_000) };
  const response = await new Promise((resolve, reject) => {
    (url.protocol === "https:" ? https : http).request(url, options, resolve).on("error", reject).end(body);
  });
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

/** A host's refusal. */
export class HostRefused extends Error {
  constructor(refusal) {
    super(`${refusal.code} ${refusal.reason ?? ""}: ${refusal.detail}`);
    this.refusal = refusal;
  }
}

async function exchange(url, request) {
  const { status, headers, body } = await send(url, request);
  must(headers["schcp-version"] === "0.4", "request.version");
  if (status >= 300) throw new HostRefused(decode("Refusal", body));
  return body;
}

/** A host's checked discovery document, which the agent's methods take as `host`. */
export const findHost = (url, unlisted) => discover(url, exchange, unlisted);

/** The address of a confirmed booking's video call, if it has one. */
export function joinAddress({ booking }) {
  const address = booking.event?.locations?.join?.name;
  return /^https?:\/\//.test(address) ? address : undefined;
}

/** The host's words on cancelling a service, to show beside a consent text; empty if it has none. */
function hostsWords(host, serviceId) {
  const { terms } = host.services.find(({ id }) => id === serviceId)?.cancellation_terms ?? host.policies.cancellation_terms ?? {};
  return terms ? `The host says, unsigned: ${JSON.stringify(terms)}` : "";
}

const bookingPath = (response) => `/bookings/${encodeURIComponent(response.booking.id)}`;

export class Agent {
  /** `approve` shows the person a consent text, with any words of the host beside it, and says whether they agree. */
  constructor({ name, person, key, approve }) {
    Object.assign(this, { name, person, key, approve });
  }

  #draft(host, actions, limits) {
    return ["mandate", mandateClaims(this.person, this.key, { actions, hosts: [host.host.id], now: now(), ...limits })];
  }

  /** Signed by the root key, also for a person who has a passkey. */
  #mandate(host, actions) {
    return sign(...this.#draft(host, actions), this.person);
  }

  /** The person's yes to one offer at each host, on one prompt. */
  #yesTo(offers) {
    return signAll(offers.map(({ host, jws }) => this.#draft(host, ["read", "book"], { offer: jws })), this.person);
  }

  /** Nothing is held for a person whose passkey the host would refuse. */
  #checkTakesYes(host) {
    must(!this.person.passkey || host.capabilities.includes("devices"), "device.capability");
  }

  async #call(host, method, path, { mandate, message, answer = "BookingResponse" }) {
    must(!(message?.holds ?? [message]).some((part) => part?.addons) || host.capabilities.includes("addons"), "discovery.capabilities");
    must(!(message?.replies || message?.for) || host.capabilities.includes("questions"), "discovery.capabilities");
    const url = new URL(host.endpoint.replace(/\/$/, "") + path);
    const body = message ? JSON.stringify(message) : "";
    const idempotencyKey = method === "GET" || path === "/availability" ? undefined : randomUUID();
    const { headers } = await signRequest({ method, url, body, mandate, idempotencyKey }, this.key, now());
    const plain = { "schcp-version": "0.4", ...(body && { "content-type": "application/json" }) };
    const understood = ["addons", "questions"].filter((capability) => host.capabilities.includes(capability));
    if (host.capabilities.includes("devices_required")) understood.push("devices");
    if (understood.length) plain["schcp-capabilities"] = understood.join(", ");
    return decode(answer, await exchange(url, { method, body, headers: { ...headers, ...plain } }));
  }

  async #callOnBooking(host, method, path, action, message) {
    const response = await this.#call(host, method, path, { mandate: await this.#mandate(host, [action]), message });
    await checkBooking(response, host, this.person.principal);
    return response;
  }

  async #ask(text, beside = "") {
    must(await this.approve(text, beside), "consent.show");
  }

  /** Every free slot, over all pages. */
  async availability(host, request) {
    const mandate = await this.#mandate(host, ["read"]);
    const slots = [];
    let cursor;
    do {
      const page = await this.#call(host, "POST", "/availability", { mandate, message: { ...request, cursor }, answer: "AvailabilityResponse" });
      slots.push(...page.slots);
      cursor = page.cursor;
    } while (cursor);
    return slots;
  }

  async hold(host, request) {
    this.#checkTakesYes(host);
    const hold = await this.#call(host, "POST", "/holds", { mandate: await this.#mandate(host, ["hold"]), message: request, answer: "Hold" });
    return { host, id: hold.id, jws: hold.offer, claims: await checkHold(hold, request, host, this.person.principal) };
  }

  /** Holds a meeting's time at each {host, request}, unless a calendar could not take a passkey that is in it. */
  holdForMeeting(asks) {
    const has = (capability) => asks.map(({ host }) => host.capabilities.includes(capability));
    must(!(this.person.passkey || has("devices_required").includes(true)) || !has("devices").includes(false), "device.meeting");
    return Promise.all(asks.map(({ host, request }) => this.hold(host, request)));
  }

  /** Brings a host a revocation that the person signed. */
  revoke(host, revocation) {
    must(host.capabilities.includes("devices"), "device.capability");
    return this.#call(host, "POST", "/revocations", { message: { revocation }, answer: "Revocation" });
  }

  /** Whether a range has a start that could be held if no time were taken. */
  async isOpen(host, request) {
    must(host.capabilities.includes("openings"), "discovery.capabilities");
    return (await this.availability(host, { ...request, include_taken: true })).length > 0;
  }

  /** Holds every time or none. */
  async holdBatch(host, requests) {
    must(host.capabilities.includes("batches"), "discovery.capabilities");
    this.#checkTakesYes(host);
    const mandate = await this.#mandate(host, ["hold"]);
    const batch = await this.#call(host, "POST", "/holds/batch", { mandate, message: { holds: requests }, answer: "HoldBatch" });
    const offers = await checkBatch(batch, requests, host, this.person.principal);
    return batch.holds.map((hold, i) => ({ host, id: hold.id, jws: hold.offer, claims: offers[i] }));
  }

  async #confirm({ host, id, jws, told }, mandate, meeting) {
    const message = { hold_id: id, offer_hash: hash(jws), guest: { name: this.name }, meeting, ...told };
    const response = await this.#call(host, "POST", "/bookings", { mandate, message });
    await checkAgreed(response, { agreed: meeting ?? jws, mandate }, host, this.person.principal);
    return response;
  }

  /** `told` may have the confirm's `replies` and `for`. */
  async book(held, told) {
    return (await this.bookAll([{ ...held, told }]))[0];
  }

  /** Asks the person once, and signs a closed mandate for each offer. */
  async bookAll(holds) {
    const beside = new Set(holds.map(({ host, claims }) => hostsWords(host, claims.service.id)));
    await this.#ask(holds.map((held) => consent.offer(held.claims)).join("\n\n"), [...beside].join("\n").trim());
    const responses = [];
    for (const [i, mandate] of (await this.#yesTo(holds)).entries()) responses.push(await this.#confirm(holds[i], mandate));
    return responses;
  }

  read(host, response) {
    return this.#callOnBooking(host, "GET", bookingPath(response), "read");
  }

  async cancel(host, response) {
    await this.#ask(consent.cancel(await hostSigned("offer", response.offer ?? response.contract, host)), hostsWords(host, response.booking.service.id));
    return this.#callOnBooking(host, "POST", `${bookingPath(response)}/cancel`, "cancel", {});
  }

  async move(host, response, start) {
    const { booking } = await this.#callOnBooking(host, "POST", `${bookingPath(response)}/change-offers`, "hold", { start });
    const proposal = booking.proposals?.find((proposal) => proposal.by === "guest");
    const length = (slot) => slot.end && seconds(slot.end) - seconds(slot.start);
    must(proposal && sameTime(proposal.start, start) && length(proposal) === length(booking) && samePlace(proposal.place, booking.place), "change.offer");
    await this.#ask(consent.offer(await hostSigned("offer", proposal.offer, host)));

    const [mandate] = await this.#yesTo([{ host, jws: proposal.offer }]);
    const path = `${bookingPath(response)}/proposals/${encodeURIComponent(proposal.id)}`;
    const moved = await this.#call(host, "POST", path, { mandate, message: { accept: true, offer_hash: hash(proposal.offer) } });
    await checkAgreed(moved, { agreed: proposal.offer, mandate, isChange: true }, host, this.person.principal);
    return moved;
  }

  /** Signs a contract over holds of one slot, the person's own calendar among them, and sends it to each. */
  async proposeMeeting({ title, place, contacts }, holds) {
    must(holds.every(({ host }) => host.capabilities.includes("meetings")), "meeting.capability");
    const members = holds.map(({ jws, claims: { host, service } }) => ({
      ...(host.owner ? { principal: host.owner } : { principal: `urn:schcp:host:${host.id}`, business: true }),
      name: host.name,
      host: host.id,
      offer_hash: hash(jws),
      service: service.id,
    }));
    const { slot, host } = holds[0].claims;
    const exp = Math.min(now() + 7 * 86400, seconds(slot.start));
    const claims = { iss: this.person.principal, iat: now(), exp, meeting_id: randomUUID(), revision: 1, title, ...slot, timezone: host.timezone, place, members };
    await this.#ask(consent.meeting(claims, { reader: this.person.principal, contacts, offers: holds }));

    const window = { from: slot.start, to: slot.end ?? slot.start };
    const carrying = this.#draft(holds[0].host, ["read", "meet"], { hosts: members.map((member) => member.host), window });
    const [contract, mandate] = await signAll([["meeting", claims], carrying], this.person);
    const seats = [];
    for (const held of holds) {
      seats.push({ host: held.host, owner: held.claims.host.owner, response: await this.#confirm(held, mandate, contract) });
    }
    return { contract, seats };
  }

  /** Reads every calendar, then commits on each if all have said yes, or cancels the rest if one has dropped out. */
  async advanceMeeting({ contract, seats }) {
    const tell = async (seat, route, message) => {
      seat.response = await this.#callOnBooking(seat.host, "POST", `${bookingPath(seat.response)}/${route}`, "meet", message);
    };
    for (const seat of seats) seat.response = await this.read(seat.host, seat.response);
    const bookings = seats.map(({ response }) => response.booking);
    const lost = bookings.find((booking) => ["declined", "expired", "cancelled"].includes(booking.status));
    if (lost) {
      for (const seat of seats) await tell(seat, "cancel", { reason: "meeting_incomplete", message: lost.refusal?.message });
    } else if (bookings.every((booking) => booking.status !== "pending_host")) {
      const acceptances = bookings.flatMap((booking) => booking.meeting.acceptance ?? []);
      await checkAcceptances(contract, acceptances, now());
      const turn = ({ owner }) => (!owner ? 0 : owner === this.person.principal ? 2 : 1);
      for (const seat of seats.toSorted((a, b) => turn(a) - turn(b))) await tell(seat, "commit", { contract_hash: hash(contract), acceptances });
    }
  }
}
