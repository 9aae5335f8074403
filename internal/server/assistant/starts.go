package assistant

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// chooseStarts gives each wish its start.
func (s *session) chooseStarts(ctx context.Context, wishes []wish, copies int) error {
	for i := 0; i < len(wishes); {
		n := 1
		for i+n < len(wishes) && wishes[i+n].typed == "" {
			n++
		}
		if err := s.chooseRun(ctx, wishes[i:i+n], wishes[:i], copies); err != nil {
			return err
		}
		w := &wishes[i]
		if both := s.bothReadings(w.typed, w.period, w.start, w.host.Zone); both != "" {
			w.remarks = append(w.remarks, both)
		}
		if next := nextWeekday.FindString(w.typed); next != "" && sameWeek(w.start, s.Now.In(w.start.Location())) {
			w.remarks = append(w.remarks, fmt.Sprintf(`Day: %q was taken for the one in THIS week. For the one after, say "next week" and the weekday.`, next))
		}
		i += n
	}
	return nil
}

// People mean either of two days by "next Friday".
var nextWeekday = regexp.MustCompile(`(?i)\bnext (?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day|s|rs?)?\b`)

func sameWeek(a, b time.Time) bool {
	_, first := a.ISOWeek()
	_, second := b.ISOWeek()
	return first == second
}

// chooseRun finds starts for a wish and those that follow right after it, apart from the earlier ones.
func (s *session) chooseRun(ctx context.Context, run, earlier []wish, copies int) (err error) {
	lead := &run[0]
	lead.start = lead.period.From
	if !lead.period.IsInstant() {
		if lead.start, err = s.begunIn(ctx, *lead, lead.period.Contains, earlier, copies); err != nil {
			return err
		}
	}
	if lead.start.IsZero() {
		return s.chooseFreeRun(ctx, run, earlier)
	}
	for i := 1; i < len(run); i++ {
		end := run[i-1].end()
		soonAfter := func(t time.Time) bool { return !t.Before(end) && t.Sub(end) <= longestGap }
		begun, err := s.begunIn(ctx, run[i], soonAfter, nil, copies)
		if err != nil {
			return err
		}
		run[i].start = cmp.Or(begun, end)
	}
	return nil
}

// begunIn returns the start that an earlier call chose for the same wish, if one did, so that a repeat books nothing more.
func (s *session) begunIn(ctx context.Context, w wish, fits func(time.Time) bool, taken []wish, copies int) (time.Time, error) {
	errands, err := s.Errands(ctx, func(e guest.Summary) bool {
		return e.Kind == guest.KindBook && e.Host == w.host.URL && (e.Open() || e.Stage == guest.StageDone && s.Now.Sub(e.Changed) < time.Hour)
	})
	if err != nil {
		return time.Time{}, err
	}
	entries, err := s.Person.Entries(ctx)
	errands = slices.DeleteFunc(errands, func(e *guest.Errand) bool {
		start := e.Held.Start
		gone := slices.ContainsFunc(entries, func(kept person.Entry) bool {
			return kept.ID == e.BookingID && (!kept.Status.Live() || !kept.Slot.Start.Equal(start))
		})
		return gone || e.Held.Service != w.chosen.Service.ID || e.Held.Resource != w.chosen.Resource || !fits(start) ||
			slices.ContainsFunc(taken, func(other wish) bool { return other.start.Equal(start) })
	})
	if len(errands) < max(copies, 1) {
		return time.Time{}, err
	}
	return errands[max(copies, 1)-1].Held.Start.In(cmp.Or(w.period.From, s.Now).Location()), err
}

func (s *session) chooseFreeRun(ctx context.Context, run, earlier []wish) (err error) {
	lead := &run[0]
	if lead.period, err = toCome(lead.period, s.Now); err != nil {
		return err
	}
	free, err := s.free(ctx, lead.vacancy)
	if err != nil {
		return err
	}
	if len(free.all) == 0 {
		return s.shortageOf(ctx, lead.vacancy, free).refusal(fmt.Sprintf("Nothing is held for %q.", clip(lead.typed)))
	}
	following := make([][]time.Time, len(run))
	for i := 1; i < len(run); i++ {
		run[i].period = when.Period{From: lead.period.From, To: lead.period.To.AddDate(0, 0, 1)}
		next, err := s.free(ctx, run[i].vacancy)
		if err != nil {
			return err
		}
		following[i] = startsOf(next.all)
	}
	// place tries the run at one start.
	place := func(start time.Time) bool {
		lead.start = start.In(lead.period.From.Location())
		for i := 1; i < len(run); i++ {
			end := run[i-1].end()
			at, _ := slices.BinarySearchFunc(following[i], end, time.Time.Compare)
			if at == len(following[i]) || following[i][at].Sub(end) > longestGap {
				return false
			}
			run[i].start = following[i][at].In(lead.start.Location())
		}
		return !slices.ContainsFunc(earlier, func(w wish) bool { return w.start.Before(run[len(run)-1].end()) && start.Before(w.end()) })
	}
	fitting := slices.DeleteFunc(free.all, func(slot schcp.FreeSlot) bool { return !place(slot.Start) })
	if len(fitting) == 0 {
		return refuse(fmt.Sprintf("Nothing is held: %q has free times, but none at which all of these fit one after another.", clip(lead.typed)), "Tell the user, and try other days or hours.")
	}
	place(lead.period.Best(startsOf(fitting)))
	lead.alsoFree = otherStarts(fitting, lead.start)
	return nil
}

// otherStarts lists the first two days of slots, unless there is only the one that was chosen.
func otherStarts(slots []schcp.FreeSlot, chosen time.Time) []string {
	if len(slots) == 1 {
		return nil
	}
	days := byDay(slots, chosen.Location())
	return days[:min(len(days), 2)]
}
