// Mandates and their chains: docs/spec/mandates.md.
import { randomUUID } from "node:crypto";
import { checkInForce } from "./devices.mjs";
import { decode, parse } from "./messages.mjs";
import { hash, principal, sdSigned, selfSigned, thumbprint, unbase64url } from "./signed.mjs";
import { minorUnits, must, seconds, skew } from "./values.mjs";

/** What a person signs to let an agent's key act within constraints, and on one offer only if that is given. */
export function mandateClaims(person, agent, { offer, now, exp = now + 3600, ...constraints }) {
  const claims = { sub: person.principal, jti: randomUUID(), iat: now, exp, cnf: { jkt: agent.thumbprint }, constraints };
  return { ...claims, consent: { mode: "human_present" }, offer_hash: offer && hash(offer) };
}

function disclose(disclosures, digests = []) {
  must(new Set(digests).size === digests.length, "sdjwt.disclosures");
  const disclosed = {};
  for (const disclosure of disclosures) {
    const parts = parse(unbase64url(disclosure));
    must(digests.includes(hash(disclosure)) && Array.isArray(parts) && parts.length === 3, "sdjwt.disclosures");
    const [salt, name, value] = parts;
    must(typeof salt === "string" && ["name", "email", "phone"].includes(name) && !(name in disclosed), "sdjwt.disclosures");
    disclosed[name] = decode("Guest", JSON.stringify({ name: value })).name;
  }
  return disclosures.length ? disclosed : undefined;
}

/** Checks a chain's links against each other, and gives their claims, root first. */
export async function readChain(chain) {
  const texts = chain.split(",");
  must(texts.length <= 4 && chain.length <= 48 * 1024, "mandate.length");
  const links = [];
  let disclosed, parentHash;
  for (const text of texts) {
    const [jws, ...disclosures] = text.split("~");
    const parent = links.at(-1);
    let link;
    if (disclosures.length) {
      must(!parent && disclosures.pop() === "", "sdjwt.form");
      link = await sdSigned(jws);
      disclosed = disclose(disclosures, link._sd);
    } else {
      link = await selfSigned("mandate", jws);
    }
    must(link.sub === link.iss, "mandate.link");
    if (parent) {
      must(link.parent === parentHash && (await thumbprint(link.issuer_jwk)) === parent.cnf.jkt, "mandate.child");
      must(link.iss === parent.iss && link.exp <= parent.exp, "mandate.child");
    } else {
      must(!link.parent && link.iss === (await principal(link.issuer_jwk)), "mandate.root");
    }
    links.push(link);
    parentHash = hash(jws);
  }
  return { links, disclosed };
}

export function checkHolder(links, holderThumbprint, now) {
  must(links.at(-1).cnf.jkt === holderThumbprint, "mandate.holder");
  must(links.every((link) => now < link.exp && link.iat <= now + skew), "mandate.time");
  checkInForce(links[0].grant, now);
}

/** The consent that a receipt shows for a booking made under these links. */
export function consentOf([root], isMeeting) {
  return { approved: isMeeting ? "contract" : root.offer_hash ? "offer" : "limits", mandate: root.jti, mode: root.consent?.mode };
}

export function checkUse(links, { action, host, service, slot, total, offer_hash, release }) {
  for (const { constraints, offer_hash: closedOn } of links) {
    const { actions, hosts, services, window, max_price: cap } = constraints;
    must(actions.includes(action), "mandate.actions");
    must(!hosts || hosts.includes(host), "mandate.hosts");
    must(!services || !service || services.includes(service), "mandate.services");
    if (window && slot) {
      must(seconds(window.from) <= seconds(slot.start) && seconds(slot.end ?? slot.start) <= seconds(window.to), "mandate.window");
    }
    if (cap && total) must(total.currency === cap.currency && minorUnits(total) <= minorUnits(cap), "mandate.max_price");
    must(!closedOn || (closedOn === offer_hash && !release), "mandate.offer_hash");
  }
}
