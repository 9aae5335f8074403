// Package assistant is the door through which a person's assistant reaches their
// agent: MCP tools, which read a model's loose arguments, ask package guest, and
// word its answers for the model. No tool can say yes for the person.
package assistant

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/base/version"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// Path is where the tools are served.
const Path = "/mcp"

// Tools serve one person, or at an operator whomever each request names.
type Tools struct {
	// guest is nil at an operator, where a request's context has it.
	guest *guest.Guest
	// invitationDir is given the files that the person forwards to people without a calendar. A home has none.
	invitationDir string
}

// New returns the tools of a person's agent.
func New(g *guest.Guest, invitationDir string) *Tools {
	return &Tools{guest: g, invitationDir: invitationDir}
}

func serverOptions(log *slog.Logger) mcphttp.Options {
	return mcphttp.Options{Name: "pencil", Version: version.String(), Instructions: instructions, Log: log}
}

// Handler serves the tools to whoever has the bearer token.
func (t *Tools) Handler(token string) http.Handler {
	options := serverOptions(t.guest.Person.Log)
	options.Heard = func(ctx context.Context, method, client string) {
		t.guest.Person.LogFailure(ctx, t.guest.Person.NoteAssistant(ctx, client, method == "tools/call"))
	}
	tools := mcphttp.NewHandler(options, t.list())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(account.Bearer(r)), []byte(token)) != 1 {
			http.Error(w, `These tools need the token in the data folder. Connect with "pencil mcp".`, http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	})
}

// A session is one call of a tool.
type session struct {
	*guest.Session
	*Tools
	// zone is the user's, or UTC until they have named one.
	zone *time.Location
	// understood says what the user's words were taken for, where that is not plain.
	understood []string
	noting     sync.Mutex
}

func (s *session) note(format string, args ...any) {
	s.noting.Lock()
	defer s.noting.Unlock()
	if line := fmt.Sprintf(format, args...); !slices.Contains(s.understood, line) {
		s.understood = append(s.understood, line)
	}
}

func (t *Tools) begin(ctx context.Context) *session {
	g := t.guest
	if g == nil {
		g = ctx.Value(guestKey{}).(*guest.Guest)
	}
	s := &session{Session: g.Begin(ctx), Tools: t, zone: time.UTC}
	if s.Profile.Timezone != "" {
		s.zone = s.Profile.Zone()
	}
	return s
}

func (s *session) keyApp() string { return s.Person.URL.String() }

// explainCall is explain for the error that ends a call. Where the user must act, it gives the link.
func (s *session) explainCall(ctx context.Context, err error) *problem {
	failed := s.explain(err)
	switch {
	case errors.Is(err, person.ErrNoKey), errors.Is(err, guest.ErrNoEmail):
		failed.Link = s.keyApp()
	case errors.Is(err, guest.ErrNoMandate):
		request, askErr := s.Person.AskToRenew(ctx, s.Person.AgentKey.Public())
		if askErr != nil {
			return s.explain(&guest.AskError{Cause: askErr})
		}
		failed.Link = s.Person.RequestLink(request.ID)
		if request.Status != keyapi.Waiting {
			failed.Link, failed.Next = s.keyApp(), "The user said no to renewing it. They can allow it again in their key app, at approval_link."
		}
	}
	return failed
}
