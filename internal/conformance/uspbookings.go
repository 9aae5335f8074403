package conformance

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/usp"
)

// uspBooked is the booking that most checks use, as it was made.
type uspBooked struct {
	request usp.CreateBookingRequest
	create  operation
	usp.BookingResponse
}

// buyer has an address in a domain that is reserved, and takes no mail.
var buyer = usp.Buyer{FirstName: "Conformance test", LastName: "(not a guest)", Email: "pencil-check@example.com"}

func (u *uspRun) holds() bool {
	return slices.ContainsFunc(u.profile.USP.Capabilities[usp.CapAvailability], func(c usp.Capability) bool { return c.Holds })
}

func (u *uspRun) hold(slot usp.Slot) operation {
	return u.op(usp.HoldSlot, "", usp.HoldRequest{SlotID: slot.ID, ServiceID: u.service.ID, Spots: party(u.service)})
}

func (u *uspRun) deliveryAddress() *usp.DeliveryAddress {
	if !travels(u.service) {
		return nil
	}
	return &usp.DeliveryAddress{Line1: label, City: "Nowhere", PostalCode: "00000", Country: "US"}
}

func (u *uspRun) booking(slot usp.Slot, holdID string) usp.CreateBookingRequest {
	return usp.CreateBookingRequest{
		ServiceID: u.service.ID, SlotID: slot.ID, HoldID: holdID, Buyer: buyer,
		PartySize: party(u.service), DeliveryAddress: u.deliveryAddress(), Notes: labelNote,
	}
}

func (u *uspRun) onBooking(method usp.Method, body any) operation {
	return u.op(method, u.booked.Booking.ID, body).with(cmp.Or(u.booked.Credential, &usp.Credential{}).Value)
}

func (u *uspRun) contest(slot usp.Slot) contest {
	return contest{
		listed: func() (bool, error) {
			query := u.query(u.service, slot.Start)
			query.EndDate = stamp(slot.End)
			slots, err := u.list(query)
			// A business may give a slot a new id each time.
			return slices.ContainsFunc(slots, func(s usp.Slot) bool {
				return s.ID == slot.ID || s.Start.Equal(slot.Start) && s.End.Equal(slot.End) && slices.Equal(s.Resources, slot.Resources) &&
					cmp.Or(s.Location, &usp.Location{}).ID == cmp.Or(slot.Location, &usp.Location{}).ID
			}), err
		},
		take: func() (bool, error) {
			if !u.holds() {
				return false, skip("the time may have room for more, and the host has no holds to find out with")
			}
			r := u.send(u.hold(slot).byStranger())
			if r.succeeded() && r.refusal() == "" {
				return true, nil
			}
			return false, r.declines(usp.SlotUnavailable, usp.CapacityExceeded)
		},
	}
}

func (u *uspRun) holdChecks() []check {
	const held = "hold.create"
	// releaseOfNew makes a hold, and returns the call that would release it.
	releaseOfNew := func() operation {
		r := u.send(u.hold(u.slots[0]))
		return u.op(usp.ReleaseHold, success[usp.HoldResponse](r, "hold").Hold.ID, nil).with(r.credential())
	}
	return []check{
		{held, "A listed slot can be held, until a stated time.", "availability.slots", func() error {
			u.needsAccess()
			skipIf(!u.holds(), notAdvertised, "holds")
			var got usp.HoldResponse
			r := u.send(u.hold(u.slots[0]))
			require(u.refusedAtFirst(r, r.into(&got, "hold.id", "hold.slot_id", "hold.service_id", "hold.expires_at", "hold.status")))
			return differs("the hold", []term{
				{"status", got.Hold.Status == "active"},
				{"slot_id", got.Hold.SlotID == u.slots[0].ID},
				{"expires_at", got.Hold.ExpiresAt.After(u.Now().Add(-time.Minute))},
			})
		}},
		{"hold.private", "Another key cannot release a hold.", held, func() error { return u.denies(releaseOfNew()) }},
		{"hold.release", "A released hold frees its slot.", held, func() error {
			return cmp.Or(u.send(releaseOfNew()).into(new(usp.HoldResponse)), u.contest(u.slots[0]).free())
		}},
		{"hold.exclusive", "A slot that is fully held is not listed, and is given to nobody else.", held, func() (err error) {
			u.room, err = u.contest(u.slots[0]).measure()
			return err
		}},
		{"hold.race", "Of callers who ask at once, no more get a slot than it has room for.", "hold.exclusive", func() error {
			return u.contest(u.slots[0]).race(u.room)
		}},
	}
}

func (u *uspRun) refusedAtFirst(r outcome, err error) error {
	if r.refusal() == usp.SlotUnavailable {
		return u.contest(u.slots[0]).refusedAtFirst(err)
	}
	return err
}

// denies wants each call refused to a stranger, where the business tells callers apart.
func (u *uspRun) denies(calls ...operation) error {
	if !u.asksWhoCalls() {
		return skip("the host's policy asks for no authentication")
	}
	for _, o := range calls {
		if err := u.send(o.byStranger()).denied(); err != nil {
			return err
		}
	}
	return nil
}

