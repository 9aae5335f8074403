package assistant

import (
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A wish is a place on a waitlist.
type wish struct {
	Asked   schcp.WaitlistRequest `json:"asked"`
	EntryID string                `json:"entry_id,omitzero"`
	What    string                `json:"what"`
	When    string                `json:"when"`
}

type waitlistArguments struct {
	ServiceArguments
	RangeArguments
	PlaceArguments
}

// unbroken turns a period into one stretch of time, which is all that a waitlist or a mandate can name.
func unbroken(p when.Period) (when.Period, error) {
	if p.Hours == (when.Hours{}) {
		return p, nil
	}
	if p.To.After(p.From.AddDate(0, 0, 1)) || p.Hours.To <= p.Hours.From {
		return p, errors.New("this takes one unbroken range, not some hours of several days: give from and to")
	}
	year, month, day := p.From.Date()
	at := func(clock time.Duration) time.Time {
		return time.Date(year, month, day, 0, int(clock/time.Minute), 0, 0, p.From.Location())
	}
	return when.Period{From: at(p.Hours.From), To: at(p.Hours.To)}, nil
}

func (s *session) joinWaitlist(ctx context.Context, in waitlistArguments) (*report, error) {
	host, err := s.visit(ctx, in.Host)
	if err != nil {
		return nil, err
	}
	if !host.Has(schcp.CapabilityWaitlist) {
		return nil, refuse("This host keeps no waitlist.", "Tell the user, and try other days with find_slots.")
	}
	chosen, err := in.at(host.Discovery)
	if err != nil {
		return nil, err
	}
	period, err := in.period(Daily{}, s.now, host.Zone)
	if err == nil {
		period, err = unbroken(period)
	}
	if err != nil {
		return nil, err
	}
	ask := schcp.WaitlistRequest{
		Service: chosen.Service.ID, From: period.From, To: period.To, Resource: chosen.Resource,
		PartySize: chosen.Party, Duration: schcp.Duration(chosen.Duration), Place: choice.Place(in.place()),
	}
	if _, err := schcp.Encode(&ask); err != nil {
		return nil, badArgument(err)
	}
	defer s.hostTurns.take(host.URL)()
	// A range that begins now begins a little later each time that it is asked for.
	e := s.errands.last(func(e *errand) bool {
		if e.Wish == nil || e.Host != host.URL || !e.open() && (e.Stage != stageDone || s.now.Sub(e.Changed) > time.Hour) {
			return false
		}
		was := e.Wish.Asked
		return was.Service == ask.Service && was.Resource == ask.Resource && was.PartySize == ask.PartySize && was.Duration == ask.Duration &&
			was.To.Equal(ask.To) && (was.From.Equal(ask.From) || !was.From.After(s.now) && !ask.From.After(s.now))
	})
	if e == nil {
		e = s.newErrand(kindWaitlist, stageQueued, host.URL)
		e.Wish = &wish{Asked: ask, What: subject(chosen.Service.Name, resourceName(chosen), chosen.Party, placeOf(host)), When: periodWords(period)}
		entry, err := host.JoinWaitlist(ctx, ask)
		if err != nil {
			return nil, err
		}
		e.Wish.EntryID = entry.ID
	}
	if err := s.start(ctx, e); err != nil {
		return nil, err
	}
	return s.reportErrand(ctx, e)
}

// checkQueue takes up a time that has come free, as if it had been held and confirmed.
func (s *session) checkQueue(ctx context.Context, e *errand) error {
	if s.person.Standing == "" {
		return &problem{What: "Pencil cannot watch the waitlist until the user renews its permission in their key app.", cause: agent.ErrNoAnswer}
	}
	host, err := s.revisit(ctx, e.Host)
	if err != nil {
		return err
	}
	entry, err := host.WaitlistEntry(ctx, e.Wish.EntryID)
	switch {
	case agent.IsNotFound(err):
		e.Stage = stageLapsed
	case err != nil:
		return err
	case entry.Status == schcp.WaitlistBooked:
		e.Stage = stageDropped
	case entry.Offered != nil:
		e.Stage, e.Offer = stageBegun, entry.Offered.Offer
		// Nobody is here to notice a clash, so the person decides, whatever their limits.
		if clash, _ := s.clashWords(ctx, e.Offer.Terms.Slot); clash != "" {
			e.Stage, e.Differences = stageAsking, []string{clash}
		}
	case entry.Status != schcp.WaitlistWaiting:
		e.Stage = stageLapsed
	}
	return nil
}
