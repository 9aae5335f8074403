package homes

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/notify"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/pushtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (w *world) withMail() *mailtest.Server {
	smtp := mailtest.New(w.t, mailtest.Config{})
	must.OK(w.t, w.Mail.Save(w.t.Context(), mail.Settings{Server: smtp.Address, From: "pencil@calendars.example"}))
	return smtp
}

func only[T any](t *testing.T, arrived []T) T {
	t.Helper()
	if len(arrived) != 1 {
		t.Fatalf("%d arrived, want 1: %+v", len(arrived), arrived)
	}
	return arrived[0]
}

func wantNone[T any](t *testing.T, arrived []T) {
	t.Helper()
	if len(arrived) > 0 {
		t.Fatalf("these arrived, want none: %+v", arrived)
	}
}

func firstLink(m mailtest.Message) string { return regexp.MustCompile(`http://\S+`).FindString(m.Text) }

// reachable has someone join, confirm their address and turn push on.
func (w *world) reachable(name string, smtp *mailtest.Server) (*hometest.Person, *pushtest.Phone) {
	p, phone := w.join(name), pushtest.New(w.t)
	w.Settle()
	p.Browser.Open(firstLink(only(w.t, smtp.Take()))).Press("Yes, confirm it").Says("is confirmed")
	p.Subscribe(phone)
	return p, phone
}

func TestARequestIsToldOnceByAnyNodeAndSaysLittle(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		w := worldOn(t, database)
		smtp := w.withMail()
		ana, phone := w.reachable("Ana Lopez", smtp)
		link := ana.Ask(w.salon, "cut", tuesday)

		var nodes sync.WaitGroup
		for _, homes := range []*home.Homes{w.Homes, w.Node().Homes, w.Homes} {
			nodes.Go(func() { must.Get(homes.Notify.Round(t.Context(), must.Get(homes.Open(t.Context(), ana.ID)).Guest)) })
		}
		nodes.Wait()
		w.Clock.Advance(time.Hour)
		w.Settle()

		push, letter := only(t, phone.Take()), only(t, smtp.Take())
		if w.Homes.URL.String()+push.Path != link || firstLink(letter) != link || push.Header.Get("Urgency") != "high" {
			t.Errorf("they lead to %s and %s, want %s urgently", push.Path, firstLink(letter), link)
		}
		said := push.Text + letter.Subject + strings.ReplaceAll(letter.Text, link, "") + letter.Header.Get("From")
		if private := regexp.MustCompile(`Haircut|Salon|Marcus|Ana |Lopez|Tuesday|March|10:00`).FindString(said); private != "" {
			t.Errorf("%q is in:\n%s", private, said)
		}
	})
}

func TestInvitationsAndNewsAreToldButNotWhatOneDoesOnAPage(t *testing.T) {
	w := newWorld(t)
	ana, ben, anas, bens := w.join("Ana Lopez"), w.join("Ben Okafor"), pushtest.New(t), pushtest.New(t)
	ana.Befriend(ben)
	ana.Approve(ana.Ask(w.salon, "cut", tuesday.Add(day)))
	w.Settle()
	ana.Subscribe(anas)
	ben.Subscribe(bens)

	entry := ana.Agenda()[0]
	ana.Open(person.BookingPath(entry.Host, entry.ID) + "/again").Press("10:00").Says("Approve")
	w.Settle()
	wantNone(t, anas.Take())

	s := ana.Home().Guest.Begin(t.Context())
	must.Get(s.Arrange(t.Context(), agent.Invitation{
		Title: "Catch up", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Members: []agent.Member{seat(t, ana), seat(t, ben)},
	}, false))
	w.Settle()
	ana.Open(only(t, anas.Take()).Path).Touch("Approve", ana.Passkey)
	w.Settle()
	ben.Open(only(t, bens.Take()).Path).Says("Catch up").Touch("Accept", ben.Passkey)
	w.Settle()
	news := anas.Take()
	if len(news) == 0 {
		t.Fatal("she is not told of his yes")
	}
	ana.Open(news[0].Path).Says("Ben said yes")
}

