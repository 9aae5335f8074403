package uspapi_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestABookingsLife(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		agent, slot := w.agent(), w.slot("cut", 3, 0)
		once := agent.retrying()
		details := object{
			"buyer":     object{"first_name": "Ada Mary", "last_name": "de Lovelace", "email": "ada@example.com", "consent": object{"marketing": false}},
			"recipient": object{"first_name": "Byron", "last_name": "King"}, "notes": "Short, please.",
		}
		made := once.book(slot, details).ok(
			"booking.status", "confirmed", "booking.buyer.first_name", "Ada Mary", "booking.buyer.last_name", "de Lovelace",
			"booking.buyer.consent.marketing", "false", "booking.recipient.email", "ada@example.com", "booking.resources.0.id", "ana",
			"booking.payment", "map[amount:5500 amount_due:0 currency:CAD status:not_required timing:at_service]",
			"booking_scoped_credential.cnf.jkt", agent.key.Public().Thumbprint(),
		).says("is confirmed: Haircut, Wed 3 Mar 2027 09:00 EST")
		w.agent().book(slot, nil).refused(usp.SlotUnavailable, "booking", "")
		atTheDesk := w.request(http.MethodGet, w.origin+"/desk/api/bookings/"+made.at("booking.id"), nil)
		token, _, _ := ops.Accounts(w.Engine, w.ID("studio")).NewToken(w.t.Context(), account.Owner, "test", false)
		atTheDesk.Header.Set("Authorization", "Bearer "+token)
		w.send(atTheDesk).want("guest.name", "Ada Mary de Lovelace", "recipient.name", "Byron King", "data_use.marketing", "false")
		holder := agent.holding(made)

		first := holder.having(made.at("booking.revision")).retrying()
		updated := first.on(made, usp.UpdateBooking, object{"notes": "", "buyer": object{"first_name": "A", "last_name": "L", "email": "al@example.com"}}).
			ok("booking.notes", "", "booking.buyer.email", "al@example.com", "booking.buyer.consent.marketing", "false", "booking.recipient.first_name", "Byron")
		first.on(made, usp.UpdateBooking, object{"notes": "", "buyer": object{"first_name": "A", "last_name": "L", "email": "al@example.com"}}).
			ok("booking.revision", updated.at("booking.revision"))
		holder.having(made.at("booking.revision")).on(made, usp.CancelBooking, nil).fails(usp.RevisionMismatch)

		taken, free := w.slot("cut", 4, 0), w.slot("cut", 4, 1)
		w.agent().hold(taken, 1).ok()
		holder.on(made, usp.RescheduleBooking, object{"slot_id": taken}).refused(usp.SlotUnavailable, "booking.slot.id", slot)
		holder.on(made, usp.RescheduleBooking, object{"slot_id": w.slot("yoga", 4, 0)}).fails(usp.ValidationError)
		holder.on(made, usp.RescheduleBooking, object{"slot_id": free, "hold_id": "hld_none"}).fails(usp.ValidationError)
		held := agent.hold(free, 1).ok()
		holder.on(made, usp.RescheduleBooking, object{"slot_id": free, "hold_id": held.at("hold.id")}).
			ok("booking.slot.id", free, "booking.resources.0.id", "ben", "booking.location.id", "south", "booking.id", made.at("booking.id"))
		agent.slots("cut", 3, nil).ok("slots.0.id", slot)

		w.Restart()
		once.book(slot, details).ok().want("booking", made.at("booking"), "booking_scoped_credential", made.at("booking_scoped_credential"))
		once.book(slot, nil).fails(usp.IdempotencyConflict)

		cancel := holder.retrying()
		for range 2 {
			cancel.on(made, usp.CancelBooking, object{"reason": "Ill"}).ok("booking.status", "canceled", "booking.cancellation.canceled_by", "buyer", "booking.cancellation.reason", "Ill")
		}
		for _, method := range []usp.Method{usp.CancelBooking, usp.UpdateBooking, usp.RescheduleBooking} {
			holder.on(made, method, object{"slot_id": slot}).refused(usp.InvalidTransition, "booking.status", "canceled")
		}
		holder.on(made, usp.GetBooking, nil).ok("booking.status", "canceled")
		w.heard("booking.confirmed", "booking.rescheduled", "booking.canceled")[1].want("data.slot.id", free)

		w.Pass(31 * 24 * time.Hour)
		holder.on(made, usp.GetBooking, nil).fails(usp.BookingNotFound)
	})
}

