package uspclient_test

import (
	"errors"
	"testing"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestAPublicOnlyServerStaysSoUnderAnotherClient(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	origin, ctx := s.Apply("studio", studio), t.Context()
	for transport := range 2 {
		server := must.Get(uspclient.Client{}.Discover(ctx, origin))
		bindings := server.Profile.USP.Services
		bindings[usp.ServiceName] = bindings[usp.ServiceName][transport:][:1]
		server = server.As(uspclient.Client{PublicOnly: true}).As(uspclient.Client{})

		err := server.Call(ctx, usp.ListServices, struct{}{}, new(usp.Envelope))
		if !errors.Is(err, outbound.ErrForbidden) {
			t.Errorf("transport %d: %v", transport, err)
		}
		if profile := server.GuestProfile(ctx, origin); profile != "" {
			t.Errorf("it read %s", profile)
		}
	}
}
