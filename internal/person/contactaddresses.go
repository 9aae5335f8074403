package person

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Someone who gets a calendar after they became a contact, or moves to another, leaves its address
// at each contact's calendar. They sign it, so no calendar's operator can put another in its place.

// announcement is the last try at telling one contact.
type announcement struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Heard bool   `json:"heard,omitzero"`
	// Refused is when their calendar would not take it, as an older one does not.
	Refused time.Time `json:"refused,omitzero"`
}

// All are kept under the hash of the contact's principal.
const (
	announcements document.Collection[announcement] = "person_announcement"
	// clearedAddresses has those that the person took off a contact, which must not come back unasked.
	clearedAddresses document.Collection[string] = "person_cleared_address"
	// signedAddresses has what the person's key signed for each contact as they moved to a home.
	signedAddresses document.Collection[deskapi.Address] = "person_signed_address"
)

// announceCalendar tells each contact who has not heard where the person's calendar is.
func (p *Person) announceCalendar(ctx context.Context) error {
	access, err := p.calendarAccess(ctx)
	if err != nil || access.URL == "" {
		return err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	var telling errgroup.Group
	for _, contact := range profile.Contacts {
		if contact.Calendar != "" {
			telling.Go(func() error { return p.announceTo(ctx, contact, access.URL) })
		}
	}
	return telling.Wait()
}

// addressFor is zero at a home for a contact who came after the calendar, and so knows it.
func (p *Person) addressFor(ctx context.Context, contact Contact, calendar string) (deskapi.Address, error) {
	if p.AtHome() {
		address, _, err := signedAddresses.Get(ctx, p.Read(), schcp.Hash(contact.Principal), time.Time{})
		return address, err
	}
	key, err := p.unlockedKey()
	if err != nil {
		return deskapi.Address{}, err
	}
	return deskapi.SignAddress(key.private, calendar, contact.Principal), nil
}

func (p *Person) announceTo(ctx context.Context, contact Contact, calendar string) error {
	address, err := p.addressFor(ctx, contact, calendar)
	if err != nil || address.Calendar != calendar {
		return err
	}
	id := schcp.Hash(contact.Principal)
	last, _, err := announcements.Get(ctx, p.Read(), id, time.Time{})
	same := last.From == calendar && last.To == contact.Calendar
	if err != nil || same && (last.Heard || p.Now().Sub(last.Refused).Abs() < 24*time.Hour) {
		return err
	}
	patient, cancel := context.WithTimeout(ctx, calendarPatience)
	defer cancel()
	err = p.deskAt("", "").Announce(patient, contact.Calendar, address)
	next := announcement{From: calendar, To: contact.Calendar, Heard: err == nil}
	if _, refused := errors.AsType[*schcp.Refusal](err); refused {
		next.Refused = p.Now()
	} else if err != nil {
		if p.AtHome() {
			return err // A home has another round only after a failure.
		}
		return nil
	}
	return announcements.Put(ctx, p.Read(), id, next, time.Time{})
}

// collectAddresses gives each contact who has no calendar the one that they have signed for.
// One who has a calendar keeps it: a change of address takes the person's own yes.
func (p *Person) collectAddresses(ctx context.Context, desk deskapi.Client) error {
	profile, err := p.Profile(ctx)
	if err != nil || len(profile.Contacts) == 0 {
		return err
	}
	addresses, err := desk.Addresses(ctx)
	if isTooOld(err) {
		return nil
	}
	for _, address := range addresses {
		contact, known := profile.contact(address.Signer(profile.Principal))
		calendar, _, invalid := agent.Origin(address.Calendar)
		if !known || invalid != nil {
			continue
		}
		if contact.Calendar != "" {
			if err := p.noteNewAddress(ctx, contact, calendar); err != nil {
				return err
			}
			continue
		}
		cleared, _, err := clearedAddresses.Get(ctx, p.Read(), schcp.Hash(contact.Principal), time.Time{})
		if err == nil && cleared != calendar {
			contact.Calendar = calendar
			err = p.replaceContact(ctx, contact.Principal, contact)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// noteCleared remembers the address that saving a contact takes off them, if it does.
func (p *Person) noteCleared(ctx context.Context, next Contact) error {
	profile, err := p.Profile(ctx)
	was, _ := profile.contact(next.Principal)
	if err != nil || was.Calendar == "" || next.Calendar != "" {
		return err
	}
	return clearedAddresses.Put(ctx, p.Read(), schcp.Hash(next.Principal), was.Calendar, time.Time{})
}
