package uspapi_test

import (
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// withMenus replaces the studio by a host with real menus. Each old text in its file is replaced by the new one after it.
func (w *world) withMenus(oldNew ...string) {
	w.t.Helper()
	file, err := os.ReadFile("testdata/menus.yaml")
	if err != nil {
		w.t.Fatal(err)
	}
	w.origin = w.Apply("rose", strings.NewReplacer(oldNew...).Replace(string(file)))
}

func (w *world) service(id string) answer {
	w.t.Helper()
	return w.anyone().call(usp.GetService, object{"service_id": id})
}

func TestPricesAndLengthsByResource(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		w.withMenus()
		w.service("cut").ok("service.pricing.model", "variable", "service.pricing.price_range", "map[max:9500 min:4500]",
			"service.duration", "map[range:map[max:PT1H min:PT45M]]")
		w.service("massage").ok("service.pricing.model", "variable", "service.pricing.price_range", "map[max:10000 min:8000]")

		listed := w.anyone().slots("cut", 3, object{"limit": 3}).
			ok("slots.*.resources.0.id", "rose ana ben", "slots.*.duration", "PT45M PT45M PT1H", "slots.*.pricing.amount", "9500 7000 4500").says("09:00-10:00, Ben, 45.00 CAD")
		w.anyone().slots("cut", 3, object{"limit": 3, "duration": "PT45M"}).ok("slots.*.resources.0.id", "rose ana rose")
		w.anyone().slots("cut", 3, object{"limit": 2, "duration": "PT1H"}).ok("slots.*.resources.0.id", "ben ben")
		w.anyone().slots("cut", 3, object{"duration": "PT2H"}).fails(usp.ValidationError)

		c := w.agent()
		var made answer
		for _, n := range []string{"0", "1", "2"} {
			slot := "slots." + n
			made = c.book(listed.at(slot+".id"), nil).ok("booking.slot.id", listed.at(slot+".id"), "booking.slot.end", listed.at(slot+".end"),
				"booking.resources.0.id", listed.at(slot+".resources.0.id"), "booking.payment.amount", listed.at(slot+".pricing.amount"))
		}
		// From Ben to Rose, at her length and price.
		c.on(made, usp.RescheduleBooking, object{"slot_id": w.slot("cut", 4, 0)}).
			ok("booking.resources.0.id", "rose", "booking.slot.duration", "PT45M", "booking.payment.amount", "9500")
	})
}

func TestASlotForARoomKeepsItsListedPrice(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sitetest.Config{})
	w.withMenus()
	c := w.agent()
	rooms := w.anyone().slots("massage", 3, object{"resource_id": "attic", "limit": 1}).ok("slots.0.pricing.amount", "10000")
	held := c.hold(rooms.at("slots.0.id"), 1).ok("hold.slot_id", rooms.at("slots.0.id"))
	c.on(held, usp.ReleaseHold, nil).ok()

	// Once Rose is taken the room is still free, but only at Ana's price.
	c.book(w.slot("cut", 3, 0), nil).ok("booking.resources.0.id", "rose")
	c.book(rooms.at("slots.0.id"), nil).refused(usp.SlotUnavailable)
	rooms = w.anyone().slots("massage", 3, object{"resource_id": "attic", "limit": 1}).ok("slots.0.pricing.amount", "8000")
	c.book(rooms.at("slots.0.id"), nil).ok("booking.slot.id", rooms.at("slots.0.id"), "booking.payment.amount", "8000")
}

