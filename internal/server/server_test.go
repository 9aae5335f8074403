package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
)

const (
	loopback = "127.0.0.1:5000"
	stranger = "203.0.113.9:5000"
	proxy    = "10.0.0.1:5000"
)

// echo is a door that says what it was told.
type echo string

func (e echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	from := From(r.Context())
	_, _ = fmt.Fprintf(w, "%s %s %s %s %d", e, from.Origin(), r.Host, from.Client, len(body))
}

// fluent is a door with its own words for refusals.
type fluent struct{ echo }

func (fluent) Refuse(w http.ResponseWriter, _ *http.Request, refusal Refusal) {
	w.WriteHeader(refusal.Status)
	_, _ = io.WriteString(w, "refused: "+refusal.Reason)
}

func newServer(options Options) *Server {
	options.Resolve = func(_ context.Context, id string) (*engine.Host, error) {
		switch id {
		case "salon.localhost:8080", "salon.example":
			return new(engine.Host), nil
		case "broken.localhost":
			return nil, errors.New("the disk is gone")
		}
		return nil, engine.ErrNoHost
	}
	options.TrustedProxies = append(options.TrustedProxies, netip.MustParsePrefix("10.0.0.0/8"))
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	s := New(options)
	s.Mount("page", echo("page"), "/")
	s.Mount("api", fluent{"api"}, "/api/", "/.well-known/api")
	s.MountOrigin(&url.URL{Scheme: "https", Host: "Registry.example:443"}, "registry", echo("registry"), "/search")
	s.MountUnknown("setup", echo("setup"), "/setup")
	return s
}

func ask(s *Server, peer, target string, body io.Reader, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, target, body)
	r.RemoteAddr = peer
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func want(t *testing.T, w *httptest.ResponseRecorder, status int, text string) {
	t.Helper()
	if w.Code != status || !strings.Contains(w.Body.String(), text) {
		t.Errorf("got %d %q, want %d %q", w.Code, w.Body, status, text)
	}
}

