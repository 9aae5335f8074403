package conformance

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// booked is the one booking that the SchCP checks make, as it was made.
type booked struct {
	hold    schcp.Hold
	confirm call
	schcp.BookingResponse
}

func (s *schcpRun) bookingChecks() []check {
	const made = "booking.create"
	g, b := s.guest, &s.booked
	return []check{
		{made, "A hold becomes a booking on its offer, confirmed or waiting as the offer says.", "hold.create", s.book},
		{"receipt.signature", "The receipt is signed by the published key that its kid names.", made, func() error {
			return s.signedByHost(b.Receipt, schcp.TypeReceipt)
		}},
		{"receipt.terms", "The receipt fits the closed schema, and repeats the booking, its contract and its retention.", made, func() error {
			return s.receiptTerms(b.BookingResponse)
		}},
		{"receipt.consent", "The receipt names the person's mandate, and what their signature covered.", "receipt.terms", func() error {
			return consentIs(must(schcp.UnverifiedReceipt(b.Receipt)).Consent, b.confirm.mandate)
		}},
		{"booking.read", "The guest can read and list the booking, and its hold names it.", made, s.readBack},
		{"questions.shown", "The booking shows its replies, and whom it is for, to an agent that names the capability.", made, s.repliesShown},
		{"questions.withheld", "They are not shown to any other agent, and are not in the receipt.", made, s.repliesWithheld},
		{"booking.once", "A confirm that is repeated makes no second booking.", made, func() error {
			for _, again := range []call{b.confirm, g.post("/bookings", confirmation(b.hold)).under(b.confirm.mandate)} {
				if r := s.send(again); !r.succeeded() || r.text("booking.id") != b.Booking.ID {
					return r.unexpected("the same booking")
				}
			}
			return nil
		}},
		{"booking.private", "Another person cannot list, read or cancel the booking.", made, func() error {
			other := s.newGuest()
			list := decoded[schcp.BookingList](s.send(other.read("/bookings")), http.StatusOK)
			return cmp.Or(want(len(list.Bookings) == 0, "a new guest is shown %d bookings", len(list.Bookings)),
				s.notFound(other.read(route("bookings", b.Booking.ID)), other.cancel(b.Booking.ID)))
		}},
		{"booking.exclusive", "A booking takes its place, which is given to nobody else.", made, func() error {
			s.liveBooking()
			c := s.contest(s.slots[0])
			require(c.lessOne(cmp.Or(s.room, mostPlaces+1)))
			got, err := c.take()
			return cmp.Or(err, want(!got, "a booked time that was no longer listed was held again"))
		}},
		{"mandate.max-bookings", "A mandate for one booking makes no second.", made, s.secondBooking},
		{"mandate.cancel", "A mandate without cancel cancels nothing.", made, func() error {
			s.liveBooking()
			return s.send(g.cancel(b.Booking.ID).under(s.mandate(only(schcp.ActionRead, schcp.ActionHold, schcp.ActionBook)))).refused(schcp.CodeOutsideMandate, schcp.ReasonActions)
		}},
		{"move.offer", "A change offer is signed, keeps the retention, and leaves the booking as it was.", made, s.changeOffer},
		{"move.decline", "Declining a change offer frees its time, and leaves the booking as it was.", "move.offer", s.declineChange},
		{"move.accept", "An accepted change moves the booking onto that offer, or waits for a host that approves.", "move.offer", s.acceptChange},
		{"cancel.free", "Cancelling succeeds, costs nothing, raises the sequence and brings a new receipt.", made, s.cancelFree},
		{"cancel.frees-time", "The times that a cancelled booking had are listed again.", "cancel.free", func() error { return allFree(s.slots, s.contest) }},
	}
}

