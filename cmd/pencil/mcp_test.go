package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

func TestNpmsMCPClientBooksOverHTTPAndStdio(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	// Node does not find names under localhost by itself.
	origin := strings.Replace(s.URL("x"), "x.localhost", "127.0.0.1", 1)
	salon, err := host.Parse([]byte("url: " + origin + `
name: Salon
timezone: Europe/Paris
hours: {mon-fri: 09:00-17:00}
policies: {retention: P30D}
resources: [{id: ana, name: Ana, type: staff}, {id: ben, name: Ben, type: staff}]
services: [{id: cut, name: Haircut, duration: 45m, needs: [{any_of: [ana, ben], selectable: true}]}]
`))
	if err == nil {
		_, err = s.Engine.Apply(t.Context(), salon)
	}
	if err != nil {
		t.Fatal(err)
	}
	platform := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"usp":{"version":"2026-08-20","capabilities":{"dev.usp-protocol.services.bookings":[{"version":"2026-08-20"}]}}}`)
	}))
	defer platform.Close()

	var got []string
	testenv.Node(t, "usp-mcp.mjs", map[string]any{
		"origin": origin, "profile": platform.URL, "pencil": testenv.Program(t, "pencil"), "now": s.Clock.Now().Unix(), "date": "2027-03-02",
	}, &got)
	want := []string{
		"25 tools, confirmed for Zoë with ana, -32006 authentication_required",
		"25 tools, confirmed for Zoë with ben, -32006 authentication_required",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestMCPEndpoint(t *testing.T) {
	for address, want := range map[string]string{
		"https://salon.example":                 "https://salon.example/usp/mcp",
		"https://salon.example/.well-known/usp": "https://salon.example/usp/mcp",
		"http://salon.localhost:8080/desk/mcp":  "http://salon.localhost:8080/desk/mcp",
		"http://salon.example/":                 "",
		os.DevNull:                              "",
	} {
		if got, err := mcpEndpoint(address); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gives %q, %v", address, got, err)
		}
	}
}
