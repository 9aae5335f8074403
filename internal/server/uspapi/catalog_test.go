package uspapi_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestCatalog(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		anyone := w.anyone()
		anyone.call(usp.ListServices, nil).ok(
			"services.*.id", "cut consult yoga table kayak repair",
			"services.*.type", "appointment appointment group reservation rental field_service",
			"services.*.pricing.model", "fixed variable per_person variable variable hourly",
			"services.*.policies.payment_timing", "at_service at_service at_service at_service at_service at_service",
			"services.0.media.0.role", "hero", "services.0.localized.name.fr", "Coupe de cheveux",
			"services.0.resources.0.options.*.id", "ana ben", "services.0.policies.booking_window.max_advance", "P90D",
			"services.1.channel.virtual_provider", "jitsi", "services.1.policies.rescheduling.allowed", "false",
			"services.3.duration.undetermined", "true", "services.4.pricing.price_range", "map[max:3390 min:1130]",
			"services.5.channel.type", "at_buyer_location",
		).says("- Haircut (service_id cut): 1h, 55.00 CAD, paid at the appointment.")

		for arguments, want := range map[string]string{
			`{"query":"hair"}`:                                                "cut consult",
			`{"query":"a CAFE"}`:                                              "table",
			`{"query":"séchage"}`:                                             "cut",
			`{"query":"boat kayaks"}`:                                         "kayak",
			`{"query":"dentist"}`:                                             "",
			`{"query":"hair","filters":{"price":{"max":0}}}`:                  "",
			`{"filters":{"type":"rental","unknown":1}}`:                       "kayak",
			`{"filters":{"category_id":"beauty"}}`:                            "cut",
			`{"filters":{"category_id":"hair","categories":["499"]}}`:         "yoga",
			`{"filters":{"location_id":"north"}}`:                             "cut consult table repair",
			`{"filters":{"price":{"min":3000,"max":5500}}}`:                   "cut kayak",
			`{"filters":{"price":{"min":1}},"context":{"currency":"EUR"}}`:    "",
			`{"context":{"intent":"some yoga"},"pagination":{"limit":2}}`:     "yoga cut",
			`{"context":{"coordinates":{"latitude":43.5,"longitude":-79.4}}}`: "cut yoga table kayak repair consult",
		} {
			var asked object
			if err := json.Unmarshal([]byte(arguments), &asked); err != nil {
				t.Fatal(err)
			}
			if got := anyone.call(usp.ListServices, asked).ok().at("services.*.id"); got != want {
				t.Errorf("%s finds %q, want %q", arguments, got, want)
			}
		}

		first := anyone.call(usp.ListServices, object{"pagination": object{"limit": 4, "cursor": nil}}).ok("pagination.has_more", "true")
		next := object{"pagination": object{"cursor": first.at("pagination.cursor")}}
		anyone.call(usp.ListServices, next).ok("services.*.id", "kayak repair", "pagination.has_more", "false")

		anyone.call(usp.GetService, object{"service_id": "yoga"}).ok("service.capacity.max", "5", "service.categories.1.value", "499")
		anyone.call(usp.GetService, object{"service_id": "regulars"}).missing()
		anyone.call(usp.LookupServices, object{"ids": []string{"cut", "gone", "cut"}, "context": object{"language": "fr-CA"}}).
			ok("services.*.name", "Coupe de cheveux", "messages.*.path", "$.ids[1]", "messages.0.code", "service_not_found")
		anyone.call(usp.LookupServices, object{"ids": make([]string, 201)}).fails(usp.ValidationError)
		anyone.call(usp.LookupServices, object{"ids": "cut"}).fails(usp.InvalidRequest)

		w.edit("id: yoga", "id: pilates")
		anyone.call(usp.ListServices, next).fails(usp.CursorExpired)
	})
}

func TestHintsMarkExactlyTheFreeStarts(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	w.agent().book(w.slot("kayak", 1, 2), nil).ok()
	var answer usp.ServiceResponse
	if err := json.Unmarshal(w.anyone().call(usp.GetService, object{"service_id": "kayak"}).raw, &answer); err != nil {
		t.Fatal(err)
	}
	hint := answer.Service.Hint
	if len(hint.Bitmaps) != 3 || hint.NextAvailableDate != "2027-03-01" || !strings.Contains(hint.Summary, "Monday 1 March at 13:00") {
		t.Fatalf("hint is %+v", hint)
	}
	// Weekends are on another grid than weekdays, and the clocks change on the 14th.
	for _, bitmap := range hint.Bitmaps {
		bits, err := bitmap.Bits()
		if err != nil {
			t.Fatal(err)
		}
		interval, _ := schcp.ParseDuration(bitmap.StartInterval)
		var starts []string
		for _, i := range bits.ToArray() {
			starts = append(starts, bitmap.StartsAt.Add(time.Duration(i)*time.Duration(interval)).In(w.Host("studio").Zone).Format(time.RFC3339))
		}
		w.anyone().slots("kayak", 1, object{"end_date": "2027-03-28", "duration": bitmap.Duration}).ok("slots.*.start", strings.Join(starts, " "))
	}
}

