package terminal

import (
	"cmp"
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// agent returns the person's agent with a standing mandate, for which it asks
// them on first use and every 30 days.
func (g *Guest) agent(ctx context.Context) (agent.Client, error) {
	client, err := g.Store.Agent()
	if err != nil || client.Mandate != "" {
		return client, err
	}
	hasKey, err := g.Store.HasKey()
	if err != nil {
		return client, err
	}
	consent, err := g.Store.ReviewStanding(client.Key.Public())
	if err != nil {
		return client, err
	}
	open := g.unlock
	if hasKey {
		g.say("Pencil's leave to look at calendars for you has run out. Your passphrase signs this:")
	} else {
		open = g.createKey
		g.say("You need a key to sign bookings with. It is kept in %s,", g.Store.Dir)
		g.say("sealed with a passphrase that nobody can recover for you. The first thing that it signs is this:")
	}
	g.show(consent)
	key, err := open(ctx)
	if err != nil {
		return client, err
	}
	if _, err := key.Sign(consent); err != nil {
		return client, err
	}
	return g.Store.Agent()
}

// details returns what a host is to be told: what was given for this booking,
// and otherwise what the person has on record. The first that they give is kept.
func (g *Guest) details(ctx context.Context, given schcp.Guest, hostZone string) (schcp.Guest, error) {
	person, err := g.Store.Person()
	if err != nil {
		return given, err
	}
	if given, err = typing.Guest(given, typing.Home{Phone: person.Details.Phone, Timezone: cmp.Or(person.Timezone, hostZone)}); err != nil {
		return given, err
	}
	details := fill(given, person.Details)
	if details.Name == "" {
		name, err := g.ask(ctx, "Your name, as hosts are told it:", false)
		if details.Name = typing.Line(name); err != nil || details.Name == "" {
			return details, errors.New("a booking needs your name; give it with --name")
		}
	}
	return details, keystore.CheckDetails(details)
}

func (g *Guest) remember(details schcp.Guest) error {
	return g.Store.UpdatePerson(func(p *keystore.Person) error {
		// Details that come with another name are someone else's.
		if p.Details.Name == "" || p.Details.Name == details.Name {
			p.Details = fill(p.Details, details)
		}
		return nil
	})
}

func fill(first, second schcp.Guest) schcp.Guest {
	return schcp.Guest{
		Name:  cmp.Or(first.Name, second.Name),
		Email: cmp.Or(first.Email, second.Email),
		Phone: cmp.Or(first.Phone, second.Phone),
	}
}
