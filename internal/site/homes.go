package site

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/outbox"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/assistant"
	"github.com/pencil-scheduling/pencil/internal/server/keyapp"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// addHomes serves people's homes under the operator's name.
func (s *Site) addHomes() {
	// Only an operator that is itself on this machine lets its homes call addresses here.
	client := agent.Client{PublicOnly: !outbound.IsLoopback(s.Operator.Hostname())}
	s.Homes = home.New(home.Options{Store: s.Store, Call: s.Server.Call, Engine: s.Engine, Names: operator.Names{Operator: s.Operator, Registry: s.Registry}, Client: client, Log: s.Log})
	s.addNotifications()
	s.Server.MountOrigin(s.Homes.URL, "home", web.Guard(keyapp.HomePages(s.Homes)), "/")
	s.Server.MountOrigin(s.Homes.URL, "home_mcp", assistant.AtHomes(s.Homes), home.ToolsPath)
	s.Server.MountOrigin(s.Homes.URL, "home_oauth", s.Homes.OAuth(), oauth.Paths(home.ToolsPath)...)
	s.Server.MountOrigin(s.Homes.URL, "home_handover", keyapp.Handovers(s.Homes), deskapi.Prefix+person.HandoverPath)
	s.mountByHome("home_limits", person.LimitsPath, func(h *home.Home) http.Handler { return keyapp.SharedLimits(h.Person) })
	s.mountByHome("home_events", person.EventsPath, func(h *home.Home) http.Handler { return keyapp.Events(h.Guest) })
	s.mountByHome("home_feed", calendars.FeedPath, func(h *home.Home) http.Handler { return h.Person.Outside })
	s.Background(s.Homes.Run)
	s.Homes.RemoveHost = s.RemoveHost
	s.Background(s.Homes.RunDeletions)
	s.Server.MountFront(s.Operator, "home", http.RedirectHandler(s.Homes.URL.String(), http.StatusFound))
	s.Engine.Subscribe(home.CalendarEvents)
	s.Outbox.Register(home.CalendarChannel, outbox.Channel{Send: s.Homes.WakeOwner})
}

// checkHomesName refuses a host that has the homes' name, as the first release allowed. Nobody could reach it.
func (s *Site) checkHomesName(ctx context.Context) error {
	if s.Homes == nil {
		return nil
	}
	h, err := s.Engine.Host(ctx, schcp.HostID(s.Homes.URL))
	if errors.Is(err, engine.ErrNoHost) {
		return nil
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("--operator keeps people's homes at %s, and the host %q has that address: "+
		"export it, apply it under another url, and remove the old one", s.Homes.URL, h.Name)
}

// mountByHome serves the addresses under a path, each by the home that it names.
func (s *Site) mountByHome(name, path string, handler func(*home.Home) http.Handler) {
	s.Server.MountOrigin(s.Homes.URL, name, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h, err := s.Homes.Owning(r.Context(), strings.TrimPrefix(r.URL.Path, path))
		switch {
		case errors.Is(err, home.ErrNoHome):
			http.NotFound(w, r)
		case err != nil:
			s.Log.ErrorContext(r.Context(), "cannot open a home", "error", err)
			http.Error(w, "This cannot be read just now.", http.StatusServiceUnavailable)
		default:
			handler(h).ServeHTTP(w, r)
		}
	}), path)
}
