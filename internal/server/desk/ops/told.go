package ops

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/uspapi"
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
	told := &deskapi.Told{Mail: whyUnsent == "", Agent: agentHears(b)}
	switch {
	case told.Mail:
		told.Text = "An e-mail is on its way to the guest."
	case told.Agent:
		told.Text = "Word is on its way to the guest's assistant, but no e-mail: " + whyUnsent + "."
	case b.Door == model.DoorSchCP || b.Door == model.DoorUSP:
		told.Text = "Nobody has told the guest: " + whyUnsent + ". Their assistant sees it only when it next looks."
	default:
		told.Text = "Nobody has told the guest: " + whyUnsent + "."
	}
	return told, nil
}

// agentHears reports whether a webhook tells of the booking's latest change. USP
// has one only for a booking that is confirmed, moved or called off.
func agentHears(b *model.Booking) bool {
	if b.WebhookURL == "" {
		return false
	}
	return b.Door == model.DoorSchCP || uspapi.HasEvent(b.LastEvent())
}
