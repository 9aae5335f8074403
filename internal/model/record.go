package model

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

// Record is a hold, a booking, a waitlist entry, a block or a client.
type Record interface {
	// RecordID is the record's id.
	RecordID() string
	Index() Index
	Claim() Claim
	// TakeEvents returns what has happened to the record since it was last asked.
	TakeEvents() []EventType
}

// Owned is a record that a guest made.
type Owned interface {
	Record
	RequestedBy() Requester
}

// Claim is what a record takes from others. It is a pure function of the
// record, so the engine finds what a change frees or uses up by comparing the
// claims before and after it, and no transition has to remember to give back.
type Claim struct {
	Uses    []Use   `json:"uses,omitempty"`
	Tallies []Tally `json:"tallies,omitempty"`
	// Wish is set for a waitlist entry that waits for an offer.
	Wish *Wish `json:"wish,omitzero"`
	// Units are kept out of the cache: only the record's own changes need them.
	Units []Unit `json:"-"`
}

// Until is when the claim stops mattering; zero for one that claims nothing.
func (c Claim) Until() time.Time {
	var until timeline.Instant
	for _, use := range c.Uses {
		end := use.Span.End + timeline.Instant(LookBack/time.Second)
		if use.Expires != 0 {
			end = min(end, use.Expires)
		}
		until = max(until, end)
	}
	for _, tally := range c.Tallies {
		until = max(until, tally.Until)
	}
	if c.Wish != nil {
		until = max(until, c.Wish.Bounds().End)
	}
	if until == 0 {
		return time.Time{}
	}
	return until.Time()
}

// LookBack is how long taken time still matters after it has passed: the
// longest buffer ahead of a walk-in who is written down a day late.
const LookBack = 48 * time.Hour

// Counter names something that limits count.
type Counter int

// The counters. Their numbers are stored, so new ones go at the end.
const (
	GuestHolds Counter = iota + 1
	GuestBookings
	GuestEntries
	SourceHolds
	SourceBookings
	SourceEntries
	UnprovenHolds
	UnprovenRecentBookings
	HoldsEnded
	HoldsLapsed
	MandateBookings
	SourcePeople
	SourceDays
	AllowedBookings
	AllowedPeople
	AllowedDays
	WaitingSeats
	GuestEarned
	GuestBatchHolds
)

// Tally counts against a counter until a time.
type Tally struct {
	Counter Counter `json:"n"`
	// Of is the guest, source or mandate counted; empty for the host as a whole.
	Of    string           `json:"of,omitempty"`
	Until timeline.Instant `json:"until"`
	// Weight, if set, has the tally count for more than one.
	Weight int `json:"weight,omitzero"`
}

// Count is how many the tally counts for.
func (t Tally) Count() int { return max(1, t.Weight) }

// Personal reports whether the tally names a guest or their source.
func (t Tally) Personal() bool { return t.Of != "" && t.Counter != MandateBookings }

// Unit is one booking's worth of a limit that a person shares between hosts,
// claimed from their key app.
type Unit struct {
	// Status is the key app's address.
	Status string `json:"status"`
	// ClaimID is the id of the hold or change offer that claimed it.
	ClaimID string `json:"claim_id"`
	// Mandate is the signed link that carries the limit.
	Mandate string `json:"mandate"`
}

var sortable = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns an unguessable id that sorts by now, so that new rows land
// together at the end of an index.
func NewID(prefix string, now time.Time) string {
	var id [15]byte
	binary.BigEndian.PutUint64(id[:], uint64(now.Unix())<<24)
	// The engine's clock has whole seconds. This byte keeps ids in order within one.
	id[5] = byte(time.Now().Nanosecond() >> 22)
	rand.Read(id[6:])
	return prefix + "_" + sortable.EncodeToString(id[:])
}

// FirstID returns a text that sorts after the ids with a prefix that were made
// before t, and before the others.
func FirstID(prefix string, t time.Time) string {
	id := binary.BigEndian.AppendUint64(nil, uint64(t.Unix())<<24)
	return prefix + "_" + sortable.EncodeToString(id[:5])
}

// IsID reports whether a text could be a record's id. A database refuses some
// bytes outright, and an id often comes straight from a URL.
func IsID(text string) bool {
	const longest = 128
	return text != "" && len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' })
}

// Earliest returns the earliest of the times that are set.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Passed reports whether a deadline is set and has come.
func Passed(deadline, now time.Time) bool {
	return !deadline.IsZero() && !now.Before(deadline)
}
