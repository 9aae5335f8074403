package site_test

import (
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

const salon = `
name: Salon
timezone: UTC
hours: {mon-fri: ["09:00-17:00"]}
policies: {retention: P30D}
services: [{id: cut, name: Cut, duration: 30m}]
`

// mountName adds a door that answers with its host's name.
func mountName(s *site.Site) {
	s.Server.Mount("name", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, server.From(r.Context()).Host.Name)
	}), "/name")
}

func want(t *testing.T, client *http.Client, url string, texts ...string) {
	t.Helper()
	response, err := client.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	for _, text := range texts {
		if !strings.Contains(string(body), text) {
			t.Errorf("%s gave %d %q, want %q", url, response.StatusCode, body, text)
		}
	}
}

func TestAChangeShowsAtOnceOnEveryNode(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		s := sitetest.NewWith(t, sitetest.Config{Database: database, Wire: mountName, Background: true, TLS: true})
		other, url := s.Node(), s.URL("salon")+"/name"
		want(t, other.Client, url, "No host named")
		s.Apply("salon", salon)
		want(t, other.Client, url, "Salon")
		s.Apply("salon", strings.Replace(salon, "Salon", "Renamed", 1))
		want(t, other.Client, url, "Renamed")

		s.Restart()
		want(t, s.Client, url, "Renamed")
		if err := other.Engine.Remove(t.Context(), s.ID("salon")); err != nil {
			t.Fatal(err)
		}
		want(t, s.Client, url, "No host named")
	})
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func TestMetricsHaveTheirOwnListener(t *testing.T) {
	s, err := site.Open(t.Context(), site.Options{Database: storetest.SQLite(t)})
	if err != nil {
		t.Fatal(err)
	}
	mountName(s)
	on := site.Listeners{Main: listen(t), Metrics: listen(t)}
	ended := make(chan error)
	go func() { ended <- s.Serve(t.Context(), on) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
		s.Close()
	})

	main, metrics := "http://"+on.Main.Addr().String(), "http://"+on.Metrics.Addr().String()
	want(t, http.DefaultClient, main+"/name", "No host named")
	want(t, http.DefaultClient, metrics+"/metrics", `pencil_requests_total{door="name",status="404"} 1`, "pencil_outbox_queued 0",
		"pencil_clock_jumps_total 0", "pencil_clock_wait_seconds 0")
	want(t, http.DefaultClient, metrics+"/readyz", "ready")
}
