package conformance

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/usp"
)

// probe is a privileged read that changes nothing, and the status that a good caller gets.
func (u *uspRun) probe() (operation, int) {
	if u.offers(usp.CapWaitlist) {
		return u.op(usp.ListWaitlist, "", usp.ListWaitlistRequest{}), http.StatusOK
	}
	return u.op(usp.GetBooking, noSuchID, nil), http.StatusNotFound
}

func (u *uspRun) asksWhoCalls() bool {
	policy := u.profile.Policy()
	return policy != nil && policy.Required
}

// needsAccess skips unless a stranger with a new key may make privileged calls.
func (u *uspRun) needsAccess() {
	u.needsREST(usp.CapBookings)
	skipIf(u.platform == "", noPlatform)
	skipIf(u.asksWhoCalls() && !u.accepts(usp.PlatformKeyPop), "the host does not accept %s, a stranger's only way in", usp.PlatformKeyPop)
}

func (u *uspRun) proofChecks() []check {
	const accepted = "proof.accepted"
	// altered takes a sound proof apart, and signs what is left.
	altered := func(edit func(header *sig.Header, payload *[]byte, key **sig.PrivateKey)) func(usp.Target, string) string {
		return func(target usp.Target, nonce string) string {
			jws, key := must(sig.ParseJWS(must(usp.Prove(u.key, target, "", nonce, u.Now())))), u.key
			edit(&jws.Header, &jws.Payload, &key)
			return must(sig.SignJWS(key, jws.Header, jws.Payload))
		}
	}
	refuses := func(prove func(usp.Target, string) string, codes ...usp.Code) func() error {
		return func() error {
			o, _ := u.probe()
			o.prove = prove
			return u.send(o).fails(append(codes, usp.PopProofInvalid)...)
		}
	}
	madeFor := func(target usp.Target) func() error {
		return refuses(func(_ usp.Target, nonce string) string { return must(usp.Prove(u.key, target, "", nonce, u.Now())) })
	}
	dated := func(by time.Duration) func() error {
		return refuses(func(target usp.Target, nonce string) string {
			return must(usp.Prove(u.key, target, "", nonce, u.Now().Add(by)))
		}, usp.SignatureExpired)
	}
	return []check{
		{"auth.required", "A privileged call without credentials is refused, if the policy says so.", "profile.bindings", func() error {
			u.needsREST(usp.CapBookings)
			skipIf(!u.asksWhoCalls(), "the host's policy asks for no authentication")
			o, _ := u.probe()
			o.by = nil
			return u.send(o).answers(http.StatusUnauthorized)
		}},
		{accepted, "A new key's proof of possession is accepted.", "profile.bindings", func() error {
			u.needsAccess()
			skipIf(!u.accepts(usp.PlatformKeyPop), notAdvertised, usp.PlatformKeyPop)
			o, status := u.probe()
			r := u.send(o)
			skipIf(o.Access == usp.Scoped && r.code() == usp.AuthenticationRequired, "the host has no read that a key alone may make")
			return r.answers(status)
		}},
		{"proof.forged", "A proof that its own jwk did not sign is refused.", accepted,
			refuses(altered(func(_ *sig.Header, _ *[]byte, key **sig.PrivateKey) { *key = sig.NewEd25519() }))},
		{"proof.type", "A proof under another typ is refused.", accepted,
			refuses(altered(func(header *sig.Header, _ *[]byte, _ **sig.PrivateKey) { header.Typ = "usp-pop+jwt" }))},
		{"proof.private-key", "A proof whose jwk has a private member is refused.", accepted,
			refuses(altered(func(header *sig.Header, _ *[]byte, _ **sig.PrivateKey) {
				header.JWK = withMember(header.JWK, `"d":"`+sig.Hash("not a secret")+`"`)
			}))},
		{"proof.closed", "A proof with a claim that USP does not define is refused.", accepted,
			refuses(altered(func(_ *sig.Header, payload *[]byte, _ **sig.PrivateKey) {
				*payload = withMember(*payload, `"colour":"blue"`)
			}))},
		{"proof.target", "A proof for another method or address is refused.", accepted, func() error {
			o, _ := u.probe()
			return cmp.Or(about("another method", madeFor(usp.RESTTarget(http.MethodDelete, u.address(o)))()),
				about("another address", madeFor(usp.RESTTarget(o.Verb, "https://other.example"+o.Path))()))
		}},
		{"proof.stale", "A proof made far from the host's time is refused.", accepted, func() error {
			return cmp.Or(about("an hour old", dated(-time.Hour)()), about("an hour ahead", dated(time.Hour)()))
		}},
		{"proof.replay", "A proof is good for one call.", accepted, func() error {
			o, status := u.probe()
			first := u.send(o)
			o.prove = func(usp.Target, string) string { return first.sent.Get(usp.HeaderProof) }
			return cmp.Or(first.answers(status), u.send(o).fails(usp.PopProofReplayed))
		}},
		{"credential.unknown", "A credential that the host never issued opens nothing.", accepted, func() error {
			return u.send(u.op(usp.GetBooking, noSuchID, nil).with(usp.CredentialPrefix + strings.Repeat("A", 40))).denied()
		}},
	}
}

// credentialChecks use the booking that has been made.
func (u *uspRun) credentialChecks() []check {
	const issued = "credential.issued"
	b := &u.booked
	return []check{
		{issued, "A booking comes with a bsc_ credential, bound to the key that made it.", "booking.create", func() error {
			skipIf(!u.accepts(usp.ScopedCredential) || !u.accepts(usp.PlatformKeyPop), "the host does not advertise credentials that are bound to keys")
			c := b.Credential
			require(want(c != nil, "booking_scoped_credential is missing"))
			return differs("the credential", []term{
				{"value", strings.HasPrefix(c.Value, usp.CredentialPrefix) && len(c.Value) >= 26},
				{"expires_at", c.ExpiresAt.After(u.Now())},
				{"cnf.jkt", c.Confirmation != nil && c.Confirmation.Thumbprint == u.key.Public().Thumbprint()},
			})
		}},
		{"credential.bound", "The credential opens nothing without a proof, or with another key's.", issued, func() error {
			bare, stolen, unhashed := u.onBooking(usp.GetBooking, nil), u.onBooking(usp.GetBooking, nil), u.onBooking(usp.GetBooking, nil)
			bare.by, stolen.by = nil, sig.NewEd25519()
			unhashed.prove = func(target usp.Target, nonce string) string {
				return must(usp.Prove(u.key, target, "", nonce, u.Now()))
			}
			return cmp.Or(about("no proof", u.send(bare).fails(usp.PopProofMissing, usp.PopProofRequired)),
				about("another key's proof", u.send(stolen).fails(usp.PopKeyMismatch)),
				about("a proof without ath", u.send(unhashed).fails(usp.PopProofInvalid)))
		}},
		{"credential.scope", "One record's credential does not open another.", issued, func() error {
			skipIf(!u.holds() || len(u.slots) < 2, "no second record can be made")
			r := u.send(u.hold(u.slots[1]))
			require(r.into(new(usp.HoldResponse), "hold"))
			skipIf(r.credential() == "", "holds have no credentials here")
			return u.send(u.onBooking(usp.GetBooking, nil).with(r.credential())).denied()
		}},
	}
}
