package assistant

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/base/mcphttp"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/server"
)

// guestKey finds, in a context, the agent of the home that the door has let a request into.
type guestKey struct{}

type homesDoor struct {
	homes *home.Homes
	// tools serve every home, so their schemas are made once.
	tools func() http.Handler
}

// AtHomes serves each home's tools to the assistants that its person has connected.
func AtHomes(homes *home.Homes) http.Handler {
	return &homesDoor{homes, sync.OnceValue(func() http.Handler {
		options := serverOptions(homes.Log)
		options.AnyOrigin = true
		options.Instructions = strings.ReplaceAll(instructions, "passphrase", "recovery code")
		return mcphttp.NewHandler(options, new(Tools).list())
	})}
}

func (d *homesDoor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if oauth.AllowAnyOrigin(w, r) {
		return
	}
	h, err := d.homes.OfAssistant(r.Context(), account.Bearer(r))
	switch {
	case errors.Is(err, home.ErrNoHome):
		d.homes.OAuth().Challenge(w, r)
		d.Refuse(w, r, server.Refusal{Status: http.StatusUnauthorized, Detail: "These tools need a bearer token. Add this address to your assistant as a connector, and it signs in by OAuth."})
	case err != nil:
		d.homes.Log.ErrorContext(r.Context(), "cannot check an assistant's token", "error", err)
		d.Refuse(w, r, server.Refusal{Status: http.StatusServiceUnavailable, Detail: "Pencil cannot read its records just now. Try again shortly."})
	default:
		d.tools().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), guestKey{}, h.Guest)))
	}
}

// Refuse implements server.Refuser.
func (d *homesDoor) Refuse(w http.ResponseWriter, r *http.Request, refusal server.Refusal) {
	mcphttp.Refuse(w, r, refusal.Status, &mcphttp.Error{Code: mcphttp.CodeRefused, Message: refusal.Detail})
}
