package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

var noor = netip.MustParseAddr("203.0.113.7")

// callAs is a guarded client whose own site is s. What is not for that site fails, and is never dialled.
func callAs(s *Server, client netip.Addr) outbound.Client {
	return outbound.Client{Shortcut: func(r *http.Request) (*http.Response, error) {
		response, err := s.Call(r, client)
		if response == nil && err == nil {
			err = errElsewhere
		}
		return response, err
	}}
}

var errElsewhere = errors.New("not on this site")

func post(ctx context.Context, client outbound.Client, target string) (string, error) {
	request := must.Get(http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader("hello")))
	request.Header.Set("X-Forwarded-For", "198.51.100.1")
	response, err := outbound.Client{Reach: client.Reach}.DoWith(client.Shortcut.HTTP(), request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

func TestACallInProcessIsRoutedAndGuardedLikeAnyOther(t *testing.T) {
	s := newServer(Options{})
	for _, c := range []struct {
		reach        outbound.Reach
		target, want string
		err          error
	}{
		{outbound.Public, "https://salon.example/api/x", "200 api https://salon.example salon.example 203.0.113.7 5", nil},
		{outbound.Public, "https://Registry.example:443/search", "200 registry https://registry.example registry.example 203.0.113.7 5", nil},
		{outbound.Local, "http://salon.localhost:8080", "200 page http://salon.localhost:8080 salon.localhost:8080 203.0.113.7 5", nil},
		{outbound.Public, "http://salon.localhost:8080", "", outbound.ErrForbidden},
		{outbound.Public, "http://salon.example", "", outbound.ErrForbidden},
		{outbound.Local, "https://10.0.0.1", "", outbound.ErrForbidden},
		{outbound.Public, "https://other.example/setup", "", errElsewhere},
	} {
		client := callAs(s, noor)
		client.Reach = c.reach
		if got, err := post(t.Context(), client, c.target); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %q, %v; want %q, %v", c.target, got, err, c.want, c.err)
		}
	}
}

func TestACallInProcessCountsAgainstItsClient(t *testing.T) {
	now := time.Now()
	s := newServer(Options{Now: func() time.Time { return now }})
	for range RequestBurst {
		ask(s, noor.String()+":5000", "https://salon.example/", nil)
	}
	for client, want := range map[netip.Addr]string{noor: "429", noor.Next(): "200", {}: "200"} {
		if got := must.Get(post(t.Context(), callAs(s, client), "https://salon.example/")); !strings.HasPrefix(got, want) {
			t.Errorf("as %v: got %s, want %s", client, got, want)
		}
	}
}

func TestACallInProcessNeedsNoPlaceOfItsOwn(t *testing.T) {
	s := newServer(Options{})
	s.limits.working.Shared, s.limits.working.Most = 1, 1
	s.Mount("outer", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got, err := post(r.Context(), callAs(s, noor), "https://salon.example/")
		_, _ = fmt.Fprint(w, got, err)
	}), "/outer")
	want(t, ask(s, stranger, "https://salon.example/outer", nil), http.StatusOK, "200 page")
}

func TestACallInProcessFailsIfItsAnswerIsLateOrBroken(t *testing.T) {
	s := newServer(Options{})
	s.Mount("slow", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }), "/slow")
	s.Mount("broken", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		panic("a fault")
	}), "/broken")
	if _, err := post(outbound.WithPatience(t.Context(), time.Millisecond), callAs(s, noor), "https://salon.example/slow"); !errors.Is(err, outbound.ErrTimeout) {
		t.Errorf("a slow door: %v", err)
	}
	if got, err := post(t.Context(), callAs(s, noor), "https://salon.example/broken"); err == nil {
		t.Errorf("half an answer passed for a whole one: %q", got)
	}
}
