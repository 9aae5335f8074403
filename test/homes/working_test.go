package homes

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (w *world) wantRounds(want int) {
	w.t.Helper()
	if got := must.Get(w.Homes.CatchUp(w.t.Context())); got != want {
		w.t.Fatalf("%d jobs were due, want %d", got, want)
	}
}

func approveUnseen(t *testing.T, p *hometest.Person, link string) {
	p.Do(p.Home().Person.ReviewRequest(t.Context(), path.Base(link)))
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("waited in vain for ", what)
		}
	}
}

func TestAHomeHearsOfAChangeAtOnceAndIsOtherwiseLeftAlone(t *testing.T) {
	w := newWorld(t)
	elsewhere := &world{Site: sitetest.NewWith(t, sitetest.Config{Clock: w.Clock}), t: t}
	elsewhere.salon = elsewhere.Apply("salon", salonFile)
	ana := w.join("Ana Lopez")
	w.Settle()
	w.Clock.Advance(7 * time.Hour)
	w.wantRounds(0)

	for _, at := range []*world{w, elsewhere} {
		approveUnseen(t, ana, ana.Ask(at.salon, "cut", tuesday.Add(7*day)))
		w.Settle()
		wantConfirmed(t, ana, 1)
		at.Drain()
		w.Settle()
		w.Clock.Advance(time.Hour)
		w.wantRounds(0)

		booked := ana.Agenda()[slices.IndexFunc(ana.Agenda(), func(e person.Entry) bool { return e.Status.Live() })]
		must.Get(must.Get(at.deskClient("salon")).Cancel(t.Context(), booked.ID, deskapi.Words{}))
		at.Drain()
		w.Settle()
		wantConfirmed(t, ana, 0)
	}
	if news := must.Get(ana.Home().Guest.Inbox(t.Context())).News; len(news) != 2 {
		t.Errorf("her news is %+v, want both cancellations", news)
	}
}

func (w *world) deskClient(name string) (deskapi.Client, error) {
	token, _, err := account.New(w.Store, w.ID(name), w.Clock.Now).NewToken(w.t.Context(), account.Owner, "Test", false)
	return deskapi.Client{URL: w.URL(name), Token: token}, err
}

func TestAHostWhoseEventsDoNotComeIsAsked(t *testing.T) {
	w := newWorld(t)
	elsewhere := &world{Site: sitetest.NewWith(t, sitetest.Config{Clock: w.Clock}), t: t}
	ana := w.join("Ana Lopez")
	approveUnseen(t, ana, ana.Ask(elsewhere.Apply("salon", salonFile), "cut", tuesday))
	w.Settle()
	must.Get(must.Get(elsewhere.deskClient("salon")).Cancel(t.Context(), ana.Agenda()[0].ID, deskapi.Words{}))
	w.Pass(4 * time.Minute)
	wantConfirmed(t, ana, 1)
	w.Pass(time.Minute)
	wantConfirmed(t, ana, 0)
	// Nothing more is expected there.
	w.Clock.Advance(day)
	w.wantRounds(0)
}

func TestAnEventCountsOnlyWithItsHostsSignature(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	approveUnseen(t, ana, ana.Ask(w.salon, "cut", tuesday))
	w.Settle()
	w.Apply("other", salonFile)
	for _, c := range []struct {
		names, signs string
		want         int
	}{{"salon", "other", http.StatusUnauthorized}, {"other", "other", http.StatusUnauthorized}, {"salon", "salon", http.StatusNoContent}} {
		w.wantRounds(0)
		request := must.Get(http.NewRequestWithContext(t.Context(), http.MethodPost, ana.Home().Person.EventsURL(), strings.NewReader("{}")))
		request.Header.Set("Content-Type", "application/json")
		must.OK(t, schcp.SignHostRequest(request, []byte("{}"), w.ID(c.names), w.Host(c.signs).Keys.Signing, w.Clock.Now()))
		if status, answer := read(must.Get(w.Client.Do(request))); status != c.want {
			t.Errorf("in the name of %s, signed by %s: %d %s", c.names, c.signs, status, answer)
		}
	}
}

