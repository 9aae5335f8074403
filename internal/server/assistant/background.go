package assistant

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// What waits for someone is looked at every quickRound; what is settled, every slowRound.
	quickRound = 15 * time.Second
	slowRound  = 5 * time.Minute
	atOnce     = 8
)

// A chore is one part of the background work. If thorough, it also reads what is settled.
type chore func(ctx context.Context, thorough bool) error

func (a *Assistant) chores() []chore {
	return []chore{a.runErrands, a.runMeetings, a.watchBookings, a.watchUnsigned}
}

// CatchUp does once what Run does again and again.
func (a *Assistant) CatchUp(ctx context.Context) (err error) {
	for _, do := range a.chores() {
		err = errors.Join(err, do(ctx, true))
	}
	return err
}

// Run finishes and watches what the agent has begun, until ctx ends. It acts as
// soon as the person answers a request, and needs no key of theirs.
func (a *Assistant) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	// Each chore runs by itself, so that a silent host does not delay an approval.
	var bells []chan struct{}
	for _, do := range a.chores() {
		bell := make(chan struct{}, 1)
		bells = append(bells, bell)
		running.Go(func() { a.repeat(ctx, do, bell) })
	}
	for cursor := ""; ctx.Err() == nil; {
		updates, err := a.app.Updates(ctx, cursor)
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
			continue
		}
		if updates.Cursor == cursor {
			continue
		}
		cursor = updates.Cursor
		for _, bell := range bells {
			select {
			case bell <- struct{}{}:
			default:
			}
		}
	}
}

func (a *Assistant) repeat(ctx context.Context, do chore, bell <-chan struct{}) {
	ticker := time.NewTicker(quickRound)
	defer ticker.Stop()
	var lastThorough time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-bell:
		case <-ticker.C:
		}
		// By the wall clock, which runs on while the computer sleeps.
		now := a.app.Now().Round(0)
		thorough := now.Sub(lastThorough).Abs() >= slowRound
		if thorough {
			lastThorough = now
		}
		// Other errors name hosts and people, and the tools report them.
		if _, ours := errors.AsType[*fs.PathError](do(ctx, thorough)); ours {
			a.log.Error("cannot read or write the agent's journal", "folder", a.dir)
		}
	}
}

// each does something for all items side by side, and returns their errors in order.
func each[T any](items []T, do func(i int, item T) error) []error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = do(i, item)
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

func (a *Assistant) runErrands(ctx context.Context, thorough bool) error {
	if thorough {
		a.errands.prune(a.sure())
	}
	if err := a.errands.reopen(a.app.Now()); err != nil {
		return err
	}
	open := a.errands.all((*errand).open)
	if len(open) == 0 {
		return nil
	}
	s := a.begin(ctx)
	if s.unknown != nil {
		return nil // An agent that the person has withdrawn does nothing more.
	}
	return errors.Join(each(open, func(_ int, e *errand) error { return s.refresh(ctx, e) })...)
}

// refresh advances an errand, from where the journal has it once it is the host's turn.
func (s *session) refresh(ctx context.Context, e *errand) error {
	defer s.hostTurns.take(e.Host)()
	s.reload(e)
	return s.advance(ctx, e)
}

func (s *session) reload(e *errand) {
	if latest := s.errands.get(e.ID); latest != nil {
		*e = *latest
	}
}

// watchBookings keeps the key app's record of the person's bookings current. It
// reads each host once after a start, which is how a restored folder finds its
// bookings, and from then on those at which the person is expected.
func (a *Assistant) watchBookings(ctx context.Context, thorough bool) error {
	s := a.begin(ctx)
	if s.person.Standing == "" {
		return nil
	}
	expected := map[string]bool{}
	if thorough {
		busy, err := s.app.Busy(ctx, s.now, s.now.AddDate(1, 0, 0))
		if err != nil {
			return err
		}
		for _, span := range busy.Spans {
			expected[span.Host] = true
		}
	}
	due := slices.DeleteFunc(slices.Clone(s.person.Hosts), func(url string) bool {
		_, id, _ := agent.Origin(url)
		complete, tried := s.visited.GetIfPresent(id)
		return tried && (!thorough || complete && !expected[id])
	})
	return errors.Join(each(due, func(_ int, url string) error {
		_, id, _ := agent.Origin(url)
		s.visited.Set(id, true)
		bookings, err := s.bookingsAt(ctx, url)
		if errors.Is(err, agent.ErrNoAnswer) {
			s.visited.Set(id, false)
		}
		for _, b := range bookings {
			if err := s.remindToReconfirm(ctx, url, b); err != nil {
				return err
			}
		}
		return nil
	})...)
}

func (s *session) bookingsAt(ctx context.Context, url string) ([]*agent.Booking, error) {
	host, err := s.client.Discover(ctx, url)
	if err != nil {
		return nil, err
	}
	bookings, err := host.Bookings(ctx)
	for _, b := range bookings {
		s.record(ctx, b)
	}
	return bookings, err
}

func (s *session) mustReconfirm(b *agent.Booking) bool {
	due := b.Reconfirm
	return b.Status == schcp.StatusConfirmed && due != nil && due.ReconfirmedAt.IsZero() && s.now.Before(due.Deadline)
}

// remindToReconfirm asks the person whether they are still coming, in the last two
// days in which they can say so. Only they know, so no limits answer for them.
func (s *session) remindToReconfirm(ctx context.Context, url string, b *agent.Booking) error {
	if !s.mustReconfirm(b) || s.now.Before(b.Reconfirm.OpensAt) || b.Reconfirm.Deadline.Sub(s.now) > 48*time.Hour {
		return nil
	}
	defer s.hostTurns.take(url)()
	if s.errands.last(func(e *errand) bool {
		return about(url, b.ID)(e) && (e.open() || e.Kind == kindReconfirm && e.Stage != stageLapsed && e.Offer.JWS == b.Offer.JWS)
	}) != nil {
		return nil
	}
	return s.start(ctx, s.errandOn(kindReconfirm, stageAsking, url, b))
}
