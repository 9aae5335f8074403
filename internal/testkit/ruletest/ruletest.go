// Package ruletest makes hosts and bookings in memory, for the tests of the engine's rule packages.
package ruletest

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Now is the time on a new Board: 08:00 on a Monday.
var Now = At(0, 8)

// At is an hour of the nth day after that Monday, in UTC.
func At(day int, hour float64) time.Time {
	return time.Date(2027, time.March, 1+day, 0, 0, 0, 0, time.UTC).Add(time.Duration(hour * float64(time.Hour)))
}

// Board is the empty calendar of a shop that opens from 09:00 to 17:00 UTC every day.
// The argument is the rest of its host file.
func Board(t testing.TB, file string) booking.Board {
	t.Helper()
	const shop = "url: https://shop.example\nname: The Shop\ntimezone: UTC\ncurrency: CAD\nhours: {daily: 09:00-17:00}\n"
	def, err := host.Parse([]byte(shop + file))
	must.OK(t, err)
	return booking.Board{Def: def, Calendar: new(availability.Calendar), Now: Now}
}

// With returns a board on which some records take their time.
func With(board booking.Board, records ...model.Record) booking.Board {
	for _, record := range records {
		board.Calendar = board.Calendar.With(nil, record.Claim().Uses)
	}
	return board
}

// Deal places an ask, which must be free.
func Deal(t testing.TB, board booking.Board, door model.Door, ask booking.Ask) model.Deal {
	t.Helper()
	request, err := ask.Request()
	must.OK(t, err)
	deal, err := board.Deal(door, request, ask.Place)
	must.OK(t, err)
	return deal
}

// Pending is a new booking that waits for the host.
func Pending(t testing.TB, board booking.Board, door model.Door, ask booking.Ask) *model.Booking {
	t.Helper()
	details := model.Details{Contact: schcp.Guest{Name: "Sam", Email: "sam@example.org"}}
	return booking.New(model.Requester{Guest: "sam", Door: door}, Deal(t, board, door, ask), details, board.Def.Service(ask.Service).Policies, board.Now)
}

// Confirmed is a new booking that the host has accepted.
func Confirmed(t testing.TB, board booking.Board, door model.Door, ask booking.Ask) *model.Booking {
	t.Helper()
	b := Pending(t, board, door, ask)
	booking.Accept(b, booking.Yes(schcp.ByHost, board.Now))
	must.OK(t, booking.Open(b, board.Now))
	return b
}

// Refused ends the test unless err is a refusal for the reason or, if that is empty, nil.
func Refused(t testing.TB, err error, reason schcp.Reason) {
	t.Helper()
	if schcp.ReasonOf(err) != reason || reason == "" && err != nil {
		t.Fatalf("got the error %v, want the reason %q", err, reason)
	}
}

// Equal fails the test if two values differ.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
