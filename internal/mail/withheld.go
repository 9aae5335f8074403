package mail

import (
	"context"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Withheld is mail that was not sent, for the host to see. It holds nothing of a
// guest, so it may outlast its record.
type Withheld struct {
	// Booking is empty for mail about a waitlist entry, which Entry names.
	Booking string `json:"booking,omitzero"`
	Entry   string `json:"entry,omitzero"`
	// Why is a clause, such as "the guest's address cannot be written to".
	Why string `json:"why"`
	// Count is how many messages it was, the last of them At.
	Count int       `json:"count"`
	At    time.Time `json:"at"`
}

// One document has a host's whole list, newest first, so that a flood cannot grow it.
const withheld document.Collection[[]Withheld] = "mail_withheld"

const (
	withheldKey  = "latest"
	mostWithheld = 100
	withheldFor  = 7 * day
)

// Withheld lists what a host did not send in the last week, newest first.
func (s *Service) Withheld(ctx context.Context, hostID string) ([]Withheld, error) {
	return readWithheld(ctx, s.engine.Documents().Scope(hostID), s.engine.Now())
}

// ClearWithheld empties that list, once the host has seen it.
func (s *Service) ClearWithheld(ctx context.Context, hostID string) error {
	return withheld.Delete(ctx, s.engine.Documents().Scope(hostID), withheldKey)
}

func readWithheld(ctx context.Context, in document.Scope, now time.Time) ([]Withheld, error) {
	all, _, err := withheld.Get(ctx, in, withheldKey, now)
	return slices.DeleteFunc(all, func(w Withheld) bool { return now.Sub(w.At).Abs() >= withheldFor }), err
}

// withhold notes that the event's message is not sent.
func (b *batch) withhold(why string) error {
	all, err := readWithheld(b.ctx, b.in, b.At)
	if err != nil {
		return err
	}
	latest := Withheld{Why: why, Count: 1, At: b.At}
	if b.Booking != nil {
		latest.Booking = b.Booking.ID
	} else {
		latest.Entry = b.Entry.ID
	}
	same := func(w Withheld) bool { return w.Booking == latest.Booking && w.Entry == latest.Entry && w.Why == why }
	if i := slices.IndexFunc(all, same); i >= 0 {
		latest.Count += all[i].Count
		all = slices.Delete(all, i, i+1)
	}
	all = slices.Insert(all[:min(len(all), mostWithheld-1)], 0, latest)
	return withheld.Put(b.ctx, b.in, withheldKey, all, b.At.Add(withheldFor))
}
