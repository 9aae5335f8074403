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
	ReplyArguments
}

// stretches splits a period into runs of time without a gap.
func stretches(p when.Period) (all []when.Period) {
	if p.Hours == (when.Hours{}) && p.Weekdays == 0 {
		return []when.Period{p}
	}
	if p.Hours.To <= p.Hours.From {
		p.Hours.To += 24 * time.Hour
	}
	for day := 0; ; day++ {
		at := func(clock time.Duration) time.Time {
			return time.Date(p.From.Year(), p.From.Month(), p.From.Day()+day, 0, int(clock/time.Minute), 0, 0, p.From.Location())
		}
		from, to := at(p.Hours.From), at(p.Hours.To)
		if !from.Before(p.To) {
			return all
		}
		if from.Before(p.From) {
			from = p.From
		}
		if from.Before(to) && p.Contains(from) {
			all = append(all, when.Period{From: from, To: to})
		}
	}
}

// unbroken turns a period into one stretch of time, which is all that a waitlist or a mandate can name.
func unbroken(p when.Period) (when.Period, error) {
	if all := stretches(p); len(all) == 1 {
		return all[0], nil
	}
	return p, errors.New("this takes one unbroken range that is still to come, not some hours of several days: give from and to")
}

func (s *session) joinWaitlist(ctx context.Context, in waitlistArguments) (*report, error) {
	host, chosen, err := s.choose(ctx, in.ServiceArguments)
	if err != nil {
		return nil, err
	}
	period, err := s.period(in.RangeArguments, Daily{}, host.Zone)
	if err == nil {
		period, err = unbroken(period)
	}
	if err != nil {
		return nil, err
	}
	intake, err := s.ReadIntake(guest.Intake{For: in.For, Replies: in.Replies}, chosen.Service.Questions)
	if err != nil {
		return nil, err
	}
	what := subject(chosen.Name(), chosen.ResourceName(), chosen.Party, forWords(intake.For)+placeOf(host))
	e, err := s.JoinWaitlist(ctx, host, guest.Wish{Asked: chosen.Waitlist(period.From, period.To, in.place()), What: what, When: periodWords(period)}, intake)
	if schcp.ReasonOf(err) == schcp.ReasonClosed {
		return nil, s.shortageOf(ctx, vacancy{host: host, chosen: chosen, period: period}, new(freeTimes)).refusal("The user is NOT on the waitlist.")
	}
	if err != nil {
		return nil, err
	}
	return s.reportErrand(ctx, e)
}
