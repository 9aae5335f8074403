package ops

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Correct changes a booking's name, contact details, notes or party. Only a new address or party is news to its guest.
func (d *Desk) Correct(ctx context.Context, id string, in deskapi.Correction) (deskapi.Booking, error) {
	if in.PartySize < 0 {
		return deskapi.Booking{}, booking.Invalid("party_size", "say how many people are coming")
	}
	if in.AlsoClient {
		if err := d.Require(role.FrontDesk); err != nil {
			return deskapi.Booking{}, err
		}
	}
	price, err := d.ownPrice(in.Price)
	if err != nil {
		return deskapi.Booking{}, err
	}
	before, err := d.Records.Booking(ctx, id)
	if err != nil {
		return deskapi.Booking{}, err
	}
	b, err := d.Records.AtRevision(in.Revision).Correct(ctx, id, engine.Correction{
		PartySize: in.PartySize, Price: price, AlsoClient: in.AlsoClient,
		Edit: func(given *model.Given) error {
			if in.Notes != nil && *in.Notes != given.Notes {
				given.Notes = typing.Text(*in.Notes)
			}
			if in.For != nil && *in.For != given.For {
				given.For = typing.Line(*in.For)
			}
			return d.changeContact(&given.Contact, in.ContactChange)
		},
		Agree: func(was, is model.Deal) error { return d.agreeToParty(in, was, is) },
	})
	if err == nil && b.Status.Live() && (b.PartySize != before.PartySize || !strings.EqualFold(b.Contact.Email, before.Contact.Email)) {
		return d.Changed(ctx, b)
	}
	return d.answer(b, err)
}

func (d *Desk) agreeToParty(in deskapi.Correction, was, is model.Deal) error {
	var differences []string
	if in.Price == "" && !booking.SamePrice(was.Terms, is.Terms) {
		differences = append(differences, "the price would be "+totalWords(is.Terms)+" instead of "+totalWords(was.Terms))
	}
	if !is.End.Equal(was.End) {
		const clock = "15:04"
		differences = append(differences, "it would end at "+d.Host.InZone(is.End).Format(clock)+" instead of "+d.Host.InZone(was.End).Format(clock))
	}
	if len(differences) == 0 || in.AcceptDifference {
		return nil
	}
	return schcp.Refuse(schcp.CodeConflict, deskapi.ReasonDifference, "nothing is changed yet: for %d, %s", is.PartySize, strings.Join(differences, ", and "))
}

func totalWords(t model.Terms) string {
	if t.Pricing.Total == nil {
		return "none"
	}
	return t.Pricing.Total.String()
}