func (s *schcpRun) book() error {
	b, hold := &s.booked, s.newHold(s.slots[0])
	b.hold = hold
	b.confirm = s.guest.post("/bookings", s.withReplies(confirmation(hold))).under(s.consenting(hold.Offer, func(m *claims) { m.Constraints.MaxBookings = 1 }))
	b.BookingResponse = decoded[schcp.BookingResponse](s.send(b.confirm), http.StatusCreated)
	s.ledger.keep(s.guest.principal + route("bookings", b.Booking.ID))
	status := schcp.StatusConfirmed
	if s.approves() && b.Booking.Answer == nil {
		status = schcp.StatusPendingHost
	}
	return differs("the booking", []term{
		{"status", b.Booking.Status == status},
		{"host_id", b.Booking.HostID == s.hostID},
		{"service", b.Booking.Service.ID == hold.Service},
		{"start or end", b.Booking.Equal(hold.Slot)},
		{"contract", b.Contract == hold.Offer},
		{"contract_hash", b.Booking.ContractHash == schcp.Hash(hold.Offer)},
	})
}

func (s *schcpRun) approves() bool {
	return cmp.Or(s.service.Confirmation, s.discovery.Policies.Confirmation) == schcp.ConfirmationHostApproval
}

func (s *schcpRun) current() schcp.BookingResponse {
	return decoded[schcp.BookingResponse](s.send(s.guest.read(route("bookings", s.booked.Booking.ID))), http.StatusOK)
}

// liveBooking reads the booking, and skips the check if its host has ended it, as it may at any moment.
func (s *schcpRun) liveBooking() schcp.BookingResponse {
	now := s.current()
	skipIf(!now.Booking.Status.Live(), endedByHost)
	return now
}

func (s *schcpRun) receiptTerms(r schcp.BookingResponse) error {
	receipt, err := schcp.UnverifiedReceipt(r.Receipt)
	if err != nil {
		return err
	}
	offer, err := schcp.UnverifiedOffer(r.Contract)
	if err != nil {
		return skip("needs an offer that fits the schema")
	}
	signed, shown := receipt.Booking, r.Booking
	return differs("the receipt", []term{
		{"host", receipt.Host.ID == s.hostID},
		{"principal", receipt.Principal == s.guest.principal},
		{"contract_hash", receipt.ContractHash == schcp.Hash(r.Contract)},
		{"retention", receipt.Retention == offer.Retention},
		{"booking.id", signed.ID == shown.ID},
		{"booking.status", signed.Status == shown.Status},
		{"booking.sequence", signed.Sequence == shown.Sequence},
		{"booking.service", signed.Service.ID == offer.Service.ID},
		{"booking.start or end", signed.Equal(shown.Slot) && signed.Equal(offer.Slot)},
		{"booking.place", schcp.SamePlace(signed.Place, offer.Place)},
	})
}

// freshReceipt checks the receipt of a change. A fault that the first receipt had too has been named already.
func (s *schcpRun) freshReceipt(r schcp.BookingResponse) error {
	if s.signedByHost(s.booked.Receipt, schcp.TypeReceipt) != nil || s.receiptTerms(s.booked.BookingResponse) != nil {
		return skip("needs a sound receipt for the booking")
	}
	return cmp.Or(about("the new receipt", s.signedByHost(r.Receipt, schcp.TypeReceipt)), s.receiptTerms(r))
}

func consentIs(got schcp.Consent, mandate string) error {
	wanted := must(schcp.VerifyMandate(mandate)).Consent()
	return want(got == wanted, "consent is %+v, not %+v", got, wanted)
}

func (s *schcpRun) readBack() error {
	b, now := s.booked.Booking, s.current()
	list := decoded[schcp.BookingList](s.send(s.probe()), http.StatusOK)
	hold := decoded[schcp.Hold](s.send(s.guest.read(route("holds", s.booked.hold.ID))), http.StatusOK)
	return cmp.Or(
		want(now.Booking.ID == b.ID && now.Booking.Equal(b.Slot) && now.Contract == s.booked.Contract, "the booking reads otherwise than it was made"),
		want(slices.ContainsFunc(list.Bookings, func(r schcp.BookingResponse) bool { return r.Booking.ID == b.ID }), "the guest's list lacks it"),
		want(hold.Status == schcp.HoldBooked && hold.BookingID == b.ID, "its hold is %s, and names the booking %q", hold.Status, hold.BookingID))
}

