package homes

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

// openWorld is an operator with open sign-up, behind a proxy that says which network each caller is on.
type openWorld struct {
	*world
	smtp *mailtest.Server
}

func openWorldOn(t *testing.T, database store.Options, perDay int) *openWorld {
	smtp := mailtest.New(t, mailtest.Config{})
	s := sitetest.NewWith(t, sitetest.Config{
		Database: database, Operator: hometest.Operator, RateLimit: true,
		Options: func(o *site.Options) { o.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} },
		Wire: func(s *site.Site) {
			must.OK(t, s.Mail.UseFlags(t.Context(), mail.Settings{Server: smtp.Address, From: "pencil@example.com"}))
			must.OK(t, s.OpenSignup(t.Context(), perDay))
		},
	})
	return &openWorld{&world{Site: s, t: t}, smtp}
}

// ask sends the form at a node, from the network with a number.
func (w *openWorld) ask(node *sitetest.Site, network int, address string) (int, string) {
	request := must.Get(http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.Homes.URL.String()+"/signup", strings.NewReader(url.Values{"email": {address}}.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Forwarded-For", fmt.Sprintf("127.0.1.%d", network))
	client := http.Client{Transport: node.Client.Transport, Jar: must.Get(cookiejar.New(nil))}
	return read(must.Get(client.Do(request)))
}

var signupLink = regexp.MustCompile(`http\S+/join/signup/\S+`)

// link asks for one, and reads it from the mail.
func (w *openWorld) link(network int, address string) string {
	w.t.Helper()
	_, page := w.ask(w.Site, network, address)
	wantText(w.t, page, "Check your e-mail")
	for _, message := range w.smtp.Take() {
		if link := signupLink.FindString(message.Text); link != "" && slices.Equal(message.To, []string{address}) {
			return link
		}
	}
	w.t.Fatalf("%s was sent no link", address)
	return ""
}

func (w *openWorld) wantPage(address string, status int, words string) {
	w.t.Helper()
	got, page := w.stranger().get(address)
	if wantText(w.t, page, words); got != status {
		w.t.Errorf("the page that says %q has the status %d, want %d", words, got, status)
	}
}

func TestSigningUpFromTheOperatorsFirstPage(t *testing.T) {
	t.Parallel()
	w := openWorldOn(t, storetest.SQLite(t), 0)
	w.wantPage(w.Operator.String(), http.StatusOK, `href="/signup"`)
	phone := formtest.NewPhone(w.Homes.URL.String(), w.Client.Transport)
	phone.Open("/signup").Press("Send me a link", "email", " Ana@Example.com ").Says("Ana@Example.com")
	link := signupLink.FindString(w.smtp.Take()[0].Text)

	// A mail scanner opens it first.
	w.wantPage(link, http.StatusOK, `value="Ana@Example.com"`)
	ana := hometest.JoinAt(t, w.Site, link, "Ana Lopez")
	w.wantPage(link, http.StatusNotFound, "has been used")

	w.Settle()
	if sent := w.smtp.Take(); len(sent) != 0 {
		t.Errorf("she has proved her address, and is sent %q", sent[0].Subject)
	}

	// The address leads to another home, never to hers.
	second := hometest.JoinAt(t, w.Site, w.link(1, "ana@example.com"), "Someone Else")
	if second.ID == ana.ID {
		t.Error("a second link led to her home")
	}
	ana.Open("/").Says("Ana Lopez")

	late := w.link(1, "ben@example.com")
	w.Clock.Advance(day)
	w.wantPage(late, http.StatusNotFound, "has expired")

	for _, typed := range []string{"", "ana", "ana@example.com\r\nBcc: eve@example.com", "a@example.com, b@example.com", strings.Repeat("a", 300) + "@example.com"} {
		if status, page := w.ask(w.Site, 1, typed); status != http.StatusBadRequest || !strings.Contains(page, "e-mail address") {
			t.Errorf("%q gave %d:\n%s", typed, status, page)
		}
	}
	w.smtp.Refuse(451)
	for range 4 {
		_, page := w.ask(w.Site, 1, "cy@example.com")
		wantText(t, page, "could not be sent", "cy@example.com")
	}
	w.smtp.Refuse(0)
	w.link(1, "cy@example.com")
}

func TestWithoutOpenSignupThePageSaysWhatIsNeeded(t *testing.T) {
	w := newWorld(t)
	status, page := w.stranger().post(w.Homes.URL.String()+"/signup", url.Values{"email": {"ana@example.com"}})
	if wantText(t, page, "You need an invitation"); status != http.StatusNotFound {
		t.Errorf("asking for a link gave %d, want 404", status)
	}
	w.Apply(hometest.Operator, salonFile)
	_, page = w.stranger().get(w.Operator.String())
	wantText(t, page, "Queen Street Salon")
}

func TestTheLimitsOfOpenSignupHoldAcrossNodes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := openWorldOn(t, database, 7)
		nodes := []*sitetest.Site{w.Site, w.Node()}
		join := func(link string) { hometest.JoinAt(t, nodes[1], link, "Ana Lopez") }

		// One mailbox gets three mails a day and three homes a year, and the page never tells.
		var links []string
		for i, spelling := range []string{"ana.lopez@gmail.com", "AnaLopez+1@GMail.com", "analopez@googlemail.com"} {
			links = append(links, w.link(i, spelling))
		}
		_, unknown := w.ask(nodes[1], 4, "analopez@example.com")
		wantSamePage := func(mails int) {
			t.Helper()
			w.smtp.Take()
			if _, page := w.ask(nodes[1], 4, "analopez@gmail.com"); strings.Replace(page, "gmail", "example", 1) != unknown {
				t.Errorf("the page for a known address is:\n%s\nand for another:\n%s", page, unknown)
			}
			if sent := w.smtp.Take(); len(sent) != mails || mails > 0 && signupLink.MatchString(sent[0].Text) {
				t.Errorf("it was sent %v, want %d with no link", sent, mails)
			}
		}
		wantSamePage(0)
		for _, link := range links {
			join(link)
		}
		w.Clock.Advance(day)
		wantSamePage(1)

		// One network gets five homes a day, whenever it asked for its links.
		links = nil
		for i := range 6 {
			links = append(links, w.link(5, fmt.Sprintf("n%d@example.com", i)))
		}
		for _, link := range links[:5] {
			join(link)
		}
		w.wantPage(links[5], http.StatusUnprocessableEntity, "from your network")

		// It gets twenty mails, however many it asks for at once.
		var asking sync.WaitGroup
		for i := range 24 {
			asking.Go(func() { w.ask(nodes[i%2], 6, fmt.Sprintf("m%d@example.com", i)) })
		}
		asking.Wait()
		if sent := w.smtp.Take(); len(sent) != 20 {
			t.Errorf("one network had %d mails sent, want 20", len(sent))
		}

		// The day has seven homes in all.
		spare := w.link(7, "spare@example.com")
		join(w.link(8, "sixth@example.com"))
		join(w.link(9, "seventh@example.com"))
		w.wantPage(spare, http.StatusUnprocessableEntity, "all the new people")
		_, page := w.ask(nodes[1], 10, "eighth@example.com")
		wantText(t, page, "all the new people")
		w.Clock.Advance(day)
		join(w.link(5, "eighth@example.com"))
	})
}