func TestPartiesSessionsAndCaps(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sitetest.Config{})
	w.withMenus()
	c := w.agent()
	w.service("dinner").ok("service.duration.range", "map[max:PT2H30M min:PT1H30M]", "service.availability_hint.slot_bitmaps.0.duration", "PT1H30M")
	slot := c.slots("dinner", 3, object{"party_size": 4}).ok("slots.0.duration", "PT2H").at("slots.0.id")
	c.book(slot, object{"party_size": 2}).refused(usp.SlotUnavailable)
	c.book(slot, object{"party_size": 4}).ok("booking.slot.duration", "PT2H")

	c.slots("yoga", 4, nil).ok("slots.#", "0")
	class := c.slots("yoga", 5, nil).ok("slots.*.start", "2027-03-05T17:00:00-05:00", "slots.0.capacity", "map[remaining:2 total:2]")
	c.book(class.at("slots.0.id"), object{"party_size": 2}).ok()
	c.slots("yoga", 5, nil).ok("slots.*.state", "waitlist", "slots.0.capacity.remaining", "0")

	c.book(w.slot("intro", 3, 0), nil).ok()
	c.slots("intro", 3, nil).ok("slots.#", "0")
}

func TestBookingQuestions(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		w.withMenus()
		const set, state = "service.booking_question_sets.0.", "booking.booking_question_state.0."
		asks := w.service("massage").ok(set+"items.*.id", "injury payer before", set+"items.*.required", "true false true",
			set+"items.*.schema.type", "string string boolean", set+"items.1.schema.oneOf.1.const", "My insurer",
			set+"items.0.label.plain", "What hurts?", set+"completion_requirement", "required").says(`payer (one of "Me", "My insurer")`)
		answering := func(answers object) object {
			return object{"booking_question_submissions": []object{{"set_id": asks.at(set + "id"), "revision": asks.at(set + "revision"), "answers": answers}}}
		}
		path := func(id string) string {
			return "$.booking_question_submissions[?@.set_id=='questions'].answers['" + id + "']"
		}

		// A platform that knows of no questions still books.
		plain := w.agent()
		made := plain.book(w.slot("massage", 2, 0), nil).ok("booking.status", "confirmed", state+"status", "pending")
		plain.on(made, usp.UpdateBooking, answering(object{"before": "yes"})).fails(usp.ValidationError)
		plain.on(made, usp.UpdateBooking, answering(object{"injury": "Neck", "before": false})).ok(state+"status", "completed")

		c := w.agent()
		c.profile = w.publish("/asking", object{"usp": object{
			"version": usp.Version, "capabilities": usp.Declare(usp.CapCatalog, usp.CapAvailability, usp.CapBookings, usp.CapQuestions),
		}})
		slot := w.slot("massage", 3, 0)
		c.book(slot, nil).refused(usp.AnswerMissing, "messages.*.path", path("injury")+" "+path("before"), "booking", "")
		held := c.hold(slot, 1).ok()
		wrong := answering(object{"injury": "4111 1111 1111 1111", "payer": "Nobody", "before": []string{"yes"}, "shoe": 9})
		wrong["hold_id"] = held.at("hold.id")
		c.book(slot, wrong).refused(usp.AnswerInvalid, "messages.*.path", strings.Join([]string{path("injury"), path("payer"), path("before"), path("shoe")}, " "),
			"messages.3.code", string(usp.QuestionUnknown)).says("booking_question_unknown")

		right := answering(object{"injury": "Left knee", "payer": "My insurer", "before": true})
		right["hold_id"], right["recipient"] = held.at("hold.id"), object{"first_name": "Byron", "last_name": "Lovelace"}
		once := c.retrying()
		made = once.book(slot, right).ok(state+"status", "completed", state+"answers", "map[before:true injury:Left knee payer:My insurer]",
			"booking.recipient.first_name", "Byron")
		c.on(made, usp.UpdateBooking, answering(object{"before": true})).refused(usp.AnswerMissing, state+"answers.injury", "Left knee")

		w.withMenus("What hurts?", "Where does it hurt?")
		once.book(slot, right).ok("booking.id", made.at("booking.id"))
		delete(right, "hold_id")
		c.book(w.slot("massage", 4, 0), right).refused(usp.QuestionsChanged)
	})
}

