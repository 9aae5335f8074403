package terminal

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Choice is what a person wants, and at which host, as they typed it.
type Choice struct {
	URL string
	guest.Choice
}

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
func (t *Terminal) Book(ctx context.Context, typed Order) error {
	// All that can be refused is, before anyone is asked for a passphrase.
	extras, err := guest.ExtrasOf(typed.Notes, nil)
	if err != nil {
		return err
	}
	order, err := t.readOrder(ctx, typed)
	if err != nil {
		return t.explain(ctx, err)
	}
	s, err := t.beginWithMandate(ctx)
	if err != nil {
		return err
	}
	if err := s.Person.RememberDetails(ctx, order.Details); err != nil {
		return err
	}
	if err := t.resume(ctx, s, order.Host.URL); err != nil {
		return err
	}
	held, err := s.Hold(ctx, order)
	if err != nil {
		return t.explain(ctx, err)
	}
	if held.Errand == nil {
		t.say("You have this booking already, so nothing new was booked. For a second one, add --again.")
		return t.report(held.Already[0])
	}
	if !held.Errand.Unreported {
		return t.answerAssistant(ctx, s, held.Errand, typed.Notes != "" || order.Details != person.FillGuest(s.Profile.Details, order.Details))
	}
	if err := s.Confirm(ctx, held.Errand, extras); err != nil {
		return t.giveUp(ctx, held.Errand, err)
	}
	return t.finish(ctx, held.Errand)
}

// answerAssistant puts to the person what their assistant has begun, as it is. The
// errand stays the assistant's, so only a typed no ends it.
func (t *Terminal) answerAssistant(ctx context.Context, s *guest.Session, e *guest.Errand, bringsOwn bool) error {
	if bringsOwn {
		return errors.New("your assistant has asked for this very booking already, so your notes and details cannot be added\n" +
			"To answer its request, give the command again without them")
	}
	t.say("Your assistant has asked for this already, so you are answering its request.")
	if e.Stage == guest.StageHeld {
		if err := s.Confirm(ctx, e, guest.Extras{}); err != nil {
			return err
		}
	}
	if e.Stage == guest.StageAsking {
		err := t.approve(ctx, e)
		if errors.Is(err, errNoYes) {
			err = s.Person.Decline(ctx, e.Request.ID, "")
		}
		if err != nil {
			return t.explain(ctx, err)
		}
	}
	if err := s.Advance(ctx, e); err != nil {
		return unanswered(err)
	}
	return t.reportErrand(ctx, e)
}

func (t *Terminal) readOrder(ctx context.Context, typed Order) (order guest.Order, err error) {
	s := t.begin(ctx)
	if order.Host, err = s.Look(ctx, typed.URL); err != nil {
		return order, err
	}
	chosen, err := typed.At(order.Host)
	if err != nil {
		return order, err
	}
	start, err := when.Start(typed.When, s.Now, order.Host.Zone)
	if err != nil {
		return order, err
	}
	order.Ask = chosen.Hold(start, typed.Place)
	if typed.Again {
		order.Copies = math.MaxInt
	}
	// It is checked without the details first, since getting those may take a question.
	if err := order.Check(s.Now); err != nil {
		return order, err
	}
	if order.Details, err = t.details(ctx, typed.Details, order.Host.Host.Timezone); err != nil {
		return order, err
	}
	return order, order.Check(s.Now)
}

// details returns what a host is to be told: what was given for this booking,
// and otherwise what the person has on record.
func (t *Terminal) details(ctx context.Context, given schcp.Guest, hostZone string) (schcp.Guest, error) {
	profile, err := t.Guest.Person.Profile(ctx)
	if err != nil {
		return given, err
	}
	if given, err = typing.Guest(given, typing.Home{Phone: profile.Details.Phone, Timezone: cmp.Or(profile.Timezone, hostZone)}); err != nil {
		return given, err
	}
	details := person.FillGuest(given, profile.Details)
	if details.Name == "" {
		name, err := t.ask(ctx, "Your name, as hosts are told it:", false)
		details.Name = typing.Line(name)
		if err != nil || details.Name == "" {
			return details, errors.New("a booking needs your name; give it with --name")
		}
	}
	return details, person.CheckGuest(details)
}
