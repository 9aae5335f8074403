package main

import (
	"context"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { scriptCommands["booknextweek"] = bookNextWeek }

// bookNextWeek is "booknextweek DIR URL SERVICE": the desk books noon UTC in seven days.
func bookNextWeek(ts *testscript.TestScript, _ bool, args []string) {
	ctx, at := context.Background(), hostArgument{URL: args[1], databaseFlags: databaseFlags{Data: ts.MkAbs(args[0])}}
	ts.Check(at.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		noon := s.Engine.Now().Truncate(24 * time.Hour).Add((7*24 + 12) * time.Hour)
		_, err := s.Engine.Desk(h).Book(ctx, engine.Walkin{
			Ask:     booking.Ask{Service: args[2], Start: noon},
			Details: model.Details{Contact: schcp.Guest{Name: "Sam"}},
		})
		return err
	}))
}
