package site

import (
	"net/url"

	"github.com/pencil-scheduling/pencil/internal/server/desk"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/server/uspapi"
)

func (s *Site) desks() *ops.Site {
	return &ops.Site{Engine: s.Engine, Calendars: s.Calendars, Outbox: s.Outbox, Mail: s.Mail, Webhooks: s.Webhooks, Pictures: s.Pictures, USPHasEvent: uspapi.HasEvent, Operator: s.Operator, Log: s.Log}
}

func (s *Site) addDesk() { desk.Mount(s.Server, s.desks(), s.Registry) }

// MountSetup serves first run at an origin that is not yet a host's.
func (s *Site) MountSetup(origin *url.URL) { desk.MountSetup(s.Server, s.desks(), origin) }
