package model

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Wish is the time that a waitlist entry would take.
type Wish struct {
	EntryID string `json:"entry_id"`
	// Turn orders the entries that wait.
	Turn    int    `json:"turn"`
	Service string `json:"service"`
	// A slot must lie within one of the Windows; an open one must start there.
	Windows   []timeline.Span `json:"windows"`
	Resource  string          `json:"resource,omitzero"`
	Location  string          `json:"location,omitzero"`
	PartySize int             `json:"party_size,omitzero"`
	Duration  schcp.Duration  `json:"duration,omitzero"`
	Addons    []string        `json:"addons,omitempty"`
}

// Bounds is the least span that covers the windows.
func (w *Wish) Bounds() timeline.Span {
	bounds := w.Windows[0]
	for _, window := range w.Windows[1:] {
		bounds = timeline.Span{Start: min(bounds.Start, window.Start), End: max(bounds.End, window.End)}
	}
	return bounds
}

// CompetesWith reports whether one time could meet both wishes.
func (w *Wish) CompetesWith(other *Wish) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if w.Service != other.Service || differ(w.Resource, other.Resource) || differ(w.Location, other.Location) {
		return false
	}
	return slices.ContainsFunc(w.Windows, func(window timeline.Span) bool { return slices.ContainsFunc(other.Windows, window.Overlaps) })
}

// Entry is a guest's place on the waitlist.
type Entry struct {
	ID string `json:"id"`
	Requester
	Details
	Wish      Wish                 `json:"wish"`
	Place     *schcp.Place         `json:"place,omitzero"`
	Retention schcp.Retention      `json:"retention"`
	Status    schcp.WaitlistStatus `json:"status"`
	Created   time.Time            `json:"created"`
	// Ended is when it stopped waiting for good.
	Ended time.Time `json:"ended,omitzero"`
	// EraseAfter puts its erasure off, while messages about it are still being delivered.
	EraseAfter time.Time `json:"reprieve,omitzero"`
	// Hold is the time that was offered last, as it was then.
	Hold      *Hold  `json:"hold,omitzero"`
	BookingID string `json:"booking_id,omitzero"`
	// Withdrawn is set if the host could no longer give that time.
	Withdrawn bool `json:"withdrawn,omitzero"`
	// SessionGone is set if it ended because the session that it waited for was cancelled or moved.
	SessionGone bool `json:"session_gone,omitzero"`
	// Declined is set if the guest left by saying no to an offer.
	Declined bool `json:"declined,omitzero"`
	// Replaced is set if its guest asked for the same times again, and Replaces on the entry that this made.
	Replaced bool `json:"replaced,omitzero"`
	Replaces bool `json:"replaces,omitzero"`
	// Position is its place among those who wait for the service, from 1, as of
	// the call that returned it; 0 once it no longer waits. The page counts only
	// those who wait for the same times.
	Position int `json:"position,omitzero"`

	pendingEvents `json:"-"`
}

// Open reports whether the entry waits, or has an offer.
func (e *Entry) Open() bool { return e.Ended.IsZero() }

// Expires is when the last window closes.
func (e *Entry) Expires() time.Time { return e.Wish.Bounds().End.Time() }

// EraseAt is when the record of an ended entry goes. It is kept only so that its
// guest can learn how it ended.
func (e *Entry) EraseAt() time.Time {
	const mostDays = 7
	if e.Open() {
		return time.Time{}
	}
	return e.Ended.AddDate(0, 0, min(e.Retention.Days(), mostDays))
}

// RecordID implements Record.
func (e *Entry) RecordID() string { return e.ID }

// Index implements Record. An offered entry waits for its guest's answer, and its deadline is its hold's.
func (e *Entry) Index() Index {
	due := Latest(e.EraseAt(), e.EraseAfter)
	if e.Status == schcp.WaitlistWaiting {
		due = e.Expires()
	}
	return Index{
		ID: e.ID, Kind: KindEntry, Guest: e.Guest, Status: string(e.Status),
		Start: e.Wish.Bounds().Start.Time(), End: e.Expires(), Due: due, Waiting: e.Status == schcp.WaitlistOffered,
	}
}

// Claim implements Record.
func (e *Entry) Claim() Claim {
	var claim Claim
	if e.Open() {
		until := timeline.Of(e.Expires())
		claim.Tallies = []Tally{{Counter: GuestEntries, Of: e.Customer(e.Contact), Until: until}}
		if e.Source != "" {
			claim.Tallies = append(claim.Tallies, Tally{Counter: SourceEntries, Of: e.Source, Until: until})
		}
	}
	if e.Status == schcp.WaitlistWaiting {
		wish := e.Wish
		claim.Wish = &wish
	}
	return claim
}
