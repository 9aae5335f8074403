package conformance

import "strings"

// specRules names the rule of docs/spec that an SchCP check tests, where the two
// names differ. An entry that ends in a dot stands for the rest of its group.
var specRules = map[string]string{
	"discovery.version": "discovery.document", "discovery.meetings": "discovery.capabilities", "operator.private": "operator.people",
	"availability.slots": "availability.range", "availability.width": "availability.range", "availability.contacts": "access.contacts",
	"body.json": "json.strict", "body.duplicate-names": "json.duplicates", "body.closed": "json.closed",
	"body.formats": "value.time", "body.payment-data": "json.payment",
	"version.": "request.version", "agent-key.": "request.key",
	"signature.": "request.form", "signature.accepted": "request.base", "signature.forged": "request.base", "signature.target": "request.base",
	"signature.required": "request.signed", "signature.digest": "request.digest", "signature.stale": "request.fresh",
	"signature.replay": "request.nonce", "signature.nonce": "request.nonce",
	"mandate.required": "request.signed", "mandate.forged": "mandate.link", "mandate.unsigned": "jws.form", "mandate.type": "jws.form",
	"mandate.other-person": "mandate.root", "mandate.other-agent": "mandate.holder", "mandate.expired": "mandate.time",
	"mandate.schema": "json.closed", "mandate.duplicate-names": "json.duplicates",
	"mandate.hold": "mandate.actions", "mandate.book": "mandate.actions", "mandate.cancel": "mandate.actions",
	"mandate.max-price": "mandate.max_price", "mandate.max-bookings": "mandate.max_bookings", "mandate.revoked": "revocation.effect",
	"delegation.": "mandate.child", "delegation.length": "mandate.length", "delegation.limits": "mandate.every_link",
	"closed.": "mandate.offer_hash", "closed.required": "mandate.closed_required",
	"hold.create": "availability.holdable", "hold.past": "availability.holdable", "hold.returning": "access.returning",
	"hold.private": "request.own", "hold.race": "hold.exclusive",
	"offer.signature": "jws.host_key", "offer.terms": "offer.as_asked", "offer.services": "offer.as_asked", "offer.hash": "confirm.offer",
	"batch.create":    "batch.whole",
	"device.accepted": "device.form", "device.grant": "grant.root",
	"idempotency.scope": "idempotency.replay",
	"booking.create":    "booking.states", "booking.read": "booking.list", "booking.once": "confirm.once",
	"booking.private": "request.own", "booking.exclusive": "hold.exclusive",
	"receipt.signature": "receipt.signed",
	"move.":             "change.stages", "move.offer": "change.offer", "cancel.": "cancel.free",
	"waitlist.entry": "request.own", "cleanup.": "",
}

func specRule(name string) string {
	for _, key := range []string{name, name[:strings.IndexByte(name, '.')+1]} {
		if rule, ok := specRules[key]; ok {
			return rule
		}
	}
	return name
}
