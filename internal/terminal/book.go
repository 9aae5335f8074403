package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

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
	Intake  guest.Intake
	// Repeat is a rule like "weekly 6 times". It may also be part of When.
	Repeat string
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
	orders, err := t.readOrders(ctx, typed)
	if err != nil {
		return t.explain(ctx, err)
	}
	order := orders[0]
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
	if len(orders) > 1 {
		return t.bookAll(ctx, s, orders, extras)
	}
	held, err := s.Hold(ctx, order)
	if err != nil {
		return t.explain(ctx, err)
	}
	if held.Errand == nil {
		t.say("You have this booking already, so nothing new was booked. For a second one, add --again, or --for NAME.")
		t.sayUnlike(held)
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

// sayUnlike keeps a booking that the person has already from passing for the one that they asked for.
func (t *Terminal) sayUnlike(held guest.Held) {
	if len(held.Unlike) > 0 {
		t.say("That booking is not as you asked now, and was not changed. It differs in: %s.", strings.Join(held.Unlike, "; "))
	}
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

// bookAll puts the dates of a repeat before the person, for one yes.
func (t *Terminal) bookAll(ctx context.Context, s *guest.Session, orders []guest.Order, extras guest.Extras) error {
	all, err := s.HoldAll(ctx, orders)
	if part, ok := errors.AsType[*guest.PartError](err); ok {
		start := orders[part.Index].Ask.Start
		return fmt.Errorf("nothing is held, because of %s: %w", schcp.TimeWords(start, start.Location().String()), t.explain(ctx, part.Err))
	}
	if err != nil {
		return t.explain(ctx, err)
	}
	var errands []*guest.Errand
	for i, held := range all {
		switch date := schcp.TimeWords(orders[i].Ask.Start, orders[i].Host.Host.Timezone); {
		case held.Errand == nil:
			t.say("You have %s already.", date)
			t.sayUnlike(held)
		case !held.Errand.Unreported:
			t.say("Your assistant has asked for %s already. Answer that in your key app.", date)
		default:
			errands = append(errands, held.Errand)
		}
	}
	if len(errands) == 0 {
		return t.reportAll(nil, "Nothing new was booked.")
	}
	if err := s.ConfirmAll(ctx, errands, extras); err != nil {
		return t.giveUpAll(ctx, errands, err)
	}
	return t.finishAll(ctx, errands)
}

// readOrders returns one order, or one for each date of a repeat that is free.
func (t *Terminal) readOrders(ctx context.Context, typed Order) (orders []guest.Order, err error) {
	s := t.begin(ctx)
	var order guest.Order
	if order.Host, err = s.Look(ctx, typed.URL); err != nil {
		return nil, err
	}
	chosen, err := s.Choose(ctx, order.Host, typed.Choice.Choice)
	if err != nil {
		return nil, err
	}
	if order.Intake, err = s.ReadIntake(typed.Intake, chosen.Service.Questions); err != nil {
		return nil, err
	}
	starts, err := t.readStarts(ctx, s, typed, order.Host, chosen)
	if err != nil {
		return nil, err
	}
	order.Ask = chosen.Hold(starts[0], typed.Place)
	if typed.Again {
		order.Copies = math.MaxInt
	}
	// It is checked without the details first, since getting those may take a question.
	if err := order.Check(s.Now); err != nil {
		return nil, err
	}
	if err := t.askQuestions(ctx, &order, chosen.Service); err != nil {
		return nil, err
	}
	if order.Details, err = t.details(ctx, typed.Details, order.Host.Host.Timezone); err != nil {
		return nil, err
	}
	for _, start := range starts {
		order.Ask = chosen.Hold(start, typed.Place)
		orders = append(orders, order)
	}
	return orders, order.Check(s.Now)
}

// readStarts says which dates of a repeat are not free, and returns the others.
func (t *Terminal) readStarts(ctx context.Context, s *guest.Session, typed Order, host *guest.Host, chosen guest.Chosen) ([]time.Time, error) {
	text, repeat, err := when.CutRepeat(strings.TrimSpace(typed.When + " " + typed.Repeat))
	if err != nil {
		return nil, err
	}
	if typed.Repeat != "" && repeat == (when.Repeat{}) {
		return nil, fmt.Errorf(`cannot read --repeat %q: write it like "weekly 6 times"`, typed.Repeat)
	}
	first, err := when.Start(text, s.Now, host.Zone)
	if err != nil || repeat == (when.Repeat{}) {
		return []time.Time{first}, err
	}
	starts, err := repeat.Starts(first.In(host.Zone), guest.MostAtOnce)
	if err != nil {
		return nil, err
	}
	taken, err := s.NotFree(ctx, host, chosen, starts)
	if err != nil {
		return nil, err
	}
	if len(taken) == len(starts) {
		return nil, errors.New("none of those dates is free")
	}
	for _, start := range taken {
		t.say("Not free, so it is left out: %s.", schcp.TimeWords(start, host.Host.Timezone))
	}
	return slices.DeleteFunc(starts, func(start time.Time) bool { return slices.ContainsFunc(taken, start.Equal) }), nil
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
