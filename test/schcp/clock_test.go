package schcp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const year = 365 * day

// deadlines has a service for each way in which time alone ends a booking.
const deadlines = shop + `
policies: {retention: P30D, reminder: 24h, waitlist_hold: 90m}
services:
  - {id: cut, name: Cut, duration: 1h, step: 1h}
  - {id: asked, name: Asked, duration: 1h, step: 1h, policies: {confirmation: host_approval, approval_timeout: 90m}}
  - {id: checked, name: Checked, duration: 1h, step: 1h, policies: {reconfirm: 24h}}
`

// shopWithDeadlines is a host with mail on, and a record under each kind of deadline.
type shopWithDeadlines struct {
	world
	smtp                          *mailtest.Server
	booker, waiter                *guest
	confirmed, request, reconfirm *agent.Booking
	waiting, offered              *agent.Entry
	withdrawn                     *agent.Host
}

func mailOn(w world) *mailtest.Server {
	smtp := mailtest.New(w.t, mailtest.Config{})
	must.OK(w.t, w.Mail.Save(ctx, mail.Settings{Server: smtp.Address, From: "pencil@mail.example"}))
	return smtp
}

func newShopWithDeadlines(t *testing.T, database store.Options) *shopWithDeadlines {
	w := worldOn(t, sitetest.NewWith(t, sitetest.Config{Database: database}), deadlines)
	s := &shopWithDeadlines{world: w, smtp: mailOn(w), booker: w.guest(), waiter: w.guest()}
	// Its reminder is due at 10:00, two hours from now.
	s.confirmed = s.booker.book(at(1, 10))
	s.request = s.booker.bookWith(schcp.HoldRequest{Service: "asked", Start: at(2, 10)}, schcp.ConfirmRequest{})
	s.reconfirm = s.booker.bookWith(schcp.HoldRequest{Service: "checked", Start: at(4, 10)}, schcp.ConfirmRequest{})
	s.waiting = s.waiter.wait(at(2, 10), at(2, 11))
	freed := s.booker.book(at(3, 10))
	s.offered = s.waiter.wait(at(3, 10), at(3, 11))
	s.booker.cancel(freed)
	must.Value(s.desk().Block(ctx, engine.TimeOff{Start: at(5, 9), End: at(5, 17)}))(t)
	mandate := s.booker.sign(s.booker.limits(schcp.Constraints{}))
	s.withdrawn = s.booker.bare.Under(mandate)
	must.OK(t, s.booker.bare.Revoke(ctx, s.booker.person, schcp.RevocationRequest{Mandate: mandate}))
	s.Pass(0)
	s.smtp.Take()
	return s
}

// wantMail takes what was sent, and wants one message for each part of a subject.
func wantMail(t *testing.T, smtp *mailtest.Server, parts ...string) {
	t.Helper()
	var subjects []string
	for _, message := range smtp.Take() {
		subjects = append(subjects, message.Subject)
	}
	all := strings.ToLower(strings.Join(subjects, "\n"))
	for _, part := range parts {
		if !strings.Contains(all, part) {
			t.Errorf("no mail has %q in its subject: %q", part, subjects)
		}
	}
	if len(subjects) != len(parts) {
		t.Fatalf("sent %q, want %d messages", subjects, len(parts))
	}
}

func (s *shopWithDeadlines) wantNothingLost() {
	t := s.t
	t.Helper()
	wantMail(t, s.smtp)
	stands(t, s.booker.read(s.confirmed), schcp.StatusConfirmed, at(1, 10), 0)
	stands(t, s.booker.read(s.request), schcp.StatusPendingHost, at(2, 10), 0)
	stands(t, s.booker.read(s.reconfirm), schcp.StatusConfirmed, at(4, 10), 0)
	equal(t, "the entry", s.waiter.entry(s.waiting).Status, schcp.WaitlistWaiting)
	equal(t, "the entry with an offer", s.waiter.entry(s.offered).Status, schcp.WaitlistOffered)
	refused(t, fails(s.withdrawn.Bookings(ctx)), schcp.ReasonMandateRevoked)
	passerBy := s.guest()
	for days := 1; days <= 5; days++ {
		equal(t, fmt.Sprintf("free on day %d", days), passerBy.free(at(days, 10)), false)
		refused(t, fails(passerBy.tryHold(at(days, 10))), schcp.CodeSlotUnavailable)
	}
}