func (s *schcpRun) secondBooking() error {
	s.liveBooking()
	skipIf(s.wantsClosed(), "the service is booked only under closed mandates")
	hold := s.newHold(s.secondSlot())
	return s.send(s.guest.post("/bookings", confirmation(hold)).under(s.booked.confirm.mandate)).refused(schcp.CodeOutsideMandate, schcp.ReasonMaxBookings)
}

// A move is the booking before and after it was offered the second slot.
type move struct {
	before, offered schcp.BookingResponse
	schcp.Proposal
}

func (m move) answer(g *guest, response schcp.ProposalResponse) call {
	return g.post(route("bookings", m.before.Booking.ID, "proposals", m.ID), response)
}

func (s *schcpRun) newMove() move {
	before := s.liveBooking()
	s.needsCapability(schcp.CapabilityChanges)
	ask := s.ask(s.service, s.secondSlot())
	request := s.guest.post(route("bookings", before.Booking.ID, "change-offers"), schcp.ChangeOfferRequest{Start: ask.Start, End: ask.End})
	offered := decoded[schcp.BookingResponse](s.send(request), http.StatusCreated)
	i := slices.IndexFunc(offered.Booking.Proposals, func(p schcp.Proposal) bool { return p.By == schcp.SideGuest && p.Equal(s.slots[1].Slot) })
	require(want(i >= 0, "the booking has no proposal for the time that was asked"))
	return move{before, offered, offered.Booking.Proposals[i]}
}

func unmoved(before, after schcp.BookingResponse) error {
	return differs("the booking, which should be as it was,", []term{
		{"start or end", after.Booking.Equal(before.Booking.Slot)},
		{"contract", after.Contract == before.Contract},
		{"sequence", after.Booking.Sequence == before.Booking.Sequence},
	})
}

func (s *schcpRun) changeOffer() error {
	m := s.newMove()
	// Its time is given back, so that the next check starts as this one did.
	defer s.send(m.answer(s.guest, schcp.ProposalResponse{}))
	first, err := schcp.UnverifiedOffer(m.before.Contract)
	skipIf(err != nil || s.signedByHost(m.before.Contract, schcp.TypeOffer) != nil, "needs a sound offer for the booking")
	offer, err := schcp.UnverifiedOffer(m.Offer)
	change := cmp.Or(offer.Change, &schcp.Change{})
	return cmp.Or(err, s.signedByHost(m.Offer, schcp.TypeOffer), unmoved(m.before, m.offered), differs("the change offer", []term{
		{"principal", offer.Principal == s.guest.principal},
		{"slot", offer.Slot.Equal(m.Slot)},
		{"retention", offer.Retention == first.Retention},
		{"change.booking_id", change.BookingID == m.before.Booking.ID},
		{"change.from", change.From.Equal(m.before.Booking.Slot)},
	}))
}

func (s *schcpRun) declineChange() error {
	m := s.newMove()
	after := decoded[schcp.BookingResponse](s.send(m.answer(s.guest, schcp.ProposalResponse{})), http.StatusOK)
	open := slices.ContainsFunc(after.Booking.Proposals, func(p schcp.Proposal) bool { return p.ID == m.ID })
	return cmp.Or(unmoved(m.before, after), want(!open, "the proposal is still open"), s.contest(s.slots[1]).free())
}

