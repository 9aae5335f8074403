package mail

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
)

// Withheld is mail that was not sent, for the host to see. It holds nothing of a
// guest, so it may outlast its record.
type Withheld struct {
	// Booking is empty for mail about a waitlist entry, which Entry names.
	Booking string `json:"booking,omitzero"`
	Entry   string `json:"entry,omitzero"`
	// Cause says why it was not sent, and Limit is the number of messages that had been reached.
	Cause cause `json:"cause,omitzero"`
	Limit int   `json:"limit,omitzero"`
	// Format1Why is the English clause that format 1 stored in place of a Cause.
	Format1Why string `json:"why,omitzero"`
	// Count is how many messages it was, the last of them At.
	Count int       `json:"count"`
	At    time.Time `json:"at"`
}

// cause is a reason to withhold mail. Its values are stored.
type cause string

const (
	badAddress          cause = "bad_address"
	mailboxLimit        cause = "mailbox_limit"
	guestLimit          cause = "guest_limit"
	newGuestLimit       cause = "new_guest_limit"
	newGuestsLimit      cause = "new_guests_limit"
	networkLimit        cause = "network_limit"
	waitingLimit        cause = "waiting_limit"
	waitingNetworkLimit cause = "waiting_network_limit"
	bookingLimit        cause = "booking_limit"
)

var causeWords = map[cause]string{
	badAddress:          "the guest's address cannot be written to",
	mailboxLimit:        "the guest's mailbox has had {limit} messages in a day",
	guestLimit:          "the guest has caused {limit} messages in a day",
	newGuestLimit:       "the guest, who is new, has caused {limit} messages in a day",
	newGuestsLimit:      "new guests have caused {limit} messages in an hour",
	networkLimit:        "new guests at one network address have caused {limit} messages in a day",
	waitingLimit:        "requests by new guests have caused {limit} messages in an hour",
	waitingNetworkLimit: "requests from one network address have caused {limit} messages in a day",
	bookingLimit:        "you and your staff have been told of {limit} changes to it in a day",
}

// Why says in a clause why the mail was not sent.
func (w Withheld) Why() string {
	if w.Cause == "" {
		return w.Format1Why
	}
	return strings.Replace(causeWords[w.Cause], "{limit}", strconv.Itoa(w.Limit), 1)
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
func (b *batch) withhold(why cause, limit int) error {
	all, err := readWithheld(b.ctx, b.in, b.At)
	if err != nil {
		return err
	}
	latest := Withheld{Cause: why, Limit: limit, Count: 1, At: b.At}
	if b.Booking != nil {
		latest.Booking = b.Booking.ID
	} else {
		latest.Entry = b.Entry.ID
	}
	same := func(w Withheld) bool { return w.Booking == latest.Booking && w.Entry == latest.Entry && w.Cause == why }
	if i := slices.IndexFunc(all, same); i >= 0 {
		latest.Count += all[i].Count
		all = slices.Delete(all, i, i+1)
	}
	all = slices.Insert(all[:min(len(all), mostWithheld-1)], 0, latest)
	return withheld.Put(b.ctx, b.in, withheldKey, all, b.At.Add(withheldFor))
}