// command runs what `pencil host apply` does, in a process whose clock is off.
func (w world) command(database store.Options, off time.Duration, file string) {
	w.t.Helper()
	s := must.Value(site.Open(ctx, site.Options{Database: database, Now: func() time.Time { return w.Clock.Now().Add(off) }}))(w.t)
	defer s.Close()
	must.Value(s.Calendars.Apply(ctx, must.Value(host.Parse([]byte(file+"url: "+w.URL("host"))))(w.t)))(w.t)
}

func TestAnHourUnderAWrongClockLosesNothing(t *testing.T) {
	t.Parallel()
	// Each leaves the clock right, at most an hour later.
	ways := map[string]func(s *shopWithDeadlines, database store.Options, off time.Duration){
		"it jumps while the server runs": func(s *shopWithDeadlines, _ store.Options, off time.Duration) {
			s.Jump(off)
			must.Value(s.desk().Block(ctx, engine.TimeOff{Start: s.Clock.Now().Add(9 * day), End: s.Clock.Now().Add(10 * day)}))(s.t)
			s.Pass(time.Hour)
			s.Jump(-off)
		},
		"the server starts under it again and again": func(s *shopWithDeadlines, _ store.Options, off time.Duration) {
			s.Stop()
			s.Clock.Jump(off)
			for range 3 {
				s.Start()
				s.Pass(20 * time.Minute)
				s.Apply("host", deadlines)
				s.Stop()
			}
			s.Clock.Jump(-off)
			s.Start()
		},
		"a command runs under it beside the server": func(s *shopWithDeadlines, database store.Options, off time.Duration) {
			s.command(database, off, deadlines)
		},
		"a command runs under it alone": func(s *shopWithDeadlines, database store.Options, off time.Duration) {
			s.Stop()
			s.command(database, off, deadlines)
			s.command(database, off, deadlines)
			s.Start()
		},
	}
	for way, wrong := range ways {
		for _, off := range []time.Duration{2 * time.Hour, 2 * year, -year} {
			t.Run(fmt.Sprint(way, ", ", off), func(t *testing.T) {
				database := storetest.SQLite(t)
				s := newShopWithDeadlines(t, database)
				wrong(s, database, off)
				s.wantNothingLost()

				// The host works at once, and each deadline is then met.
				stands(t, s.guest().book(at(0, 11)), schcp.StatusConfirmed, at(0, 11), 0)
				s.Pass(0)
				wantMail(t, s.smtp, "confirmed")
				s.Pass(clock.Wait)
				equal(t, "the request", s.booker.read(s.request).Status, schcp.StatusExpired)
				wantMail(t, s.smtp, "reminder", "asked")
			})
		}
	}
}

func TestANodeWithAWrongClockHarmsNothing(t *testing.T) {
	t.Parallel()
	for _, off := range []time.Duration{year, -year} {
		storetest.Each(t, func(t *testing.T, database store.Options) {
			s := newShopWithDeadlines(t, database)
			wrong := must.Value(site.Open(ctx, site.Options{
				Database: database, Log: s.Log, Running: s.Clock.Running, Now: func() time.Time { return s.Clock.Now().Add(off) },
			}))(t)
			defer wrong.Close()
			work := func() {
				must.OK(t, wrong.Engine.Suspend(ctx, s.ID("host"), false))
				must.OK(t, wrong.Engine.Sweep(ctx))
				must.OK(t, wrong.Outbox.Drain(ctx))
			}
			work()
			s.wantNothingLost()
			if off < 0 {
				held := s.booker.hold(at(6, 10))
				work()
				must.Value(s.booker.confirm(held.Offer, schcp.ConfirmRequest{}))(t)
			}
			// Beside a node that is right, it is not believed after two hours either.
			for range 6 {
				s.Pass(30 * time.Minute)
				work()
			}
			stands(t, s.booker.read(s.confirmed), schcp.StatusConfirmed, at(1, 10), 0)
			equal(t, "the booked time is free", s.booker.free(at(1, 10)), false)
		})
	}
}

