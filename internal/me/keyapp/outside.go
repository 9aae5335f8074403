package keyapp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
)

func outsideOf(file *host.File) *[]host.CalendarFile {
	if len(file.Resources) > 0 {
		return &file.Resources[0].Calendars
	}
	return &file.Calendars
}

func without(file *host.File, id string) []host.CalendarFile {
	return slices.DeleteFunc(*outsideOf(file), func(c host.CalendarFile) bool { return strings.HasSuffix(c.Kept, "/"+id) })
}

// ConnectOutside is the deed of counting an outside calendar as busy time on
// this computer and, if shared, on the person's own calendar too.
func (a *App) ConnectOutside(typed host.CalendarFile, shared bool) (*Deed, error) {
	checked, err := typed.Check(true)
	if err != nil {
		return nil, err
	}
	_, server, err := agent.Origin(checked.URL)
	if err != nil {
		return nil, err
	}
	text := "My agents leave out the times at which I am busy in my calendar at " + server + ".\nOnly times are kept, never titles."
	if shared {
		desk, err := a.Desk()
		if err != nil {
			return nil, err
		}
		text += "\nMy own calendar (" + desk.URL + ") blocks those times too. Its operator is given the address, and any password, to read them."
		if checked.Write {
			text += "\nIt also writes its bookings there."
		}
	}
	return a.changing("Connect a calendar", "Connect", text, func(ctx context.Context, _ *keystore.Key) (Result, error) {
		local := typed
		local.Write = ""
		if err := a.Outside.Connect(ctx, local); err != nil || !shared {
			return Result{Message: "The calendar is connected."}, err
		}
		if err := a.editCalendar(ctx, func(file *host.File) { *outsideOf(file) = append(without(file, checked.ID), typed) }); err != nil {
			return Result{}, fmt.Errorf("it is connected on this computer, but your own calendar could not use it: %w", err)
		}
		return Result{Message: "The calendar is connected, here and to your own calendar."}, nil
	})
}

// DisconnectOutside is the deed of forgetting an outside calendar in both places.
func (a *App) DisconnectOutside(id string) (*Deed, error) {
	if id == "" {
		return nil, errors.New("there is no such calendar")
	}
	return a.changing("Disconnect a calendar", "Disconnect", "The times in that calendar no longer count as busy.",
		func(ctx context.Context, _ *keystore.Key) (Result, error) {
			err := a.editCalendar(ctx, func(file *host.File) { *outsideOf(file) = without(file, id) })
			if err != nil && !errors.Is(err, ErrNoCalendar) {
				return Result{}, err
			}
			return Result{Message: "The calendar is disconnected."}, a.Outside.Disconnect(ctx, id)
		})
}
