package js_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/testenv"
)

// order is a service for the JavaScript client to book, and what its booking should then show.
type order struct {
	URL      string         `json:"url"`
	Service  string         `json:"service"`
	Unlisted bool           `json:"unlisted"`
	Ask      jsontext.Value `json:"ask,omitzero"`
	Told     jsontext.Value `json:"told,omitzero"`
	Keep     bool           `json:"keep"`
	want     string
}

type booked struct {
	ID     string    `json:"id"`
	End    time.Time `json:"end"`
	Shown  string    `json:"shown"`
	Beside string    `json:"beside"`
}

// book has the client place orders. With first it is an agent of the first release.
func book(t *testing.T, s *sitetest.Site, first bool, orders ...order) (got []booked) {
	t.Helper()
	testenv.Node(t, "schcp/menus.mjs", struct {
		Now    time.Time `json:"now"`
		First  bool      `json:"first"`
		Orders []order   `json:"orders"`
	}{s.Clock.Now(), first, orders}, &got)
	for i, o := range orders {
		if got[i].Shown != o.want {
			t.Errorf("%s at %s shows %q, want %q", o.Service, o.URL, got[i].Shown, o.want)
		}
	}
	return got
}

func TestAnAgentOfTheFirstReleaseBooksTheFiveBusinesses(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	open := func(name string) string { return s.ApplyFile(name, testenv.Shared(t, "hosts/"+name+".yaml")) }
	hair, physio, yoga, consultant, restaurant := open("hair"), open("physio"), open("yoga"), open("consultant"), open("restaurant")
	visit := book(t, s, true,
		order{URL: physio, Service: "assessment", Keep: true, want: "Évaluation initiale, confirmed, 60, 120.00"},
		order{URL: hair, Service: "cut", want: "Haircut, confirmed, 45, 95.00"},
		order{URL: hair, Service: "cut", Ask: []byte(`{"resource": "ben"}`), want: "Haircut, confirmed, 60, 45.00"},
		order{URL: hair, Service: "fringe", want: "Fringe trim, confirmed, 15, 15.00"},
		order{URL: hair, Service: "colour", Ask: []byte(`{"resource": "ana"}`), want: "Colour, confirmed, 105, 130.00"},
		order{URL: yoga, Service: "vinyasa", Ask: []byte(`{"party_size": 2}`), want: "Vinyasa, confirmed, 60, 28.00"},
		order{URL: yoga, Service: "yin", want: "Yin, confirmed, 75, 14.00"},
		order{URL: yoga, Service: "private", want: "Private lesson, confirmed, 60, 60.00"},
		order{URL: consultant, Service: "intro", want: "Introductory call, pending_host, 30"},
		order{URL: restaurant, Service: "dinner", Keep: true, want: "Abendessen, confirmed, 90"},
		order{URL: restaurant, Service: "dinner", Ask: []byte(`{"party_size": 5}`), want: "Abendessen, confirmed, 120"},
		order{URL: restaurant, Service: "dinner", Ask: []byte(`{"party_size": 8}`), want: "Abendessen, confirmed, 150"},
	)[0]

	s.Clock.Set(visit.End)
	must.Value(s.Engine.Desk(s.Host("physio")).Attend(t.Context(), visit.ID, true))(t)
	book(t, s, true, order{URL: physio, Service: "follow-up", want: "Suivi, confirmed, 30, 85.00"})
}

func TestSecondClientBooksFromAMenu(t *testing.T) {
	t.Parallel()
	s := sitetest.New(t)
	url := s.Apply("rose", `
name: Maison Rose
timezone: UTC
currency: CAD
hours: {daily: "09:00-12:00"}
policies: {retention: P30D, cancellation: {terms: Late is charged half.}}
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: "70.00"
    addons: [{id: gloss, name: Gloss, duration: 15m, price: "25.00"}]
    questions: [{id: patch, label: "Tested?", type: yes_no, required: true}]
  - {id: call, name: Call, duration: 30m, unlisted: true, channel: {join_url: "https://meet.example/rose"}, policies: {cancellation: {terms: none}}}
  - {id: chat, name: Chat, duration: 30m, channel: {join_url: "https://meet.example/rose"}}
`)
	got := book(t, s, false,
		order{
			URL: url, Service: "cut", Ask: []byte(`{"addons": ["gloss"]}`), Told: []byte(`{"replies": {"patch": "yes"}, "for": {"name": "Zayn"}}`),
			want: `Haircut + Gloss, confirmed, 60, 95.00, gloss, {"patch":"yes"}, Zayn`,
		},
		order{URL: url, Service: "call", Unlisted: true, want: "Call, confirmed, 30, https://meet.example/rose"})
	if !strings.Contains(got[0].Beside, "Late is charged half.") || got[1].Beside != "" {
		t.Errorf("beside the consent texts stood %q and %q", got[0].Beside, got[1].Beside)
	}
	book(t, s, true,
		order{URL: url, Service: "cut", want: "Haircut, confirmed, 45, 70.00"},
		order{URL: url, Service: "chat", want: "Chat, confirmed, 30, https://meet.example/rose"})
}
