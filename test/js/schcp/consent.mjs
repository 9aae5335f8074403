// What a person reads before signing: docs/spec/consent.md.
import { answersInPerson } from "./meetings.mjs";
import { hash } from "./signed.mjs";
import { clockParts, durationSeconds, placeMembers, samePlace, sameSlot, seconds, timeAt } from "./values.mjs";

const lines = (...rows) => rows.flat(Infinity).filter(Boolean).join("\n");
const list = (items, word) => (items.length > 1 ? `${items.slice(0, -1).join(", ")} ${word} ${items.at(-1)}` : items[0]);
const count = (n, unit) => `${n} ${unit}${n === 1 ? "" : "s"}`;
const doubleMarks = '"\u02ba\u02dd\u02ee\u02f6\u030b\u030e\u05f4\u1cd3\u201c-\u201f\u2033\u2034\u2036\u2037\u2057\u275d\u275e\u2e42\u3003\u301d-\u301f\uff02\u{1f676}-\u{1f678}';
const anyMark = `[${doubleMarks}'\`\u00b4\u02b9\u02bb-\u02bd\u02c8\u02ca\u02cb\u0374\u0384\u05f3\u1fbd\u1fbf\u2018-\u201b\u2032\u2035\u275b\u275c\ua78b\ua78c\uff07\uff40]`;
const seemsToUnquote = new RegExp(`${anyMark}(?:[\\p{Cf}\\p{Mn}]*${anyMark})+|[${doubleMarks}]`, "gu");
const spaces = /[\p{White_Space}\p{Cc}\p{Bidi_Control}]+/u;
const quoted = (text) => `"${text.split(spaces).filter(Boolean).join(" ").replace(seemsToUnquote, "'")}"`;
const answerer = (host) => (host.kind === "person" ? "the calendar's owner" : "the business");
const keeper = (host) => (host.kind === "person" ? "The calendar" : "The business");
const capitalized = (text) => text[0].toUpperCase() + text.slice(1);
const fingerprint = (name) => `${name.split(":").at(-1).slice(0, 12)}…`;
const place = (where) => quoted(placeMembers.map((member) => where[member]).filter(Boolean).join(", "));
const money = ({ amount, currency }) => `${amount} ${currency}`;

function person(principal, contacts = {}, label) {
  return contacts[principal] ?? `someone you don't know, ${label ? `named ${quoted(label)}` : `with the key ${fingerprint(principal)}`}`;
}

function duration(text) {
  const length = durationSeconds(text);
  if (length > 86400 && length % 86400 === 0) return count(length / 86400, "day");
  const parts = clockParts(length).map((n, i) => n && count(n, ["hour", "minute", "second"][i]));
  return list(parts.filter(Boolean), "and") ?? "0 minutes";
}

function subject({ service, resource_name, host }) {
  const where = host.kind === "person" ? "on the calendar of" : "at";
  return `${quoted(service.name)}${resource_name ? ` with ${quoted(resource_name)}` : ""} ${where} ${quoted(host.name)} (${host.id})`;
}

function kept(retention) {
  const days = durationSeconds(retention) / 86400;
  if (days === 0) return "only until the booking ends";
  const years = Math.floor((days + 182) / 365);
  const isYears = years > 0 && 364 * years <= days && days <= 365 * years + Math.floor((years + 2) / 4);
  const written = count(Number(retention.slice(1, -1)), retention.endsWith("W") ? "week" : "day");
  return `for ${isYears ? count(years, "year") : written} after the booking`;
}

// An offset is the seconds east of UTC, read from the end of a time or of "GMT-05:00".
function offsetOf(text) {
  const [, sign, hours, minutes] = /([+-])(\d\d):(\d\d)$/.exec(text) ?? [];
  return sign ? Number(`${sign}1`) * (hours * 3600 + minutes * 60) : 0;
}
const offsetLabel = (offset) => (offset ? `UTC${offset < 0 ? "-" : "+"}${timeAt(Math.abs(offset)).slice(11, 16)}` : "UTC");

/** Tells times in a zone or, without one, in the offset of the time `own`. */
function teller(zone, own) {
  const format = zone && new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  const offsetAt = (at) => offsetOf(format ? format.format(at * 1000) : own);
  function tell(time) {
    const at = Math.floor(seconds(time));
    const offset = offsetAt(at);
    const local = new Date((at + offset) * 1000);
    const name = (options) => local.toLocaleDateString("en", { ...options, timeZone: "UTC" });
    const isRepeated = [at - 86400, at + 86400].map(offsetAt).some((other) => other !== offset && offsetAt(at + offset - other) === other);
    return {
      date: `${name({ weekday: "long" })} ${local.getUTCDate()} ${name({ month: "long" })} ${local.getUTCFullYear()}`,
      clock: local.toISOString().slice(11, local.getUTCSeconds() ? 19 : 16) + (isRepeated ? ` ${offsetLabel(offset)}` : ""),
    };
  }
  return { tell, label: zone ? `${zone} time` : offsetLabel(offsetOf(own)) };
}