func TestRouting(t *testing.T) {
	const https = "X-Forwarded-Proto: https"
	s := newServer(Options{})
	for _, c := range []struct {
		peer, target string
		headers      []string
		status       int
		text         string
	}{
		{loopback, "http://SALON.localhost:8080/api/x", nil, 200, "api http://salon.localhost:8080 salon.localhost:8080 127.0.0.1"},
		{"[::ffff:127.0.0.1]:1", "http://salon.localhost:8080/.well-known/api", nil, 200, "api"},
		{"[::1]:1", "http://salon.localhost:8080/.well-known/apiary", nil, 200, "page"},
		{loopback, "http://salon.localhost:9090/api/x", nil, 404, "refused: unknown_host"},
		{loopback, "http://broken.localhost/api/x", nil, 503, "refused: unavailable"},
		{loopback, "http://localhost/setup", nil, 200, "setup"},
		{stranger, "http://anything/healthz", nil, 200, "ok"},
		{stranger, "https://salon.example:443/", nil, 200, "page https://salon.example salon.example 203.0.113.9"},
		{stranger, "https://registry.example/search", nil, 200, "registry"},
		{stranger, "https://registry.example/other", nil, 404, "No host named"},

		// A local name is for this machine, and a public one for HTTPS.
		{stranger, "http://salon.localhost:8080/", nil, 404, "No host named"},
		{stranger, "http://localhost/setup", nil, 404, "No host named"},
		{proxy, "http://salon.localhost:8080/", []string{"X-Forwarded-For: 127.0.0.1"}, 404, "No host named"},
		{loopback, "http://salon.example/", nil, 403, "only over HTTPS"},
		{stranger, "http://registry.example/search", nil, 403, "only over HTTPS"},
		{stranger, "http://new.example/setup", nil, 403, "only over HTTPS"},

		// Forwarded headers count only from a trusted proxy, and only its own part.
		{stranger, "http://salon.example/", []string{https}, 403, "only over HTTPS"},
		{stranger, "https://salon.example/", []string{"X-Forwarded-For: 192.0.2.1"}, 200, "203.0.113.9"},
		{proxy, "http://salon.example/", []string{https, "X-Forwarded-For: 192.0.2.1, 192.0.2.2", "X-Forwarded-For: 10.0.0.2"}, 200, "192.0.2.2"},
		{proxy, "http://salon.example/", []string{https, "X-Forwarded-For: 192.0.2.1, unknown"}, 200, "0.0.0.0"},
		{proxy, "http://node1:8080/", []string{https, "X-Forwarded-Host: salon.example:443"}, 200, "https://salon.example salon.example"},
		{proxy, "http://salon.example/", []string{"X-Forwarded-Proto: https, http"}, 403, "only over HTTPS"},
	} {
		t.Run(c.target, func(t *testing.T) { want(t, ask(s, c.peer, c.target, nil, c.headers...), c.status, c.text) })
	}

	behindLoopback := newServer(Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	want(t, ask(behindLoopback, loopback, "http://salon.localhost:8080/", nil, "X-Forwarded-For: 192.0.2.1"), 404, "No host named")
}

func TestALocalHostRefusesWhatAnUnnamedProxyPassesOn(t *testing.T) {
	const salon = "http://salon.localhost:8080/"
	s := newServer(Options{})
	for _, header := range []string{
		"Forwarded: for=192.0.2.1", "X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 127.0.0.1", "X-Forwarded-For: ", "X-Forwarded-Host: a.example",
		"X-Forwarded-Proto: https", "X-Forwarded-Port: 443", "X-Real-IP: 192.0.2.1", "Via: 1.1 caddy", "CF-Connecting-IP: 192.0.2.1", "True-Client-IP: 192.0.2.1",
	} {
		want(t, ask(s, loopback, salon, nil, header), 403, "--trusted-proxy")
		want(t, ask(s, loopback, salon+"api/x", nil, header), 403, "refused: local_only")
		want(t, ask(s, loopback, "http://localhost/setup", nil, header), 403, "--trusted-proxy")
		want(t, ask(s, loopback, "http://localhost/healthz", nil, header), 200, "ok")
		// A public host's visitors may have proxies of their own.
		want(t, ask(s, stranger, "https://salon.example/", nil, header), 200, "203.0.113.9")
	}

	named := newServer(Options{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}})
	want(t, ask(named, loopback, salon, nil), 200, "page")
	want(t, ask(named, loopback, salon, nil, "X-Forwarded-For: ::1", "Via: 1.1 caddy"), 200, "page")
	// A named proxy that does not say who called, and an unnamed one before it.
	want(t, ask(named, loopback, salon, nil, "X-Real-IP: 192.0.2.1"), 403, "X-Forwarded-For")
	want(t, ask(named, loopback, salon, nil, "X-Forwarded-For: 192.0.2.1, ::1"), 403, "--trusted-proxy")
}

const api = "https://salon.example/api/x"

func TestBodyLimit(t *testing.T) {
	s := newServer(Options{})
	for _, size := range []int{1, smallBody, smallBody + 1, 2 * smallBody, MaxBody, MaxBody + 1} {
		status, text := 200, fmt.Sprint(" ", size)
		if size > MaxBody {
			status, text = 413, "refused: too_large"
		}
		body := make([]byte, size)
		want(t, ask(s, stranger, api, bytes.NewReader(body)), status, text)
		want(t, ask(s, stranger, api, io.MultiReader(bytes.NewReader(body))), status, text) // Its length is not announced.
	}
	if left := s.limits.reserved.Load(); left != 0 {
		t.Errorf("%d bytes are still reserved", left)
	}
}