func TestAvailability(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		anyone := w.anyone()
		anyone.slots("cut", 2, object{"limit": 3}).ok(
			"slots.*.resources.0.id", "ana ben ana", "slots.1.location.name", `South "Shop"`, "slots.0.resources.0.name", `Ana "Scissors" Díaz`,
			"slots.0.start", "2027-03-02T09:00:00-05:00", "slots.0.end", "2027-03-02T10:00:00-05:00", "slots.0.duration", "PT1H",
			"business_timezone", "America/Toronto", "opening_hours.2", "map[closes:14:10 day_of_week:[saturday sunday] opens:10:10]",
		).says("Tuesday 2 March 2027:\n- 09:00-10:00, Ana \"Scissors\" Díaz, at North Shop, slot_id " + w.slot("cut", 2, 0))
		anyone.slots("cut", 14, object{"resource_id": "ben"}).ok("slots.#", "4", "slots.0.start", "2027-03-14T10:10:00-04:00")
		anyone.slots("cut", 2, object{"location_id": "north"}).ok("slots.#", "7")
		anyone.slots("table", 2, object{"limit": 2}).ok("slots.*.location.id", "north south", "slots.0.duration", "PT2H", "slots.0.resources", "")
		anyone.slots("kayak", 2, object{"limit": 4}).ok("slots.*.duration", "PT1H PT2H PT3H PT1H", "slots.*.pricing.amount", "1130 2260 3390 1130")
		anyone.slots("yoga", 2, object{"party_size": 6}).ok("slots.#", "0", "messages.0.code", "capacity_exceeded")

		// Tuesday in Tokyo ends at ten on Tuesday morning in Toronto.
		for _, name := range []string{"timezone", "date_bounds_timezone"} {
			anyone.slots("yoga", 2, object{name: "Asia/Tokyo"}).ok("slots.#", "7", "slots.6.start", "2027-03-02T09:00:00-05:00", "applied_date_bounds_timezone", "Asia/Tokyo")
		}
		anyone.slots("yoga", 2, object{"start_date": "2027-03-02T14:00:00.001Z", "end_date": "2027-03-02T11:00:00-05:00"}).ok("slots.*.start", "2027-03-02T10:00:00-05:00")
		anyone.slots("cut", 1, object{"end_date": "2027-05-01", "limit": 1}).ok()
		anyone.slots("cut", 1, object{"end_date": "2027-05-02"}).fails(usp.RangeTooWide)
		anyone.slots("cut", 2, object{"cursor": "zz.1"}).fails(usp.CursorExpired)
		anyone.slots("cut", 2, object{"end_date": ""}).fails(usp.InvalidRequest)
		for _, wrong := range []object{
			{"end_date": "2027-03-01"}, {"start_date": "2027-03-02T09:00:00"}, {"timezone": "Mars/Olympus"}, {"service_id": "regulars"},
			{"resource_id": "hall"}, {"location_id": "east"}, {"duration": "PT5M"}, {"limit": -1},
		} {
			anyone.slots("cut", 2, wrong).fails(usp.ValidationError)
		}

		for _, service := range []string{"cut", "table", "kayak"} {
			var paged []string
			for cursor, more := "", true; more; {
				page := anyone.slots(service, 2, object{"limit": 3, "cursor": cursor}).ok()
				paged, cursor, more = append(paged, page.at("slots.*.id")), page.at("pagination.cursor"), page.at("pagination.has_more") == "true"
			}
			anyone.slots(service, 2, nil).ok("slots.*.id", strings.Join(paged, " "))
		}
		anyone.slots("cut", 1, object{"end_date": "2027-03-07"}).ok("slots.#", map[bool]string{true: "50", false: "86"}[w.overMCP])
	})
}

func TestEveryListedSlotCanBeBookedAsListed(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	agent := w.agent()
	for _, service := range []string{"cut", "consult", "yoga", "table", "kayak", "repair"} {
		for i := range 3 {
			listed, at := agent.slots(service, 9+i, nil).ok(), fmt.Sprint("slots.", i, ".")
			booked := agent.book(listed.at(at+"id"), object{"delivery_address": object{"line1": "5 Elm St", "city": "Toronto", "country": "ca"}}).ok()
			for _, member := range []string{"id", "start", "end", "duration"} {
				booked.want("booking.slot."+member, listed.at(at+member))
			}
			if service != "repair" {
				booked.want("booking.location.id", listed.at(at+"location.id"))
			}
			if service == "consult" && booked.value("booking.location.address") != nil {
				t.Errorf("a video call is at %s", booked.at("booking.location.address"))
			}
			if service != "yoga" && slices.Contains(strings.Fields(agent.slots(service, 9+i, nil).at("slots.*.id")), listed.at(at+"id")) {
				t.Errorf("%s is still listed", listed.at(at+"id"))
			}
		}
	}
}

