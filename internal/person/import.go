package person

import (
	"cmp"
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Import adds what ReadExport returned to a person's documents, inside the caller's transaction. It replaces
// their details and contacts, and leaves their calendar. Only a Rekeying ends what was signed for another agent.
func Import(ctx context.Context, in document.Scope, r *Records) error {
	err := profiles.Update(ctx, in, func(profile *Profile) error {
		if profile.Principal != "" && profile.Principal != r.Profile.Principal {
			return ErrOthersExport
		}
		profile.Principal, profile.Details, profile.Timezone = r.Profile.Principal, r.Profile.Details, r.Profile.Timezone
		profile.Contacts = slices.Clone(r.Profile.Contacts)
		return nil
	})
	if err := cmp.Or(err, addHosts(ctx, in, r.Profile.Hosts...), addEndings(ctx, in, r.Revocations)); err != nil {
		return err
	}
	for _, signature := range r.History {
		if err := putSignature(ctx, in, signature); err != nil {
			return err
		}
	}
	for _, b := range r.Bookings {
		if err := bookings.Put(ctx, in, b.leftBehind()); err != nil {
			return err
		}
	}
	for _, news := range r.News {
		if err := putNews(ctx, in, news); err != nil {
			return err
		}
	}
	return nil
}

// leftBehind is a booking as it is kept once the tokens of the old place are gone.
func (b Booking) leftBehind() Booking {
	switch {
	case b.Signed != nil:
		// The person booked it, so they can read and change it as any guest does.
		b.OnCalendar, b.Invitation = nil, nil
	case b.OnCalendar != nil:
		b.Left, b.OnCalendar = true, new(*b.OnCalendar)
		if b.OnCalendar.Status == schcp.StatusPendingHost {
			b.OnCalendar.Status = schcp.StatusExpired
		}
	case b.USP != nil:
		b.Left = b.USP.Credential == ""
	}
	return b
}