function instant(time, zone, own = time) {
  const { tell, label } = teller(zone, own);
  const { date, clock } = tell(time);
  return `${date} at ${clock} (${label})`;
}

function slot({ start, end }, zone) {
  const { tell, label } = teller(zone, start);
  const from = tell(start);
  if (!end) return `${from.date}, ${from.clock} (${label}), with no agreed end`;
  const to = tell(end);
  return `${from.date}, ${from.clock} to ${to.date === from.date ? "" : `${to.date}, `}${to.clock} (${label})`;
}

function priceLine({ price, total, lines: parts, host }) {
  if (!total) return "";
  const isPlain = parts.length === 1 && total.amount === price.amount;
  const sum = isPlain ? "" : ` in all (${parts.map((line) => `${quoted(line.label)} ${line.amount.amount}`).join(" + ")})`;
  return `Price: ${money(total)}${sum}, paid to ${answerer(host)} directly.`;
}

function terms(offer) {
  const { change, host, party_size } = offer;
  const where = offer.place ?? offer.location;
  const oldSlot = change && !sameSlot(change.from, offer.slot) ? `, instead of ${slot(change.from, host.timezone)}` : "";
  const oldPlace = change?.from_place && !samePlace(change.from_place, offer.place) ? `, instead of ${place(change.from_place)}` : "";
  return [
    `When: ${slot(offer.slot, host.timezone)}${oldSlot}.`,
    where && `Where: ${place(where)}${oldPlace}.`,
    party_size > 1 && `For ${party_size} people.`,
    priceLine(offer),
  ];
}

export function offer(claims) {
  const { change, host, reconfirm } = claims;
  const needsYes = claims.confirmation === "host_approval";
  const opening = { guest: "I change my booking of", host: "I accept a change to my booking of" }[change?.by] ?? "I book";
  return lines(
    `${opening} ${subject(claims)}.`,
    terms(claims),
    needsYes && !change && `It is not final until ${answerer(host)} says yes.`,
    needsYes && change?.by === "guest" && `${capitalized(answerer(host))} must approve the change. Until then, and if the answer is no, my booking stays as it is.`,
    change?.by === "host" && `${capitalized(answerer(host))} proposed this, so it needs no further answer.`,
    reconfirm && `I must reconfirm at least ${duration(reconfirm.deadline)} before the start, or the booking is released.`,
    `${keeper(host)} keeps my booking details ${kept(claims.retention)}.`,
  );
}

export function cancel(claims) {
  return lines(
    `I cancel my booking of ${subject(claims)}.`,
    `When: ${slot(claims.slot, claims.host.timezone)}.`,
    "The time is given up, and someone else may take it.",
  );
}

export function participant(claims, { contacts }) {
  return lines(
    `I will come to ${subject(claims)}, booked by ${person(claims.principal, contacts)}.`,
    terms(claims),
    `${keeper(claims.host)} keeps the booking's details ${kept(claims.retention)}.`,
  );
}

function onOwnCalendar(claims, { contacts, guestName }, firstLine) {
  const what = `${quoted(claims.service.name)} with ${person(claims.principal, contacts, guestName)}, on my calendar (${claims.host.id})`;
  return lines(firstLine(what), terms(claims), `My calendar keeps the booking's details ${kept(claims.retention)}.`);
}

export function acceptance(claims, reader) {
  return onOwnCalendar(claims, reader, (what) => {
    const changes = { guest: `I say yes to changing ${what}.`, host: `I propose other terms for ${what}. If they accept, this is my yes.` };
    return changes[claims.change?.by] ?? `I say yes to ${what}.`;
  });
}

export function suggestion(claims, reader) {
  const notYet = "This is not yet my yes: if they take it up, the changed meeting comes back for my answer.";
  const titled = { ...claims, service: { ...claims.service, name: reader.title } };
  return onOwnCalendar(titled, reader, (what) => `I suggest other terms for ${what}. ${notYet}`);
}

const actionWords = {
  read: "see free times and my bookings",
  hold: "hold times and join waitlists",
  book: "book, change and reconfirm bookings without asking me again",
  cancel: "cancel my bookings without asking me again",
  meet: "carry out, or call off, meetings whose contract I signed",
};