func TestALapsedStandingMandateIsToldOnce(t *testing.T) {
	w := newWorld(t)
	ana, phone := w.join("Ana Lopez"), pushtest.New(t)
	ana.Subscribe(phone)
	for range 2 {
		// A round each day is what an outside calendar or a booking to come would cause.
		w.Clock.Advance(agent.StandingFor)
		for range 10 {
			w.Clock.Advance(day + time.Minute)
			ana.Round()
		}
		path := only(t, phone.Take()).Path
		if page := ana.Open(path); page.URL.Path != path {
			page.Touch("Sign in", ana.Passkey)
		}
		ana.Approve(ana.Home().Person.RequestLink(only(t, must.Get(ana.Home().Person.Waiting(t.Context()))).ID))
	}
}

func TestANoticeIsTriedAgainAndAGonePhoneIsDropped(t *testing.T) {
	w := newWorld(t)
	smtp := w.withMail()
	ana, phone := w.reachable("Ana Lopez", smtp)
	phone.Refuse(http.StatusServiceUnavailable)
	smtp.Refuse(451)
	ana.Ask(w.salon, "cut", tuesday)
	w.Settle()
	phone.Refuse(0)
	smtp.Refuse(0)
	w.Restart()
	w.Settle()
	wantNone(t, phone.Take())
	w.Clock.Advance(time.Minute)
	w.Settle()
	only(t, phone.Take())
	only(t, smtp.Take())

	phone.Refuse(http.StatusGone)
	for i := range 2 {
		ana.Ask(w.salon, "cut", tuesday.Add(time.Duration(i+1)*day))
		w.Settle()
		only(t, smtp.Take())
		w.Clock.Advance(time.Hour)
	}
	if phone.Calls() != 3 {
		t.Errorf("the push service was called %d times, want 3: refused, taken and gone", phone.Calls())
	}
}

func TestMailPastTheHourlyLimitGoesAsOne(t *testing.T) {
	w := newWorld(t)
	smtp := w.withMail()
	ana, _ := w.reachable("Ana Lopez", smtp)
	owner := ana.Home().Person
	for i := range 9 {
		news := person.News{Event: person.EventNoted, Title: "Haircut", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}}
		must.OK(t, owner.Update(t.Context(), func(in document.Scope) error { return owner.Tell(t.Context(), in, news, strconv.Itoa(i)) }))
		w.Settle()
	}
	if sent := len(smtp.Take()); sent != 6 {
		t.Fatalf("%d mails were sent within the hour, want 6", sent)
	}
	w.Clock.Advance(time.Hour)
	w.Settle()
	wantText(t, only(t, smtp.Take()).Subject, "3 things are new")
}

func TestMailGoesOnlyToAnAddressThatWantsIt(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	ana.Open("/settings").Says("This site has no mail server")
	smtp, scanner, days := w.withMail(), w.stranger(), 0
	mailAboutARequest := func() []mailtest.Message {
		days++
		w.Clock.Advance(15 * time.Minute)
		ana.Ask(w.salon, "cut", tuesday.Add(time.Duration(days)*day))
		w.Settle()
		return smtp.Take()
	}
	alert := func() []mailtest.Message {
		must.OK(t, w.Homes.Notify.Alert(t.Context(), ana.Home().Person, "A new passkey", "It was added just now."))
		return smtp.Take()
	}
	link := firstLink(only(t, mailAboutARequest()))
	scanner.get(link)
	wantNone(t, append(mailAboutARequest(), alert()...))
	if status, _ := scanner.post(link+"A", nil); status != http.StatusNotFound {
		t.Errorf("a wrong link gives status %d", status)
	}

	scanner.post(link, nil)
	notice := only(t, mailAboutARequest())
	stop := strings.Trim(notice.Header.Get("List-Unsubscribe"), "<>")
	ana.Open("/settings").Press("Stop e-mail about my inbox")
	wantNone(t, mailAboutARequest())
	wantText(t, only(t, alert()).Text, "It was added just now.", stop)

	ana.Open("/settings").Press("E-mail me about my inbox")
	scanner.post(stop, url.Values{"List-Unsubscribe": {"One-Click"}})
	wantNone(t, append(mailAboutARequest(), alert()...))

	scanner.post(link, nil)
	ana.Open("/settings").Press("Save details", "email", "new@example.com").Touch("Save", ana.Passkey)
	w.Settle()
	subjects := map[string]string{}
	for _, m := range smtp.Take() {
		subjects[m.To[0]] = m.Subject
	}
	wantText(t, subjects["ana@example.com"], "was changed")
	wantText(t, subjects["new@example.com"], "Confirm")
	wantNone(t, mailAboutARequest())
	must.OK(t, w.Homes.Notify.TrustAddress(t.Context(), ana.Home().Person, "new@example.com"))
	only(t, mailAboutARequest())
}

