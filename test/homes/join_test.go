package homes

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func (w *world) invitation() (secret string) {
	_, secret, _ = strings.Cut(must.Get(operator.Invite(w.t.Context(), w.Engine, w.Operator)), operator.JoinPath)
	return secret
}

func TestAnInvitationMakesOneHomeWithACalendarAndARegistry(t *testing.T) {
	w := newWorld(t)
	path := operator.JoinPath + w.invitation()
	ana := hometest.JoinAt(t, w.Site, w.page(path), "Ana <b>Lopez</b>")
	ana.Open("/settings").Says("Ana &lt;b&gt;Lopez&lt;/b&gt;").Says(w.Registry.String())
	calendar := must.Get(must.Get(ana.Home().Person.Desk(t.Context())).Host(t.Context()))
	if calendar.Owner != ana.Principal() {
		t.Errorf("her calendar is %s's", calendar.Owner)
	}
	wantDevicesRequired(t, ana.Home().Person, true)
	for _, address := range []string{w.page(path), w.Operator.String() + path} {
		status, page := w.stranger().get(address)
		if wantText(t, page, "has been used"); status != http.StatusNotFound {
			t.Errorf("%s gives %d once it is used, want 404", address, status)
		}
	}
	ana.Open(path).Says("Inbox")
}

func TestBadJoiningIsNamedAndCostsNoInvitation(t *testing.T) {
	w := newWorld(t)
	secret := w.invitation()
	for _, c := range []struct{ path, field, value, want string }{
		{"check", "name", " ", "name"},
		{"check", "email", "ana@", "e-mail"},
		{"options", "timezone", "Toronto", "not a time zone"},
		{"options", "pass", "other", "has been used or has expired"},
		{"options", "way", "other", "has been used or has expired"},
		{"messages", "root", "short", "no key that can be used"},
		{"signatures", "ticket", "AAAAAAAAAAAAAAAA_B", "open for too long"},
	} {
		form := url.Values{"way": {"invitation"}, "pass": {secret}, "name": {"Ana"}, "timezone": {"America/Toronto"}}
		form.Set(c.field, c.value)
		status, text := w.stranger().post(w.page("/joining/"+c.path), form)
		if status/100 != 4 || !strings.Contains(strings.ToLower(text), c.want) {
			t.Errorf("%s %q gives %d %q, want a refusal that says %q", c.field, c.value, status, text, c.want)
		}
	}

	ben := w.join("Ben Okafor")
	sameKey := formtest.NewPhone(w.Homes.URL.String(), w.Client.Transport)
	sameKey.Root = ben.Root
	func() {
		defer func() {
			err, _ := recover().(error)
			if err == nil || !strings.Contains(err.Error(), "signatures gave 422") {
				t.Errorf("a second home for one key gives %v, want it refused", err)
			}
		}()
		sameKey.Join(w.page(operator.JoinPath+secret), "name", "Ben", "timezone", "UTC")
	}()
	hometest.JoinAt(t, w.Site, w.page(operator.JoinPath+secret), "Ana Lopez")
}

func TestAHostWithTheHomesNameIsNotHiddenSilently(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	s.Apply("me.calendars", salonFile)
	_, err := site.Open(t.Context(), site.Options{Database: s.Database, Operator: must.Get(url.Parse(s.URL("calendars")))})
	wantText(t, fmt.Sprint(err), s.URL("me.calendars"), "Queen Street Salon", "another url")
}
