package main

import (
	"context"
	"fmt"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/site"
)

type hostSuspendCmd struct{ hostArgument }

func (c hostSuspendCmd) Run(ctx context.Context) error {
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		if err := s.Engine.Suspend(ctx, h.ID(), true); err != nil {
			return err
		}
		_, err := fmt.Printf("%s is suspended: it gives out no time, and its guests can still read and cancel their bookings.\n"+
			"\"pencil host resume %s\" undoes this.\n", h.Name, h.URL)
		return err
	})
}

type hostResumeCmd struct{ hostArgument }

func (c hostResumeCmd) Run(ctx context.Context) error {
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		if err := s.Engine.Suspend(ctx, h.ID(), false); err != nil {
			return err
		}
		_, err := fmt.Printf("%s takes bookings.\n", h.Name)
		return err
	})
}