func (u *uspRun) bookingChecks() []check {
	const made = "booking.create"
	b := &u.booked
	return slices.Concat([]check{
		{made, "A slot is booked as asked, in the status that the service's policies call for.", "availability.slots", u.book},
		{"booking.read", "The caller can read the booking back.", made, func() error {
			now := u.liveBooking()
			return want(now.ID == b.Booking.ID && now.Slot.Start.Equal(b.Booking.Slot.Start), "it reads otherwise than it was made")
		}},
		{"booking.private", "Another key, under the same profile, cannot read or cancel the booking.", made, func() error {
			return u.denies(u.onBooking(usp.GetBooking, nil), u.onBooking(usp.CancelBooking, cancellation))
		}},
		{"booking.confirm", "A platform cannot confirm a booking in the business's place.", made, func() error {
			u.liveBooking()
			return u.send(u.onBooking(usp.ConfirmBooking, struct{}{})).denied()
		}},
		{"booking.validation", "A booking without a buyer is an error.", made, func() error {
			nameless := u.op(usp.CreateBooking, "", struct {
				ServiceID string `json:"service_id"`
				SlotID    string `json:"slot_id"`
				Notes     string `json:"notes"`
			}{u.service.ID, u.slots[len(u.slots)-1].ID, labelNote})
			return u.send(nameless).fails(usp.ValidationError, usp.InvalidRequest)
		}},
	}, u.credentialChecks(), []check{
		{"idempotency.replay", "A booking asked for again under the same key is the same booking.", made, func() error { return u.sameBooking(b.create) }},
		{"idempotency.conflict", "The same key with another request is an error.", made, func() error {
			other, request := b.create, b.request
			request.Notes += " Again."
			other.body = encode(request)
			return u.send(other).fails(usp.IdempotencyConflict)
		}},
		{"hold.once", "A hold that has become a booking gives that booking, and no second.", made, func() error {
			skipIf(b.request.HoldID == "", "the host does not advertise holds")
			return u.sameBooking(u.op(usp.CreateBooking, "", b.request))
		}},
		{"booking.exclusive", "A booking takes its place, which is given to nobody else.", made, func() error {
			u.liveBooking()
			require(u.contest(u.slots[0]).lessOne(cmp.Or(u.room, mostPlaces+1)))
			return u.send(u.op(usp.CreateBooking, "", u.booking(u.slots[0], "")).byStranger()).declines(usp.SlotUnavailable, usp.CapacityExceeded)
		}},
		{"booking.revision", "A change under a revision that is not the latest is refused.", made, func() error {
			now := u.liveBooking()
			skipIf(now.Revision == "", "bookings have no revision here")
			update := u.onBooking(usp.UpdateBooking, struct {
				Notes string `json:"notes"`
			}{labelNote})
			update.ifMatch = noSuchID
			return u.send(update).fails(usp.RevisionMismatch)
		}},
		{"booking.move", "A rescheduled booking keeps its id, has the new slot and frees the old.", made, u.reschedule},
		{"cancel.free", "Cancelling in the free period succeeds, and costs nothing.", made, func() error {
			u.liveBooking()
			got := success[usp.BookingResponse](u.send(u.onBooking(usp.CancelBooking, cancellation)), "booking")
			fee := cmp.Or(got.Booking.Cancellation, &usp.Cancellation{}).Fee
			return cmp.Or(want(got.Booking.Status == usp.Canceled, "the booking is %s", got.Booking.Status), want(fee == 0, "it has a fee of %d", fee))
		}},
		{"cancel.frees-time", "The slots that a cancelled booking had are listed again.", "cancel.free", func() error { return allFree(u.slots, u.contest) }},
		{"cancel.final", "A cancelled booking cannot be cancelled again.", "cancel.free", func() error {
			// Its credential may have died with it, and the business may have erased it.
			if r := u.send(u.onBooking(usp.CancelBooking, cancellation)); r.status != http.StatusUnauthorized && r.status != http.StatusNotFound {
				return r.declines(usp.InvalidTransition)
			}
			return nil
		}},
		{"waitlist.entry", "A caller can join the waitlist, read the entry and leave; no other key can.", made, u.waitlistEntry},
	})
}

func (u *uspRun) book() error {
	u.needsAccess()
	skipIf(!u.freeToCancel(u.service, u.slots), "no booking here could be cancelled for free")
	b, slot := &u.booked, u.slots[0]
	var holdID string
	if u.holds() {
		// A hold that fails has been reported, and a booking needs none.
		holdID = u.send(u.hold(slot)).text("hold.id")
	}
	b.request = u.booking(slot, holdID)
	b.create = u.op(usp.CreateBooking, "", b.request)
	r := u.send(b.create)
	skipIf(travels(u.service) && (r.code() == usp.ValidationError || r.refusal() != ""), "the host does not take a made-up address: %v", r)
	skipIf(u.native && paidFirst(u.service) && r.text("booking.id") == "" && !r.lost(), "the service is booked through a UCP checkout")
	err := r.into(&b.BookingResponse, "booking.id", "booking.service_id", "booking.service_name", "booking.slot.id", "booking.slot.start", "booking.slot.end",
		"booking.slot.duration", "booking.buyer", "booking.party_size", "booking.status", "booking.confirmation_mode", "booking.created_at", "booking.updated_at")
	require(u.refusedAtFirst(r, err))
	u.ledger.keep(recordKey(u.key, "booking", b.Booking.ID))
	return u.bookedAsAsked(b.Booking, slot)
}