func TestSmallDifferencesBetweenNodesAreAbsorbed(t *testing.T) {
	t.Parallel()
	database := storetest.SQLite(t)
	w := worldOn(t, sitetest.NewWith(t, sitetest.Config{Database: database}), instant)
	w.command(database, 90*time.Second, instant)
	hold := w.guest().hold(at(1, 10))
	equal(t, "the hold's end", hold.Expires().UTC(), sitetest.Monday.Add(90*time.Second+10*time.Minute))
	w.Pass(0)
	equal(t, "what is amiss with the clock", w.Engine.Clock().Status(), clock.Status{})
}

func TestAfterARestReleasesWaitAndThenCatchUp(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		s := newShopWithDeadlines(t, database)
		passerBy := s.guest()
		passerBy.hold(at(2, 12))
		s.Stop()
		s.Clock.Jump(day)
		s.Start()
		s.Pass(0)

		// Whatever waits still has its time, and holds come and go as ever.
		s.wantNothingLost()
		equal(t, "a hold from before the rest has lapsed", passerBy.free(at(2, 12)), true)
		lapsing := passerBy.hold(at(2, 13))
		equal(t, "a held time is free", passerBy.free(at(2, 13)), false)
		s.Clock.Advance(10 * time.Minute)
		equal(t, "a lapsed hold's time is free", passerBy.free(at(2, 13)), true)
		refused(t, fails(passerBy.within(schcp.Constraints{}).Confirm(ctx, lapsing.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonHoldExpired)
		s.guest().book(at(2, 13))
		s.Pass(clock.Wait - 11*time.Minute)
		wantMail(t, s.smtp, "confirmed")

		s.Pass(time.Minute)
		equal(t, "the request", s.booker.read(s.request).Status, schcp.StatusExpired)
		equal(t, "the entry that waited for its time", s.waiter.entry(s.waiting).Status, schcp.WaitlistOffered)
		equal(t, "the entry whose offer ran out", s.waiter.entry(s.offered).Status, schcp.WaitlistExpired)
		wantMail(t, s.smtp, "asked")
	})
}

func TestAfterARestoreReleasesWaitEvenIfNoTimeWasLost(t *testing.T) {
	t.Parallel()
	s := newShopWithDeadlines(t, storetest.SQLite(t))
	backup, database := filepath.Join(t.TempDir(), "site.backup"), storetest.SQLite(t)
	must.OK(t, s.Store.Backup(ctx, backup))
	must.Value(store.Restore(ctx, backup, database))(t)
	restored := sitetest.NewWith(t, sitetest.Config{Database: database})
	must.OK(t, restored.Engine.Clock().Restored(ctx))
	restored.Restart()
	status := func() schcp.Status {
		h := must.Value(restored.Engine.Host(ctx, s.ID("host")))(t)
		return must.Value(restored.Engine.Desk(h).Booking(ctx, s.request.ID))(t).Status
	}

	restored.Pass(clock.Wait - time.Second)
	equal(t, "the request, half an hour after its deadline", status(), schcp.StatusPendingHost)
	wantMail(t, s.smtp)
	restored.Pass(time.Second)
	equal(t, "the request", status(), schcp.StatusExpired)
	wantMail(t, s.smtp, "reminder", "asked")
}

func TestARequestThatOutlivedARestCanStillBeApproved(t *testing.T) {
	t.Parallel()
	s := newShopWithDeadlines(t, storetest.SQLite(t))
	s.Jump(12 * time.Hour)
	must.Value(s.desk().Approve(ctx, s.request.ID, engine.Approval{}))(t)
	s.Pass(clock.Wait)
	stands(t, s.booker.read(s.request), schcp.StatusConfirmed, at(2, 10), 0)
	equal(t, "its time is free", s.booker.free(at(2, 10)), false)
}