func TestBadBookingsAreRefusedWithoutRepeatingTheirData(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	agent, slot, repair := w.agent(), w.slot("cut", 3, 0), w.slot("repair", 3, 0)
	for _, wrong := range []object{
		{"buyer": object{"first_name": "Secret", "last_name": "L", "email": "Secret"}},
		{"buyer": object{"first_name": "Secret\u202e", "last_name": "L", "email": "a@example.com"}},
		{"recipient": object{"first_name": "A", "last_name": "Secret\n"}},
		{"notes": "Secret card 4111 1111 1111 1111"},
		{"resource_id": "ben"}, {"slot_id": "Secret"}, {"service_id": "yoga"}, {"hold_id": "Secret"}, {"party_size": 0},
		{"post_payment_return_request": object{"url": "javascript:Secret"}},
		{"service_id": "regulars", "slot_id": strings.Replace(slot, "cut", "regulars", 1)},
		{"service_id": "repair", "slot_id": repair},
		{"service_id": "repair", "slot_id": repair, "delivery_address": object{"line1": "Secret", "city": "Paris", "country": "FR"}},
		{"service_id": "repair", "slot_id": repair, "delivery_address": object{"line1": "Secret", "city": "Toronto", "country": "Canada"}},
	} {
		if failed := agent.book(slot, wrong).fails(usp.ValidationError); strings.Contains(string(failed.raw), "Secret") {
			t.Errorf("the error repeats a value: %s", failed.raw)
		}
	}
	agent.book(slot, object{"buyer": object{"first_name": "A", "email": "a@example.com"}}).fails(usp.InvalidRequest).want("detail", "buyer.last_name is required.")
	agent.book(slot, object{"party_size": 2}).refused(usp.CapacityExceeded)
	agent.book(strings.Replace(slot, "~ana", "~gone", 1), nil).refused(usp.SlotUnavailable)

	home := agent.book(repair, object{"delivery_address": object{"line1": "5 Elm St", "city": "Toronto", "country": "CA"}}).ok("booking.payment.amount", "16000")
	agent.on(home, usp.UpdateBooking, object{"delivery_address": object{"line1": "1 Rue", "city": "Paris", "country": "FR"}}).fails(usp.ValidationError)
	agent.on(home, usp.UpdateBooking, object{"delivery_address": object{"line1": "7 Oak St", "city": "Ottawa", "country": "CA"}}).ok("booking.delivery_address.city", "Ottawa")

	w.edit("duration: 1h\n    step: 1h\n    horizon", "duration: 30m\n    step: 1h\n    horizon")
	agent.book(slot, nil).refused(usp.SlotUnavailable)
	slot = w.slot("cut", 3, 0)
	w.Pass(3 * 24 * time.Hour)
	agent.book(slot, nil).refused(usp.BookingWindowViolated)
}

func TestHolds(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		agent, other, class := w.agent(), w.agent(), w.slot("yoga", 3, 0)
		held := agent.hold(class, 4).ok("hold.status", "active", "hold.spots", "4", "hold.slot_id", class, "hold.expires_at", "2027-03-01T03:10:00-05:00")
		using := object{"hold_id": held.at("hold.id")}
		agent.slots("yoga", 3, nil).ok("slots.0.state", "limited", "slots.0.capacity", "map[remaining:1 total:5]")
		other.hold(class, 2).refused(usp.SlotUnavailable)
		other.book(class, object{"party_size": 2}).refused(usp.CapacityExceeded)
		other.book(class, using).fails(usp.ValidationError)
		other.on(held, usp.ReleaseHold, nil).missing()
		agent.book(w.slot("yoga", 3, 1), using).fails(usp.ValidationError)
		agent.book(class, object{"hold_id": held.at("hold.id"), "party_size": 5}).refused(usp.CapacityExceeded)
		made := agent.book(class, object{"hold_id": held.at("hold.id"), "party_size": 3}).ok("booking.party_size", "3", "booking.payment.amount", "6000")
		agent.book(class, using).ok("booking.id", made.at("booking.id"))
		agent.holding(held).on(held, usp.ReleaseHold, nil).refused(usp.InvalidTransition, "hold.status", "converted")
		other.book(class, object{"party_size": 2}).ok()
		agent.slots("yoga", 3, nil).ok("slots.0.state", "waitlist", "slots.0.id", class, "slots.0.capacity.remaining", "0").says("full")

		slot := w.slot("cut", 3, 0)
		held = agent.hold(slot, 1).ok()
		agent.holding(held).on(held, usp.ReleaseHold, nil).ok("hold.status", "released")
		held = agent.hold(slot, 1).ok()
		w.Clock.Advance(10 * time.Minute)
		agent.book(slot, object{"hold_id": held.at("hold.id")}).refused(usp.HoldExpired)
		other.book(slot, nil).ok()
		agent.book(slot, object{"hold_id": held.at("hold.id")}).refused(usp.SlotUnavailable)
		agent.holding(held).on(held, usp.ReleaseHold, nil).ok("hold.status", "expired")

		for range 3 {
			agent.hold(w.slot("cut", 4, 0), 1).ok()
		}
		agent.hold(w.slot("cut", 4, 0), 1).fails(usp.HoldLimitExceeded)
	})
}