func (u *uspRun) bookedAsAsked(b *usp.Booking, slot usp.Slot) error {
	// A business may have other steps for the buyer than paying.
	statuses := []usp.BookingStatus{usp.RequiresAction}
	if manual := u.service.Policies.ConfirmationMode == "manual"; manual {
		statuses = append(statuses, usp.Pending)
	} else if !paidFirst(u.service) {
		statuses = append(statuses, usp.Confirmed)
	}
	toPay := slices.ContainsFunc(b.Actions, func(a usp.Action) bool { return a.Type == "payment" && a.ContinueURL != "" && a.PaymentContext != nil })
	return differs("the booking", []term{
		{"service_id", b.ServiceID == u.service.ID},
		{"slot", b.Slot.Start.Equal(slot.Start) && b.Slot.End.Equal(slot.End)},
		{"buyer", b.Buyer.Email == buyer.Email},
		{"status", slices.Contains(statuses, b.Status)},
		{"expires_at", b.Status == usp.Confirmed || !b.ExpiresAt.IsZero()},
		{"actions", b.Status != usp.RequiresAction || len(b.Actions) > 0},
		{"payment", b.Status != usp.RequiresAction || !paidFirst(u.service) || toPay && b.Payment != nil},
	})
}

// liveBooking reads the booking, and skips the check if its business has ended it, as it may at any moment.
func (u *uspRun) liveBooking() *usp.Booking {
	now := success[usp.BookingResponse](u.send(u.onBooking(usp.GetBooking, nil)), "booking").Booking
	if now.Status.Final() {
		u.ledger.close(recordKey(u.key, "booking", now.ID))
	}
	skipIf(now.Status.Final(), endedByHost)
	return now
}

func (u *uspRun) sameBooking(o operation) error {
	r := u.send(o)
	return cmp.Or(r.into(new(usp.BookingResponse), "booking"), want(r.text("booking.id") == u.booked.Booking.ID, "it made another booking"))
}

func (u *uspRun) reschedule() error {
	before, policy := u.liveBooking(), u.service.Policies.Rescheduling
	skipIf(!policy.Allowed || policy.Fee > 0, "the service cannot be moved, or not for free")
	skipIf(len(u.slots) < 2, noSecondTime)
	r := u.send(u.onBooking(usp.RescheduleBooking, struct {
		SlotID string `json:"slot_id"`
	}{u.slots[1].ID}))
	skipIf(r.refusal() == usp.PriceMismatch || r.refusal() == usp.InvalidTransition && before.Status != usp.Confirmed, "the host need not move this booking: %v", r)
	got := success[usp.BookingResponse](r, "booking")
	if got.Credential != nil {
		// The first credential may have been replaced.
		u.booked.Credential = got.Credential
		key := recordKey(u.key, "booking", before.ID)
		u.ledger.close(key)
		u.ledger.add(key, "booking "+before.ID, func() fmt.Stringer { return u.send(u.onBooking(usp.CancelBooking, cancellation)) })
		u.ledger.keep(key)
	}
	return cmp.Or(differs("the moved booking", []term{
		{"id", got.Booking.ID == before.ID},
		{"slot", got.Booking.Slot.Start.Equal(u.slots[1].Start)},
	}), about("the old slot", u.contest(u.slots[0]).free()))
}

func (u *uspRun) waitlistEntry() error {
	u.needsCapability(usp.CapWaitlist)
	r := u.send(u.op(usp.JoinWaitlist, "", usp.JoinRequest{ServiceID: u.service.ID, SlotID: u.slots[0].ID, Buyer: buyer, DeliveryAddress: u.deliveryAddress()}))
	// A business may keep a waitlist only for some services, or only for slots that are full.
	skipIf(r.code() == usp.ValidationError || r.refusal() != "", "the host has no waitlist for this slot: %v", r)
	joined := success[usp.EntryResponse](r, "entry.id", "entry.service_id", "entry.buyer", "entry.status", "entry.position", "entry.created_at")
	get, leave := u.op(usp.GetEntry, joined.Entry.ID, nil).with(r.credential()), u.op(usp.LeaveWaitlist, joined.Entry.ID, nil).with(r.credential())
	if err := u.denies(get, leave); !skipped(err) {
		require(err)
	}
	read := success[usp.EntryResponse](u.send(get), "entry")
	left := u.send(leave)
	return cmp.Or(want(read.Entry.ID == joined.Entry.ID, "it reads as another entry"), left.into(new(usp.EntryResponse)),
		want(left.text("entry.status") != "waiting", "an entry that was left still waits"))
}
