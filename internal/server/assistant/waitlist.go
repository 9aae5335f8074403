package assistant

import (
	"context"
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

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
	host, chosen, err := s.choose(ctx, in.ServiceArguments)
	if err != nil {
		return nil, err
	}
	period, err := in.period(Daily{}, s.Now, host.Zone)
	if err == nil {
		period, err = unbroken(period)
	}
	if err != nil {
		return nil, err
	}
	ask := schcp.WaitlistRequest{
		Service: chosen.Service.ID, From: period.From, To: period.To, Resource: chosen.Resource,
		PartySize: chosen.Party, Duration: schcp.Duration(chosen.Duration), Place: guest.PlaceOf(in.place()),
	}
	what := subject(chosen.Service.Name, chosen.ResourceName(), chosen.Party, placeOf(host))
	e, err := s.JoinWaitlist(ctx, host, guest.Wish{Asked: ask, What: what, When: periodWords(period)})
	if err != nil {
		return nil, err
	}
	return s.reportErrand(ctx, e)
}
