package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Move is a change to a booking: other terms, or an answer to the host's.
type Move struct {
	Booking        string
	When, Duration string
	Place          schcp.Place
	// Accept takes what the host has proposed. Decline refuses that, or withdraws
	// a move of the person's own that still waits.
	Accept, Decline bool
}

// Move changes a booking, once the person has signed the new terms.
func (g *Guest) Move(ctx context.Context, move Move) error {
	asks := move.When != "" || move.Duration != "" || move.Place != (schcp.Place{})
	if asks == (move.Accept || move.Decline) || move.Accept && move.Decline {
		return errors.New("give a new time, --duration or --place; or answer the host's proposal with --accept or --decline")
	}
	if b, err := g.openUnsigned(ctx, move.Booking); err != nil {
		return err
	} else if b != nil {
		return g.moveUnsigned(ctx, *b, move)
	}
	c, err := g.open(ctx, move.Booking)
	switch {
	case err != nil:
		return err
	case c.Booking.Meeting != nil:
		return errors.New("this booking is part of a meeting, which moves only when every member agrees: ask your assistant to revise the meeting")
	case !c.Booking.Status.Live():
		return fmt.Errorf("the booking is %s, so it cannot be changed; book anew with: pencil book", c.Booking.Status)
	case asks:
		return g.askToMove(ctx, c, move)
	case move.Decline && len(c.Booking.Changes) > 0:
		b, err := c.host.DeclineChange(ctx, *cmp.Or(c.Booking.HostProposal(), &c.Booking.Changes[0]), "")
		return g.keep(c, b, err)
	case c.Booking.HostProposal() == nil:
		return errors.New("no proposal waits for your answer on this booking")
	}
	return g.acceptChange(ctx, c, *c.Booking.HostProposal(), func(err error) error {
		return fmt.Errorf("%w\nThe booking stays as it was, and the proposal stays open", err)
	})
}

func (g *Guest) askToMove(ctx context.Context, c current, move Move) (err error) {
	ask := schcp.ChangeOfferRequest{Place: choice.Place(move.Place)}
	if move.When != "" {
		if ask.Start, err = when.Instead(move.When, g.Store.Now(), c.Booking.Start.In(c.host.Zone)); err != nil {
			return err
		}
	}
	duration, err := choice.Duration(move.Duration)
	if err != nil {
		return err
	}
	start := cmp.Or(ask.Start, c.Booking.Start.In(c.host.Zone))
	ask.End = choice.End(start, duration)
	// Repeating a command whose answer was lost must not fail on its own success.
	done := func(slot schcp.Slot, place *schcp.Place) bool {
		return slot.Start.Equal(start) && (ask.End.IsZero() || slot.End.Equal(ask.End)) && (ask.Place == nil || schcp.SamePlace(place, ask.Place))
	}
	already := done(c.Booking.Slot, c.Booking.Place)
	for _, p := range c.Booking.Proposals {
		if p.AwaitingHost && !done(p.Slot, p.Place) {
			return fmt.Errorf("an earlier move still waits for %s\nWithdraw it first with: pencil move %s --decline", c.host.Host.Name, word(c.Booking.ID))
		}
		already = already || p.AwaitingHost
	}
	if already {
		g.say("That is what you have asked for already.")
		return g.report(c.Record)
	}
	offer, err := c.host.OfferChange(ctx, c.Booking.ID, ask)
	if err != nil {
		return g.explain(c.host, err)
	}
	return g.acceptChange(ctx, c, offer, func(err error) error {
		return giveUp(ctx, err, "The booking stays as it was", func(ctx context.Context) error {
			_, err := c.host.DeclineChange(ctx, offer, "")
			return err
		})
	})
}

func (g *Guest) acceptChange(ctx context.Context, c current, offer agent.Offer, unsigned func(error) error) (err error) {
	pending := keystore.Pending{URL: c.URL, Offer: offer}
	if pending.Mandate, err = g.signOffer(ctx, c.client, pending); err != nil {
		return unsigned(err)
	}
	record, err := g.deliver(ctx, c.host, pending)
	if err != nil {
		return err
	}
	return g.report(record)
}