func TestWorkThatWasPutOffUnderAWrongClockIsDone(t *testing.T) {
	w := newWorld(t)
	elsewhere := sitetest.NewWith(t, sitetest.Config{Clock: w.Clock})
	ana := w.join("Ana Lopez")
	link := ana.Ask(elsewhere.Apply("salon", salonFile), "cut", tuesday)
	consent := must.Get(ana.Home().Person.ReviewRequest(t.Context(), path.Base(link)))
	elsewhere.Stop()
	ana.Do(consent, nil)
	w.Jump(3 * time.Hour)
	elsewhere.Start()
	w.Jump(-3 * time.Hour)
	wantConfirmed(t, ana, 1)
}

func TestAHomeReadsItsOutsideCalendarOnTime(t *testing.T) {
	w := newWorld(t)
	var reads atomic.Int32
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reads.Add(1)
		_, _ = io.WriteString(w, "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nEND:VCALENDAR\r\n")
	}))
	defer outside.Close()
	ana := w.join("Ana Lopez")
	ana.Do(ana.Home().Person.ReviewOutside(t.Context(), host.CalendarFile{URL: outside.URL + "/work.ics"}, false))
	first := reads.Load()
	for minute := int32(1); minute <= 10; minute++ {
		if w.Pass(time.Minute); reads.Load()-first != minute/5 {
			t.Fatalf("after %d minutes it has been read again %d times", minute, reads.Load()-first)
		}
	}
}

// Two nodes run by themselves here, and more rounds hang on each than it starts at once.
func TestRoundsThatHangDelayNoOtherHome(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const others = 33
		w := worldOn(t, database)
		ana := w.join("Ana Lopez")
		link := ana.Ask(w.salon, "cut", tuesday)
		for range others {
			w.join("Ben Okafor")
		}
		ctx, stop := context.WithCancel(t.Context())
		var nodes sync.WaitGroup
		defer nodes.Wait()
		defer stop()
		var hanging atomic.Int32
		for range 2 {
			node := w.Node()
			node.Homes.AfterRound(func(ctx context.Context, h *home.Home) error {
				if h.ID != ana.ID {
					hanging.Add(1)
					<-ctx.Done()
				}
				return nil
			})
			nodes.Go(func() { node.Homes.Run(ctx) })
		}
		eventually(t, "every other home's round to begin", func() bool { return hanging.Load() >= others })
		approveUnseen(t, ana, link)
		eventually(t, "Ana's booking", func() bool { return len(ana.Agenda()) == 1 })
		if got := hanging.Load(); got != others {
			t.Errorf("%d rounds hang, want one for each of %d homes", got, others)
		}
	})
}

func TestTheHookFollowsWhatEntersTheInbox(t *testing.T) {
	w := newWorld(t)
	waiting := map[string]int{}
	w.Homes.AfterRound(func(ctx context.Context, h *home.Home) error {
		box, err := h.Guest.Inbox(ctx)
		waiting[h.ID] = box.Count()
		return err
	})
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	arranged := must.Get(ana.Home().Guest.Begin(t.Context()).Arrange(t.Context(), agent.Invitation{
		Title: "Catch up", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Members: []agent.Member{seat(t, ana), seat(t, ben)},
	}, false))
	if w.Settle(); waiting[ana.ID] != 1 || waiting[ben.ID] != 0 {
		t.Fatalf("the hook saw %v, want Ana's request", waiting)
	}
	approveUnseen(t, ana, arranged.Request.ID)
	if w.Settle(); waiting[ana.ID] != 0 || waiting[ben.ID] == 0 {
		t.Fatalf("the hook saw %v, want Ben's invitation", waiting)
	}
}

func TestARestoredSiteGoesOnWithItsHomesWork(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	approveUnseen(t, ana, ana.Ask(w.salon, "cut", tuesday))
	backup, database := filepath.Join(t.TempDir(), "backup"), storetest.Postgres(t)
	must.OK(t, w.Store.Backup(t.Context(), backup))
	w.Stop()
	must.Get(store.Restore(t.Context(), backup, database))

	ana.Site = sitetest.NewWith(t, sitetest.Config{Database: database, Operator: hometest.Operator, Clock: w.Clock, Address: "127.0.0.1:" + w.Operator.Port()})
	ana.Site.Settle()
	wantConfirmed(t, ana, 1)
	ana.Open("/calendars").Says("Haircut")
}
