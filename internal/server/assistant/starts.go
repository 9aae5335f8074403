package assistant

import (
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
	zone := lead.period.From.Location()
	fits, others := lead.period.Contains, earlier
	if lead.period.IsInstant() {
		lead.start, fits, others = lead.period.From, lead.period.From.Equal, nil
	}
	begun, err := s.begunIn(ctx, *lead, fits, others, copies)
	switch {
	case err != nil:
		return err
	case begun != nil:
		lead.take(*begun, zone)
	case lead.start.IsZero():
		return s.chooseFreeRun(ctx, run, earlier)
	}
	for i := 1; i < len(run); i++ {
		w, before := &run[i], &run[i-1]
		s.learnLength(ctx, before)
		w.start = before.end()
		if w.joins {
			w.start = before.start
		}
		begun, err := s.begunIn(ctx, *w, func(t time.Time) bool { return w.mayFollow(*before, t) }, nil, copies)
		if err != nil {
			return err
		}
		if begun != nil {
			w.take(*begun, zone)
		}
	}
	return nil
}

// learnLength asks the host for a wish's own end, which may depend on who gets it. Holding it meets any error again.
func (s *session) learnLength(ctx context.Context, w *wish) {
	if w.length != 0 {
		return
	}
	if slot, _ := s.SlotAt(ctx, w.host, w.chosen, w.start); slot != nil {
		w.take(slot.Slot, w.start.Location())
	}
}

// begunIn returns the slot that an earlier call chose for the same wish, if one did, so that a repeat books nothing more.
func (s *session) begunIn(ctx context.Context, w wish, fits func(time.Time) bool, taken []wish, copies int) (*schcp.Slot, error) {
	errands, err := s.Errands(ctx, func(e guest.Summary) bool {
		return e.Kind == guest.KindBook && e.Host == w.host.URL && (e.Open() || e.Stage == guest.StageDone && s.Now.Sub(e.Changed) < time.Hour)
	})
	if err != nil {
		return nil, err
	}
	entries, err := s.Person.Entries(ctx)
	errands = slices.DeleteFunc(errands, func(e *guest.Errand) bool {
		start := e.Held.Start
		gone := slices.ContainsFunc(entries, func(kept person.Entry) bool {
			return kept.ID == e.BookingID && (!kept.Status.Live() || !kept.Slot.Start.Equal(start))
		})
		return gone || e.Held.Service != w.chosen.Service.ID || e.Held.Resource != w.chosen.Resource || !fits(start) ||
			!slices.Equal(e.Held.Addons, w.chosen.Addons) || !person.SameName(e.Intake.For, w.intake.For) ||
			slices.ContainsFunc(taken, func(other wish) bool { return other.start.Equal(start) && !w.alongside(other) })
	})
	if len(errands) < max(copies, 1) {
		return nil, err
	}
	return &errands[max(copies, 1)-1].Offer.Terms.Slot, err
}

// alongside reports whether two wishes may be at one time, since they are at one host for two people.
func (w wish) alongside(other wish) bool {
	return w.host.URL == other.host.URL && !person.SameName(w.intake.For, other.intake.For)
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
	following := make([][]schcp.FreeSlot, len(run))
	for i := 1; i < len(run); i++ {
		run[i].period = when.Period{From: lead.period.From, To: lead.period.To.AddDate(0, 0, 1)}
		next, err := s.free(ctx, run[i].vacancy)
		if err != nil {
			return err
		}
		following[i] = next.all
	}
	// place tries the run at one start.
	zone := lead.period.From.Location()
	place := func(slot schcp.FreeSlot) bool {
		lead.take(slot.Slot, zone)
		seats := 1
		for i := 1; i < len(run); i++ {
			from := run[i-1].end()
			if run[i].joins {
				from, seats = run[i-1].start, seats+1
			}
			at, _ := slices.BinarySearchFunc(following[i], from, func(next schcp.FreeSlot, t time.Time) int { return next.Start.Compare(t) })
			if at == len(following[i]) || !run[i].mayFollow(run[i-1], following[i][at].Start) {
				return false
			}
			if left := following[i][at].SeatsLeft; run[i].joins && left > 0 && left < seats {
				return false
			}
			run[i].take(following[i][at].Slot, zone)
		}
		return !slices.ContainsFunc(earlier, func(w wish) bool {
			return !lead.alongside(w) && w.start.Before(run[len(run)-1].end()) && slot.Start.Before(w.end())
		})
	}
	fitting := slices.DeleteFunc(free.all, func(slot schcp.FreeSlot) bool { return !place(slot) })
	if len(fitting) == 0 {
		return refuse(fmt.Sprintf("Nothing is held: %q has free times, but none at which all of these fit one after another.", clip(lead.typed)), "Tell the user, and try other days or hours.")
	}
	starts := startsOf(fitting)
	place(fitting[slices.IndexFunc(starts, lead.period.Best(starts).Equal)])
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
