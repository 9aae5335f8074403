package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// look finds a host by SchCP, or else a business by USP, of which the host is only to be read.
func (g *Guest) look(ctx context.Context, address string) (*agent.Host, *unsigned.Business, error) {
	host, err := discover(ctx, g.Store.Client, address)
	if err == nil {
		return host, nil, nil
	}
	business, err := unsigned.Instead(ctx, err, address, g.Store.Now)
	if err != nil {
		return nil, nil, err
	}
	return business.Listed, business, nil
}

func (g *Guest) bookUnsigned(ctx context.Context, business *unsigned.Business, order Order, ask schcp.HoldRequest, details schcp.Guest) error {
	if details.Email == "" {
		return fmt.Errorf("%w: give one with --email", unsigned.ErrNoEmail)
	}
	client, err := g.agent(ctx)
	if err != nil {
		return err
	}
	person, err := g.Store.Person()
	if err := errors.Join(err, g.remember(details), g.resumeUnsigned(ctx, business.Listed.URL)); err != nil {
		return err
	}
	booked, err := g.unsignedBookings(ctx, func(b *unsigned.Booking) bool {
		return !order.Again && b.Address() == business.Listed.URL && b.Terms.Service.ID == ask.Service && b.Slot.Start.Equal(ask.Start)
	})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(booked, func(b seen) bool { return b.Status.Live() }); i >= 0 {
		g.say("You have this booking already, so nothing new was booked. For a second one, add --again.")
		return g.reportUnsigned(booked[i])
	}
	step, err := business.Hold(ctx, unsigned.Guest{Details: details, Key: client.Key, Servers: append([]string{person.Calendar}, person.Registries...)}, ask)
	if err != nil {
		return g.explain(business.Listed, err)
	}
	step.Ask.Notes = order.Notes
	told := business.Listed.Host.Name + " will be told: " + strings.Join(strings.Fields(details.Name+", "+details.Email+" "+details.Phone), " ") + "."
	return g.takeStep(ctx, approved{step, details}, "Nothing was booked", told)
}

// approved is a step that has the person's yes. It is on disk until the business answers.
type approved struct {
	Step  *unsigned.Step `json:"step"`
	Guest schcp.Guest    `json:"guest"`
}

func (g *Guest) approvedFile() string { return filepath.Join(g.Store.Dir, "approved.json") }

func (g *Guest) takeStep(ctx context.Context, a approved, otherwise string, remarks ...string) error {
	release := func(ctx context.Context) error { return a.Step.Release(ctx, g.Store.Now) }
	if err := g.approve(ctx, a, remarks); err != nil {
		_ = tidy(ctx, release) // A hold lapses by itself.
		return fmt.Errorf("%w\n%s", err, otherwise)
	}
	b, err := g.sendStep(ctx, a)
	switch {
	case errors.Is(err, agent.ErrNoAnswer):
		return fmt.Errorf("%w\nIt may have gone through. Your yes is saved, and counts only once. Find out with: pencil bookings", err)
	case err != nil:
		_ = tidy(ctx, release)
		return err
	}
	return g.reportUnsigned(seen{Booking: b})
}

func (g *Guest) approve(ctx context.Context, a approved, remarks []string) error {
	client, err := g.Store.Agent()
	if err != nil {
		return err
	}
	_, text, _, err := keyapp.UnsignedTerms(ctx, a.Step.Ask, a.Step.Terms.Host.Timezone, g.Store.Now)
	if err != nil {
		return err
	}
	consent, err := g.Store.ReviewUnsigned(client.Key.Public(), text, a.Step.Ask.Expires)
	if err != nil {
		return err
	}
	if total := a.Step.Ask.Total; total != nil {
		remarks = append(remarks, "The price quoted for this time is "+total.String()+".")
	}
	if _, err := g.sign(ctx, consent, remarks...); err != nil {
		return err
	}
	return safefile.Update(g.approvedFile(), func(waiting *[]approved) error {
		*waiting = append(*waiting, a)
		return nil
	})
}

func (g *Guest) sendStep(ctx context.Context, a approved) (*unsigned.Booking, error) {
	b, err := a.Step.Send(ctx, a.Guest, g.Store.Now)
	if errors.Is(err, agent.ErrNoAnswer) {
		return nil, err
	}
	if err == nil {
		if err := keyapp.KeepUnsigned(g.Store, b.UnsignedBooking); err != nil {
			return nil, err
		}
	}
	return b, errors.Join(err, safefile.Update(g.approvedFile(), func(waiting *[]approved) error {
		*waiting = slices.DeleteFunc(*waiting, func(other approved) bool { return other.Step.IdempotencyKey == a.Step.IdempotencyKey })
		return nil
	}))
}