func (s *schcpRun) acceptChange() error {
	m := s.newMove()
	closed := s.mandate(closedOn(m.Offer))
	accept := m.answer(s.guest, schcp.ProposalResponse{Accept: true, OfferHash: schcp.Hash(m.Offer)}).under(closed)
	after := decoded[schcp.BookingResponse](s.send(accept), http.StatusOK)
	if i := slices.IndexFunc(after.Booking.Proposals, func(p schcp.Proposal) bool { return p.ID == m.ID && p.AwaitingHost }); i >= 0 {
		waiting := after.Booking.Proposals[i]
		return cmp.Or(want(s.approves(), "the move waits for a host that confirms at once"), unmoved(m.before, after),
			want(!waiting.ExpiresAt.After(after.Booking.Start), "the move waits past the booking's start"),
			consentIs(*cmp.Or(waiting.Consent, &schcp.Consent{}), closed))
	}
	require(cmp.Or(differs("the moved booking", []term{
		{"start or end", after.Booking.Equal(m.Slot)},
		{"contract", after.Contract == m.Offer},
		{"sequence", after.Booking.Sequence == m.before.Booking.Sequence+1},
		{"status", !s.approves() || after.Booking.Answer != nil || after.Booking.Status == schcp.StatusPendingHost},
	}), s.freshReceipt(after)))
	return consentIs(must(schcp.UnverifiedReceipt(after.Receipt)).Consent, closed)
}

func (s *schcpRun) cancelFree() error {
	before := s.liveBooking()
	after := decoded[schcp.BookingResponse](s.send(s.guest.cancel(before.Booking.ID)), http.StatusOK)
	return cmp.Or(differs("the cancelled booking", []term{
		{"status", after.Booking.Status == schcp.StatusCancelled},
		{"cancelled_by", after.Booking.CancelledBy == schcp.SideGuest},
		{"sequence", after.Booking.Sequence == before.Booking.Sequence+1},
	}), s.staysCancelled(), s.freshReceipt(after))
}

func (s *schcpRun) staysCancelled() error {
	var now schcp.BookingResponse
	r := s.send(s.guest.read(route("bookings", s.booked.Booking.ID)))
	// A host that keeps no records has erased it already.
	if r.code() == schcp.CodeNotFound && cmp.Or(s.service.Retention, s.discovery.Policies.Retention).Days() == 0 {
		return nil
	}
	err := r.into(http.StatusOK, &now)
	return cmp.Or(err, want(now.Booking.Status == schcp.StatusCancelled, "it then reads as %s", now.Booking.Status))
}

func (s *schcpRun) joinWaitlist(from time.Time, length time.Duration) reply {
	query := s.query(s.service, from)
	return s.send(s.guest.post("/waitlist", schcp.WaitlistRequest{
		Service: query.Service, From: query.From, To: query.From.Add(length),
		Resource: query.Resource, PartySize: query.PartySize, Duration: query.Duration, Place: placeFor(s.service),
	}))
}

func (s *schcpRun) waitlistChecks() []check {
	g := s.guest
	join := func(length time.Duration) reply { return s.joinWaitlist(s.slots[0].Start, length) }
	return []check{
		{"waitlist.entry", "A guest can join the waitlist, read the entry and leave; nobody else can.", "hold.create", func() error {
			s.needsCapability(schcp.CapabilityWaitlist)
			r := join(s.shortest() + 2*time.Hour)
			// The capability is the host's, and discovery does not say which services have it.
			skipIf(r.code() == schcp.CodeInvalidRequest && len(s.discovery.Services) > 1, "this service may have no waitlist: %v", r)
			other, path := s.newGuest(), route("waitlist", decoded[schcp.WaitlistEntry](r, http.StatusCreated).ID)
			require(s.notFound(other.read(path), other.delete(path)))
			entry := decoded[schcp.WaitlistEntry](s.send(g.read(path)), http.StatusOK)
			left := decoded[schcp.WaitlistEntry](s.send(g.delete(path)), http.StatusOK)
			return cmp.Or(want(entry.Status == schcp.WaitlistWaiting || entry.Status == schcp.WaitlistOffered, "a new entry is %s", entry.Status),
				want(left.Status == schcp.WaitlistLeft, "an entry that was left is %s", left.Status))
		}},
		{"waitlist.window", "A window shorter than the appointment is refused.", "waitlist.entry", func() error {
			skipIf(s.service.Duration.Open, "the service is open-ended")
			return join(s.shortest()/2).refused(schcp.CodeInvalidRequest, schcp.ReasonWindowTooShort)
		}},
	}
}
