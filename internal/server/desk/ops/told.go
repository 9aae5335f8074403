package ops

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Changed renders a booking that the desk has just changed, with its warnings
// and with whether its guest has been told.
func (d *Desk) Changed(ctx context.Context, b *model.Booking) (deskapi.Booking, error) {
	view, err := d.Warned(ctx, b)
	// A draft has changed nothing for the guest yet.
	if err != nil || b.Draft != nil {
		return view, err
	}
	view.Told, err = d.told(ctx, b)
	return view, err
}

func (d *Desk) changed(ctx context.Context, b *model.Booking, err error) (deskapi.Booking, error) {
	if err != nil {
		return deskapi.Booking{}, err
	}
	return d.Changed(ctx, b)
}

func (d *Desk) told(ctx context.Context, b *model.Booking) (*deskapi.Told, error) {
	whyUnsent, err := d.site.Mail.WhyUnsent(ctx, d.Host.ID(), b)
	if err != nil {
		return nil, err
	}
	return new(toldBy(whyUnsent, d.agentHears(b), b.Door)), nil
}

// WithdrawnBy lists the offers that some time off ended, and whether each guest has been told.
func (d *Desk) WithdrawnBy(ctx context.Context, timeOffID string) ([]deskapi.WithdrawnOffer, error) {
	withdrawn, err := d.Records.WithdrawnBy(ctx, timeOffID)
	if err != nil {
		return nil, err
	}
	var offers []deskapi.WithdrawnOffer
	for _, w := range withdrawn {
		offer := deskapi.WithdrawnOffer{Offered: d.slot(w.Offered)}
		switch record := w.Record.(type) {
		case *model.Booking:
			told, err := d.told(ctx, record)
			if err != nil {
				return nil, err
			}
			offer.BookingID, offer.Guest, offer.Told = record.ID, record.Contact, *told
		case *model.Entry:
			whyUnsent, err := d.site.Mail.WhyUnsentToEntry(ctx, d.Host.ID(), record, w.At)
			if err != nil {
				return nil, err
			}
			// An agent's entry ends with its offer, and both protocols have a webhook for that.
			offer.EntryID, offer.Guest, offer.Told = record.ID, record.Contact, toldBy(whyUnsent, record.WebhookURL != "", record.Door)
		}
		offers = append(offers, offer)
	}
	return offers, nil
}

func toldBy(whyUnsent string, webhook bool, door model.Door) deskapi.Told {
	told := deskapi.Told{Mail: whyUnsent == "", Agent: webhook}
	switch {
	case told.Mail:
		told.Text = "An e-mail is on its way to the guest."
	case told.Agent:
		told.Text = "Word is on its way to the guest's assistant, but no e-mail: " + whyUnsent + "."
	case door == model.DoorSchCP || door == model.DoorUSP:
		told.Text = "Nobody has told the guest: " + whyUnsent + ". Their assistant sees it only when it next looks."
	default:
		told.Text = "Nobody has told the guest: " + whyUnsent + "."
	}
	return told
}

// foreseen renders a booking in a preview, with whether its guest would hear of the change.
func (d *Desk) foreseen(b *model.Booking) deskapi.Booking {
	view, whyNot := d.View(b), d.site.Mail.WhyNoneWouldGo(b.Contact.Email)
	// The offer of a change that is only previewed must not pass for one that was made.
	if view.Proposal != nil {
		view.Proposal.Offer = ""
	}
	told := deskapi.Told{Mail: whyNot == "", Agent: b.WebhookURL != ""}
	switch {
	case told.Mail:
		told.Text = "They would get an e-mail."
	case told.Agent:
		told.Text = "Their assistant would hear, but no e-mail would go: " + whyNot + "."
	default:
		told.Text = "Nobody would tell them: " + whyNot + "."
	}
	view.Told = &told
	return view
}

// agentHears reports whether a webhook tells of the booking's latest change. USP
// has one only for a booking that is confirmed, moved or called off.
func (d *Desk) agentHears(b *model.Booking) bool {
	if b.WebhookURL == "" {
		return false
	}
	return b.Door == model.DoorSchCP || d.site.USPHasEvent(b.LastEvent())
}
