package schcp_test

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// traces reports whether files hold a text, as it is or inside a JWS.
func traces(t *testing.T, text string, paths ...string) bool {
	t.Helper()
	forms := []string{text, strings.ToLower(text)}
	for shift := range 3 {
		forms = append(forms, base64.RawURLEncoding.EncodeToString([]byte(text[shift:][:(len(text)-shift)/3*3])))
	}
	for _, path := range paths {
		content := must.Value(os.ReadFile(path))(t)
		for _, form := range forms {
			if bytes.Contains(content, []byte(form)) {
				return true
			}
		}
	}
	return false
}

// kept reports whether any row, or any file of a SQLite site, holds a text.
func (w world) kept(text string) bool {
	w.t.Helper()
	return traces(w.t, text, w.everyFile()...)
}

func (w world) everyFile() []string {
	w.t.Helper()
	// A backup has every row of either database.
	paths := []string{filepath.Join(w.t.TempDir(), "rows")}
	must.OK(w.t, w.Store.Backup(ctx, paths[0]))
	if w.Database.URL == "" {
		paths = append(paths, must.Value(filepath.Glob(filepath.Join(w.Database.Dir, "*")))(w.t)...)
	}
	return paths
}

func TestEachBookingIsErasedByItsOwnRetention(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		file := strings.Replace(visits, "P30D", "P1D", 1)
		w := worldOn(t, s, file)
		g := w.guest()
		receiver := newReceiver(w)
		receiver.down.Store(true)
		home := &schcp.Place{Address: "77 Wintergreen Crescent", PostalCode: "M5V 1A1", Country: "CA"}
		hold := must.Value(g.standing().Hold(ctx, schcp.HoldRequest{Service: "repair", Start: at(0, 10), Place: home}))(t)
		details := schcp.ConfirmRequest{Guest: sam, Notes: "Allergic to marzipan", WebhookURL: receiver.URL}
		once := g.yesTo(hold.Offer).Once("the-booking")
		b := g.move(must.Value(once.Confirm(ctx, hold.Offer, details))(t), at(0, 11))

		s.Apply("host", visits)
		longer := g.bookWith(schcp.HoldRequest{Service: "cut", Start: at(0, 9)}, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Kim Thistlewood"}})
		personal := []string{"Quillfeather", sam.Email, "Wintergreen", "marzipan"}

		s.Clock.Set(at(1, 12).Add(-time.Second))
		s.Sweep()
		for _, text := range personal {
			equal(t, text+" is kept until the retention ends", w.kept(text), true)
		}
		s.Clock.Advance(time.Second)
		s.Sweep()
		for _, text := range personal {
			equal(t, text+" is kept after it", w.kept(text), false)
		}
		refused(t, fails(g.standing().Booking(ctx, b.ID)), schcp.CodeNotFound)
		refused(t, fails(once.Confirm(ctx, hold.Offer, details)), schcp.CodeNotFound)
		equal(t, "the guest of a booking with a longer retention", g.read(longer).Guest.Name, "Kim Thistlewood")
	})
}

func TestRetentionRunsFromACancellation(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P0D}\n"+cut)
	g := w.guest()
	g.cancel(g.book(at(9, 10)))
	w.Sweep()
	equal(t, "the name is kept", w.kept("Quillfeather"), false)
}

func TestAnErasedBookingKeepsItsBuffer(t *testing.T) {
	w := newWorld(t, shop+"policies: {retention: P0D}\nservices: [{id: cut, name: Cut, duration: 1h, step: 30m, buffer_after: 1h}]")
	g := w.guest()
	g.book(at(0, 9))
	w.Pass(2 * time.Hour)
	w.Restart()
	equal(t, "the name is kept", w.kept("Quillfeather"), false)
	equal(t, "free in the buffer", g.free(at(0, 10.5)), false)
	equal(t, "free after it", g.free(at(0, 11)), true)
}

func TestAnEndIsToldBeforeItIsErased(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, shop+"policies: {retention: P0D, confirmation: host_approval, approval_timeout: 1h}\n"+cut)
		g, r := w.guest(), newReceiver(w)
		book := func() *agent.Booking {
			b := g.bookWith(schcp.HoldRequest{Start: at(9, 10)}, schcp.ConfirmRequest{WebhookURL: r.URL})
			w.Drain()
			r.take()
			return b
		}
		told := func(want string, after time.Duration) {
			t.Helper()
			w.Pass(after)
			types, _ := r.take()
			equal(t, "the events", types, want)
			w.Pass(5 * time.Second)
			equal(t, "the name is kept", w.kept("Quillfeather"), false)
		}

		must.Value(w.desk().Cancel(ctx, book().ID, ""))(t)
		told("[booking.cancelled_by_host]", 0)
		book()
		told("[booking.expired]", 3*time.Hour)
		must.Value(g.standing().JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: at(0, 16), To: at(0, 22), WebhookURL: r.URL}))(t)
		told("[waitlist.expired]", day)

		// A receiver that stumbles is tried again, and one that stays down keeps nothing past a minute.
		g.cancel(book())
		r.down.Store(true)
		w.Pass(0)
		r.down.Store(false)
		told("[booking.cancelled]", 2*time.Second)
		g.cancel(book())
		r.down.Store(true)
		w.Pass(59 * time.Second)
		equal(t, "the name is kept while it is tried", w.kept("Quillfeather"), true)
		w.Pass(time.Second)
		equal(t, "the name is kept after that", w.kept("Quillfeather"), false)
	})
}

func TestNoRowNamesAnErasedGuestOrTheirAddress(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := worldOn(t, sitetest.NewWith(t, sitetest.Config{Database: database, RateLimit: true}), shop+"policies: {retention: P0D}\n"+cut)
		g, onlooker := w.guest(), worldOn(t, w.Node(), "").guest()
		forgotten := func(when string) {
			t.Helper()
			w.Sweep()
			equal(t, "the principal is kept "+when, w.kept(g.principal()), false)
			equal(t, "the address is kept "+when, w.kept("127.0.0.1"), false)
		}
		b := g.book(at(9, 10))
		equal(t, "the principal of a booking is kept", w.kept(g.principal()), true)
		equal(t, "its address is kept", w.kept("127.0.0.1"), false)
		equal(t, "free at another node", onlooker.free(at(9, 10)), false)
		g.cancel(b)
		forgotten("after a cancellation")
		equal(t, "free there after it", onlooker.free(at(9, 10)), true)

		g.book(at(0, 10))
		w.Clock.Set(at(0, 11))
		forgotten("after the booking")

		w.Apply("host", instant)
		g.book(at(0, 12))
		w.Pass(2 * day)
		w.Clock.Set(at(30, 13))
		forgotten("after a longer retention")
	})
}
