package schcp

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// now is a Monday; saturday is 10:00 on the Saturday after, in Toronto.
var (
	now      = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	saturday = time.Date(2027, 3, 6, 15, 0, 0, 0, time.UTC)
	anHour   = Slot{Start: saturday, End: saturday.Add(time.Hour)}

	noor, priya, ellis, agent, helper, hostKey = key(1), key(2), key(3), key(4), key(5), key(6)
)

func key(n byte) *PrivateKey { return sig.Ed25519FromSeed([32]byte{n}) }

func who(k *PrivateKey) string { return Principal(k.Public()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cad(amount string) *Money { return new(must(ParseMoney(amount, "CAD"))) }

func keysOf(id string) HostKeys { return HostKeys{ID: id, Keys: []JWK{hostKey.Public().NamedJWK()}} }

func wantReason(t *testing.T, name string, err error, want Reason) {
	t.Helper()
	if ReasonOf(err) != want || want == "" && err != nil {
		t.Errorf("%s: got %v, want reason %q", name, err, want)
	}
}

// forge signs claims without any of the checks that the real signers make.
func forge(k *PrivateKey, typ string, claims any) string {
	payload, ok := claims.([]byte)
	if !ok {
		payload = must(json.Marshal(claims))
	}
	return must(sig.SignJWS(k, sig.Header{Typ: typ, Kid: k.Public().Thumbprint()}, payload))
}

func haircut() OfferClaims {
	return OfferClaims{
		IssuedAt: SecondsAt(now), Expires: SecondsAt(now.Add(10 * time.Minute)),
		Host:      OfferHost{ID: "fades.example", Name: "Fades on Queen", Timezone: "America/Toronto"},
		Principal: who(noor), HoldID: "hld_1", Service: Named{"cut", "Haircut"}, Slot: anHour,
		Resource: "marcus", ResourceName: "Marcus",
		Pricing:      must(Quote("Haircut", *cad("40"), false, 1, []Fee{{Label: "HST", Percent: "13"}})),
		Confirmation: ConfirmationInstant, Retention: "P52W",
	}
}

func standing(change ...func(*MandateClaims)) MandateClaims {
	claims := MandateClaims{
		ID: "m1", IssuedAt: SecondsAt(now), Expires: SecondsAt(now.Add(time.Hour)), Cnf: Cnf{agent.Public().Thumbprint()},
		Constraints: Constraints{Actions: []Action{ActionRead, ActionHold, ActionBook}},
	}
	for _, apply := range change {
		apply(&claims)
	}
	return claims
}

func receiptFor(offer OfferClaims, contractHash string, approved Approved) ReceiptClaims {
	return ReceiptClaims{
		IssuedAt: SecondsAt(now.Add(time.Minute)), Host: offer.Host, Principal: offer.Principal, ContractHash: contractHash,
		Consent: Consent{Approved: approved, Mandate: "m1"}, Retention: offer.Retention,
		Booking: Booking{
			ID: "bkg_1", Status: StatusConfirmed, HostID: offer.Host.ID, Service: offer.Service, Slot: offer.Slot,
			Resource: offer.Resource, Place: offer.Place, ContractHash: contractHash, Guest: &Guest{Name: "Noor Haddad"},
		},
	}
}

// playdate is a meeting that Noor proposes to Priya and Ellis, at a café.
func playdate() (MeetingClaims, []*VerifiedOffer) {
	contract := MeetingClaims{
		IssuedAt: SecondsAt(now), Expires: SecondsAt(now.Add(48 * time.Hour)), MeetingID: "mtg_1", Revision: 1,
		Title: "Playdate", Slot: anHour, Timezone: "America/Toronto", Place: &Place{Name: "Bellwoods Café"}, Attendees: []string{"Zara"},
	}
	var offers []*VerifiedOffer
	for _, host := range []OfferHost{
		{ID: "noor.example", Name: "Noor Haddad", Kind: KindPerson, Owner: who(noor)},
		{ID: "priya.example", Name: "Priya Shah", Kind: KindPerson, Owner: who(priya)},
		{ID: "ellis.example", Name: "Ellis Moreau", Kind: KindPerson, Owner: who(ellis)},
		{ID: "cafe.example", Name: "Bellwoods Café", Kind: KindBusiness},
	} {
		host.Timezone = "America/Toronto"
		claims := OfferClaims{
			IssuedAt: SecondsAt(now), Expires: SecondsAt(now.Add(time.Hour)), Host: host, Principal: who(noor), HoldID: "hld_1",
			Service: Named{"playdate", "Playdate"}, Slot: anHour, Place: contract.Place, Confirmation: ConfirmationHostApproval, Retention: "P30D",
		}
		member := MeetingMember{Principal: host.Owner, Name: host.Name, Host: host.ID}
		if host.Kind == KindBusiness {
			claims.Place, claims.Service, member.Principal, member.Business = nil, Named{"table", "Table"}, HostPrincipal(host.ID), true
		}
		offer := must(VerifyOffer(must(SignOffer(hostKey, claims)), keysOf(host.ID)))
		member.OfferHash, member.Service = offer.Hash(), claims.Service.ID
		contract.Members, offers = append(contract.Members, member), append(offers, offer)
	}
	contract.Members[2].Answers = AnswersPerson
	return contract, offers
}

func weekendRule(change ...func(*RuleClaims)) RuleClaims {
	rule := RuleClaims{
		ID: "r1", IssuedAt: SecondsAt(now.Add(-time.Hour)), Expires: SecondsAt(now.Add(time.Hour)), Cnf: Cnf{helper.Public().Thumbprint()},
		Label: "Weekend playdates", Services: []string{"playdate"}, Weekdays: []Weekday{"sun", "sat"}, TZ: "America/Toronto", Organizers: []string{who(noor)},
	}
	for _, apply := range change {
		apply(&rule)
	}
	return rule
}

// byRule is a yes in Priya's name that carries whatever rule it is given.
func byRule(rule, contractHash string) string {
	return forge(helper, TypeAcceptance, AcceptanceClaims{
		Issuer: who(priya), IssuedAt: SecondsAt(now), IssuerJWK: helper.Public().JWK(), ContractHash: contractHash, By: ByRule, Rule: rule,
	})
}
