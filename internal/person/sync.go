package person

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// syncBack is how far back the calendar is read, for what came and went while nobody looked.
const syncBack = 14 * 24 * time.Hour

// Sync reads the person's calendar, if they have one: its bookings, and the
// answers to their contact links.
func (p *Person) Sync(ctx context.Context) error {
	return p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error {
		linksErr := p.collectContacts(ctx, desk)
		return errors.Join(linksErr, p.syncBookings(ctx, desk))
	})
}

func (p *Person) syncBookings(ctx context.Context, desk deskapi.Client) error {
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	// This is read first, so that an invitation that is kept meanwhile is not taken for one that has gone.
	from := p.Now().Add(-syncBack)
	kept, err := p.Bookings(ctx, func(e Entry) bool { return e.OnCalendar && !e.Left && (e.End().After(from) || e.Waits) })
	if err != nil {
		return err
	}
	there, err := bookingsSince(ctx, desk, from)
	if err != nil {
		return err
	}
	missing := map[string]Booking{}
	for _, b := range kept {
		missing[bookingKey(b.Host, b.ID)] = b
	}
	var changed []Invitation
	for _, b := range there {
		key := bookingKey(desk.URL, b.ID)
		was := missing[key].Invitation
		delete(missing, key)
		if was == nil || was.Revision != b.Revision || was.Problem != "" || was.Wording != profile.wording() {
			invitation, _ := p.describeInvitation(ctx, profile, desk.URL, b)
			changed = append(changed, invitation)
		}
	}
	// One that was confirmed and has begun took place. Any other has been called off, and erased since.
	gone := slices.DeleteFunc(slices.Collect(maps.Values(missing)), func(b Booking) bool {
		was := b.OnCalendar
		return !was.Status.Live() || was.Status == schcp.StatusConfirmed && !was.Slot.Start.After(p.Now()) && !b.Entry().Waits
	})
	return p.keepInvitations(ctx, desk.URL, changed, gone)
}

func bookingsSince(ctx context.Context, desk deskapi.Client, from time.Time) ([]deskapi.Booking, error) {
	const mostPages = 10
	query := deskapi.Query{From: deskapi.At(from), Limit: 500}
	var all []deskapi.Booking
	for range mostPages {
		page, err := desk.Bookings(ctx, query)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Bookings...)
		if page.Cursor == "" {
			return all, nil
		}
		query.Cursor = page.Cursor
	}
	return nil, fmt.Errorf("your calendar has more than %d bookings", mostPages*query.Limit)
}

// keepInvitations stores what was read from a calendar, and makes news of what others did.
func (p *Person) keepInvitations(ctx context.Context, calendar string, read []Invitation, gone []Booking) error {
	if len(read)+len(gone) == 0 {
		return nil
	}
	// What was read is kept even if reading it used up the time.
	ctx = context.WithoutCancel(ctx)
	return p.Update(ctx, func(in document.Scope) error {
		for _, invitation := range read {
			if _, err := updateBooking(ctx, in, calendar, invitation.ID, func(b *Booking) error { return p.seeInvitation(ctx, in, b, invitation) }); err != nil {
				return err
			}
		}
		for _, was := range gone {
			if _, err := updateBooking(ctx, in, was.Host, was.ID, func(b *Booking) error { return p.seeGone(ctx, in, b, calendar) }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *Person) seeInvitation(ctx context.Context, in document.Scope, b *Booking, now Invitation) error {
	var was deskapi.Booking
	if b.Invitation != nil {
		was = b.Invitation.Booking
	}
	// Another call has just kept a later reading. After a minute, it is the calendar that has gone back, to a backup.
	if now.Revision < was.Revision && p.Now().Sub(b.Invitation.Read).Abs() < time.Minute {
		return nil
	}
	// Format 1 kept too little to compare with, unless the status has changed.
	known := b.Invitation == nil && b.OnCalendar != nil && b.OnCalendar.Status == now.Status
	now.Read = p.Now()
	b.Invitation, b.OnCalendar, b.Left = &now, now.entry(), false
	if now.Mine || known {
		return nil
	}
	return p.tellAbout(ctx, in, b.Entry(), now.From, compareInvitations(was, now.Booking))
}

// seeGone takes a booking that the present calendar does not have.
func (p *Person) seeGone(ctx context.Context, in document.Scope, b *Booking, calendar string) error {
	was := b.Invitation
	b.Invitation = nil
	if b.OnCalendar.Status == schcp.StatusConfirmed && !b.OnCalendar.Slot.Start.After(p.Now()) {
		return nil
	}
	b.OnCalendar.Status = schcp.StatusCancelled
	if was == nil || was.Mine || b.Host != calendar {
		return nil
	}
	return p.tellAbout(ctx, in, b.Entry(), was.From, happenings{{event: EventErased}})
}
