package site

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/https"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// certified is the site as its certificates need it.
func (s *Site) certified() https.Site {
	owner := https.Site{Serves: s.Server.Serves, Unlisted: s.namesAPerson, Documents: s.Store.Scope(document.Site), Now: s.Now, Log: s.Log}
	if s.Operator != nil {
		owner.UnlistedUnder = s.Operator.Hostname()
	}
	return owner
}

// namesAPerson reports whether an authority is, or for all that can be read may be, a person's calendar
// under its operator's name. That holds too while the site is served without --operator.
func (s *Site) namesAPerson(ctx context.Context, authority string) bool {
	h, err := s.Engine.Host(ctx, authority)
	if err != nil {
		return !errors.Is(err, engine.ErrNoHost)
	}
	operator, err := url.Parse(h.Operator)
	return h.Kind == host.Person && err == nil && strings.HasSuffix(authority, "."+operator.Host)
}
