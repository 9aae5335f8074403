package oauthtest

import (
	"context"
	"net/http"
	"sync"

	"golang.org/x/oauth2"
)

// refresher gives the MCP client its token.
type refresher struct {
	assistant *Assistant
	mu        sync.Mutex
	token     *oauth2.Token
}

func (r *refresher) TokenSource(context.Context) (oauth2.TokenSource, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return oauth2.StaticTokenSource(r.token), nil
}

func (r *refresher) Authorize(_ context.Context, _ *http.Request, refused *http.Response) error {
	defer refused.Body.Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh, err := r.assistant.Refresh(r.token.RefreshToken)
	if err == nil {
		r.token = fresh
	}
	return err
}
