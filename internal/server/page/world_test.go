package page_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// The clock stands at Monday 1 March 2027, 03:00 in Toronto.
const salon = `
name: Juniper & Co.
description: Hair, yoga and kayaks, by the lake since 1998.
timezone: America/Toronto
currency: CAD
address: 12 Lakeshore Road, Toronto
phone: +1 416 555 0100
email: hello@juniper.example
hours: {mon-fri: ["09:00-12:00", "13:00-18:00"], sat: ["10:00-14:00"]}
policies: {retention: P30D}
resources:
  - {id: ana, name: Ana, type: staff, email: ana@juniper.example}
  - {id: ben, name: Ben, type: staff}
  - {id: studio, name: Studio, type: room}
  - {id: kayaks, name: Kayaks, type: equipment, capacity: 4}
services:
  - id: cut
    name: Haircut
    description: A wash, a cut and a blow-dry.
    duration: 45m
    step: 30m
    price: {amount: 50, surcharges: [{name: HST, percent: 13}]}
    needs: [{any_of: [ana, ben], selectable: true}]
  - {id: colour, name: Colour, duration: 2h, step: 1h, price: 120, policies: {confirmation: host_approval}, needs: [{any_of: [ana]}]}
  - {id: yoga, name: Yoga, duration: 1h, step: 4h, seats: 8, price: {amount: 18, per: person}, needs: [{any_of: [studio]}]}
  - id: kayak
    name: Kayak hire
    duration: {min: 1d, max: 7d}
    step: 3h
    overnight: true
    price: {amount: 40, per: day}
    needs: [{any_of: [kayaks]}]
  - {id: visit, name: Home visit, duration: 1h, step: 1h, place: guest, service_area: {country: CA, postal_codes: [M5V]}, needs: [{any_of: [ben]}]}
  - {id: regulars, name: Regulars' trim, duration: 15m, policies: {eligibility: returning}, needs: [{any_of: [ana]}]}
`

// tuesday links to a haircut with Ana at 10:00 on Tuesday.
const tuesday = "/book/cut?with=ana&start=2027-03-02T15:00:00Z"

type world struct {
	*sitetest.Site
	t      *testing.T
	origin string
}

func newWorld(t *testing.T, file string, config sitetest.Config) *world {
	s := sitetest.NewWith(t, config)
	return &world{s, t, s.Apply("salon", file)}
}

func (w *world) withMail() *mailtest.Server {
	w.t.Helper()
	smtp := mailtest.New(w.t, mailtest.Config{})
	must(w.t, w.Mail.Save(w.t.Context(), mail.Settings{Server: smtp.Address, From: "pencil@mail.example"}))
	return smtp
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// has checks how many active holds and bookings of any status the host has.
func (w *world) has(holds, bookings int) []*model.Booking {
	w.t.Helper()
	desk := w.Engine.Desk(w.Host("salon"))
	held, err := desk.Holds(w.t.Context(), sitetest.Monday, sitetest.Monday.AddDate(2, 0, 0))
	must(w.t, err)
	booked, err := desk.Bookings(w.t.Context(), model.Filter{})
	must(w.t, err)
	if len(held) != holds || len(booked) != bookings {
		w.t.Fatalf("the host has %d holds and %d bookings, want %d and %d", len(held), len(booked), holds, bookings)
	}
	return booked
}

// person is a browser without scripts.
type person struct {
	*world
	client    *http.Client
	languages string
	framed    bool
}

func (w *world) person() *person {
	jar, _ := cookiejar.New(nil)
	return &person{world: w, client: &http.Client{Transport: w.Client.Transport, Jar: jar}, languages: "en-GB"}
}

// shown is a page that a person has before them.
type shown struct {
	*person
	response   *http.Response
	body, text string
	root       *html.Node
}

func (p *person) do(method, address string, form url.Values, header ...string) *shown {
	p.t.Helper()
	if strings.HasPrefix(address, "/") {
		address = p.origin + address
	}
	request, err := http.NewRequestWithContext(p.t.Context(), method, address, strings.NewReader(form.Encode()))
	must(p.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept-Language", p.languages)
	if p.framed {
		request.Header.Set("Sec-Fetch-Dest", "iframe")
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := p.client.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(p.t, err)
	root, err := html.Parse(strings.NewReader(string(body)))
	must(p.t, err)
	return &shown{p, response, string(body), formtest.Text(root), root}
}

func (p *person) open(address string) *shown {
	p.t.Helper()
	return p.do(http.MethodGet, address, nil)
}

// book goes from a preselecting link to the booking's page.
func (p *person) book(link, email string) *shown {
	p.t.Helper()
	return p.open(link).press("Continue").press("Agree and", "name", "Zoë Ng", "email", email)
}

func (s *shown) url() string { return s.response.Request.URL.String() }

func (s *shown) says(status int, words ...string) *shown {
	s.t.Helper()
	for _, want := range words {
		if !strings.Contains(s.text, want) {
			s.t.Fatalf("%s (%d) does not say %q:\n%s", s.url(), s.response.StatusCode, want, s.text)
		}
	}
	if s.response.StatusCode != status {
		s.t.Fatalf("%s has status %d, want %d:\n%s", s.url(), s.response.StatusCode, status, s.text)
	}
	return s
}

func (s *shown) lacks(words ...string) *shown {
	s.t.Helper()
	for _, unwanted := range words {
		if strings.Contains(s.text, unwanted) {
			s.t.Fatalf("%s says %q:\n%s", s.url(), unwanted, s.text)
		}
	}
	return s
}

// find returns the first element of some kinds that is labelled with these words, or whose text starts with them.
func (s *shown) find(words string, elements ...string) *html.Node {
	s.t.Helper()
	found := formtest.Find(s.root, words, elements...)
	if found == nil {
		s.t.Fatalf("%s has no %s that says %q:\n%s", s.url(), elements, words, s.text)
	}
	return found
}

// follow takes a link, or a button that only leads on.
func (s *shown) follow(words string) *shown {
	s.t.Helper()
	if way := s.find(words, "a", "button"); way.Data == "a" {
		return s.open(formtest.Attribute(way, "href"))
	}
	return s.press(words)
}

// form returns where a button sends its form, and what. Typed has names and values in turn.
func (s *shown) form(words string, typed ...string) (action string, values url.Values) {
	s.t.Helper()
	form := formtest.Fill(s.find(words, "button"), typed...)
	if !slices.Contains(typed, "remember") {
		form.Values.Del("remember")
	}
	return form.Action, form.Values
}

func (s *shown) press(words string, typed ...string) *shown {
	s.t.Helper()
	action, values := s.form(words, typed...)
	return s.do(http.MethodPost, action, values)
}
