// Contracts, acceptances and rules: docs/spec/meetings.md and answers.md.
import { checkInForce } from "./devices.mjs";
import { hash, principal, selfSigned, thumbprint } from "./signed.mjs";
import { must, samePlace, sameSlot, seconds, skew } from "./values.mjs";

const distinct = (values) => new Set(values).size === values.length;

/** The claims of a contract. `now` is given only when it is being taken, not when it is read later. */
export async function checkContract(jws, now) {
  const contract = await selfSigned("meeting", jws);
  const { iss, iat, exp, members } = contract;
  must(iss === (await principal(contract.issuer_jwk)), "meeting.signed");
  const people = members.filter((member) => !member.business);
  must(people.length >= 2 && people.some((member) => member.principal === iss), "meeting.members");
  must(distinct(members.map((member) => member.principal)) && distinct(members.map((member) => member.host)), "meeting.members");
  for (const member of members) {
    must(member.business ? member.principal === `urn:schcp:host:${member.host}` : member.principal.startsWith("urn:ietf:"), "meeting.members");
  }
  must(iat < exp && exp <= seconds(contract.start), "meeting.time");
  must(now === undefined || (iat <= now + skew && now < exp), "meeting.time");
  must((contract.revision === 1) === (contract.previous === undefined), "meeting.previous");
  return contract;
}

export function checkEntry(contract, offer, offerJws) {
  const entry = contract.members.find((member) => member.host === offer.host.id);
  const isPerson = offer.host.kind === "person";
  must(entry && contract.iss === offer.principal && !entry.business === isPerson, "meeting.entry");
  must(!isPerson || entry.principal === offer.host.owner, "meeting.entry");
  must(entry.offer_hash === hash(offerJws) && entry.service === offer.service.id && sameSlot(contract, offer.slot), "meeting.entry");
  must((!isPerson && !offer.place) || samePlace(contract.place, offer.place), "meeting.entry");
}

async function checkRule(acceptance, contract, member) {
  const rule = await selfSigned("rule", acceptance.rule);
  must(rule.iss === (await principal(rule.issuer_jwk)), "rule.form");
  must(rule.iss === acceptance.iss && rule.cnf.jkt === (await thumbprint(acceptance.issuer_jwk)), "rule.binding");
  must(rule.iat - skew <= acceptance.iat && acceptance.iat < rule.exp, "rule.time");
  checkInForce(rule.grant, acceptance.iat);
  const weekday = new Date(contract.start).toLocaleDateString("en", { weekday: "short", timeZone: rule.tz }).toLowerCase();
  const reaches = (list, value) => !list || list.includes(value);
  must(reaches(rule.services, member.service) && reaches(rule.weekdays, weekday) && reaches(rule.organizers, contract.iss), "rule.reach");
}

export const answersInPerson = (contract, member) => (member.answers ?? contract.answers) === "person";

/** Checks that everyone who must answer has said yes to this very contract. */
export async function checkAcceptances(contractJws, acceptances, now) {
  const contract = await checkContract(contractJws);
  const asked = contract.members.filter((member) => !member.business && member.principal !== contract.iss);
  const accepted = new Set();
  for (const jws of acceptances) {
    const acceptance = await selfSigned("acceptance", jws);
    const member = asked.find((member) => member.principal === acceptance.iss);
    must(member && acceptance.contract_hash === hash(contractJws), "acceptance.subject");
    must(contract.iat - skew <= acceptance.iat && acceptance.iat <= Math.min(contract.exp, now + skew), "acceptance.time");
    if (acceptance.by === "person") {
      must(!acceptance.rule && acceptance.iss === (await principal(acceptance.issuer_jwk)), "acceptance.signer");
    } else {
      must(acceptance.rule, "acceptance.signer");
      must(!answersInPerson(contract, member), "answer.in_person");
      await checkRule(acceptance, contract, member);
    }
    accepted.add(member);
  }
  must(accepted.size === asked.length, "meeting.commit");
}
