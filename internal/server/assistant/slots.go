package assistant

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// longestSearch is how many days one call reads.
	longestSearch = 31
	// mostShown and mostDays bound the times in one result.
	mostShown = 18
	mostDays  = 6
)

// instantWords writes an instant on its own clock.
func instantWords(t time.Time) string {
	return schcp.TimeWords(t.Truncate(time.Minute), t.Location().String())
}

func periodWords(p when.Period) string {
	words := instantWords(p.From)
	if !p.To.Equal(p.From) {
		words = schcp.Slot{Start: p.From.Truncate(time.Minute), End: p.To}.Words(p.From.Location().String())
		// A reader takes "to Saturday, 00:00" to include Saturday.
		if last := p.To.Add(-time.Minute); last.Day() != p.To.Day() {
			words = schcp.Slot{Start: p.From.Truncate(time.Minute), End: last}.Words(p.From.Location().String())
		}
	}
	if h := p.Hours; h != (when.Hours{}) {
		words += fmt.Sprintf(", only starts from %02d:%02d and before %02d:%02d", h.From/time.Hour, h.From%time.Hour/time.Minute, h.To/time.Hour, h.To%time.Hour/time.Minute)
	}
	return words
}

// A freeTime is a slot as the model reads it and passes it on.
type freeTime struct {
	Start     string `json:"start"`
	When      string `json:"when"`
	UserTime  string `json:"on_users_clock,omitzero"`
	SeatsLeft int    `json:"seats_left,omitzero"`
}

func (s *session) timeOf(slot schcp.Slot, zoneName string) freeTime {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		zone = slot.Start.Location()
	}
	start := slot.Start.In(zone)
	view := freeTime{Start: start.Format(time.RFC3339), When: slot.Words(zoneName)}
	if s.Profile.Timezone != "" && start.Format(time.DateTime) != start.In(s.zone).Format(time.DateTime) {
		view.UserTime = slot.Words(s.Profile.Timezone)
	}
	return view
}

// freeTimes is the answer to a search, at one host or for a meeting.
type freeTimes struct {
	Searched string     `json:"searched"`
	Slots    []freeTime `json:"slots"`
	More     string     `json:"more,omitzero"`
	LeftOut  string     `json:"left_out,omitzero"`
	Warning  string     `json:"warning,omitzero"`
	Next     string     `json:"next"`
}

// bounded cuts a period to what one call reads.
func bounded(p when.Period) (_ when.Period, note string) {
	if end := p.From.AddDate(0, 0, longestSearch); end.Before(p.To) {
		p.To, note = end, fmt.Sprintf("Only the first %d days were searched: call again with a later from for the rest.", longestSearch)
	}
	return p, note
}

// sift leaves out what is outside the daily hours, and when the person is busy. It
// does so here, on all of a range's slots, so that no host can tell which those were.
func (s *session) sift(ctx context.Context, slots []schcp.FreeSlot, p when.Period, evenIfBusy bool) *freeTimes {
	zone := p.From.Location()
	slots = slices.DeleteFunc(slots, func(slot schcp.FreeSlot) bool { return !p.Contains(slot.Start) })
	out := &freeTimes{Searched: periodWords(p)}
	if !evenIfBusy {
		busy, offered := s.BusyDuring(ctx, slots), len(slots)
		slots, out.Warning = busy.Free(slots), unreadWords(busy.Unread)
		if len(slots) < offered {
			out.LeftOut = fmt.Sprintf("%d more at which the user is busy or already booked. Only if the user wants those too, set even_if_busy.", offered-len(slots))
		}
	}
	for _, slot := range sample(slots, zone) {
		view := s.timeOf(slot.Slot, zone.String())
		view.SeatsLeft = slot.SeatsLeft
		out.Slots = append(out.Slots, view)
	}
	if len(out.Slots) < len(slots) {
		out.More = fmt.Sprintf("These are only %d of %d free starts, which go on until %s. A time that is not listed may be free too: to see, call again with one day and a few hours.",
			len(out.Slots), len(slots), instantWords(slots[len(slots)-1].Start.In(zone)))
	}
	return out
}

// sample spreads what is shown over the first days, and over each day from its
// first start to its last, so that one morning cannot crowd out the rest.
func sample(slots []schcp.FreeSlot, zone *time.Location) (shown []schcp.FreeSlot) {
	if len(slots) <= mostShown {
		return slots
	}
	var days [][]schcp.FreeSlot
	for len(slots) > 0 && len(days) < mostDays {
		date, n := timeline.DateOf(slots[0].Start.In(zone)), 1
		for n < len(slots) && timeline.DateOf(slots[n].Start.In(zone)) == date {
			n++
		}
		days, slots = append(days, slots[:n]), slots[n:]
	}
	for _, day := range days {
		n := min(len(day), mostShown/len(days))
		for i := range n {
			shown = append(shown, day[i*(len(day)-1)/max(n-1, 1)])
		}
	}
	return shown
}

type findArguments struct {
	ServiceArguments
	RangeArguments
	Daily      Daily `json:"daily,omitzero" jsonschema:"Only these hours of each day, on the host's clock. Evenings: from 18:00 to 24:00."`
	EvenIfBusy bool  `json:"even_if_busy,omitzero" jsonschema:"Also list times when the user is busy, as when booking for someone else."`
}

type slotsResult struct {
	clock
	Host    string `json:"host"`
	Service string `json:"service"`
	What    string `json:"what"`
	Price   string `json:"price,omitzero"`
	*freeTimes
}

// A search is what was last looked for, which stands in for what the person asked.
type search struct {
	at     time.Time
	chosen guest.Chosen
}

func searchKey(host *guest.Host, service schcp.Service) string { return host.URL + " " + service.ID }

func (s *session) findSlots(ctx context.Context, in findArguments) (*slotsResult, error) {
	host, chosen, err := s.choose(ctx, in.ServiceArguments)
	if err != nil {
		return nil, err
	}
	period, err := in.period(in.Daily, s.Now, host.Zone)
	if err != nil {
		return nil, err
	}
	period, cut := bounded(period)
	slots, err := s.Slots(ctx, host, chosen.Query(period.From, period.To))
	if err != nil {
		return nil, err
	}
	s.searches.Set(searchKey(host, chosen.Service), search{s.Now, chosen})
	out := &slotsResult{
		Host: host.URL, Service: chosen.Service.ID, Price: listedPrice(chosen.Service), freeTimes: s.sift(ctx, slots, period, in.EvenIfBusy),
		What: subject(chosen.Service.Name, chosen.ResourceName(), chosen.Party, placeOf(host)),
	}
	out.More = sentences(out.More, cut)
	out.Next = "Nothing is held yet. Let the user choose, unless they already have. Then call hold_slot with the same arguments for what is wanted (host, service, with, party_size, duration) and the slot's start."
	if len(out.Slots) == 0 {
		out.Next = "Nothing suits in that range. Tell the user, and try other days or hours."
		if host.Has(schcp.CapabilityWaitlist) && out.LeftOut == "" {
			out.Next += " If the host is open then but full, join_waitlist waits for a cancellation."
		}
	}
	return out, nil
}

func placeOf(host *guest.Host) string {
	if host.Host.Kind == schcp.KindPerson {
		return "on the calendar of " + host.Host.Name
	}
	return "at " + host.Host.Name
}

func subject(service, with string, party int, where string) string {
	if with != "" {
		service += " with " + with
	}
	if party > 1 {
		service += fmt.Sprintf(" for %d people", party)
	}
	return service + " " + where
}
