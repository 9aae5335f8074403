package person_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/keyapp"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// sharing is two bookings' worth of limit, over two barbers.
type sharing struct {
	*owner
	limit person.Signature
	a, b  *agent.Host
	down  atomic.Bool
}

func newSharing(t *testing.T) *sharing {
	t.Parallel()
	s := &sharing{owner: newOwner(t, sitetest.New(t))}
	// Each request gets a person of its own, as after a restart.
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		keyapp.SharedLimits(person.New(s.Options)).ServeHTTP(w, r)
	}))
	t.Cleanup(app.Close)
	s.URL = must(url.Parse(app.URL))
	a, b := s.barber("a"), s.barber("b")
	s.limit = s.approve(s.review(keyapi.Ask{Limits: &keyapi.Limits{Constraints: schcp.Constraints{
		Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel},
		Hosts:   []string{a.Host.ID, b.Host.ID}, Window: &schcp.Window{From: tuesday, To: tuesday.AddDate(0, 0, 1)}, MaxBookings: 2,
	}}})).Signature
	s.a, s.b = a.Under(s.limit.Mandate), b.Under(s.limit.Mandate)
	return s
}

func (s *sharing) status() string { return must(schcp.VerifyLink(s.limit.Mandate)).Claims.Status }

func (s *sharing) left() int { return *must(s.Permissions(ctx)).Limits[0].Left }

func (s *sharing) wantLeft(t *testing.T, want int) {
	t.Helper()
	if left := s.left(); left != want {
		t.Fatalf("%d bookings are left, want %d", left, want)
	}
}

func TestASharedLimitIsNeverExceeded(t *testing.T) {
	s := newSharing(t)
	booked := make(chan func(), 6)
	var group sync.WaitGroup
	for i := range 6 {
		host := []*agent.Host{s.a, s.b}[i%2]
		offer := hold(host, i)
		group.Go(func() {
			if b, err := host.Confirm(ctx, offer, sam); err == nil {
				booked <- func() { must(host.Cancel(ctx, b.ID, schcp.CancelRequest{})) }
			}
		})
	}
	group.Wait()
	if s.site.Pass(11 * time.Minute); len(booked) != 2 {
		t.Fatalf("%d bookings were made under a limit of 2", len(booked))
	}
	s.wantLeft(t, 0)
	(<-booked)()
	s.wantLeft(t, 1)

	s.down.Store(true)
	(<-booked)()
	if _, err := s.a.Confirm(ctx, hold(s.a, 7), sam); schcp.ReasonOf(err) != schcp.ReasonKeyAppUnreachable {
		t.Errorf("with the key app down: %v", err)
	}
	s.wantLeft(t, 1)
	s.down.Store(false)
	s.site.Pass(time.Hour)
	s.wantLeft(t, 2)
}

func TestOnlyTheClaimingHostGivesBack(t *testing.T) {
	s := newSharing(t)
	s.barber("unnamed")
	call := func(as string, key *schcp.PrivateKey, method, claimID string) int {
		url, body := schcp.ClaimURL(s.status(), claimID), []byte(nil)
		if method == http.MethodPost {
			url = schcp.ClaimsURL(s.status())
			body = must(json.Marshal(schcp.ClaimRequest{ClaimID: claimID, HostID: s.site.ID(as), Mandate: s.limit.Mandate}))
		}
		if key == nil {
			key = s.site.Host(as).Keys.Signing
		}
		r := must(http.NewRequest(method, url, bytes.NewReader(body)))
		if err := schcp.SignHostRequest(r, body, s.site.ID(as), key, s.Now()); err != nil {
			t.Fatal(err)
		}
		resp := must(http.DefaultClient.Do(r))
		defer resp.Body.Close()
		return resp.StatusCode
	}
	for _, step := range []struct {
		what, as      string
		key           *schcp.PrivateKey
		method, claim string
		status, left  int
	}{
		{"a claim", "a", nil, "POST", "one", 200, 1},
		{"its retry", "a", nil, "POST", "one", 200, 1},
		{"a host that is not named", "unnamed", nil, "POST", "two", 403, 1},
		{"the agent in a host's name", "a", s.client.Key, "DELETE", "one", 401, 1},
		{"another host", "b", nil, "DELETE", "one", 204, 1},
		{"a give-back that overtakes", "a", nil, "DELETE", "late", 204, 1},
		{"the claim that it overtook", "a", nil, "POST", "late", 409, 1},
		{"the host that claimed", "a", nil, "DELETE", "one", 204, 2},
	} {
		if status, left := call(step.as, step.key, step.method, step.claim), s.left(); status != step.status || left != step.left {
			t.Errorf("%s: status %d with %d left, want %d with %d", step.what, status, left, step.status, step.left)
		}
	}
}

func TestAnAgentCannotRefillItsLimitThroughALinkOfItsOwn(t *testing.T) {
	s := newSharing(t)
	root := must(schcp.VerifyMandate(s.limit.Mandate))
	decoy := root.Root().Claims
	decoy.ID = ""
	offer := hold(s.a, 0)
	if _, err := s.a.Under(must(schcp.Delegate(root, s.client.Key, decoy))).Confirm(ctx, offer, sam); err == nil {
		t.Fatal("the key app counted a link that the person did not sign")
	}
	must(s.a.Confirm(ctx, offer, sam))
	s.site.Drain()
	s.wantLeft(t, 1)
}
