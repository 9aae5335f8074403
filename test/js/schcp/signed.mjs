// Keys and signed objects: docs/spec/data.md.
import { createHash, createPrivateKey, createPublicKey, generateKeyPairSync } from "node:crypto";
import { CompactSign, calculateJwkThumbprint, compactVerify } from "jose";
import { checkAssertion, passkeyMaySign } from "./devices.mjs";
import { decode, parse } from "./messages.mjs";
import { Refused, must } from "./values.mjs";

export const hash = (text) => createHash("sha256").update(text).digest("base64url");
export const thumbprint = (jwk) => calculateJwkThumbprint(jwk);
export const principal = async (jwk) => `urn:ietf:params:oauth:jwk-thumbprint:sha-256:${await thumbprint(jwk)}`;

/** An Ed25519 key pair with its names: a new one, or that of a private JWK. */
export async function keyPair(privateJwk) {
  const secret = privateJwk ? createPrivateKey({ key: privateJwk, format: "jwk" }) : generateKeyPairSync("ed25519").privateKey;
  const jwk = createPublicKey(secret).export({ format: "jwk" });
  return { secret, jwk, thumbprint: await thumbprint(jwk), principal: await principal(jwk) };
}

export function unbase64url(text) {
  const bytes = Buffer.from(text, "base64url");
  must(bytes.toString("base64url") === text, "jws.form");
  return bytes;
}

/** Signs a mandate, contract, acceptance, rule, grant or revocation in the key's own name. */
export function sign(kind, claims, key) {
  const payload = JSON.stringify({ iss: key.principal, issuer_jwk: key.jwk, ...claims });
  return new CompactSign(Buffer.from(payload)).setProtectedHeader({ alg: "EdDSA", typ: `schcp-${kind}+jwt` }).sign(key.secret);
}

/** The person, once their root key has granted a passkey to sign in its place. */
export async function withPasskey(person, passkey, { serial, now }) {
  const claims = { jti: `d-${serial}`, serial, iat: now, exp: now + 3650 * 86400, device_jwk: passkey.jwk, rp_id: passkey.rpId, origin: passkey.origin };
  return { ...person, passkey, grant: await sign("device", claims, person) };
}

/** Signs each [kind, claims] on one yes: with the person's passkey, if they have one. */
export async function signAll(objects, person) {
  if (!person.passkey) return Promise.all(objects.map(([kind, claims]) => sign(kind, claims, person)));
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const header = (kind) => part({ alg: "WebAuthn", typ: `schcp-${kind}+jwt`, device: person.grant });
  return person.passkey.signAll(objects.map(([kind, claims]) => `${header(kind)}.${part({ iss: person.principal, issuer_jwk: person.jwk, ...claims })}`));
}

function open(jws, typ, algs, type) {
  const parts = jws.split(".");
  must(parts.length === 3 && jws.length <= 256 * 1024, "jws.form");
  const [protectedHeader, payload] = parts.map(unbase64url);
  const header = parse(protectedHeader);
  must([algs].flat().includes(header?.alg) && header.typ === typ && !("crit" in header), "jws.form");
  return { header, claims: decode(type, payload) };
}

async function checkSignature(jws, { kty, crv, x, y }, alg) {
  try {
    await compactVerify(jws, y ? { kty, crv, x, y } : { kty, crv, x }, { algorithms: [alg] });
  } catch (error) {
    throw new Refused(`jws.form: ${error.message}`);
  }
}

const claimsType = (kind) => `${kind[0].toUpperCase()}${kind.slice(1)}Claims`;

async function readGrant(jws, { iss, issuer_jwk }) {
  must(typeof jws === "string" && jws.length <= 4096, "grant.form");
  const { claims } = open(jws, "schcp-device+jwt", "EdDSA", "GrantClaims");
  await checkSignature(jws, issuer_jwk, "EdDSA");
  must(claims.iss === iss && iss === (await principal(issuer_jwk)) && iss === (await principal(claims.issuer_jwk)), "grant.root");
  return claims;
}

/** The claims of an object that its own `issuer_jwk` signed, or a passkey that it granted. Then `grant` has the grant's. */
export async function selfSigned(kind, jws) {
  const { header, claims } = open(jws, `schcp-${kind}+jwt`, ["EdDSA", "WebAuthn"], claimsType(kind));
  if (header.alg === "EdDSA") {
    await checkSignature(jws, claims.issuer_jwk, "EdDSA");
    return claims;
  }
  const grant = await readGrant(header.device, claims);
  const dot = jws.lastIndexOf(".");
  checkAssertion(jws.slice(0, dot), unbase64url(jws.slice(dot + 1)), grant);
  passkeyMaySign[kind](claims, grant);
  return { ...claims, grant };
}

/** The claims of the JWT in an SD-JWT mandate. */
export async function sdSigned(jws) {
  const { claims } = open(jws, "schcp-mandate+sd-jwt", "ES256", "SDMandateClaims");
  await checkSignature(jws, claims.issuer_jwk, "ES256");
  return claims;
}

export async function hostKey(discovery, kid) {
  for (const key of discovery.keys) {
    if (key.kty === "OKP" && key.crv === "Ed25519" && kid === (key.kid ?? (await thumbprint(key)))) return key;
  }
  throw new Refused("jws.host_key");
}

/** The claims of an offer or receipt that this host signed. */
export async function hostSigned(kind, jws, discovery) {
  const { header, claims } = open(jws, `schcp-${kind}+jwt`, "EdDSA", claimsType(kind));
  await checkSignature(jws, await hostKey(discovery, header.kid), "EdDSA");
  must(claims.host.id === discovery.host.id, "jws.host_key");
  return claims;
}
