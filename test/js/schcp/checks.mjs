// What an agent checks in a host's answers: docs/spec/discovery.md, holds.md, bookings.md and changes.md.
import { consentOf, readChain } from "./mandates.mjs";
import { checkContract, checkEntry } from "./meetings.mjs";
import { decode } from "./messages.mjs";
import { hash, hostSigned } from "./signed.mjs";
import { must, sameParty, samePlace, sameSlot, sameTime, seconds } from "./values.mjs";

export const isLoopback = (hostname) => /^(.+\.)?localhost$|^127(\.\d+){3}$|^\[::1\]$/.test(hostname);

function checkScheme(url) {
  must(url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.hostname)), "discovery.https");
}

/** Reads and checks a host's discovery document, with an `unlisted` service if one is named. `get` gives the body at a URL. */
export async function discover(address, get, unlisted) {
  const url = new URL(address);
  checkScheme(url);
  const discovery = decode("Discovery", await get(new URL(`/.well-known/schcp${unlisted ? `?service=${encodeURIComponent(unlisted)}` : ""}`, url)));
  must(discovery.version === "0.4", "discovery.document");
  const endpoint = new URL(discovery.endpoint);
  must(discovery.host.id === url.host && endpoint.origin === url.origin && !discovery.endpoint.includes("?"), "discovery.origin");
  if (discovery.operator) {
    const vouching = new URL(`/.well-known/schcp-operator?host_domain=${encodeURIComponent(url.host)}`, discovery.operator.url);
    checkScheme(vouching);
    must(isLoopback(url.hostname) || !isLoopback(vouching.hostname), "discovery.https");
    const { hosts } = decode("OperatorDocument", await get(vouching));
    must(hosts.some((host) => host.host_domain === url.host), "operator.vouches");
  }
  return discovery;
}

async function checkOffer(jws, discovery, person) {
  const offer = await hostSigned("offer", jws, discovery);
  must((offer.host.kind === "person") === (discovery.host.kind === "person"), "offer.host");
  must(offer.principal === person, "offer.fits_hold");
  return offer;
}

/** The offer of a new hold. */
export async function checkHold(hold, request, discovery, person) {
  const offer = await checkOffer(hold.offer, discovery, person);
  must(offer.hold_id === hold.id && offer.service.id === hold.service && sameSlot(offer.slot, hold) && !offer.change, "offer.fits_hold");
  must(offer.service.id === request.service && sameTime(offer.slot.start, request.start) && samePlace(offer.place, request.place), "offer.as_asked");
  must(!request.end || sameTime(offer.slot.end, request.end), "offer.as_asked");
  must(!request.resource || offer.resource === request.resource, "offer.as_asked");
  must(!request.party_size || sameParty(offer, request), "offer.as_asked");
  const { addons = [] } = discovery.services.find(({ id }) => id === request.service) ?? {};
  must(addons.every(({ id, name }) => !request.addons?.includes(id) || offer.service.name.includes(name)), "addons.offer");
  return offer;
}

/** The claims of each offer of a batch, in the order asked for. */
export function checkBatch({ holds }, requests, discovery, person) {
  must(holds.length === requests.length && new Set(holds.map((hold) => hold.id)).size === holds.length, "batch.checked");
  return Promise.all(holds.map((hold, i) => checkHold(hold, requests[i], discovery, person)));
}

/** The claims of the receipt that comes with a booking. */
export async function checkReceipt({ booking, receipt: jws }, discovery) {
  must(jws, "receipt.signed");
  const receipt = await hostSigned("receipt", jws, discovery);
  const signed = receipt.booking;
  must(receipt.contract_hash === signed.contract_hash && receipt.host.id === signed.host_id, "receipt.signed");
  const plain = ["id", "host_id", "status", "sequence", "resource", "resource_name", "contract_hash"];
  must(plain.every((member) => booking[member] === signed[member]), "receipt.shown");
  must(booking.service.id === signed.service.id && booking.service.name === signed.service.name, "receipt.shown");
  must(sameSlot(booking, signed) && sameParty(booking, signed) && samePlace(booking.place, signed.place), "receipt.shown");
  return receipt;
}

function checkTerms(booking, offer) {
  const isLive = ["pending_host", "tentative", "confirmed"].includes(booking.status);
  const hasEnded = offer.slot.open_end && !isLive && sameTime(booking.start, offer.slot.start);
  must(booking.service.id === offer.service.id && (hasEnded || sameSlot(booking, offer.slot)), "receipt.terms");
  must(booking.resource === offer.resource && sameParty(booking, offer) && samePlace(booking.place, offer.place), "receipt.terms");
  must(!offer.change || offer.change.booking_id === booking.id, "receipt.terms");
}

async function checkProposal(proposal, booking, retention, discovery, person) {
  const offer = await checkOffer(proposal.offer, discovery, person);
  const { change } = offer;
  must(change?.by === proposal.by && offer.hold_id === proposal.id, "change.offer");
  must(sameSlot(offer.slot, proposal) && samePlace(offer.place, proposal.place), "change.offer");
  must(change.booking_id === booking.id && sameSlot(change.from, booking), "change.offer");
  must(offer.service.id === booking.service.id && sameParty(offer, booking), "change.offer");
  must(offer.retention === retention, "change.terms");
  must(!proposal.awaiting_host || seconds(proposal.expires_at) <= seconds(booking.start), "change.waits");
}

/** Checks a BookingResponse, and gives its receipt's claims. */
export async function checkBooking(response, discovery, person) {
  const { booking, contract } = response;
  const receipt = await checkReceipt(response, discovery);
  must(receipt.contract_hash === hash(contract) && receipt.principal === person, "receipt.contract");
  const offerJws = booking.meeting ? response.offer : contract;
  must(offerJws, "receipt.contract");
  const offer = await checkOffer(offerJws, discovery, person);
  if (booking.meeting) checkEntry(await checkContract(contract), offer, offerJws);
  checkTerms(receipt.booking, offer);
  must(receipt.retention === offer.retention, "receipt.retention");
  must((receipt.consent.approved === "contract") === Boolean(booking.meeting), "receipt.consent");
  for (const proposal of booking.proposals ?? []) await checkProposal(proposal, booking, offer.retention, discovery, person);
  return receipt;
}

/** Checks the answer to a confirm, or to a yes to a change (`isChange`), of `agreed` under `mandate`. */
export async function checkAgreed(response, { agreed, mandate, isChange }, discovery, person) {
  let { consent } = await checkBooking(response, discovery, person);
  if (response.contract !== agreed) {
    const waiting = isChange && response.booking.proposals?.find((proposal) => proposal.offer === agreed && proposal.awaiting_host);
    must(waiting?.consent, isChange ? "change.accept" : "receipt.contract");
    consent = waiting.consent;
  }
  const expected = consentOf((await readChain(mandate)).links, response.booking.meeting);
  must(Object.keys(expected).every((member) => consent[member] === expected[member]), "receipt.consent");
}
