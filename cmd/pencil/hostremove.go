package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
)

type hostRemoveCmd struct {
	hostArgument
	Yes              bool `help:"Do not ask first." env:"-"`
	AbandonCalendars bool `help:"Go on even if its bookings cannot be taken out of a CalDAV calendar." env:"-"`
}

func (c hostRemoveCmd) Run(ctx context.Context) error {
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		if id, err := home.UsingCalendar(ctx, s.Engine, h); err != nil {
			return err
		} else if id != "" {
			return fmt.Errorf("nothing was removed: %s is the calendar of a home, which cannot do without it. "+
				"\"pencil home remove %s\" removes both, and \"pencil host suspend\" only stops the calendar", h.URL, id)
		}
		if err := c.ask(ctx, s.Engine, h); err != nil {
			return err
		}
		left, err := s.RemoveHost(ctx, h.ID(), c.AbandonCalendars)
		if errors.Is(err, site.ErrLeftInCalendar) {
			return fmt.Errorf("%w\n%s was not removed. It is suspended, and writes to no calendar. "+
				"Run this again once the calendar answers, or give --abandon-calendars", err, h.Name)
		}
		if err != nil {
			return err
		}
		for _, what := range left {
			fmt.Fprintf(os.Stderr, "pencil: %v\n", what)
		}
		_, err = fmt.Printf("Removed %s (%s).\n", h.Name, h.URL)
		return err
	})
}

// ask wants a yes from a person at a terminal. A script has said what it wants.
func (c hostRemoveCmd) ask(ctx context.Context, e *engine.Engine, h *engine.Host) error {
	if c.Yes || !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	coming, err := e.Desk(h).Bookings(ctx, model.Filter{Statuses: engine.LiveStatuses(), From: e.Now(), Limit: 1})
	if err != nil {
		return err
	}
	if len(coming) > 0 {
		fmt.Fprintf(os.Stderr, "%s has bookings still to come. ", h.Name)
	}
	fmt.Fprintf(os.Stderr, "This deletes %s with its keys and all its bookings, and tells no guest.\nType %s to go on: ", h.Name, h.ID())
	if typedLine(ctx, os.Stdin) != h.ID() {
		return errors.New("nothing was removed; --yes skips the question")
	}
	return nil
}

// typedLine returns the next line of in, or nothing after an interrupt.
func typedLine(ctx context.Context, in io.Reader) string {
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		typed <- strings.TrimSpace(line)
	}()
	select {
	case line := <-typed:
		return line
	case <-ctx.Done():
		return ""
	}
}
