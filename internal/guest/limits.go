package guest

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// AskForLimits asks the person to sign limits within which the agent books unasked.
// Asking again for the same finds the first errand, since limits that are signed
// twice would allow twice as much.
func (s *Session) AskForLimits(ctx context.Context, limits schcp.Constraints) (*Errand, error) {
	if err := s.MayHold(); err != nil {
		return nil, err
	}
	unlock, err := s.lock(lockHost, "")
	if err != nil {
		return nil, err
	}
	defer unlock()
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Kind == KindLimits && (e.Open() || s.justDone(e)) })
	if err != nil {
		return nil, err
	}
	earlier := last(errands, func(e *Errand) bool {
		inForce := slices.ContainsFunc(s.Mandates.Limits, func(l person.Limit) bool { return l.Mandate == e.Mandate })
		return sameLimits(*e.Limits, limits, s.Now) && (e.Open() || inForce)
	})
	if earlier != nil {
		return earlier, s.advance(ctx, earlier)
	}
	e := s.newErrand(KindLimits, StageAsking, "")
	e.Limits = &limits
	return e, s.start(ctx, e)
}

func sameLimits(a, b schcp.Constraints, now time.Time) bool {
	first, second := *a.Window, *b.Window
	a.Window, b.Window = nil, nil
	return reflect.DeepEqual(a, b) && sameRange(first, second, now)
}