func TestAYearsRestErasesAfterTwoHours(t *testing.T) {
	w := newWorld(t, instant)
	g := w.guest()
	b := g.book(at(1, 10))
	w.Jump(year)
	w.Pass(clock.Wait - time.Second)
	g.read(b)
	w.Pass(time.Second)
	refused(t, fails(g.standing().Booking(ctx, b.ID)), schcp.CodeNotFound)
}

func TestWhatWasMadeUnderAClockThatWasAheadDoesNotStick(t *testing.T) {
	w := newWorld(t, instant+"limits: {holds_per_guest: 1}\n")
	smtp := mailOn(w)
	g, canceller, waiter := w.guest(), w.guest(), w.guest()
	freed := canceller.book(at(1, 10))
	entry := waiter.wait(at(1, 10), at(1, 11))
	w.Drain()
	smtp.Take()

	// This guest's agent shares the server's clock.
	w.Jump(20 * day)
	booked := g.book(at(21, 10))
	g.hold(at(21, 11))
	canceller.cancel(freed)
	w.Jump(-20 * day)
	wantMail(t, smtp, "confirmed", "cancelled")
	equal(t, "the entry for the time that came free", waiter.entry(entry).Status, schcp.WaitlistOffered)
	equal(t, "when the booking was made", must.Value(w.desk().Booking(ctx, booked.ID))(t).Created, sitetest.Monday)
	equal(t, "the held time is free at once", g.free(at(21, 11)), false)
	w.Pass(10 * time.Minute)
	g.hold(at(21, 11))
}

func TestMailThatFailedIsNeitherDroppedNorPutOffByAWrongClock(t *testing.T) {
	w := newWorld(t, instant)
	smtp := mailOn(w)
	w.guest().book(at(1, 9))
	w.Pass(0)
	smtp.Take()
	smtp.Refuse(451)
	w.guest().book(at(2, 9))
	w.Pass(time.Hour)

	w.Jump(year)
	w.Pass(time.Hour)
	smtp.Refuse(0)
	w.Jump(-year)
	wantMail(t, smtp, "confirmed", "reminder")
}

func TestNoTimeIsGivenTwiceAfterAWrongClockWasBelieved(t *testing.T) {
	w := newWorld(t, strings.Replace(instant, "P30D", "P730D", 1))
	g := w.guest()
	// Its reminder, once used up, has the booking written again when it seems to be over.
	b := g.book(at(3, 10))
	w.Jump(year)
	w.Pass(clock.Wait)
	g.free(at(366, 10))
	w.Clock.Jump(-year)
	stands(t, g.read(b), schcp.StatusConfirmed, at(3, 10), 0)
	equal(t, "its time is free", g.free(at(3, 10)), false)
	refused(t, fails(w.guest().tryHold(at(3, 10))), schcp.ReasonTaken)
	w.guest().book(at(0, 12))
}

func TestAFormat1HostThatWasLeftInTheFutureComesBack(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		w := worldOn(t, s, instant)
		g := w.guest()
		b := must.Value(w.desk().Booking(ctx, g.book(at(3, 10)).ID))(t)
		// Format 1 kept no record of the clock, and no claim of a booking that seemed to be over.
		must.OK(t, s.Store.Update(ctx, s.ID("host"), func(tx engine.Tx) error {
			_, body, err := tx.Record(ctx, b.ID)
			must.OK(t, err)
			must.OK(t, tx.Put(ctx, model.Row{Index: b.Index(), Body: body}))
			head := tx.Head()
			head.LastWrite = head.LastWrite.Add(year)
			return tx.SetHead(ctx, head)
		}))
		must.OK(t, s.Store.Scope("").DeleteDocument(ctx, "clock", "site"))
		s.Restart()

		equal(t, "the booked time is free", g.free(at(3, 10)), false)
		stands(t, w.guest().book(at(0, 12)), schcp.StatusConfirmed, at(0, 12), 0)
	})
}
