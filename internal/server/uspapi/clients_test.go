package uspapi_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// TestTheWixClientsWays follows what the one deployed client does, as read from its source.
func TestTheWixClientsWays(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	w.with("usp: {require_nonce: true}")
	old := []object{{"version": "2026-08-14"}}
	client := w.agent()
	client.profile = w.publish("/wix", object{
		"ucp": object{"version": "2026-01-23"},
		"usp": object{"version": "2026-08-14", "capabilities": object{usp.CapCatalog: old, usp.CapAvailability: old, usp.CapBookings: old}},
	})
	client.spoil = func(r *http.Request) {
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("USP-Correlation-Id", "flow-1")
	}
	profile := w.get(w.origin+usp.ProfilePath).want("ucp", "", "usp.business.name", "Harbour Studio",
		"usp.authorization.privileged_operations_require_authentication", "true", "usp.authorization.accepted_mechanisms.0", "platform_key_pop")
	if rest := must(usp.ParseProfile(profile.raw)).Endpoint("rest"); rest != w.origin+"/usp" || profile.header.Get("Cache-Control") != "public, max-age=60" {
		t.Errorf("REST is at %q, under %v", rest, profile.header)
	}
	for _, member := range []string{`"spec":"`, `"schema":"`} {
		if text := string(profile.raw); strings.Count(text, member) != strings.Count(text, member+"https://usp-protocol.dev/") {
			t.Errorf("a %s elsewhere voids the profile", member)
		}
	}

	client.call(usp.GetService, object{"service_id": "cut"}).ok("service.policies.requires_payment", "true", "service.policies.payment_timing", "at_service")
	client.call(usp.GetService, object{"service_id": "table"}).ok("service.policies.payment_timing", "at_service", "service.pricing.currency", "CAD")
	month := client.slots("cut", 1, object{"end_date": "2027-03-31", "date_bounds_timezone": "America/Toronto"}).ok("pagination.has_more", "false", "slots.#", "386")

	client = client.retrying()
	arguments := object{"party_size": 1, "consent": object{"marketing": true}}
	client.nonce = client.book(month.at("slots.300.id"), arguments).fails(usp.ProofNonceRequired).header.Get("DPoP-Nonce")
	made := client.book(month.at("slots.300.id"), arguments).ok("booking.buyer.consent.marketing", "true")

	// It keeps the first credential for good, and polls with it until it sees the end.
	w.Pass(20 * 24 * time.Hour)
	client = client.holding(made)
	client.nonce = client.on(made, usp.GetBooking, nil).header.Get("DPoP-Nonce")
	client.on(made, usp.GetBooking, nil).ok("booking.status", "confirmed")
	client.retrying().having(made.at("booking.revision")).on(made, usp.CancelBooking, nil).ok()
	client.on(made, usp.GetBooking, nil).ok("booking.status", "canceled", "booking.messages", "")

	// It has no waitlist, so it is shown no slot that it cannot book.
	w.with("")
	w.agent().book(w.slot("yoga", 22, 0), object{"party_size": 5}).ok()
	client.slots("yoga", 22, nil).ok("slots.#", "6")
}

// overSchCP returns a way to call the studio over SchCP, for a new person.
func (w *world) overSchCP() func(verb, path string, body any) answer {
	person, key, now := sig.NewEd25519(), sig.NewEd25519(), w.Clock.Now()
	limits := schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel}}
	mandate := must(schcp.SignMandate(person, agent.Within(key.Public(), limits, now, now.Add(time.Hour))))
	return func(verb, path string, body any) answer {
		var data []byte
		var once string
		if verb != http.MethodGet {
			data, once = marshal(body), w.anyone().retrying().once
		}
		r := w.request(verb, w.origin+"/schcp"+path, data)
		if err := schcp.SignRequest(r, data, key, mandate, once, now); err != nil {
			w.t.Error(err)
		}
		return w.send(r)
	}
}

