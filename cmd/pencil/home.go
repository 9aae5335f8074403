package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"golang.org/x/term"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site"
)

type homeCmd struct {
	List   homeListCmd   `cmd:"" help:"List the people who have a home here."`
	Remove homeRemoveCmd `cmd:"" help:"Delete a person's home, with their calendar."`
}

type homeListCmd struct{ databaseFlags }

func (c homeListCmd) Run(ctx context.Context) error {
	return withSite(ctx, c.existingDatabase(), func(s *site.Site) error {
		homes, err := home.List(ctx, s.Engine)
		if err != nil {
			return err
		}
		if len(homes) == 0 {
			fmt.Fprintln(os.Stderr, "No homes yet. \"pencil host invite\" prints a link that makes one.")
			return nil
		}
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ID\tCALENDAR\tE-MAIL\tNAME")
		for _, h := range homes {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", h.ID, h.Profile.Calendar, cmp.Or(h.Profile.Details.Email, "-"), h.Profile.Details.Name)
		}
		return table.Flush()
	})
}

type homeRemoveCmd struct {
	Home string `arg:"" help:"The home's id, or its calendar's URL."`
	Yes  bool   `help:"Do not ask first." env:"-"`
	databaseFlags
}

func (c homeRemoveCmd) Run(ctx context.Context) error {
	var found home.Listing
	options := site.Options{Database: c.existingDatabase()}
	err := withSite(ctx, options.Database, func(s *site.Site) (err error) {
		if found, err = c.find(ctx, s.Engine); err == nil {
			options.Operator, err = operator.Remembered(ctx, s.Engine)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := c.ask(ctx, found); err != nil {
		return err
	}
	s, err := site.Open(ctx, options)
	if err != nil {
		return err
	}
	if err := errors.Join(s.Homes.Delete(ctx, found.ID), s.Close()); err != nil {
		return err
	}
	_, err = fmt.Printf("Removed the home of %s, which opens no more.\n"+
		"Their meetings and invitations are called off. The server erases what is left once the others are told, within 7 days.\n", found.Profile.Details.Name)
	return err
}

func (c homeRemoveCmd) find(ctx context.Context, e *engine.Engine) (home.Listing, error) {
	homes, err := home.List(ctx, e)
	if err != nil {
		return home.Listing{}, err
	}
	wanted, notURL := host.IDOf(c.Home)
	for _, h := range homes {
		calendar, _ := host.IDOf(h.Profile.Calendar) // It was checked before it was kept.
		if strings.EqualFold(h.ID, strings.TrimSpace(c.Home)) || notURL == nil && calendar == wanted {
			return h, nil
		}
	}
	return home.Listing{}, fmt.Errorf("this database has no home %q; \"pencil home list\" shows those it has", c.Home)
}

// ask wants a yes from a person at a terminal. A script has said what it wants.
func (c homeRemoveCmd) ask(ctx context.Context, h home.Listing) error {
	if c.Yes || !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	fmt.Fprintf(os.Stderr, "This deletes the home of %s for good, and calls off their meetings. Their bookings at businesses stand. They are not told.\nType %s to go on: ",
		person.GuestWords(h.Profile.Details), h.ID)
	if typedLine(ctx, os.Stdin) != h.ID {
		return errors.New("nothing was removed; --yes skips the question")
	}
	return nil
}
