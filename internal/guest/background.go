package guest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/person"
)

const (
	// What waits for someone is looked at every quickRound; what stands, every slowRound.
	quickRound = 15 * time.Second
	slowRound  = 5 * time.Minute
	// roundPatience bounds one errand's calls, during which anyone else at that host waits.
	roundPatience = 6 * time.Second
)

// A chore is one part of the background work. If thorough, it also reads what stands.
type chore func(s *Session, ctx context.Context, thorough bool) error

var chores = []chore{(*Session).runErrands, (*Session).runMeetings, (*Session).watchBookings}

// CatchUp does once what Run does again and again.
func (g *Guest) CatchUp(ctx context.Context) (err error) {
	for _, do := range chores {
		err = errors.Join(err, g.do(ctx, do, true))
	}
	return err
}

func (g *Guest) do(ctx context.Context, do chore, thorough bool) error {
	s := g.Begin(ctx)
	if errors.Is(s.shutOut, person.ErrStorage) {
		return s.shutOut
	}
	// An agent that the person has withdrawn does nothing more.
	if s.shutOut != nil {
		return nil
	}
	return do(s, ctx, thorough)
}

// Run finishes and watches what has been begun, by any process, until ctx ends. It
// acts as soon as the person answers a request here, and needs no key of theirs.
func (g *Guest) Run(ctx context.Context) {
	var running sync.WaitGroup
	// Each chore runs by itself, so that a silent host does not delay an approval.
	for _, do := range chores {
		running.Go(func() { g.repeat(ctx, do) })
	}
	running.Wait()
}

func (g *Guest) repeat(ctx context.Context, do chore) {
	var lastThorough time.Time
	for ctx.Err() == nil {
		changed := g.Person.Changed()
		// By the wall clock, which runs on while the computer sleeps.
		now := g.Person.Now().Round(0)
		thorough := now.Sub(lastThorough).Abs() >= slowRound
		if thorough {
			lastThorough = now
		}
		g.Person.LogFailure(ctx, g.do(ctx, do, thorough))
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(quickRound):
		}
	}
}

// AdvanceAll takes every errand but the meetings as far as it can go now.
func (s *Session) AdvanceAll(ctx context.Context) error {
	// A request that lapsed under a clock that was ahead is before the person again.
	lapsedEarly := func(e Summary) bool { return e.Stage == StageLapsed && s.Now.Before(e.AnswerBy) }
	errands, err := s.Errands(ctx, func(e Summary) bool { return !isMeeting(e) && (e.Open() || lapsedEarly(e)) })
	if err != nil {
		return err
	}
	return errors.Join(Each(errands, func(_ int, e *Errand) error {
		return s.withErrand(ctx, e, func(e *Errand) error {
			ctx := outbound.WithPatience(ctx, roundPatience)
			if lapsedEarly(e.Summary) {
				e.Stage, e.AnswerBy = StageAsking, time.Time{}
				return s.start(ctx, e)
			}
			return s.advance(ctx, e)
		})
	})...)
}

func (s *Session) runErrands(ctx context.Context, thorough bool) error {
	err := s.AdvanceAll(ctx)
	if err != nil || !thorough {
		return err
	}
	return s.Person.Update(ctx, func(in document.Scope) error {
		_, err := s.prune(ctx, in)
		return err
	})
}

func (s *Session) runMeetings(ctx context.Context, thorough bool) error {
	if err := s.finishCallOffs(ctx); err != nil {
		return err
	}
	all, err := journal.List(ctx, s.Person.Read())
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(e Summary) bool { return !isMeeting(e) || !e.Open() })
	if len(all) == 0 {
		return nil
	}
	entries, err := s.Person.Entries(ctx)
	if err != nil {
		return err
	}
	due := slices.DeleteFunc(all, func(e Summary) bool {
		// A page or a tool may have read that a member has left.
		left := slices.ContainsFunc(entries, func(part person.Entry) bool { return part.Meeting == e.ID && part.Off() })
		return !s.isDue(e, thorough || left)
	})
	return errors.Join(Each(due, func(_ int, e Summary) error {
		_, err := s.Meeting(ctx, e.ID)
		return err
	})...)
}

// watchBookings keeps the person's bookings current. It reads each host once after a
// start, which is how a restored folder finds its bookings, and from then on those
// at which the person is expected.
func (s *Session) watchBookings(ctx context.Context, thorough bool) error {
	if s.MayHold() != nil {
		return nil
	}
	entries, err := s.Person.Entries(ctx)
	if err != nil {
		return err
	}
	expected := s.expectedAt(entries)
	hosts, err := s.hostsToAsk(ctx, "", entries)
	if err != nil {
		return err
	}
	due := slices.DeleteFunc(hosts, func(host Ref) bool {
		answered, asked := s.watched.Load(host)
		return asked && (!thorough || answered == true && !slices.Contains(expected, host))
	})
	return errors.Join(Each(due, func(_ int, host Ref) error {
		err := s.readHost(ctx, host, entries)
		s.watched.Store(host, !errors.Is(err, agent.ErrNoAnswer))
		if errors.Is(err, person.ErrStorage) {
			return err
		}
		return nil
	})...)
}

// remindToReconfirm asks the person whether they are still coming, in the last two
// days in which they can say so. Only they know, so no limits answer for them.
func (s *Session) remindToReconfirm(ctx context.Context, b *Booking) error {
	if !b.MustReconfirm(s.Now) || s.Now.Before(b.Reconfirm.OpensAt) || b.Reconfirm.Deadline.Sub(s.Now) > 48*time.Hour {
		return nil
	}
	unlock, err := s.lock(lockHost, b.URL)
	if err != nil {
		return err
	}
	defer unlock()
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Changes(b.URL, b.ID) })
	asked := func(e *Errand) bool {
		return e.Open() || e.Kind == KindReconfirm && e.Stage != StageLapsed && e.Offer.JWS == b.Signed.Offer.JWS
	}
	if err != nil || slices.ContainsFunc(errands, asked) {
		return err
	}
	return s.start(ctx, s.errandAbout(KindReconfirm, StageAsking, b))
}
