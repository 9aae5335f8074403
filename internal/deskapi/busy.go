package deskapi

import (
	"context"
	"net/http"
	"time"
)

const (
	// BusyPath is the one route that a BusyToken opens.
	BusyPath = "/busy"
	// MostSpans is how many spans a Busy may have.
	MostSpans = 2000
)

// Span is a stretch of time, and nothing about it.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Busy is all the time in which a calendar's person is busy elsewhere.
type Busy struct {
	// Serial keeps a late request from undoing a newer one: a lower one than the
	// calendar has changes nothing. Without one, the spans always replace the calendar's.
	Serial int    `json:"serial,omitzero"`
	Spans  []Span `json:"spans"`
}

// BusyKept is the answer to a Busy.
type BusyKept struct {
	// Serial is that of the spans which the calendar now has.
	Serial int `json:"serial"`
	// Taken is the time of its own live bookings, and of the changes to them.
	Taken []Taken `json:"taken"`
	// Calendars are the ids of the outside calendars that it reads by itself.
	Calendars []string `json:"calendars,omitempty"`
}

// Taken is time that a booking takes.
type Taken struct {
	BookingID string `json:"booking_id"`
	Span
}

// BusyToken opens only BusyPath, for as long as the token that asked for it works.
type BusyToken struct {
	Token string `json:"token"`
}

// BusyToken gets the token. An older calendar refuses it as not found.
func (c Client) BusyToken(ctx context.Context) (string, error) {
	answer, err := Call[BusyToken](ctx, c, http.MethodGet, "/busy-token", nil)
	return answer.Token, err
}

// SetBusy replaces the time in which the calendar's person is busy elsewhere.
func (c Client) SetBusy(ctx context.Context, busy Busy) (BusyKept, error) {
	return Call[BusyKept](ctx, c, http.MethodPut, BusyPath, busy)
}
