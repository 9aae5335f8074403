package site

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/notify"
)

// addNotifications has each home tell its person of what enters their inbox.
func (s *Site) addNotifications() {
	s.Homes.Notify = notify.New(notify.Options{
		Documents: s.Engine.Documents(), Now: s.Engine.Now, URL: s.Homes.URL, Mail: s.Mail, Reach: outbound.ReachOf(s.Operator.String()), Log: s.Log,
	})
	s.Homes.AfterRound(func(ctx context.Context, h *home.Home) error {
		next, err := s.Homes.Notify.Round(ctx, h.Guest)
		h.AgainAt(next)
		return err
	})
}