function limits({ actions, hosts, services, window, max_price, max_bookings, shared_limit }, zone) {
  const counted = shared_limit || hosts?.length === 1 ? "in all" : "at each business or calendar";
  return [
    hosts ? `Where: only at ${list(hosts, "or")}.` : "Where: at any business or calendar.",
    services && `What: only ${list(services.map(quoted), "or")}.`,
    window && `When: only between ${instant(window.from, zone)} and ${instant(window.to, zone)}.`,
    !actions.includes("book") && !actions.includes("meet") && "It cannot book anything without asking me.",
    actions.includes("book") && [
      max_price ? `Price: at most ${money(max_price)} for each booking, paid to the business directly.` : "Price: no limit.",
      max_bookings ? `How many: up to ${count(max_bookings, "booking")} ${counted}.` : "How many: no limit.",
    ],
  ];
}

export function mandate({ cnf, constraints, offer_hash, exp }, { zone }) {
  const actions = Object.keys(actionWords).filter((action) => constraints.actions.includes(action));
  return lines(
    `My assistant (key ${fingerprint(cnf.jkt)}) may ${actions.map((action) => actionWords[action]).join("; ")}.`,
    offer_hash ? `Only for one offer (${fingerprint(offer_hash)}) and the booking that comes of it.` : limits(constraints, zone),
    `This ends on ${instant(timeAt(exp), zone)}.`,
  );
}

const days = ["Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays"];

export function rule({ label, services, weekdays, tz, organizers, exp }, { contacts }) {
  const named = days.filter((day) => weekdays?.includes(day.slice(0, 3).toLowerCase()));
  return lines(
    `My calendar may say yes for me, without asking, under my rule ${quoted(label)}.`,
    services ? `What: only ${list(services, "or")}.` : "What: anything that my calendar offers.",
    weekdays ? `When: only on ${list(named, "and")} (${tz} time).` : "When: on any day.",
    organizers ? `With: only ${list(organizers.map((principal) => person(principal, contacts)), "or")}.` : "With: any of my contacts.",
    "It never says no for me, and does not answer when I am asked for in person.",
    `This ends on ${instant(timeAt(exp), tz)}.`,
  );
}

function memberTerms(member, claims) {
  const who = member.business ? "The business" : `The calendar at ${claims.host.id}`;
  return [
    member.business && `Booked with it: ${subject(claims)}${claims.party_size > 1 ? `, for ${claims.party_size} guests` : ""}.`,
    priceLine(claims),
    claims.reconfirm && `${who} needs it reconfirmed at least ${duration(claims.reconfirm.deadline)} before the start.`,
    `${who} keeps the details ${kept(claims.retention)}.`,
  ];
}

/** `offers` is a list of verified offers, each `{jws, claims}`. */
export function meeting(contract, { reader, contacts, offers = [], zone = contract.timezone }) {
  const { iss, members } = contract;
  const offerOf = (member) => offers.find(({ jws }) => hash(jws) === member.offer_hash)?.claims;
  function name(member) {
    if (member.business) return offerOf(member) ? quoted(offerOf(member).host.name) : `a business named ${quoted(member.name)}`;
    return member.principal === reader ? "me" : person(member.principal, contacts, member.name);
  }
  const title = `${contract.revision > 1 ? "new terms for " : ""}${quoted(contract.title)}`;
  const others = members.filter((member) => !member.business && member.principal !== iss && member.principal !== reader);
  const inPerson = others.filter((member) => answersInPerson(contract, member)).map(name);
  const byRule = others.filter((member) => !answersInPerson(contract, member)).map(name);
  const groups = [
    inPerson.length && `${list(inPerson, "and")} ${inPerson.length === 1 ? "answers" : "answer"} in person`,
    byRule.length && `${list(byRule, "and")} may answer by a rule they signed`,
  ].filter(Boolean);
  const organizer = members.find((member) => member.principal === iss);
  return lines(
    reader === iss ? `I propose ${title}, and say yes to it myself.` : `I say yes to ${title}, proposed by ${name(organizer)}.`,
    `When: ${slot(contract, zone)}.`,
    contract.place && `Where: ${place(contract.place)}.`,
    `Who: ${members.map((member) => `${name(member)} (${member.host})`).join("; ")}.`,
    contract.attendees?.length && `Also named, without being asked: ${list(contract.attendees.map(quoted), "and")}.`,
    groups.length && `Answers: ${groups.join("; ")}.`,
    `It is final only if everyone has said yes by ${instant(timeAt(contract.exp), zone, contract.start)}.`,
    members.filter(offerOf).map((member) => memberTerms(member, offerOf(member))),
  );
}
