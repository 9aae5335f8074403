package guest

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// WindUp calls off the meetings that the person organizes, and gives up their holds and their places on
// waitlists. It reports whether everyone has been told. If not, it can be called again.
func (g *Guest) WindUp(ctx context.Context, message string) (told bool, err error) {
	s := g.Begin(ctx)
	errands, err := s.Errands(ctx, Summary.Open)
	if err != nil {
		return false, err
	}
	failures := Each(errands, func(_ int, e *Errand) error {
		if e.Meeting != nil {
			return s.endMeeting(ctx, e.Meeting, message)
		}
		if e.Gathering != nil {
			return s.CallOffGathering(outbound.WithPatience(ctx, roundPatience), e, message)
		}
		return s.Drop(outbound.WithPatience(ctx, roundPatience), e)
	})
	if err := errors.Join(failures...); errors.Is(err, person.ErrStorage) {
		return false, err
	}
	errands, err = s.Errands(ctx, Summary.Open)
	return err == nil && len(errands) == 0, err
}

func (s *Session) endMeeting(ctx context.Context, m *agent.Meeting, message string) error {
	planner := s.planner(ctx)
	planner.Patience = roundPatience
	_, err := planner.Cancel(ctx, m.ID, message)
	return err
}
