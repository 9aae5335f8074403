package uspapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestAmountsMayBeStringsAndIntegersMayHaveAPoint(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		two, anyone := jsontext.Value("2.0"), w.anyone()
		price := func(least, most any) answer {
			return anyone.call(usp.ListServices, object{"filters": object{"price": object{"min": least, "max": most}}})
		}
		price("3000", "5500").ok("services.*.id", "cut kayak")
		price(jsontext.Value("3e3"), jsontext.Value("5500.0")).ok("services.*.id", "cut kayak")
		price("30.00", nil).fails(usp.InvalidRequest)
		price(30.5, nil).fails(usp.InvalidRequest)

		anyone.call(usp.ListServices, object{"pagination": object{"limit": two}}).ok("services.#", "2")
		anyone.call(usp.ReadFeed, object{"limit": two}).ok("items.#", "2")
		anyone.call(usp.ReadFeed, object{"limit": 2.5}).fails(usp.InvalidRequest)
		slot := anyone.slots("yoga", 2, object{"party_size": two, "limit": two}).ok("slots.#", "2").at("slots.0.id")
		w.agent().call(usp.HoldSlot, object{"service_id": "yoga", "slot_id": slot, "spots": two}).ok("hold.spots", "2")
		w.agent().book(slot, object{"party_size": two}).ok("booking.party_size", "2")
		w.agent().book(slot, object{"party_size": jsontext.Value("0.0")}).fails(usp.ValidationError)
	})
}

func TestAPriceThatIsNotStatedIsNotFree(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		w.edit(`price: "55.00"`, "price: free")
		anyone := w.anyone()
		anyone.call(usp.GetService, object{"service_id": "table"}).ok(
			"service.pricing", "map[currency:CAD model:variable]",
			"service.policies.requires_payment", "true", "service.policies.payment_timing", "at_service",
		).says("price not stated, paid at the appointment.")
		anyone.call(usp.GetService, object{"service_id": "cut"}).ok(
			"service.pricing", "map[currency:CAD model:free]", "service.policies.requires_payment", "false",
		).says("1h, free.")
		anyone.call(usp.ListServices, object{"filters": object{"price": object{"max": 0}}}).ok("services.*.id", "cut")

		slots := anyone.slots("table", 2, nil).ok("slots.*.pricing", "")
		if strings.Contains(slots.text, "CAD") {
			t.Errorf("the slots are given a price: %s", slots.text)
		}
		w.agent().book(slots.at("slots.0.id"), nil).ok("booking.status", "confirmed", "booking.payment", "")
	})
}

func TestAPlatformProfileMayHaveOnlyAUCPMember(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	w.with("usp: {ucp: true}\n")
	capabilities := usp.Declare(usp.CapCatalog, usp.CapAvailability, usp.CapBookings)
	book := func(day int, path string, profile any) answer {
		native := w.agent()
		native.profile = w.publish(path, profile)
		body := marshal(object{"service_id": "cut", "slot_id": w.slot("cut", day, 0), "buyer": ada})
		r := w.request(http.MethodPost, w.origin+"/ucp/usp/bookings", body)
		r.Header.Set(usp.HeaderUCPAgent, usp.AgentHeader(native.profile))
		r.Header.Set(usp.HeaderProof, native.prove(usp.RESTTarget(r.Method, r.URL.String())))
		return w.send(r).fromREST(usp.CreateBooking)
	}
	// UCP's edition may be later than USP's, and says nothing about it.
	book(2, "/native", object{"ucp": object{"version": "2027-01-11", "capabilities": capabilities}, "webhook_url": w.platform.URL + "/hook"}).
		ok("booking.status", "confirmed")
	w.heard("booking.confirmed")
	book(3, "/later", object{"ucp": object{"version": "2026-01-11", "capabilities": capabilities, "services": object{usp.ServiceName: []any{object{"version": "2099-01-01"}}}}}).
		fails(usp.VersionUnsupported)
	book(3, "/undated", object{"ucp": object{"capabilities": capabilities}}).fails(usp.ProfileMalformed)
	book(3, "/both", object{"usp": object{"version": usp.Version, "capabilities": capabilities}, "ucp": object{"capabilities": []any{}}}).ok()

	guest := w.get(w.origin+usp.GuestProfilePath).want("ucp.version", "2026-01-11", "ucp.payment_handlers", "map[]")
	conforms(t, "profile.json#/$defs/PlatformProfile", guest.raw)
	book(4, "/guest", object{"ucp": guest.value("ucp")}).ok("booking.status", "confirmed")
}
