package site_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/base/https"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAnOperatorWithAutomaticCertificatesNeedsAWildcard(t *testing.T) {
	s := sitetest.NewWith(t, sitetest.Config{Operator: "calendars"})
	for names, starts := range map[string]bool{"": false, "calendars.localhost me.calendars.localhost": false, "*.calendars.localhost": true} {
		options := https.Options{ACMEEmail: "owner@example.com", ACMEDirectory: "https://localhost/unused"}
		if names != "" {
			given := testenv.NewCertificate(t, strings.Fields(names)...)
			options.CertFile, options.KeyFile = given.CertFile, given.KeyFile
		}
		on := site.Listeners{Main: must(net.Listen("tcp", "127.0.0.1:0")), HTTPS: options}
		_, err := s.Prepare(on)
		on.Close()
		if starts != (err == nil) || !starts && !strings.Contains(err.Error(), "needs a certificate for *.calendars.localhost") {
			t.Errorf("with a certificate for %q: %v", names, err)
		}
	}
}

// The site has lost its --operator, and with that the check at its start.
func TestNoCertificateIsOrderedForAPersonsCalendar(t *testing.T) {
	var orders atomic.Int32
	authority := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		orders.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer authority.Close()
	s := sitetest.New(t)
	const rest = "\noperator: https://calendars.example\ntimezone: UTC\npolicies: {retention: P30D}\nservices: [{id: talk, name: Talk, duration: 30m}]\n"
	for _, file := range []string{
		"url: https://noor.calendars.example\nname: Noor\nkind: person\nowner: " + schcp.Principal(schcp.NewKey().Public()),
		"url: https://salon.calendars.example\nname: Salon",
	} {
		must(s.Calendars.Apply(t.Context(), must(host.Parse([]byte(file+rest)))))
	}
	on := site.Listeners{Main: must(net.Listen("tcp", "127.0.0.1:0")), HTTPS: https.Options{ACMEEmail: "owner@example.com", ACMEDirectory: authority.URL}}
	answer := must(s.Prepare(on))
	ctx, stop := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { _ = answer(ctx) })
	defer serving.Wait()
	defer stop()

	for _, name := range []string{"noor", "salon"} {
		dialer := tls.Dialer{Config: &tls.Config{ServerName: name + ".calendars.example"}}
		if _, err := dialer.DialContext(ctx, "tcp", on.Main.Addr().String()); err == nil {
			t.Errorf("%s has a certificate that nobody issued", name)
		}
		if asked := orders.Load() > 0; asked != (name == "salon") {
			t.Errorf("for %s, the authority was asked: %v", name, asked)
		}
	}
}
