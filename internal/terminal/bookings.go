package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/guest"
)

// Bookings lists the person's bookings: those to come, or all that are kept. It
// asks every host that they have used, or the one at url; where one does not
// answer, it shows what was last seen, and says so.
func (t *Terminal) Bookings(ctx context.Context, url string, all bool) error {
	listing, err := t.list(ctx, guest.Filter{Host: url, Past: all})
	if err != nil {
		return err
	}
	for _, silent := range listing.Silent {
		if !errors.Is(silent.Err, guest.ErrNoMandate) {
			t.say("Bookings at %s are shown as last seen: %v.", silent.URL, silent.Err)
		}
	}
	for _, b := range listing.Bookings {
		if b.Lost {
			t.say("%s no longer has booking %s. It may have been called off, and its record erased: ask them.", b.Terms.Host.Name, b.ID)
		}
	}
	var past []string
	if listing.Past > 0 {
		past = append(past, fmt.Sprintf("Past bookings (%d) are shown with --all.", listing.Past))
	}
	return t.reportAll(listing.Bookings, "You have no bookings to come.", past...)
}

func (t *Terminal) list(ctx context.Context, filter guest.Filter) (guest.Listing, error) {
	if hasKey, err := t.Guest.Person.HasKey(); err != nil || !hasKey {
		return guest.Listing{}, err
	}
	s, err := t.beginWithMandate(ctx)
	if errors.Is(err, errNoInput) {
		t.say("Without your passphrase, bookings are shown as last seen.")
		return t.begin(ctx).Bookings(ctx, filter)
	}
	if err != nil {
		return guest.Listing{}, err
	}
	if err := t.resume(ctx, s, ""); err != nil {
		return guest.Listing{}, err
	}
	return s.Bookings(ctx, filter)
}

// locate begins a command about the booking that an id, its start or end, or its receipt's path names.
func (t *Terminal) locate(ctx context.Context, id string) (s *guest.Session, ref guest.Ref, err error) {
	noBooking := fmt.Errorf("%w as %q in %s\nList yours with: pencil bookings", guest.ErrNoBooking, strings.TrimSpace(id), t.Dir)
	if hasKey, err := t.Guest.Person.HasKey(); err != nil || !hasKey {
		return nil, ref, cmp.Or(err, noBooking)
	}
	if s, err = t.beginWithMandate(ctx); err != nil {
		return nil, ref, err
	}
	ref, err = s.Locate(ctx, id)
	if errors.Is(err, guest.ErrNoBooking) {
		err = noBooking
	}
	// An earlier yes is sent even if no booking was found.
	resumeErr := t.resume(ctx, s, ref.URL)
	return s, ref, cmp.Or(t.explain(ctx, err), resumeErr)
}