func TestBothProtocolsShareOneCalendarAndOneQueue(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	at := func(listed answer) object {
		return object{"service": "cut", "resource": "ana", "start": listed.at("slots.0.start")}
	}
	first := func(day int) answer { return w.anyone().slots("cut", day, object{"resource_id": "ana"}).ok() }
	buyer, guest := w.agent(), w.overSchCP()

	tuesday := first(2)
	made := buyer.book(tuesday.at("slots.0.id"), nil).ok()
	guest("POST", "/holds", at(tuesday)).want("code", "SLOT_UNAVAILABLE")
	guest("GET", "/bookings/"+made.at("booking.id"), nil).want("code", "NOT_FOUND")

	wednesday := first(3)
	held := guest("POST", "/holds", at(wednesday))
	theirs := guest("POST", "/bookings", object{"hold_id": held.at("id"), "offer_hash": schcp.Hash(held.at("offer")), "guest": object{"name": "Bo"}}).want("booking.status", "confirmed")
	first(3).want("slots.0.id", wednesday.at("slots.1.id"))
	buyer.book(wednesday.at("slots.0.id"), nil).refused(usp.SlotUnavailable)
	buyer.on(theirs, usp.GetBooking, nil).fails(usp.BookingNotFound)

	guest("POST", "/waitlist", object{"service": "cut", "resource": "ana", "from": tuesday.at("slots.0.start"), "to": tuesday.at("slots.0.end")}).want("status", "waiting")
	waiting := buyer.call(usp.JoinWaitlist, object{"service_id": "cut", "slot_id": wednesday.at("slots.0.id"), "buyer": ada}).ok("entry.position", "2")
	guest("POST", "/bookings/"+theirs.at("booking.id")+"/cancel", object{}).want("booking.status", "cancelled")
	buyer.on(waiting, usp.GetEntry, nil).ok("entry.status", "offered")

	for day := 8; day < 13; day++ {
		contested := first(day)
		var winners atomic.Int32
		var racers sync.WaitGroup
		for range 4 {
			buyer, guest := w.agent(), w.overSchCP()
			racers.Go(func() { winners.Add(int32(min(1, len(buyer.book(contested.at("slots.0.id"), nil).at("booking.id"))))) })
			racers.Go(func() { winners.Add(int32(min(1, len(guest("POST", "/holds", at(contested)).at("offer"))))) })
		}
		if racers.Wait(); winners.Load() != 1 {
			t.Errorf("%d callers got the one slot on the %dth", winners.Load(), day)
		}
	}
}

func TestHostsWhoseTermsUSPCannotKeepOfferNoBooking(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		buyer, slot := w.agent(), w.slot("cut", 3, 1)
		made := buyer.book(w.slot("cut", 3, 0), nil).ok()
		for _, term := range []string{"closed_mandate: always", "access: contacts"} {
			w.edit("retention: P30D", "retention: P30D, "+term)
			if profile := w.get(w.origin + usp.ProfilePath); profile.status != http.StatusNotFound {
				t.Errorf("with %s the profile is %s", term, profile.raw)
			}
			buyer.call(usp.ListServices, nil).ok("services.#", "0")
			buyer.slots("cut", 3, nil).fails(usp.ValidationError)
			buyer.book(slot, nil).fails(usp.ValidationError)
			buyer.hold(slot, 1).fails(usp.ValidationError)
			buyer.call(usp.JoinWaitlist, object{"service_id": "cut", "buyer": ada}).fails(usp.ValidationError)
			buyer.on(made, usp.RescheduleBooking, object{"slot_id": slot}).fails(usp.ValidationError)
		}
		buyer.on(made, usp.CancelBooking, nil).ok()

		w.origin = w.Apply("ada", "name: Ada\nkind: person\ntimezone: UTC\nhours: {mon-fri: 9:00-17:00}\npolicies: {retention: P30D}\n"+
			"services: [{id: cut, name: Talk, duration: 1h}]\nowner: "+schcp.Principal(sig.NewEd25519().Public()))
		w.get(w.origin+usp.ProfilePath).want("status", "404")
		buyer.call(usp.ListServices, nil).missing()
		buyer.slots("cut", 3, nil).missing()
		buyer.book(slot, nil).missing()
	})
}
