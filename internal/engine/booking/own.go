package booking

import (
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// HostsDeal is Deal for the host, who may exceed its caps and give a booking any length.
// An end that the menu has is taken as the menu's, so that it goes to a resource of that length.
func (b Board) HostsDeal(door model.Door, request availability.Request, place *schcp.Place) (model.Deal, error) {
	request.PastCaps = true
	query := request.Query(b.Def)
	_, err := b.Calendar.List(b.Def, query, timeline.Of(b.Now))
	if why, ok := errors.AsType[*availability.Refusal](err); ok && why.Reason == availability.InvalidLength && request.End > request.Start {
		if query.Duration < time.Minute || query.Duration > host.MaxLength {
			return model.Deal{}, Invalid("end", "a booking lasts from a minute, beside its add-ons, to %s", timeline.FormatDuration(host.MaxLength))
		}
		request.Agreed.Length = query.Duration
	}
	return b.Deal(door, request, place)
}

// WithOwnPrice returns the deal at a price that the desk names, if it names one. That stands
// for the first line, for the whole party and with the add-ons. Fees and surcharges are added.
func WithOwnPrice(def *host.Definition, deal model.Deal, price *schcp.Money) (_ model.Deal, err error) {
	if price == nil {
		return deal, nil
	}
	if price.Currency != def.Currency {
		return deal, Invalid("price", "the price must be in the host's currency")
	}
	if deal.Pricing, err = def.Service(deal.Service).QuoteOwn(deal.ServiceName, deal.PartySize, *price); err != nil {
		return deal, Invalid("price", "%v", err)
	}
	return deal, nil
}

// SamePrice reports whether two sets of terms come to the same total.
func SamePrice(a, b model.Terms) bool {
	was, is := a.Pricing.Total, b.Pricing.Total
	return was == nil && is == nil || was != nil && is != nil && *was == *is
}
