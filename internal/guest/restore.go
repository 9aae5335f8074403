package guest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A restored journal is old, names a key that this folder lacks, and may be shared
// with a computer that still runs. So nothing in it is acted on until its hosts have been read.

// BackUp implements person.OwnAgent. It leaves out what has ended and what nobody has approved, but for meetings and waitlists.
func (g *Guest) BackUp(ctx context.Context, to document.Scope) error {
	errands, err := g.Errands(ctx, func(e Summary) bool { return isMeeting(e) || e.Open() && e.Kind != KindLimits })
	if err != nil {
		return err
	}
	for _, e := range errands {
		if e.Stage == StageAsking && e.Request != nil {
			request, err := g.Person.Request(ctx, e.Request.ID)
			if err != nil && !errors.Is(err, person.ErrNoRequest) {
				return err
			}
			if request.Status == keyapi.Approved {
				e.Stage, e.Request = StageSending, requestOf(request)
			}
		}
		switch {
		case e.Meeting != nil:
			e.Meeting.Behind = e.Open()
		case e.Stage == StageSending:
			// Some of a batch may have arrived, so each is asked for by itself.
			e.Restored, e.Mandate, e.Part = true, "", 0
		case e.Stage != StageQueued && !e.FollowsLinks():
			continue
		}
		if err := journal.Put(ctx, to, e); err != nil {
			return err
		}
	}
	left, err := callOffs.All(ctx, g.Person.Read(), time.Time{})
	for _, c := range left {
		err = errors.Join(err, callOffs.Put(ctx, to, c.ID, callOff{ID: c.ID, Message: c.Message}, time.Time{}))
	}
	return err
}

// UnderWay implements person.OwnAgent. What is final is found again at its hosts, and a booking is sent within moments.
func (g *Guest) UnderWay(ctx context.Context) (ids []string, err error) {
	errands, err := g.Errands(ctx, func(e Summary) bool { return e.Stage == StageQueued || e.Stage == StagePlanning })
	for _, e := range errands {
		if m := e.Meeting; m == nil || m.Signed > 0 && m.Verdict.State != agent.StateOff {
			ids = append(ids, e.ID)
		}
	}
	return ids, err
}

// Resume implements person.OwnAgent. For each meeting that is still to come, it has the
// person's key give this agent the say that the old one had.
func (g *Guest) Resume(ctx context.Context, presence person.Presence) error {
	s := g.Begin(ctx)
	meetings, err := s.organized(ctx)
	err = errors.Join(err, g.forgetWatches(ctx))
	for _, meeting := range meetings {
		if meeting.open {
			err = errors.Join(err, s.resume(ctx, meeting.Organized, presence))
		}
	}
	return err
}

func (s *Session) resume(ctx context.Context, meeting person.Organized, presence person.Presence) error {
	consent, err := s.Person.ReviewResuming(ctx, meeting)
	if errors.Is(err, person.ErrLapsed) {
		return nil
	}
	if err != nil {
		return err
	}
	result, err := s.Person.Approve(ctx, consent, presence)
	if err != nil {
		return err
	}
	return s.TakeOver(ctx, agent.Approval{Contract: meeting.Contract, Mandate: result.Signature.Mandate})
}

// TakeOver implements person.OwnAgent.
func (g *Guest) TakeOver(ctx context.Context, approval agent.Approval) error {
	_, err := g.Begin(ctx).planner(ctx).TakeOver(approval)
	return err
}

// Organizing implements person.OwnAgent.
func (g *Guest) Organizing(ctx context.Context, kept []person.Booking) (open []person.Organized, err error) {
	meetings, err := g.Begin(ctx).organizedAmong(ctx, kept)
	for _, id := range slices.Sorted(maps.Keys(meetings)) {
		if meetings[id].open {
			open = append(open, meetings[id].Organized)
		}
	}
	return open, err
}

// organized is what the journal and the kept bookings know of a meeting.
type organized struct {
	person.Organized
	revision int
	// open says that something may be left to do, on some calendar.
	open bool
}