func TestRateLimit(t *testing.T) {
	now := time.Now()
	s := newServer(Options{Now: func() time.Time { return now }})
	lifted := newServer(Options{Now: s.options.Now, NoRateLimit: true})
	for i := range RequestBurst {
		want(t, ask(s, fmt.Sprintf("[2001:db8::%x]:1", i), api, nil), 200, "")
		ask(lifted, stranger, api, nil)
	}
	refused := ask(s, "[2001:db8::ffff]:1", api, nil)
	want(t, refused, 429, "refused: rate")
	if got := refused.Header().Get("Retry-After"); got != "1" {
		t.Errorf("Retry-After is %q", got)
	}
	want(t, ask(s, "[2001:db8:0:1::1]:1", api, nil), 200, "")
	want(t, ask(lifted, stranger, api, nil), 200, "")
	now = now.Add(time.Second)
	want(t, ask(s, "[2001:db8::ffff]:1", api, nil), 200, "")
}

// occupy keeps count requests inside a door until the returned function is called.
func occupy(s *Server, count int, body []byte) (release func()) {
	var inside, done sync.WaitGroup
	leave := make(chan struct{})
	s.Mount("slow", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { inside.Done(); <-leave }), "/slow")
	inside.Add(count)
	for range count {
		done.Go(func() { ask(s, stranger, "https://salon.example/slow", bytes.NewReader(body)) })
	}
	inside.Wait()
	return func() { close(leave); done.Wait() }
}

func TestOverloadIsShed(t *testing.T) {
	s := newServer(Options{})
	release := occupy(s, sharedWorking, nil)
	want(t, ask(s, loopback, api, nil), 503, "refused: overloaded")
	want(t, ask(s, loopback, "http://salon.localhost:8080/api/x", nil), 200, "api") // Another host.
	want(t, ask(s, loopback, "/healthz", nil), 200, "ok")
	release()
	want(t, ask(s, loopback, api, nil), 200, "api")
}

func TestLargeBodiesCrowdOutOnlyEachOther(t *testing.T) {
	s, large := newServer(Options{}), make([]byte, MaxBody)
	release := occupy(s, largeBodyBudget/MaxBody, large)
	want(t, ask(s, loopback, api, bytes.NewReader(large)), 503, "refused: overloaded")
	want(t, ask(s, loopback, api, strings.NewReader("small")), 200, "api")
	release()
	want(t, ask(s, loopback, api, bytes.NewReader(large)), 200, "api")
}

func TestAPanicIsLoggedUnderTheRequestID(t *testing.T) {
	var log bytes.Buffer
	s := newServer(Options{Log: slog.New(WithRequestIDs(slog.NewTextHandler(&log, nil)))})
	s.Mount("bug", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("bug") }), "/bug/")
	w := ask(s, stranger, "https://salon.example/bug/private-link", nil)
	want(t, w, 500, "The server failed")
	if text := log.String(); !strings.Contains(text, "request_id="+w.Header().Get("X-Request-Id")+" ") ||
		strings.Contains(text, "private-link") || strings.Contains(text, "203.0.113.9") {
		t.Errorf("the log is %s", text)
	}
}

func TestReadiness(t *testing.T) {
	var down error
	s := newServer(Options{Ready: func(context.Context) error { return down }})
	want(t, ask(s, stranger, "/readyz", nil), 200, "ready")
	down = errors.New("down")
	want(t, ask(s, stranger, "/readyz", nil), 503, "does not answer")
	want(t, ask(s, stranger, "/healthz", nil), 200, "ok")
}

func BenchmarkRouting(b *testing.B) {
	now := time.Now()
	s := newServer(Options{Now: func() time.Time { now = now.Add(time.Second); return now }})
	s.Mount("empty", http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), "/empty")
	r, w := httptest.NewRequest(http.MethodGet, "https://salon.example/empty", nil), httptest.NewRecorder()
	b.ReportAllocs()
	for b.Loop() {
		s.ServeHTTP(w, r)
	}
}
