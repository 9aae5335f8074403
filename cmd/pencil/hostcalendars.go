package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
)

type hostFeedCmd struct {
	hostArgument
	Resource string `help:"Only this resource's bookings." placeholder:"ID"`
	Revoke   bool   `help:"End the address for good. Asking again gives a new one." env:"-"`
}

func (c hostFeedCmd) Run(ctx context.Context) error {
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		if c.Revoke {
			return c.revoke(ctx, s, h)
		}
		feed, err := s.Calendars.OpenFeed(ctx, h, c.Resource)
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, "Whoever has this address can read the bookings, with guests' details. --revoke ends it.")
		_, err = fmt.Println(feed.URL)
		return err
	})
}

// revoke names the feeds that stay open, lest the owner think that all are closed.
func (c hostFeedCmd) revoke(ctx context.Context, s *site.Site, h *engine.Host) error {
	if err := s.Calendars.RevokeFeed(ctx, h, c.Resource); err != nil {
		return err
	}
	open, err := s.Calendars.Feeds(ctx, h)
	if err != nil {
		return err
	}
	name := func(resource string) string {
		if resource == "" {
			return "all bookings"
		}
		return resource
	}
	fmt.Printf("The feed of %s is closed.\n", name(c.Resource))
	for _, feed := range open {
		fmt.Printf("The feed of %s is still open.\n", name(feed.Resource))
	}
	return nil
}

func describeCalendars(statuses []calendars.Status) string {
	var out strings.Builder
	for _, status := range statuses {
		fmt.Fprintf(&out, "Read the calendar of %s at %s.\n", status.ResourceName, status.Server)
		if status.ProblemCount > 0 {
			fmt.Fprintf(&out, "It has %s that could not be fully understood, and may block too little:\n", plural.Count(status.ProblemCount, "event", "events"))
		}
		for _, problem := range status.Problems {
			fmt.Fprintf(&out, "  %s\n", problem)
		}
		if more := status.ProblemCount - len(status.Problems); more > 0 {
			fmt.Fprintf(&out, "  and %d more\n", more)
		}
	}
	return out.String()
}
