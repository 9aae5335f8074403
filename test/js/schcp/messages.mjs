// Reads a message strictly: docs/spec/data.md and schema.json.
import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import { Refused, isMoney, isTime, isZone, minorUnits, must, seconds } from "./values.mjs";

export const spec = new URL("../../../docs/spec/", import.meta.url);

/** Parses JSON, and refuses what JSON.parse lets through. */
export function parse(input) {
  const objects = [];
  try {
    const text = typeof input === "string" ? input : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(input);
    JSON.parse(text);
    const tokens = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|-?\d[\d.eE+-]*/g;
    return JSON.parse(
      text.replace(tokens, (token, string, colon) => {
        if (token === "{") objects.push(new Set());
        else if (token === "}") objects.pop();
        // 1.0 would parse as an integer, so it becomes a number that the schema refuses.
        else if (!string) return /[.eE]/.test(token) ? "0.5" : token;
        else {
          const value = JSON.parse(string);
          must(value.isWellFormed(), "json.strict");
          if (colon) {
            must(!objects.at(-1).has(value), "json.duplicates");
            objects.at(-1).add(value);
          }
        }
        return token;
      }),
    );
  } catch (error) {
    throw error instanceof Refused ? error : new Refused(`json.strict: ${error.message}`);
  }
}

const before = (a, b) => seconds(a) < seconds(b);
const isSlot = (slot) => (slot.open_end ? slot.end === undefined : before(slot.start, slot.end));
const isRange = (range) => before(range.from, range.to);
const isDuration = (value) => typeof value !== "string" || !/[PT]$/.test(value);

function addsUp({ price, total, lines }) {
  if (!price || !total || !lines) return !price && !total && !lines;
  const amounts = lines.map((line) => line.amount);
  return (
    [price, ...amounts].every((money) => money.currency === total.currency) &&
    amounts.reduce((sum, money) => sum + minorUnits(money), 0n) === minorUnits(total)
  );
}

const sharesWell = ({ constraints, status }) => !constraints.shared_limit || Boolean(constraints.max_bookings && status);

// What the schema cannot say, by type.
const beyondSchema = {
  Slot: isSlot,
  FreeSlot: isSlot,
  Hold: isSlot,
  Booking: isSlot,
  Proposal: isSlot,
  PendingRevision: isSlot,
  MeetingClaims: (contract) => isSlot(contract) && (!contract.timezone || isZone(contract.timezone)),
  AvailabilityRequest: isRange,
  WaitlistRequest: isRange,
  HoldRequest: (request) => !request.end || before(request.start, request.end),
  Window: (window) => !before(window.to, window.from),
  Place: (place) => Object.keys(place).length > 0,
  Money: isMoney,
  OfferClaims: addsUp,
  OfferHost: (host) => isZone(host.timezone) && (host.kind === "person") === (host.owner !== undefined),
  HostInfo: (host) => isZone(host.timezone),
  MandateClaims: sharesWell,
  SDMandateClaims: sharesWell,
  RuleClaims: (rule) => rule.iat < rule.exp && (rule.tz ? isZone(rule.tz) : !rule.weekdays),
  ProposalResponse: (response) => !response.accept || response.offer_hash !== undefined,
  ParticipantRequest: (participant) => !participant.required || participant.principal !== undefined,
  RevocationRequest: (request) => Object.keys(request).length === 1,
  RevocationClaims: (claims) => !(claims.mandates || claims.rules) !== !claims.serial,
  GrantClaims: (grant) => grant.iat < grant.exp,
};

let ajv;

/** Reads all later messages by this edition of the schema. */
export function useSchema(text) {
  const schema = JSON.parse(text, (_, node) => (node?.pattern?.startsWith?.("^P(?:(") ? { ...node, format: "duration" } : node));
  for (const type in beyondSchema) if (schema.$defs[type]) schema.$defs[type].rulesOf = type;
  ajv = new Ajv({ formats: { "date-time": isTime, duration: isDuration }, inlineRefs: false, validateSchema: false });
  ajv.addKeyword({ keyword: "rulesOf", post: true, validate: (type, value) => beyondSchema[type](value) });
  ajv.addSchema(schema, "schcp");
}

useSchema(readFileSync(new URL("schema.json", spec)));

/** Reads text or bytes as a message of the schema's type. */
export function decode(type, input) {
  const message = parse(input);
  const valid = ajv.getSchema(`schcp#/$defs/${type}`);
  must(valid(message), `json.schema: ${ajv.errorsText(valid.errors, { dataVar: type })}`);
  return message;
}