func TestAMoveToAnotherBranch(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	agent, south := w.agent(), w.slot("table", 4, 1)
	made := agent.book(w.slot("table", 3, 0), nil).ok("booking.location.id", "north")
	agent.on(made, usp.RescheduleBooking, object{"slot_id": south}).ok("booking.location.id", "south", "booking.slot.id", south)
}

func TestNewKeysShareTheLimitsOfTheirAddress(t *testing.T) {
	w := newWorld(t, sitetest.Config{RateLimit: true})
	w.edit("limits: {", "limits: {bookings_per_address: 2, ")
	for range 2 {
		w.agent().book(w.slot("cut", 3, 0), nil).ok()
	}
	w.agent().call(usp.HoldSlot, object{"service_id": "cut", "slot_id": w.slot("cut", 5, 0)}).ok("messages.0.code", usp.ApprovalRequired)
	for range 5 {
		w.agent().book(w.slot("cut", 4, 0), nil).ok("booking.status", "pending", "booking.confirmation_mode", "manual", "booking.messages.0.code", usp.ApprovalRequired)
	}
	if limited := w.agent().book(w.slot("cut", 3, 0), nil).fails(usp.RateLimited); limited.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestAPlatformsCustomersEachHaveAGuestsLimit(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	w.edit("bookings_per_guest: 50", "bookings_per_guest: 1")
	platform := w.agent()
	platform.book(w.slot("cut", 3, 0), nil).ok()
	platform.book(w.slot("cut", 4, 0), nil).fails(usp.RateLimited)
	platform.book(w.slot("cut", 4, 0), object{"buyer": object{"first_name": "Bo", "last_name": "Li", "email": "bo@example.com"}}).ok("booking.status", "confirmed")
}

func TestWaitlist(t *testing.T) {
	bothBindings(t, func(_ *testing.T, w *world) {
		owner, slot := w.agent(), w.slot("cut", 3, 0)
		owner.profile = w.publish("/quiet", object{"usp": object{"version": usp.Version, "capabilities": usp.Declare(usp.CapBookings)}})
		made := owner.book(slot, nil).ok()
		owner.book(w.slot("cut", 3, 0), nil).ok("booking.resources.0.id", "ben")
		join := func(c caller, wish object) answer {
			wish["service_id"], wish["buyer"] = "cut", ada
			return c.call(usp.JoinWaitlist, wish)
		}
		late, decliner, sleeper, taker := w.agent(), w.agent(), w.agent(), w.agent()
		evenings := join(late, object{"preferred_slots": []object{{"start_date": "2027-03-01", "end_date": "2027-03-31", "time_of_day": "afternoon"}}}).
			ok("entry.position", "1", "entry.preferred_slots.0.time_of_day", "afternoon")
		declined := join(decliner, object{"slot_id": slot}).ok("entry.position", "2").says("waiting in place 2")
		ignored := join(sleeper, object{"preferred_slots": []object{{"time_of_day": "morning"}}}).ok()
		taken := join(taker, object{}).ok("entry.position", "4")
		join(late, object{"preferred_slots": []object{{"start_date": "2027-03-07", "end_date": "2027-03-07", "time_of_day": "evening"}}}).refused(usp.SlotUnavailable)
		join(late, object{"preferred_slots": []object{{"time_of_day": "teatime"}}}).fails(usp.ValidationError)
		join(late, object{"preferred_slots": []object{{"start_date": "2027-02-01", "end_date": "2027-02-02"}}}).refused(usp.BookingWindowViolated)
		taker.on(taken, usp.AcceptOffer, nil).refused(usp.InvalidTransition, "entry.status", "waiting")
		taker.on(declined, usp.GetEntry, nil).fails(usp.EntryNotFound)

		owner.on(made, usp.CancelBooking, nil).ok()
		w.heard("waitlist.spot_offered")[0].want("entry_id", declined.at("entry.id"), "data.offered_slot.slot_id", slot)
		owner.book(slot, nil).refused(usp.SlotUnavailable)
		decliner.holding(declined).having(declined.at("entry.revision")).on(declined, usp.DeclineOffer, nil).fails(usp.RevisionMismatch)
		offered := decliner.holding(declined).on(declined, usp.GetEntry, nil).ok("entry.status", "offered", "entry.offer_expires_at", "2027-03-01T03:30:00-05:00")
		decliner.holding(declined).having(offered.at("entry.revision")).on(declined, usp.DeclineOffer, nil).ok("entry.status", "declined")
		w.heard("waitlist.spot_offered")

		w.Clock.Advance(30 * time.Minute)
		sleeper.on(ignored, usp.AcceptOffer, nil).refused(usp.OfferExpired, "entry.status", "expired")
		w.Drain()
		w.webhooks = nil
		accept := taker.holding(taken).retrying()
		booked := accept.on(taken, usp.AcceptOffer, nil).ok("entry.status", "accepted", "booking.slot.id", slot, "booking.buyer.first_name", "Ada Mary")
		accept.on(taken, usp.AcceptOffer, nil).ok("booking.id", booked.at("booking.id"))
		taker.on(taken, usp.AcceptOffer, nil).refused(usp.OfferAlreadyAccepted)
		taker.holding(booked).on(booked, usp.GetBooking, nil).ok("booking.status", "confirmed")
		w.heard("waitlist.converted", "booking.confirmed")[0].want("entry_id", taken.at("entry.id"))

		second := join(late, object{}).ok()
		page := late.call(usp.ListWaitlist, object{"pagination": object{"limit": 1}}).ok("entries.*.id", evenings.at("entry.id"), "pagination.total", "2")
		late.call(usp.ListWaitlist, object{"pagination": object{"cursor": page.at("pagination.next_cursor")}}).ok("entries.*.id", second.at("entry.id"))
		late.holding(evenings).on(evenings, usp.LeaveWaitlist, nil).ok("entry.status", "removed")
		late.call(usp.ListWaitlist, object{"status": "waiting", "service_id": "cut"}).ok("entries.*.position", "1")
		sleeper.on(ignored, usp.LeaveWaitlist, nil).refused(usp.InvalidTransition)

		w.edit("limits: {", "limits: {waitlist_size: 1, ")
		join(taker, object{"slot_id": slot}).ok()
		join(taker, object{"slot_id": slot}).refused(usp.WaitlistFull)
	})
}

func TestManualConfirmation(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		token := func(host string, assistant bool) caller {
			secret, _, err := ops.Accounts(w.Engine, w.ID(host)).NewToken(t.Context(), account.Owner, "test", assistant)
			if err != nil {
				t.Fatal(err)
			}
			return caller{world: w, bearer: secret}
		}
		w.Apply("rival", studio(t))
		agent, desk := w.agent(), token("studio", false)
		made := agent.book(w.slot("consult", 3, 0), nil).
			ok("booking.status", "pending", "booking.confirmation_mode", "manual", "booking.expires_at", "2027-03-01T05:00:00-05:00", "booking.payment", "")
		for _, other := range []caller{w.anyone(), agent, agent.holding(made), token("rival", false), token("studio", true)} {
			other.on(made, usp.ConfirmBooking, nil).fails(usp.AuthenticationRequired)
		}
		accounts := ops.Accounts(w.Engine, w.ID("studio"))
		if err := accounts.PutUser(t.Context(), account.User{ID: "kim", Name: "Kim", Role: role.Staff, Column: "another"}); err != nil {
			t.Fatal(err)
		}
		colleagues, _, err := accounts.NewToken(t.Context(), "kim", "test", false)
		if err != nil {
			t.Fatal(err)
		}
		caller{world: w, bearer: colleagues}.on(made, usp.ConfirmBooking, nil).fails(usp.BookingNotFound)
		agent.on(made, usp.ConfirmPayment, claim("t", 1)).refused(usp.InvalidTransition)
		desk.call(usp.ConfirmBooking, object{"booking_id": "bkg_none"}).fails(usp.BookingNotFound)
		for range 2 {
			desk.on(made, usp.ConfirmBooking, object{"notes": "Come early."}).ok("booking.status", "confirmed", "booking.expires_at", "", "booking.messages.0.content", "Come early.")
		}
		kept, err := w.Engine.Desk(w.Host("studio")).Bookings(t.Context(), model.Filter{Limit: 1})
		if err != nil {
			t.Fatal(err)
		}
		byToken := model.Actor{Kind: model.ActorToken, ID: schcp.Hash(desk.bearer), Label: "test"}
		if history := kept[0].History; len(history) != 2 || history[0].By.Kind != model.ActorGuest || history[1].By != byToken {
			t.Errorf("the history is %+v, want the guest's request and the token's yes", history)
		}
		slot := w.slot("consult", 3, 0)
		agent.on(made, usp.RescheduleBooking, object{"slot_id": slot}).refused(usp.RescheduleLimitReached)
		w.heard("booking.confirmed")

		ignored := agent.book(slot, nil).ok()
		w.Clock.Advance(2 * time.Hour)
		agent.holding(ignored).on(ignored, usp.GetBooking, nil).ok("booking.status", "canceled", "booking.cancellation.canceled_by", "system")
		desk.on(ignored, usp.ConfirmBooking, nil).refused(usp.InvalidTransition)
		agent.slots("consult", 3, nil).ok("slots.0.id", slot)
		w.heard("booking.canceled")

		w.Pass(30 * time.Hour)
		w.heard("booking.reminder")
		w.Pass(24 * time.Hour)
		if _, err := w.Engine.Desk(w.Host("studio")).Attend(t.Context(), made.at("booking.id"), false); err != nil {
			t.Fatal(err)
		}
		w.heard("booking.no_show")
		agent.on(made, usp.CancelBooking, nil).refused(usp.InvalidTransition, "booking.status", "no_show")
	})
}