func TestTheClientAnswersQuestions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sitetest.Config{})
	w.withMenus()
	client := uspclient.Client{Key: schcp.NewKey(), Profile: w.origin + usp.GuestProfilePath, HTTP: w.Client, Now: w.Clock.Now}
	server := must(client.Discover(t.Context(), w.origin))
	service := must(server.Service(t.Context(), "massage"))
	want := []schcp.ServiceQuestion{
		{ID: "injury", Label: "What hurts?", Type: "text", Required: true},
		{ID: "payer", Label: "Who pays?", Type: "choice", Options: []string{"Me", "My insurer"}},
		{ID: "before", Label: "Have you been before?", Type: "yes_no", Required: true},
	}
	if got := uspclient.Questions(service); !reflect.DeepEqual(got, want) {
		t.Errorf("the questions are %+v", got)
	}
	if got := uspclient.CancellationTerms(service); got.Notice.String() != "PT24H" || got.Terms != "Late cancellations are charged half." {
		t.Errorf("the terms are %+v", got)
	}
	replies := map[string]string{"injury": "no", "payer": "Me", "before": "no"}
	made := must(server.Book(t.Context(), usp.CreateBookingRequest{
		ServiceID: "massage", SlotID: w.slot("massage", 3, 0), Buyer: usp.Buyer{FirstName: "Ada", LastName: "Lovelace", Email: "ada@example.com"},
		Submissions: uspclient.Submissions(service, replies),
	}))
	if got := uspclient.Replies(made.Booking); !maps.Equal(got, replies) {
		t.Errorf("the replies are %v", got)
	}
}

func TestCancellationTerms(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		w.withMenus()
		const words = "Late cancellations are charged half."
		w.service("cut").ok("service.policies.cancellation", "map[allowed:true free_cancellation_until:PT24H terms:"+words+"]").says(words)
		w.service("dinner").ok("service.policies.cancellation", "map[allowed:true]")

		c := w.agent()
		c.hold(w.slot("cut", 4, 0), 1).ok("messages.*.code", "cancellation_terms").says(words)
		early, late := c.book(w.slot("cut", 3, 0), nil).ok().says(words), c.book(w.slot("cut", 1, 30), nil).ok()
		w.withMenus(words, "Other words.")
		if told := c.on(early, usp.GetBooking, nil).ok().at("booking.messages.0.content"); !strings.Contains(told, words) {
			t.Errorf("the booking's own terms are told as %q", told)
		}
		c.on(early, usp.CancelBooking, nil).ok("booking.status", "canceled", "booking.messages", "")
		c.on(late, usp.CancelBooking, nil).ok("booking.status", "canceled", "booking.messages.*.code", "cancellation_terms")
	})
}

func TestAServiceThatBecomesUnlistedLeavesTheFeed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sitetest.Config{})
	w.withMenus()
	c := w.agent()
	c.call(usp.Subscribe, object{"callback_url": w.platform.URL + "/hook"}).ok()
	cursor := c.call(usp.ReadFeed, nil).ok("items.*.data.id", "cut dinner intro massage yoga").at("pagination.cursor")

	w.withMenus("name: Deep dive", "name: Deeper dive", "name: Yoga,", "name: Yoga, unlisted: true,")
	w.heard("service.deleted yoga")[0].want("data", "")
	c.call(usp.ReadFeed, object{"cursor": cursor}).ok("items.*.state", "deleted", "items.0.data.name", "", "feed_meta.total_services", "4")
	c.call(usp.LookupServices, object{"ids": []string{"yoga", "deep-dive"}}).ok("services.*.name", "Yoga Deeper dive")

	// With no listed service there is still a profile.
	w.origin = w.Apply("hermit", "name: Hermit\ntimezone: UTC\nhours: {daily: \"09:00-18:00\"}\npolicies: {retention: P30D}\nservices: [{id: visit, name: Visit, duration: 1h, unlisted: true}]")
	w.get(w.origin+usp.ProfilePath).want("usp.business.name", "Hermit")
	c.book(w.slot("visit", 3, 0), nil).ok()
}
