package terminal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Order is a booking that a person wants.
type Order struct {
	Choice
	When  string
	Place schcp.Place
	// Details replace those on record, for this booking.
	Details schcp.Guest
	Notes   string
	// Again books a time that the person has booked already.
	Again bool
}

// Book holds a time, shows its terms, and books it if the person signs them.
func (g *Guest) Book(ctx context.Context, order Order) error {
	// All that can be refused is, before anyone is asked for a passphrase.
	host, business, err := g.look(ctx, order.URL)
	if err != nil {
		return err
	}
	ask, err := order.hold(host, g.Store.Now())
	if err != nil {
		return err
	}
	details := schcp.ConfirmRequest{HoldID: "-", OfferHash: schcp.Hash(""), Notes: order.Notes}
	if details.Guest, err = g.details(ctx, order.Details, host.Host.Timezone); err != nil {
		return err
	}
	if _, err := schcp.Encode(&details); err != nil {
		return err
	}
	if business != nil {
		return g.bookUnsigned(ctx, business, order, ask, details.Guest)
	}
	client, err := g.agent(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(g.remember(details.Guest), g.Store.UseHost(host.URL)); err != nil {
		return err
	}
	if host, err = discover(ctx, client, host.URL); err != nil {
		return err
	}
	if err := g.resume(ctx, host.URL); err != nil {
		return err
	}
	if !order.Again {
		if record, found, err := g.alreadyBooked(ctx, host, ask); err != nil || found {
			return g.sameAsBefore(record, err)
		}
	}
	hold, err := host.Hold(ctx, ask)
	if err != nil {
		return g.explain(host, err)
	}
	told := slices.DeleteFunc([]string{details.Guest.Name, details.Guest.Email, details.Guest.Phone}, func(s string) bool { return s == "" })
	if order.Notes != "" {
		told = append(told, "your notes")
	}
	pending := keystore.Pending{URL: host.URL, Offer: hold.Offer, Details: details}
	if pending.Mandate, err = g.signOffer(ctx, client, pending, host.Host.Name+" will be told: "+strings.Join(told, ", ")+"."); err != nil {
		return giveUp(ctx, err, "Nothing was booked", func(ctx context.Context) error { return host.Release(ctx, hold.ID()) })
	}
	record, err := g.deliver(ctx, host, pending)
	if err != nil && !errors.Is(err, agent.ErrNoAnswer) {
		// The hold is of no more use, and lapses by itself should this fail.
		_ = tidy(ctx, func(ctx context.Context) error { return host.Release(ctx, hold.ID()) })
	}
	if err != nil {
		return err
	}
	return g.report(record)
}

func (o Order) hold(host *agent.Host, now time.Time) (schcp.HoldRequest, error) {
	picked, err := o.at(host)
	if err != nil {
		return schcp.HoldRequest{}, err
	}
	start, err := when.Start(o.When, now, host.Zone)
	if err != nil {
		return schcp.HoldRequest{}, err
	}
	ask := picked.Hold(start, o.Place)
	if ask.Start.Before(now) {
		return ask, fmt.Errorf("%s has passed; name the day too", schcp.TimeWords(ask.Start, host.Host.Timezone))
	}
	_, err = schcp.Encode(&ask)
	return ask, err
}

// alreadyBooked asks the host, which knows even if this folder has forgotten.
func (g *Guest) alreadyBooked(ctx context.Context, host *agent.Host, ask schcp.HoldRequest) (keystore.Record, bool, error) {
	bookings, err := host.Bookings(ctx)
	if err != nil {
		return keystore.Record{}, false, g.explain(host, err)
	}
	for _, b := range bookings {
		if b.Status.Live() && b.Service.ID == ask.Service && b.Start.Equal(ask.Start) {
			record, err := g.Store.KeepRead(host.URL, b)
			return record, true, err
		}
	}
	return keystore.Record{}, false, nil
}

func (g *Guest) sameAsBefore(record keystore.Record, err error) error {
	if err != nil {
		return err
	}
	g.say("You have this booking already, so nothing new was booked. For a second one, add --again.")
	return g.report(record)
}

func (g *Guest) signOffer(ctx context.Context, client agent.Client, p keystore.Pending, remarks ...string) (mandate string, err error) {
	consent, err := g.Store.ReviewOffer(ctx, client.Key.Public(), keystore.Proof{URL: p.URL, Offer: p.Offer.JWS})
	if err != nil {
		return "", err
	}
	held := "The time is held until " + schcp.TimeWords(p.Offer.Expires().Truncate(time.Minute), p.Offer.Terms.Host.Timezone) + "."
	signature, err := g.sign(ctx, consent, append(remarks, held)...)
	return signature.Mandate, err
}

// giveUp frees the time of an offer that was not signed.
func giveUp(ctx context.Context, why error, outcome string, free func(context.Context) error) error {
	if tidy(ctx, free) != nil {
		return fmt.Errorf("%w\n%s, and the held time lapses by itself", why, outcome)
	}
	return fmt.Errorf("%w\n%s, and the held time is free again", why, outcome)
}

func (g *Guest) deliver(ctx context.Context, host *agent.Host, p keystore.Pending) (keystore.Record, error) {
	record, err := g.Store.Deliver(ctx, p)
	if errors.Is(err, agent.ErrNoAnswer) {
		return record, fmt.Errorf("%w\nIt may have gone through. Your yes is saved, and counts only once. Find out with: pencil bookings", err)
	}
	return record, g.explain(host, err)
}

// resume delivers what an earlier command signed and heard no answer to. It
// fails if that leaves anything open at the host that is about to be used.
func (g *Guest) resume(ctx context.Context, needed string) error {
	pendings, err := g.Store.Pendings()
	if err != nil {
		return err
	}
	for _, p := range pendings {
		terms := p.Offer.Terms
		what := fmt.Sprintf("earlier yes to %s at %s on %s", terms.Service.Name, terms.Host.Name, terms.Slot.Words(terms.Host.Timezone))
		switch record, err := g.Store.Deliver(ctx, p); {
		case err == nil:
			g.say("Your %s went through, as booking %s.", what, record.Booking.ID)
		case !errors.Is(err, agent.ErrNoAnswer):
			g.say("Your %s did not go through: %v.", what, err)
		case p.URL == needed:
			return fmt.Errorf("your %s has still not been answered: %w\nTry again later", what, err)
		default:
			g.say("Your %s has still not been answered. It will be sent again next time.", what)
		}
	}
	return nil
}