// organized finds the meetings that the person has signed and that are not over, by id.
// It reads their own calendar first, if that answers soon.
func (s *Session) organized(ctx context.Context) (map[string]*organized, error) {
	const patience = 3 * time.Second
	if s.Profile.Calendar != "" {
		reading, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if _, err := (schcpProtocol{s}).list(reading, s.Profile.Calendar); errors.Is(err, person.ErrStorage) {
			return nil, err
		}
	}
	kept, err := s.Person.Bookings(ctx, func(e person.Entry) bool { return e.Meeting != "" && e.Receipt != "" })
	if err != nil {
		return nil, err
	}
	return s.organizedAmong(ctx, kept)
}

func (s *Session) organizedAmong(ctx context.Context, kept []person.Booking) (map[string]*organized, error) {
	all := map[string]*organized{}
	add := func(signed string, open bool, slots ...schcp.Slot) {
		contract, err := schcp.VerifyMeeting(signed)
		if err != nil || !slices.ContainsFunc(slots, func(slot schcp.Slot) bool { return s.Now.Before(agent.EndOf(slot)) }) {
			return
		}
		claims := contract.Claims()
		if all[claims.MeetingID] == nil {
			all[claims.MeetingID] = new(organized)
		}
		meeting := all[claims.MeetingID]
		meeting.Slots, meeting.open = append(meeting.Slots, slots...), meeting.open || open
		if claims.Revision > meeting.revision {
			meeting.Contract, meeting.revision = signed, claims.Revision
		}
	}
	for _, part := range kept {
		if b := part.Current(); b != nil && b.Meeting != nil {
			add(b.Contract, b.Status.Live(), person.SlotsOf(b)...)
		}
	}
	errands, err := s.Errands(ctx, func(e Summary) bool { return isMeeting(e) && e.Open() })
	for _, e := range errands {
		terms, latest := Terms(e.Meeting), e.Meeting.Latest()
		if latest.Hash() == "" {
			latest = terms
		}
		add(terms.Contract, true, terms.Slot, latest.Slot)
	}
	return all, err
}

// findAgain comes before each step of an errand from a backup, which the old computer
// may have sent at any time. It is sent from here only on a new yes.
func (s *Session) findAgain(ctx context.Context, e *Errand) error {
	// Such a business could take a second request for a second booking.
	if e.USP != nil {
		e.Stage = StageFailed
		return nil
	}
	bookings, err := schcpProtocol{s}.list(ctx, e.Host)
	if err != nil {
		return err
	}
	isOffer := func(offer agent.Offer) bool { return offer.JWS == e.Offer.JWS }
	var b *Booking
	if i := slices.IndexFunc(bookings, func(b *Booking) bool { return b.ID == e.BookingID || isOffer(b.Signed.Offer) }); i >= 0 {
		b = bookings[i]
	}
	live := b != nil && b.Status.Live()
	var arrived, outdated bool
	switch e.Kind {
	case KindCancel:
		arrived, outdated = !live, live && !isOffer(b.Signed.Offer)
	case KindReconfirm:
		arrived, outdated = live && !b.MustReconfirm(s.Now), !live || !isOffer(b.Signed.Offer)
	case KindChange:
		awaitsHost := func(p schcp.Proposal) bool { return p.AwaitingHost }
		open := live && slices.ContainsFunc(b.Signed.Changes, isOffer)
		arrived = b != nil && isOffer(b.Signed.Offer) || open && slices.ContainsFunc(b.Proposals, awaitsHost)
		outdated = !open
	default:
		arrived, outdated = b != nil, !s.Now.Before(e.Offer.Expires())
	}
	if (arrived || outdated) && e.Stage == StageAsking && e.Request != nil {
		if _, err := s.Person.WithdrawRequest(ctx, e.Request.ID); err != nil && !errors.Is(err, person.ErrNoRequest) {
			return err
		}
	}
	switch {
	case arrived && b != nil:
		e.Stage, e.BookingID = StageDone, b.ID
	case arrived:
		e.Stage = StageDone
	case outdated:
		e.Stage = StageLapsed
	case e.Stage == StageSending && e.Mandate == "":
		e.Stage, e.Request = StageAsking, nil
	}
	return nil
}
