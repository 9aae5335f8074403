package ops

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// contactLinks are kept under the hash of their secret.
	contactLinks document.Collection[deskapi.ContactLink] = "contact_link"

	mostContactLinks = 100
	contactLinkLife  = 14 * 24 * time.Hour
	// answerLife is long because the owner's computer may be off for months.
	answerLife = 365 * 24 * time.Hour
)

var errLinkUsed = schcp.Refuse(schcp.CodeNotFound, "", "this link has been used or has expired; ask for a new one")

func (d *Desk) atomically(ctx context.Context, change func(document.Scope) error) error {
	return d.site.Engine.Documents().Atomically(ctx, d.Host.ID(), change)
}

// NewContactLink makes a link by which one person becomes a contact.
func (d *Desk) NewContactLink(ctx context.Context, in deskapi.ContactLink) (deskapi.ContactLink, error) {
	if !schcp.IsLine(in.Name) {
		return in, booking.Invalid("name", "a contact needs a name of one short line")
	}
	if err := checkLinkMeeting(in.Meeting); err != nil {
		return in, err
	}
	secret, id := account.NewSecret("")
	link := deskapi.ContactLink{Name: in.Name, ID: id, Meeting: in.Meeting, Expires: d.Now.Add(contactLinkLife)}
	err := d.atomically(ctx, func(scope document.Scope) error {
		open, err := contactLinks.All(ctx, scope, d.Now)
		if err != nil {
			return err
		}
		if len(open) >= mostContactLinks {
			return booking.Invalid("name", "a calendar may have %d open links; close one first", mostContactLinks)
		}
		return contactLinks.Put(ctx, scope, id, link, d.keepLinkUntil(link))
	})
	link.URL = d.Host.URL + deskapi.ContactPath + secret
	return link, err
}

// ContactLinks lists the links that have not been closed.
func (d *Desk) ContactLinks(ctx context.Context) ([]deskapi.ContactLink, error) {
	return contactLinks.All(ctx, d.documents(), d.Now)
}

// CloseContactLink ends a link, and returns it as it last was.
func (d *Desk) CloseContactLink(ctx context.Context, id string) (link deskapi.ContactLink, err error) {
	if !model.IsID(id) {
		return link, nil
	}
	err = d.atomically(ctx, func(scope document.Scope) (err error) {
		if link, _, err = contactLinks.Get(ctx, scope, id, d.Now); err != nil {
			return err
		}
		return contactLinks.Delete(ctx, scope, id)
	})
	return link, err
}

// Introduce uses up the link with this secret. The same person may do so again, in case an answer was lost.
func (d *Desk) Introduce(ctx context.Context, secret string, in deskapi.Introduction) (err error) {
	const longestProof = 64
	if !schcp.IsPerson(in.Principal) || len(in.Proof) > longestProof {
		return booking.Invalid("principal", "an introduction has a person's principal and a proof of up to %d bytes", longestProof)
	}
	if in.Calendar != "" {
		if _, err := host.ParseOrigin(in.Calendar); err != nil {
			return booking.Invalid("calendar", "calendar: %v", err)
		}
	}
	link, err := d.updateLink(ctx, schcp.Hash(secret), func(link *deskapi.ContactLink) error {
		if !link.Open(d.Now) || link.Answer != nil && link.Answer.Principal != in.Principal {
			return errLinkUsed
		}
		link.Answer, link.No = &in, nil
		return nil
	})
	if err == nil {
		_, err = d.AddContact(context.WithoutCancel(ctx), deskapi.Contact{Principal: in.Principal, Name: link.Name})
	}
	return err
}

func (d *Desk) updateLink(ctx context.Context, id string, change func(*deskapi.ContactLink) error) (link deskapi.ContactLink, err error) {
	err = d.atomically(ctx, func(scope document.Scope) (err error) {
		if link, err = d.findLink(ctx, scope, id); err != nil {
			return err
		}
		if err := change(&link); err != nil {
			return err
		}
		return contactLinks.Put(ctx, scope, id, link, d.keepLinkUntil(link))
	})
	return link, err
}

func (d *Desk) findLink(ctx context.Context, scope document.Scope, id string) (deskapi.ContactLink, error) {
	link, found, err := contactLinks.Get(ctx, scope, id, d.Now)
	if err == nil && !found {
		err = errLinkUsed
	}
	return link, err
}

// keepLinkUntil keeps a meeting link past its end, so that its page can say what came of it.
func (d *Desk) keepLinkUntil(link deskapi.ContactLink) time.Time {
	const afterMeeting = 7 * 24 * time.Hour
	ended := link.Meeting != nil && link.Meeting.Outcome != ""
	switch {
	case !ended && (link.Answer != nil || link.No != nil):
		return d.Now.Add(answerLife)
	case link.Meeting == nil:
		return link.Expires
	case link.Meeting.Slot.Start.Before(d.Now):
		return d.Now.Add(afterMeeting)
	}
	return link.Meeting.Slot.Start.Add(afterMeeting)
}

// LinkStatus is what the holder of a link's secret may know of it.
func (d *Desk) LinkStatus(ctx context.Context, secret string) (deskapi.LinkStatus, error) {
	link, err := d.findLink(ctx, d.documents(), schcp.Hash(secret))
	status := deskapi.LinkStatus{Open: link.Open(d.Now), Expires: link.Expires, Meeting: link.Meeting, Declined: link.No != nil}
	if link.Answer != nil {
		status.AnsweredBy, status.Start = schcp.Hash(link.Answer.Principal), link.Answer.Start
	}
	return status, err
}