func TestACounterFromTheDeskWaitsForTheBuyer(t *testing.T) {
	bothBindings(t, func(t *testing.T, w *world) {
		agent, desk := w.agent(), w.Engine.Desk(w.Host("studio"))
		made := agent.book(w.slot("consult", 3, 0), nil).ok("booking.status", "pending")
		asked, err := time.Parse(time.RFC3339, made.at("booking.slot.start"))
		if err != nil {
			t.Fatal(err)
		}
		later := asked.Add(time.Hour)
		if _, err := desk.Propose(t.Context(), made.at("booking.id"), change.Ask{Start: later, OutsideHours: true}, "An hour later."); err != nil {
			t.Fatal(err)
		}
		agent.on(made, usp.GetBooking, nil).ok("booking.status", "pending", "booking.slot.start", asked.Format(time.RFC3339), "booking.messages.1.code", "time_offered")
		if _, err := desk.MoveAsAgreed(t.Context(), made.at("booking.id"), change.Ask{}, ""); err != nil {
			t.Fatal(err)
		}
		agent.on(made, usp.GetBooking, nil).
			ok("booking.status", "confirmed", "booking.slot.start", later.Format(time.RFC3339), "booking.messages.0.content", "An hour later.")
		w.heard("booking.rescheduled", "booking.confirmed")
		agent.on(made, usp.CancelBooking, nil).ok("booking.status", "canceled")
	})
}

func TestNodesShareProofsAnswersAndTheFeed(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := newWorld(t, sitetest.Config{Database: database})
		nodes, slot := []*sitetest.Site{w.Site, w.Node()}, w.slot("cut", 3, 0)
		agent := w.agent().retrying()
		var proof string
		agent.proof = func(made string) string {
			proof = made
			return made
		}
		made := agent.book(slot, nil).ok()
		w.agent().call(usp.Subscribe, object{"callback_url": w.platform.URL + "/hook"}).ok()
		w.heard("booking.confirmed")

		w.Site = nodes[1]
		agent.changed(func(c *caller) { c.proof = func(string) string { return proof } }).book(slot, nil).fails(usp.PopProofReplayed)
		w.overMCP = true
		agent.book(slot, nil).ok("booking.id", made.at("booking.id"))
		agent.holding(made).on(made, usp.GetBooking, nil).ok()
		w.edit("55.00", "60.00")
		w.Site = nodes[0]
		w.heard("service.updated cut")
	})
}