func TestFeed(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		read := func(after answer, more ...any) answer {
			arguments := object{"cursor": after.at("pagination.cursor")}
			for pair := range slices.Chunk(more, 2) {
				arguments[pair[0].(string)] = pair[1]
			}
			return w.anyone().call(usp.ReadFeed, arguments)
		}
		first := read(answer{}, "limit", 4).ok("items.*.data.id", "consult cut kayak repair", "pagination.has_more", "true", "feed_meta.total_services", "6")
		conforms(w.t, "services/catalog.json#/$defs/Service", marshal(first.value("items.0.data")))
		last := read(first).ok("items.*.data.id", "table yoga", "pagination.has_more", "false")
		last.want("pagination.next_cursor", last.at("pagination.cursor"))
		read(answer{}, "location_id", "north").ok("items.*.data.id", "consult cut repair table")

		w.Clock.Advance(time.Hour)
		w.edit("retention: P30D", "retention: P31D")
		read(last).ok("items.#", "0", "pagination.cursor", last.at("pagination.cursor"))
		w.edit("55.00", "60.00", "id: yoga", "id: pilates", "Dr Lee, type: staff, location: north", "Dr Lee, type: staff, location: south")
		w.Restart()
		read(last).ok("items.*.data.id", "consult cut pilates yoga", "items.*.state", "updated updated updated deleted",
			"items.1.data.pricing.amount", "6000", "items.1.modified_at", "2027-03-01T09:00:00Z")
		read(last, "location_id", "north").ok("items.*.data.id", "consult cut", "items.*.state", "deleted updated")
		read(last, "cursor", "1").fails(usp.CursorExpired)
	})
}

func TestSubscriptions(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		agent, hook := w.agent(), object{"callback_url": w.platform.URL + "/hook"}
		once := agent.retrying()
		all := once.call(usp.Subscribe, hook).ok("subscription.status", "active", "subscription.events.#", "4")
		once.call(usp.Subscribe, hook).ok("subscription.id", all.at("subscription.id"))
		once.on(all, usp.PauseSubscription, nil).fails(usp.IdempotencyConflict)
		w.agent().on(all, usp.GetSubscription, nil).missing()
		w.agent().on(all, usp.Unsubscribe, nil).missing()
		agent.call(usp.Subscribe, object{"callback_url": "http://hooks.example/plain"}).fails(usp.ValidationError)
		agent.call(usp.Subscribe, object{"callback_url": w.platform.URL, "events": []string{"booking.confirmed"}}).fails(usp.ValidationError)

		w.edit("55.00", "60.00")
		w.heard("service.updated cut")[0].want("data.pricing.amount", "6000", "subscription_id", all.at("subscription.id"))

		agent.on(all, usp.PauseSubscription, nil).ok("subscription.status", "paused")
		w.edit("55.00", "60.00", "id: yoga", "id: pilates")
		w.edit("55.00", "65.00", "id: yoga", "id: pilates", "20.00", "25.00")
		w.Pass(20 * 24 * time.Hour)
		w.heard()
		agent.on(all, usp.ResumeSubscription, nil).ok("subscription.status", "active")
		w.heard("service.deleted yoga", "service.updated cut", "service.created pilates")[2].want("data.pricing.amount", "2500")

		agent.on(all, usp.Unsubscribe, nil).ok("subscription.status", "canceled")
		agent.on(all, usp.ResumeSubscription, nil).refused(usp.InvalidTransition, "subscription.status", "canceled")
		agent.on(all, usp.GetSubscription, nil).ok("subscription.status", "canceled")

		agent.call(usp.Subscribe, object{"callback_url": hook["callback_url"], "categories": []string{"hair"}}).ok()
		w.deaf = true
		w.edit("id: hair", "id: barber")
		w.heard()
		w.deaf = false
		w.Pass(time.Hour)
		w.heard("service.updated cut")
		if err := w.Engine.Suspend(t.Context(), w.ID("studio"), true); err != nil {
			t.Fatal(err)
		}
		w.heard("service.suspended cut")
		agent.slots("cut", 30, nil).fails(usp.ServiceUnavailable)

		for range 9 {
			agent.call(usp.Subscribe, hook).ok()
		}
		agent.call(usp.Subscribe, hook).fails(usp.RateLimited)
	})
}
