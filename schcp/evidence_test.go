package schcp

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"
)

func TestOffersThatDoNotVerify(t *testing.T) {
	changed := func(change func(*OfferClaims)) string {
		offer := haircut()
		change(&offer)
		return must(SignOffer(hostKey, offer))
	}
	keys := keysOf("fades.example")
	keys.Keys = append(keys.Keys, helper.Public().JWK())
	wantReason(t, "a key without a kid", second(VerifyOffer(must(SignOffer(helper, haircut())), keys)), "")
	for name, jws := range map[string]string{
		"an unpublished key": must(SignOffer(agent, haircut())),
		"another host":       changed(func(o *OfferClaims) { o.Host.ID = "other.example" }),
		"lines do not sum":   changed(func(o *OfferClaims) { o.Total = cad("45.19") }),
		"a total alone":      changed(func(o *OfferClaims) { o.Lines = nil }),
		"no retention":       changed(func(o *OfferClaims) { o.Retention = "" }),
		"an unknown zone":    changed(func(o *OfferClaims) { o.Host.Timezone = "Local" }),
		"a fee in the slot":  forge(hostKey, TypeOffer, bytes.Replace(must(Encode(haircut())), []byte(`"slot":{`), []byte(`"slot":{"fee":5,`), 1)),
		"a receipt":          forge(hostKey, TypeReceipt, haircut()),
	} {
		wantReason(t, name, second(VerifyOffer(jws, keys)), ReasonOfferInvalid)
	}
}

func bookingBundle(offer OfferClaims, change func(*ReceiptClaims)) Evidence {
	jws := must(SignOffer(hostKey, offer))
	receipt := receiptFor(offer, Hash(jws), ApprovedOffer)
	change(&receipt)
	return Evidence{
		Version: Version, Hosts: []HostKeys{keysOf(offer.Host.ID)}, Offers: []string{jws}, Receipts: []string{must(SignReceipt(hostKey, receipt))},
		Mandates: []string{must(SignMandate(noor, standing(func(m *MandateClaims) { m.OfferHash = Hash(jws) })))},
	}
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if want = strings.TrimSpace(want); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEvidenceOfABooking(t *testing.T) {
	bundle := bookingBundle(haircut(), func(*ReceiptClaims) {})
	wantText(t, must(VerifyEvidence(bundle)).Text(Contacts{who(noor): "Noor"}), `
Noor booked "Haircut" with "Marcus" at "Fades on Queen" (fades.example).
When: Saturday 6 March 2027, 10:00 to 11:00 (America/Toronto time).
Price: 45.20 CAD in all ("Haircut" 40.00 + "HST (13%)" 5.20), paid to the business directly.
The business keeps the booking's details for 1 year after the booking.

Noor signed this exact offer.
The business signed the offer.

"Fades on Queen" (fades.example) signed a receipt on Monday 1 March 2027 at 07:01 (America/Toronto time), with its key `+Fingerprint(hostKey.Public().Thumbprint())+`: booking "bkg_1" is confirmed.
Every signature is good. The hosts' keys are those in the bundle, and a later receipt may exist.`)
	bundle.Mandates = nil
	if text := must(VerifyEvidence(bundle)).Text(nil); !strings.Contains(text, `The host says that "Noor Haddad" (key `) {
		t.Errorf("without the mandate:\n%s", text)
	}
	bundle.Mandates = []string{must(SignMandate(noor, standing(func(m *MandateClaims) { m.OfferHash = someHash })))}
	wantReason(t, "a mandate for another offer", second(VerifyEvidence(bundle)), ReasonReceiptInvalid)

	for field, change := range map[string]func(*ReceiptClaims){
		"retention":     func(r *ReceiptClaims) { r.Retention = "P53W" },
		"principal":     func(r *ReceiptClaims) { r.Principal = who(priya) },
		"booking.start": func(r *ReceiptClaims) { r.Booking.Start = saturday.Add(time.Minute) },
		"booking.place": func(r *ReceiptClaims) { r.Booking.Place = &Place{Name: "Park"} },
		"contract_hash": func(r *ReceiptClaims) { r.Booking.ContractHash = someHash },
		"consent":       func(r *ReceiptClaims) { r.Consent.Approved = ApprovedLimits },
		"mandate":       func(r *ReceiptClaims) { r.Consent.Mandate = "m2" },
	} {
		if refusal, ok := errors.AsType[*Refusal](second(VerifyEvidence(bookingBundle(haircut(), change)))); !ok || !strings.Contains(refusal.Detail, field) {
			t.Errorf("%s: got %v", field, refusal)
		}
	}
}

func TestAPersonsCalendarCannotConfirmWithoutThem(t *testing.T) {
	_, offers := playdate()
	offer := offers[1]
	wantReason(t, "unsigned", second(VerifyEvidence(bookingBundle(offer.Claims(), func(*ReceiptClaims) {}))), ReasonReceiptInvalid)
	bundle := bookingBundle(offer.Claims(), func(r *ReceiptClaims) {
		r.Booking.Answer = &HostAnswer{By: ByPerson, Acceptance: must(SignAcceptance(priya, offer.Hash(), now))}
	})
	if text := must(VerifyEvidence(bundle)).Text(Contacts{who(priya): "Priya"}); !strings.Contains(text, "Priya said yes in person") {
		t.Error(text)
	}
}

func TestEvidenceOfAMeeting(t *testing.T) {
	contract, offers := playdate()
	bundle := Evidence{Version: Version, Meeting: must(SignMeeting(noor, contract))}
	hash := Hash(bundle.Meeting)
	bundle.Acceptances = []string{byRule(must(SignRule(priya, weekendRule())), hash), must(SignAcceptance(ellis, hash, now))}
	for _, offer := range offers {
		bundle.Hosts, bundle.Offers = append(bundle.Hosts, keysOf(offer.Claims().Host.ID)), append(bundle.Offers, offer.JWS())
		bundle.Receipts = append(bundle.Receipts, must(SignReceipt(hostKey, receiptFor(offer.Claims(), hash, ApprovedContract))))
	}
	text := must(VerifyEvidence(bundle)).Text(Contacts{who(noor): "Noor", who(priya): "Priya", who(ellis): "Ellis"})
	for _, want := range []string{
		hash, "Noor proposed it and signed the contract", `Priya said yes by a rule they signed, "Weekend playdates"`,
		"Ellis said yes in person", `"Bellwoods Café" said yes by its signed offer`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	missing, other := bundle, bundle
	missing.Acceptances = bundle.Acceptances[1:]
	wantReason(t, "confirmed without a yes", second(VerifyEvidence(missing)), ReasonAwaitingMembers)
	contract.Title = "Another"
	other.Meeting = must(SignMeeting(noor, contract))
	wantReason(t, "another contract", second(VerifyEvidence(other)), ReasonReceiptInvalid)
}
