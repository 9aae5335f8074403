package engine

import (
	"context"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Correction is what the desk corrects on a booking.
type Correction struct {
	// Edit changes the details that it is given. It runs inside the transaction.
	Edit func(*model.Given) error
	// PartySize is zero to leave the party as it is. Price may go with another one.
	PartySize int
	Price     *schcp.Money
	// Agree may refuse the terms that another party would come to.
	Agree func(was, is model.Deal) error
	// AlsoClient gives the booking's client the corrected contact details too.
	AlsoClient bool
}

// Correct changes a booking's details or party, by whichever door it came. Contact details
// change on all the dates of its repeat, since the link of each leads to the others.
func (d *Desk) Correct(ctx context.Context, id string, fix Correction) (*model.Booking, error) {
	return d.changeBooking(ctx, id, func(w *work, b *model.Booking) error {
		given := b.Given()
		if err := fix.Edit(&given); err != nil {
			return err
		}
		details := model.Details{Contact: given.Contact, Notes: given.Notes, For: given.For}
		if err := checkDetails(details, given.Contact != b.Contact); err != nil {
			return err
		}
		if err := w.correctParty(b, fix); err != nil {
			return err
		}
		was := b.Contact
		dates, err := w.datesToCorrect(b, given.Contact)
		if err != nil {
			return err
		}
		var readdressed bool
		for _, date := range dates {
			to := given
			if date != b {
				to.Notes, to.For = date.Notes, date.For
			}
			if readdressed, err = booking.Correct(w.host.Definition, date, to, w.now); err != nil {
				return err
			}
			if date.Changed() {
				w.save(date)
			}
		}
		if given.Contact == was {
			return nil
		}
		if err := w.correctClient(b, dates, was, fix.AlsoClient); err != nil || !readdressed {
			return err
		}
		if len(dates) > 1 {
			w.together = dates
		}
		return w.replaceLinks(dates)
	})
}

func (w *work) correctParty(b *model.Booking, fix Correction) error {
	if fix.PartySize == 0 || fix.PartySize == b.PartySize {
		if fix.Price != nil {
			return booking.Invalid("price", "a price goes only with another number of people; to change the price alone, move the booking")
		}
		return nil
	}
	deal, err := change.PlanParty(w.board(), b, fix.PartySize, ownTime...)
	if err != nil {
		return err
	}
	if deal, err = booking.WithOwnPrice(w.host.Definition, deal, fix.Price); err != nil {
		return err
	}
	if !b.PayBy().IsZero() && !booking.SamePrice(b.Terms, deal.Terms) {
		return booking.WrongState("the booking waits for a payment of its present price; change the number of people once that is made")
	}
	if err := w.column.requireDeal(deal); err != nil {
		return err
	}
	if err := fix.Agree(b.Deal, deal); err != nil {
		return err
	}
	change.Resize(b, deal, w.now)
	return nil
}

// datesToCorrect lists a booking and, if its contact changes, the other dates of its repeat that have the same one.
func (w *work) datesToCorrect(b *model.Booking, to schcp.Guest) (dates []*model.Booking, err error) {
	if to == b.Contact || !slices.Contains(b.Series, b.ID) {
		return []*model.Booking{b}, nil
	}
	for _, id := range b.Series {
		record, err := w.record(id)
		if err != nil {
			return nil, err
		}
		date, kept := record.(*model.Booking)
		if !kept || date.Contact != b.Contact {
			continue
		}
		if err := w.column.requireDeal(date.Deal); err != nil {
			return nil, err
		}
		dates = append(dates, date)
	}
	return dates, nil
}

// correctClient follows a change of contact details on some dates, of which b is one. They go to the client whom they
// now match. Otherwise they stay with theirs, who is corrected too if the desk asks or if they are all that the client has.
func (w *work) correctClient(b *model.Booking, dates []*model.Booking, was schcp.Guest, asked bool) error {
	if !client.KeptBy(w.host.Definition) {
		return nil
	}
	m := w.clients()
	own, err := w.client(b.Client.ID)
	if err != nil {
		return err
	}
	match, err := m.find(m.Keys(b.Contact, ""))
	switch {
	case err != nil:
		return err
	case asked && (own == nil || b.Client.Unconfirmed):
		return booking.Invalid("also_client", "confirm that the booking is this client's before you correct the client by it")
	case own == nil || match != nil && match != own:
		for _, date := range dates {
			if err := w.unlink(date); err != nil {
				return err
			}
			if err := m.match(date); err != nil {
				return err
			}
		}
		return nil
	case w.column != "":
		return nil
	case asked:
		m.Correct(own, was, b.Contact)
		return w.saveEdited(own)
	}
	// A client who was imported, or whom the booking may not belong to, has details of their own.
	if own.Contact != was || !own.KeepUntil.IsZero() || b.Client.Unconfirmed && !own.Unconfirmed {
		return nil
	}
	all, err := list[*model.Booking](w.ctx, w.tx, model.Filter{Kind: model.KindBooking, Client: own.ID, Limit: len(dates) + 1})
	if err != nil || len(all) > len(dates) {
		return err
	}
	m.Correct(own, was, b.Contact)
	return w.saveEdited(own)
}
