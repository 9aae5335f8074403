package guest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Wish is a place on a waitlist.
type Wish struct {
	Asked   schcp.WaitlistRequest `json:"asked"`
	EntryID string                `json:"entry_id,omitzero"`
	// What and When are the door's labels for it.
	What string `json:"what"`
	When string `json:"when"`
}

// sameRange allows for a range that begins now, and so a little later each time that it is asked for.
func sameRange(a, b schcp.Window, now time.Time) bool {
	return a.To.Equal(b.To) && (a.From.Equal(b.From) || !a.From.After(now) && !b.From.After(now))
}

// justDone reports whether an errand went through so lately that asking for it again is a repeat.
func (s *Session) justDone(e Summary) bool {
	return e.Stage == StageDone && s.Now.Sub(e.Changed) < time.Hour
}

// JoinWaitlist waits for a time to come free. That is then treated as if it had been held and confirmed.
func (s *Session) JoinWaitlist(ctx context.Context, at *Host, wish Wish, intake Intake) (*Errand, error) {
	ask := wish.Asked
	if !at.Has(schcp.CapabilityWaitlist) {
		return nil, cmp.Or(at.CheckSigns(), ErrNoWaitlist)
	}
	service, _ := at.Service(ask.Service)
	if err := CheckAnswered(service.Name, service.Questions, intake.Replies); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkFits(&ask), s.Use(ctx, at)); err != nil {
		return nil, err
	}
	unlock, err := s.lock(lockHost, at.URL)
	if err != nil {
		return nil, err
	}
	defer unlock()
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Kind == KindWaitlist && e.Host == at.URL && (e.Open() || s.justDone(e)) })
	if err != nil {
		return nil, err
	}
	earlier := last(errands, func(e *Errand) bool {
		was := e.Wish.Asked
		return was.Service == ask.Service && was.Resource == ask.Resource && was.PartySize == ask.PartySize && was.Duration == ask.Duration &&
			slices.Equal(was.Addons, ask.Addons) && person.SameName(e.Intake.For, intake.For) &&
			sameRange(schcp.Window{From: was.From, To: was.To}, schcp.Window{From: ask.From, To: ask.To}, s.Now)
	})
	if earlier != nil {
		return earlier, s.advance(ctx, earlier)
	}
	host, err := s.revisit(ctx, at.URL)
	if err != nil {
		return nil, err
	}
	ask.WebhookURL = s.webhookFor(ctx, at.URL)
	entry, err := host.JoinWaitlist(ctx, ask)
	if err != nil {
		return nil, err
	}
	e := s.newErrand(KindWaitlist, StageQueued, at.URL)
	e.Wish, e.Intake, wish.EntryID = &wish, intake, entry.ID
	return e, s.start(ctx, e)
}

// checkWaitlist takes up a time that has come free.
func (s *Session) checkWaitlist(ctx context.Context, e *Errand) error {
	if err := s.MayHold(); err != nil {
		return err
	}
	host, err := s.revisit(ctx, e.Host)
	if err != nil {
		return err
	}
	entry, err := host.WaitlistEntry(ctx, e.Wish.EntryID)
	switch {
	case agent.IsNotFound(err):
		e.Stage = StageLapsed
	case err != nil:
		return err
	case entry.Status == schcp.WaitlistBooked:
		e.Stage = StageDropped
	case entry.Offered != nil:
		e.Stage, e.Offer = StageBegun, entry.Offered.Offer
		e.Conflict = s.conflictOf(ctx, e)
	case entry.Status != schcp.WaitlistWaiting:
		e.Stage = StageLapsed
	}
	return nil
}

func (s *Session) leaveWaitlist(ctx context.Context, e *Errand) error {
	host, err := s.revisit(ctx, e.Host)
	if err != nil {
		return err
	}
	if err := host.LeaveWaitlist(ctx, e.Wish.EntryID); !agent.IsNotFound(err) {
		return err
	}
	return nil
}

// IsOpen tells a full host from a closed one, for a range without a free start. A host need not say.
func (s *Session) IsOpen(ctx context.Context, at *Host, query schcp.AvailabilityRequest) (open, known bool) {
	if at.OverUSP() {
		return false, false
	}
	host, err := s.revisit(ctx, at.URL)
	if err != nil {
		return false, false
	}
	open, known, err = host.Under("").IsOpen(ctx, query)
	if err != nil && slices.Contains(s.Profile.Hosts, at.URL) {
		open, known, err = host.IsOpen(ctx, query)
	}
	return open, known && err == nil
}
