package keyapp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/calendars/ical"
	"github.com/pencil-scheduling/pencil/schcp"
)

// openLength is how long a booking with no agreed end is taken to keep the person busy.
const openLength = 2 * time.Hour

// Entry is one of the person's bookings, wherever it is.
type Entry struct {
	// Host is the URL of the host that keeps it.
	Host     string       `json:"host"`
	ID       string       `json:"id"`
	Title    string       `json:"title"`
	Where    string       `json:"where,omitzero"`
	Slot     schcp.Slot   `json:"slot"`
	Status   schcp.Status `json:"status"`
	Sequence int          `json:"sequence"`
	Changed  time.Time    `json:"changed"`
	// Meeting is the id of the meeting that it is one calendar's part of.
	Meeting string `json:"meeting,omitzero"`
	// receipt, if there is one, stands in for Changed, and is read only for the feed.
	receipt string
}

func (e Entry) changed() time.Time {
	if e.receipt == "" {
		return e.Changed
	}
	receipt, _ := schcp.UnverifiedReceipt(e.receipt) // It was checked before it was kept.
	return receipt.IssuedAt.Time()
}

func (e Entry) uid() string { return ical.UID(e.Host, e.ID) }

// End is when it stops keeping the person busy.
func (e Entry) End() time.Time {
	if e.Slot.End.IsZero() {
		return e.Slot.Start.Add(openLength)
	}
	return e.Slot.End
}

// entries lists what is on the person's own calendar as last seen, and then their bookings elsewhere.
func (a *App) entries() ([]Entry, error) {
	var entries []Entry
	_, agendaErr := safefile.ReadJSON(a.path(agendaFile), &entries)
	records, recordsErr := a.Store.Records()
	unsigned, err := a.unsignedBookings()
	for _, record := range records {
		b, offer := record.Current(), record.Current().Offer.Terms
		entry := Entry{
			Host: record.URL, ID: b.ID, Title: b.Service.Name + " at " + offer.Host.Name,
			Slot: b.Slot, Status: b.Status, receipt: b.Receipt,
			// Calendar apps ignore an event whose sequence has gone down.
			Sequence: record.Booking.Sequence,
		}
		if b.Place != nil {
			entry.Where = b.Place.String()
		} else if offer.Location != nil {
			entry.Where = offer.Location.String()
		}
		if b.Meeting != nil {
			if meeting, err := schcp.VerifyMeeting(b.Contract); err == nil {
				entry.Title, entry.Meeting = meeting.Claims().Title, b.Meeting.MeetingID
			}
		}
		entries = append(entries, entry)
	}
	for _, b := range unsigned {
		origin, _, _ := agent.Origin(b.Host) // It was checked before it was kept.
		entries = append(entries, Entry{
			Host: origin, ID: b.ID, Title: b.Service + " at " + b.HostName, Slot: b.Slot, Status: b.Status, Sequence: b.Sequence, Changed: b.Changed,
		})
	}
	return distinct(entries, Entry.uid), errors.Join(err, agendaErr, recordsErr)
}

func distinct(entries []Entry, by func(Entry) string) []Entry {
	seen := map[string]bool{}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		again := seen[by(e)]
		seen[by(e)] = true
		return again
	})
}

// Bookings lists the person's bookings by start, a meeting once.
func (a *App) Bookings() ([]Entry, error) {
	entries, err := a.entries()
	entries = distinct(entries, func(e Entry) string { return cmp.Or(e.Meeting, e.uid()) })
	slices.SortStableFunc(entries, func(x, y Entry) int { return x.Slot.Start.Compare(y.Slot.Start) })
	return entries, err
}

func (a *App) events(context.Context) (events []ical.Event, err error) {
	bookings, err := a.Bookings()
	for _, b := range bookings {
		events = append(events, ical.Event{
			UID: b.uid(), Sequence: b.Sequence, Changed: b.changed(), Start: b.Slot.Start, End: b.End(),
			Status: calendars.StatusOf(b.Status), Summary: b.Title, Location: b.Where,
		})
	}
	return events, err
}

func (a *App) busy(ctx context.Context, from, to time.Time) (busy keyapi.Busy, err error) {
	if person, err := a.Person(); err != nil {
		return busy, err
	} else if person.Calendar != "" {
		if err := a.Sync(ctx); err != nil {
			busy.Problems = append(busy.Problems, "the person's own calendar: "+err.Error())
		}
	}
	entries, err := a.entries()
	if err != nil {
		return busy, err
	}
	for _, e := range entries {
		if e.Status.Live() && e.Slot.Start.Before(to) && e.End().After(from) {
			_, hostID, _ := agent.Origin(e.Host)
			busy.Spans = append(busy.Spans, keyapi.Span{Start: e.Slot.Start, End: e.End(), Host: hostID, BookingID: e.ID})
		}
	}
	outside, err := a.Outside.Busy(ctx, timeline.Span{Start: timeline.Of(from), End: timeline.Of(to)})
	if err != nil {
		return busy, err
	}
	for _, span := range outside {
		busy.Spans = append(busy.Spans, keyapi.Span{Start: span.Start.Time(), End: span.End.Time()})
	}
	slices.SortStableFunc(busy.Spans, func(x, y keyapi.Span) int { return x.Start.Compare(y.Start) })
	statuses, err := a.Outside.Statuses(ctx)
	for _, status := range statuses {
		if status.Failure != "" {
			busy.Problems = append(busy.Problems, "the calendar at "+status.Server+": "+status.Failure)
		}
	}
	return busy, err
}