func TestManyHomesCannotFloodOneAddress(t *testing.T) {
	w := newWorld(t)
	smtp := w.withMail()
	first := w.join("Ana One")
	w.Settle()
	first.Open("/settings").Press("Send the link again").Says("on its way")
	w.join("Ana Two")
	w.join("Ana Three")
	w.Settle()
	w.Clock.Advance(time.Minute)
	first.Open("/settings").Press("Send the link again").Says("3 links are sent in a day")
	if sent := len(smtp.Take()); sent != 3 {
		t.Errorf("%d links were sent to one address, want 3", sent)
	}
}

func TestSubscriptionsAreCheckedBoundedAndEnded(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	ctx, owner, phone := t.Context(), ana.Home().Person, pushtest.New(t)
	count := func() int { return len(must.Get(w.Homes.Notify.Settings(ctx, owner)).Phones) }
	good := phone.Subscribe("")
	ana.Open("/settings").Press("Turn on notifications", "subscription", "{").Says("no usable address")
	ana.Open("/settings").Press("Turn on notifications", "subscription", strings.Replace(good, `"p256dh":"B`, `"p256dh":"A`, 1)).Says("no usable keys")

	options := w.Homes.Notify.Options
	options.Reach = outbound.Public
	if err := notify.New(options).Subscribe(ctx, owner, "", good); err == nil || count() != 0 {
		t.Fatalf("a public home takes a push service on loopback: %v", err)
	}

	for i := range 7 {
		must.OK(t, w.Homes.Notify.Subscribe(ctx, owner, "", strings.Replace(good, "/push/", "/push/"+strconv.Itoa(i), 1)))
	}
	ana.Subscribe(phone)
	if count() != 5 {
		t.Fatalf("she has %d subscriptions, want 5", count())
	}
	ana.Open("/settings").Press("Sign out")
	if count() != 4 {
		t.Errorf("she has %d subscriptions after signing out, want 4", count())
	}
	must.OK(t, w.Homes.Notify.UnsubscribeAll(ctx, owner))
	if count() != 0 {
		t.Errorf("she has %d subscriptions, want none", count())
	}
}

func TestAnOrganizerIsMailedOnlyByTheCalendarOfWhoeverBacksOut(t *testing.T) {
	w := newWorld(t)
	smtp := w.withMail()
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	ana.Befriend(ben)
	s := ana.Home().Guest.Begin(t.Context())
	arranged := must.Get(s.Arrange(t.Context(), agent.Invitation{
		Title: "Catch up", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Members: []agent.Member{seat(t, ana), seat(t, ben)},
	}, false))
	ana.Approve(s.Person.RequestLink(arranged.Request.ID))
	w.Settle()
	invitation := must.Get(ben.Home().Guest.Inbox(t.Context())).Invitations[0]
	ben.Open("/invitations/"+invitation.ID).Touch("Accept", ben.Passkey)
	w.Pass(time.Minute)
	wantConfirmed(t, ana, 1)
	fromCalendars := func() (subjects []string) {
		for _, m := range smtp.Take() {
			if strings.Contains(m.Subject, "Call at") {
				subjects = append(subjects, fmt.Sprint(m.To, m.Subject))
			}
		}
		return subjects
	}
	wantNone(t, fromCalendars())

	ben.Do(ben.Home().Person.ReviewBackingOut(t.Context(), invitation.ID, "Fever"))
	w.Pass(time.Minute)
	wantText(t, only(t, fromCalendars()), "Ben Okafor")
	for _, news := range must.Get(ana.Home().Guest.Inbox(t.Context())).News {
		if news.Event == person.EventFinal || news.Event == person.EventAccepted {
			t.Errorf("her inbox still says %q", news.Sentence(person.Profile{}))
		}
	}
}
