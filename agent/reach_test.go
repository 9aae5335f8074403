package agent_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/usp"
)

func errorOf[T any](_ T, err error) error { return err }

func TestOnlyAPublicOnlyClientRefusesLoopback(t *testing.T) {
	var calls atomic.Int32
	inside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		http.NotFound(w, r)
	}))
	defer inside.Close()
	ctx := t.Context()
	for name, call := range map[string]func(publicOnly bool, at string) error{
		"SchCP": func(publicOnly bool, at string) error {
			return errorOf(agent.Client{PublicOnly: publicOnly}.Discover(ctx, at))
		},
		"SchCP by the caller's client": func(publicOnly bool, at string) error {
			return errorOf(agent.Client{PublicOnly: publicOnly, HTTP: outbound.Client{Reach: outbound.Local}.HTTP()}.Discover(ctx, at))
		},
		"USP": func(publicOnly bool, at string) error {
			return errorOf(uspclient.Client{PublicOnly: publicOnly}.Discover(ctx, at))
		},
		"a registry's result": func(publicOnly bool, at string) error {
			return errorOf(uspclient.Client{PublicOnly: publicOnly}.Open(ctx, at+usp.ProfilePath, usp.Standalone))
		},
		"a registry": func(publicOnly bool, at string) error {
			return errorOf(uspclient.Client{PublicOnly: publicOnly}.Registry(ctx, at))
		},
		"a desk": func(publicOnly bool, at string) error {
			return errorOf(deskapi.Client{PublicOnly: publicOnly, URL: at}.Host(ctx))
		},
		"an invitation by the caller's client": func(publicOnly bool, at string) error {
			desk := deskapi.Client{PublicOnly: publicOnly, HTTP: outbound.Client{Reach: outbound.Local}.HTTP()}
			return errorOf(desk.Join(ctx, at, deskapi.JoinRequest{}))
		},
		"a contact link": func(publicOnly bool, at string) error {
			return deskapi.Client{PublicOnly: publicOnly}.Introduce(ctx, at, deskapi.Introduction{})
		},
	} {
		for _, at := range []string{inside.URL, strings.Replace(inside.URL, "127.0.0.1", "salon.localhost", 1)} {
			calls.Store(0)
			if err := call(true, at); !errors.Is(err, outbound.ErrForbidden) || calls.Load() > 0 {
				t.Errorf("%s at %s, public only: %d calls, and %v", name, at, calls.Load(), err)
			}
			if err := call(false, at); calls.Load() == 0 {
				t.Errorf("%s at %s was not called by default: %v", name, at, err)
			}
		}
	}
}
