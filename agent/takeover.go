package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// This file is for a meeting that a planner on another journal has carried, or still
// carries, as after a backup was restored. The calendars then know more than the record.

// TakeOver gives the planner a say in a meeting: any signed revision of its contract,
// and a mandate for the planner's own key. The meeting need not be in the journal.
// Nothing is sent until the next [Planner.Finish] or [Planner.Cancel]. If a passkey signed
// the mandate, the calendars are discovered, and one that would not take it gives [ErrNoDevices].
func (p *Planner) TakeOver(approval Approval) (*Meeting, error) {
	contract, err := schcp.VerifyMeeting(approval.Contract)
	if err != nil {
		return nil, err
	}
	claims := contract.Claims()
	mandate, err := schcp.VerifyMandate(approval.Mandate)
	if err != nil {
		return nil, err
	}
	if mandate.Principal() != claims.Issuer || mandate.HeldBy(p.Client.Key.Public()) != nil {
		return nil, errors.New("the mandate is not the organizer's for this planner's key")
	}
	unlock, err := p.Journal.Lock(claims.MeetingID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	m, err := p.Journal.Load(claims.MeetingID)
	switch {
	case errors.Is(err, ErrNoMeeting):
		m, err = meetingOf(contract, nil)
	case err != nil:
	case slices.Contains(m.Mandates, approval.Mandate):
		return m, nil
	case m.Done():
		m, err = meetingOf(contract, m.Mandates)
	}
	if err != nil {
		return nil, err
	}
	if mandate.Grant() != nil {
		if err := p.checkPasskeyTaken(context.Background(), m); err != nil {
			return nil, err
		}
	}
	m.Mandates, m.Until, m.Behind = append(m.Mandates, approval.Mandate), later(m.Until, mandate.Expires()), true
	return m, (&run{Planner: p, m: m}).save()
}

func later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// meetingOf is a record that has only what a contract says.
func meetingOf(contract *schcp.VerifiedMeeting, mandates []string) (*Meeting, error) {
	claims := contract.Claims()
	m := &Meeting{
		ID: claims.MeetingID, Stage: StageAnswers, Standing: revisionOf(contract), Signed: claims.Revision, SignedHash: contract.Hash(), Mandates: mandates,
		Invitation: Invitation{ID: claims.MeetingID, Title: claims.Title, Slot: claims.Slot, Place: claims.Place, Attendees: claims.Attendees, Answers: claims.Answers},
	}
	for _, entry := range claims.Members {
		url, _, err := Origin(entry.Host)
		if err != nil {
			return nil, err
		}
		member := Member{URL: url, Service: entry.Service, Name: entry.Name, Principal: entry.Principal, Answers: entry.Answers}
		m.Invitation.Members = append(m.Invitation.Members, member)
		m.Seats = append(m.Seats, Seat{Member: member, HostID: entry.Host, Business: entry.Business, Own: entry.Principal == claims.Issuer})
	}
	return m, nil
}

func revisionOf(contract *schcp.VerifiedMeeting) *Revision {
	claims := contract.Claims()
	return &Revision{
		Key: contract.Hash(), Began: claims.IssuedAt.Time(), Title: claims.Title, Slot: claims.Slot, Place: claims.Place, AnswerBy: claims.Expires.Time(),
		Offers: slices.Repeat([]SeatOffer{{None: true}}, len(claims.Members)), Draft: &Draft{Contract: claims}, Contract: contract.JWS(),
	}
}

// standsOn returns the revision that a booking stands on, or nil.
func (b *Booking) standsOn() *Revision {
	contract, err := schcp.VerifyMeeting(b.Contract)
	if err != nil {
		return nil
	}
	return revisionOf(contract)
}

// MayAct reports whether the meeting's latest mandate lets a key act on every booking, and at these times.
func (m *Meeting) MayAct(key schcp.PublicKey, slots ...schcp.Slot) bool {
	if len(m.Mandates) == 0 {
		return false
	}
	mandate, err := schcp.VerifyMandate(m.Mandates[len(m.Mandates)-1])
	if err != nil || mandate.HeldBy(key) != nil {
		return false
	}
	for _, seat := range m.seats(hasBooking) {
		slots = append(slots, seat.Booking.Slot)
	}
	window, limited := mandate.Window()
	return !limited || !slices.ContainsFunc(slots, func(slot schcp.Slot) bool { return !window.Covers(slot) })
}

func hasBooking(s *Seat) bool { return s.Booking != nil }

// findBooking looks for a seat's booking whose id the record lacks.
func (r *run) findBooking(ctx context.Context, v visit) error {
	bookings, err := v.holding.Bookings(ctx)
	if definite(err) {
		bookings, err = v.meeting.Bookings(ctx)
	}
	if err != nil {
		return noAnswer{err}
	}
	if service, offered := v.holding.Service(v.Service); offered {
		v.TakesPlace = takesPlace(service)
	}
	if i := slices.IndexFunc(bookings, func(b *Booking) bool { return b.Meeting != nil && b.Meeting.MeetingID == r.m.ID }); i >= 0 {
		v.Booking = bookings[i]
	}
	return nil
}

// meetingState is zero for a seat without a booking.
func (s *Seat) meetingState() schcp.MeetingState {
	if s.Booking == nil || s.Booking.Meeting == nil {
		return schcp.MeetingState{}
	}
	return *s.Booking.Meeting
}

// overtaken reports whether the calendars show a step that this record has not taken.
func (m *Meeting) overtaken() bool {
	unknown := func(revision int, hash string) bool {
		is := func(r *Revision) bool { return r != nil && r.Hash() == hash }
		return hash != "" && revision >= m.Signed && hash != m.SignedHash && !is(m.Standing) && !is(m.Proposed)
	}
	moved := m.seats(func(s *Seat) bool {
		state := s.meetingState()
		return unknown(state.Revision, state.ContractHash) || m.Stage == StageSending && s.committed(m.Proposed)
	})
	asked := m.seats(func(s *Seat) bool {
		pending := s.meetingState().PendingRevision
		return pending != nil && unknown(pending.Revision, pending.ContractHash)
	})
	return len(moved) > 0 || len(asked) == len(m.Seats)
}

// catchUp brings the record in line with the calendars, which have just been read.
// It reports whether enough is known to take a step.
func (m *Meeting) catchUp() bool {
	overtaken := m.overtaken()
	missing := m.seats(func(s *Seat) bool { return s.Booking == nil })
	m.Behind = m.Behind || overtaken
	switch {
	case !m.Behind:
	case !m.allRead():
		return false
	case len(missing) == 0:
		if overtaken || m.Proposed == nil {
			m.rebuild(overtaken)
		}
		m.Behind = false
	case overtaken || m.Standing != nil:
		// The other planner may still be sending it, unless it has been confirmed somewhere.
		for _, seat := range missing {
			seat.Gone = len(m.seats((*Seat).happens)) > 0
		}
		return false
	}
	// A revision that came to nothing has used its number up all the same.
	for _, seat := range m.seats(hasBooking) {
		if pending := seat.meetingState().PendingRevision; pending != nil && pending.Revision > m.Signed {
			m.Signed, m.SignedHash = pending.Revision, seat.Booking.ContractHash
		}
		if dropped := seat.Booking.DeclinedChange; dropped != nil && dropped.Revision > m.Signed {
			m.Signed, m.SignedHash = dropped.Revision, seat.Booking.ContractHash
		}
	}
	return true
}

// rebuild takes the revisions and the stage from the bookings, of which every seat has one.
func (m *Meeting) rebuild(overtaken bool) {
	byRevision := func(a, b *Seat) int { return cmp.Compare(a.meetingState().Revision, b.meetingState().Revision) }
	oldest, newest := slices.MinFunc(m.seats(everySeat), byRevision), slices.MaxFunc(m.seats(everySeat), byRevision)
	standing, next := oldest.Booking.standsOn(), newest.Booking.standsOn()
	if standing == nil || next == nil {
		return
	}
	if overtaken {
		m.Verdict.Failure, m.SplitBy = nil, nil
	}
	if pending := oldest.meetingState().PendingRevision; pending != nil && next.Hash() == standing.Hash() {
		next.Contract, next.ContractHash, next.Draft.Contract.Revision = "", pending.ContractHash, pending.Revision
		next.Slot, next.Place, next.AnswerBy = pending.Slot, pending.Place, pending.ExpiresAt
	}
	unasked := m.seats(func(s *Seat) bool {
		asked, _, _ := s.answer(next)
		return !asked
	})
	m.Standing, m.Proposed, m.Final = standing, nil, len(m.seats((*Seat).happens)) == len(m.Seats)
	switch revised := next.Hash() != standing.Hash(); {
	case revised && len(unasked) == 0:
		m.Proposed, m.Stage = next, StageAnswers
	case m.Final:
		m.Stage = StageWatching
	case revised && next.Contract != "":
		m.Proposed, m.Stage = next, StageSending
	default:
		m.Stage = StageAnswers
	}
	// One that only some calendars have before them stays unknown, to be taken up once all have.
	if number := next.Draft.Contract.Revision; number >= m.Signed && (next.Contract != "" || m.Proposed != nil) {
		m.Signed, m.SignedHash = number, next.Hash()
	}
	m.Until = later(m.Until, later(EndOf(standing.Slot), EndOf(next.Slot)))
}
