// Passkeys that sign: docs/spec/devices.md. This file has the bytes of an assertion, and the bounds.
import { createHash, createPublicKey, generateKeyPairSync, sign, verify } from "node:crypto";
import { parse } from "./messages.mjs";
import { Refused, must, skew } from "./values.mjs";

const sha256 = (...parts) => parts.reduce((hash, part) => hash.update(part), createHash("sha256")).digest();
const challengeOf = (list) => sha256("schcp-device.", list).toString("base64url");
const order = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551n;
const sOf = (signature) => BigInt(`0x${signature.toString("hex", 32, 64)}`);
const [present, verified] = [0x01, 0x04];
const raw = { dsaEncoding: "ieee-p1363" };

function deviceKey({ kty, crv, x, y }) {
  must(kty === "EC" && crv === "P-256", "grant.form");
  try {
    return createPublicKey({ key: { kty, crv, x, y }, format: "jwk" });
  } catch {
    throw new Refused("grant.form");
  }
}

/** Checks an object's third part, given the first two and the claims of its grant. */
export function checkAssertion(signed, third, grant) {
  const count = third[64];
  const listEnd = 65 + 32 * count;
  must(third.length <= 4096 && count >= 1 && count <= 12 && third.length >= listEnd + 2, "device.form");
  const dataEnd = listEnd + 2 + third.readUInt16BE(listEnd);
  const [signature, list, data, clientJson] = [[0, 64], [65, listEnd], [listEnd + 2, dataEnd], [dataEnd]].map((range) => third.subarray(...range));
  must(dataEnd <= third.length && data.length >= 37, "device.form");

  const own = sha256(signed);
  must(Array.from({ length: count }, (_, i) => list.subarray(32 * i, 32 * i + 32)).some((hash) => hash.equals(own)), "device.listed");
  const client = parse(clientJson.subarray(clientJson.toString("hex", 0, 3) === "efbbbf" ? 3 : 0));
  must(client?.type === "webauthn.get" && client.challenge === challengeOf(list), "device.challenge");
  must(client.origin === grant.origin && (client.crossOrigin ?? false) === false && sha256(grant.rp_id).equals(data.subarray(0, 32)), "device.site");
  must(data[32] & present && data[32] & verified, "device.user");
  const key = { key: deviceKey(grant.device_jwk), ...raw };
  must(sOf(signature) <= order / 2n && verify("sha256", Buffer.concat([data, sha256(clientJson)]), key, signature), "device.signature");
}

/** An object that its root key signed has no grant. */
export function checkInForce(grant, at) {
  must(!grant || (grant.iat - skew <= at && at < grant.exp), "device.in_force");
}

const withinAYear = ({ iat, exp }) => exp - iat <= 366 * 86400;

/** What a passkey may sign, by the kind of object. */
export const passkeyMaySign = {
  mandate(claims) {
    const { actions, hosts, window, max_bookings } = claims.constraints;
    must(!claims.parent, "device.objects");
    if (claims.offer_hash) return;
    must(!actions.includes("meet") || (hosts && window), "device.bounds");
    if (!(actions.includes("book") || actions.includes("cancel"))) return;
    must(withinAYear(claims) && hosts && (!actions.includes("book") || (window && max_bookings)), "device.bounds");
  },
  rule: (claims) => must(withinAYear(claims), "device.bounds"),
  meeting: (claims, grant) => checkInForce(grant, claims.iat),
  acceptance(claims, grant) {
    must(claims.by === "person", "device.objects");
    checkInForce(grant, claims.iat);
  },
  revocation: (claims) => must(!claims.serial, "device.serial"),
};

/** A passkey in software, in the place of a browser and its authenticator. */
export class Passkey {
  #pair = generateKeyPairSync("ec", { namedCurve: "P-256" });
  jwk = this.#pair.publicKey.export({ format: "jwk" });
  prompts = 0;

  constructor(origin) {
    Object.assign(this, { origin, rpId: new URL(origin).hostname });
  }

  /** Completes each object, given its first two parts, with one assertion. */
  signAll(objects) {
    this.prompts++;
    const list = Buffer.concat(objects.map((signed) => sha256(signed)));
    const clientJson = Buffer.from(JSON.stringify({ type: "webauthn.get", challenge: challengeOf(list), origin: this.origin }));
    const data = Buffer.concat([sha256(this.rpId), Buffer.of(present | verified, 0, 0, 0, 0)]);
    const signature = sign("sha256", Buffer.concat([data, sha256(clientJson)]), { key: this.#pair.privateKey, ...raw });
    if (sOf(signature) > order / 2n) signature.write((order - sOf(signature)).toString(16).padStart(64, "0"), 32, "hex");
    const third = Buffer.concat([signature, Buffer.of(objects.length), list, Buffer.of(0, data.length), data, clientJson]);
    return objects.map((signed) => `${signed}.${third.toString("base64url")}`);
  }
}