// resumeUnsigned is resume for approved steps.
func (g *Guest) resumeUnsigned(ctx context.Context, needed string) error {
	var waiting []approved
	if _, err := safefile.ReadJSON(g.approvedFile(), &waiting); err != nil {
		return err
	}
	for _, a := range waiting {
		what := fmt.Sprintf("earlier yes to %s %s at %s", a.Step.Ask.Step, a.Step.Terms.Service.Name, a.Step.Terms.Host.Name)
		switch b, err := g.sendStep(ctx, a); {
		case err == nil:
			g.say("Your %s went through, for booking %s.", what, b.ID)
		case !errors.Is(err, agent.ErrNoAnswer):
			g.say("Your %s did not go through: %v.", what, err)
		case a.Step.Ask.Host == needed:
			return fmt.Errorf("your %s has still not been answered: %w\nTry again later", what, err)
		default:
			g.say("Your %s has still not been answered. It will be sent again next time.", what)
		}
	}
	return nil
}

// seen is a booking as just read or, if stale, as last seen.
type seen struct {
	*unsigned.Booking
	stale bool
}

func (g *Guest) unsignedBookings(ctx context.Context, match func(*unsigned.Booking) bool) (found []seen, err error) {
	records, err := keyapp.UnsignedBookings(g.Store)
	for _, record := range records {
		b, ours := unsigned.Kept(record)
		if !ours || !match(b) {
			continue
		}
		one := seen{Booking: b}
		if b.Status.Live() && g.Store.Now().Before(agent.EndOf(b.Slot)) {
			if fresh, failure := b.Read(ctx, g.Store.Now); failure != nil {
				one.stale = true
				g.say("Booking %s is shown as last seen: %v.", b.ID, failure)
			} else {
				one.Booking, err = fresh, errors.Join(err, keyapp.KeepUnsigned(g.Store, fresh.UnsignedBooking))
			}
		}
		found = append(found, one)
	}
	return found, err
}

// openUnsigned returns the one such booking that an id, or its start or end, names; or nil.
func (g *Guest) openUnsigned(ctx context.Context, id string) (*seen, error) {
	const fewest = 4
	id = strings.TrimSpace(id)
	if err := g.resumeUnsigned(ctx, ""); err != nil {
		return nil, err
	}
	_, signedErr := g.find(id)
	found, err := g.unsignedBookings(ctx, func(b *unsigned.Booking) bool {
		return b.ID == id || len(id) >= fewest && (strings.HasPrefix(b.ID, id) || strings.HasSuffix(b.ID, id))
	})
	switch exact := slices.IndexFunc(found, func(b seen) bool { return b.ID == id }); {
	case err != nil || len(found) == 0:
		return nil, err
	case exact >= 0:
		return &found[exact], nil
	case len(found) > 1 || !errors.Is(signedErr, errNoBooking):
		return nil, fmt.Errorf("%q fits several of your bookings; give more of the id", id)
	}
	return &found[0], nil
}

func (g *Guest) cancelUnsigned(ctx context.Context, b seen, message string) error {
	if !b.Status.Live() {
		g.say("There is nothing to cancel.")
		return g.reportUnsigned(b)
	}
	step := b.Cancel(g.Store.Now())
	step.Ask.Notes = message
	return g.takeStep(ctx, approved{Step: step}, "The booking stays as it was")
}

func (g *Guest) moveUnsigned(ctx context.Context, b seen, move Move) error {
	switch {
	case !b.Status.Live():
		return fmt.Errorf("the booking is %s, so it cannot be changed; book anew with: pencil book", b.Status)
	case move.Accept || move.Decline || move.Place != schcp.Place{}:
		return errors.New("at this host only a booking's time and --duration can be changed")
	}
	zone, zoneErr := time.LoadLocation(b.Terms.Host.Timezone)
	length, err := choice.Duration(move.Duration)
	if err := cmp.Or(zoneErr, err); err != nil {
		return err
	}
	start := b.Slot.Start.In(zone)
	if move.When != "" {
		if start, err = when.Instead(move.When, g.Store.Now(), start); err != nil {
			return err
		}
	}
	if start.Equal(b.Slot.Start) && (length == 0 || b.Slot.End.Equal(start.Add(length))) {
		g.say("That is what you have asked for already.")
		return g.reportUnsigned(b)
	}
	step, err := b.Move(ctx, start, length, g.Store.Now)
	if err != nil {
		return g.explain(&agent.Host{URL: b.Address(), Discovery: schcp.Discovery{Host: schcp.HostInfo{Timezone: zone.String()}}}, err)
	}
	return g.takeStep(ctx, approved{Step: step}, "The booking stays as it was")
}

func (b seen) result() bookingResult {
	terms := b.Terms
	return bookingResult{
		URL: b.Address(), Host: terms.Host, Total: terms.Total, Stale: b.stale, Unsigned: true, PaymentURL: b.ActionURL, Fee: b.Fee,
		Booking: schcp.Booking{
			ID: b.ID, Status: b.Status, HostID: terms.Host.ID, Service: terms.Service, Slot: b.Slot, ExpiresAt: b.ActionBy,
			Resource: terms.Resource, ResourceName: terms.ResourceName, PartySize: terms.PartySize, Place: terms.Place,
		},
	}
}

func (g *Guest) reportUnsigned(b seen) error {
	if departure := b.Departure(); departure != "" {
		g.say("%s", departure)
	}
	return g.result(b.result(), b.result().text())
}
