package page_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

// friday is 10:00 with Ana, 103 hours after the clock's start. Reconfirming opens
// 55 hours after that start, and closes at 79.
const (
	friday        = "/book/cut?with=ana&start=2027-03-05T10:00"
	reconfirmTerm = "answer at least 1 day before the start, or the booking is released"
)

func startReconfirming(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, strings.Replace(salon, "retention: P30D", "retention: P30D, reconfirm: 24h", 1), sitetest.Config{})
}

// letter sends what is queued, and returns the one message to an address whose subject starts so.
func (w *world) letter(smtp *mailtest.Server, to, subject string) (found mailtest.Message) {
	w.t.Helper()
	w.Drain()
	var all []string
	for _, m := range smtp.Take() {
		all = append(all, m.To[0]+": "+m.Subject)
		if m.To[0] == to && strings.HasPrefix(m.Subject, subject) {
			found = m
		}
	}
	if found.Subject == "" {
		w.t.Fatalf("%s was not sent %q, but: %q", to, subject, all)
	}
	return found
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, want := range words {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func TestAGuestIsAskedToReconfirmAndReleasedIfSheDoesNot(t *testing.T) {
	w := startReconfirming(t)
	smtp := w.withMail()
	w.person().open(strings.Replace(friday, "10:00", "15:00", 1)).press("Continue").says(200, reconfirmTerm)
	w.person().open(tuesday).press("Continue").lacks("still coming") // It is inside the window.
	zoe := w.person().book(friday, "zoe@example.com").says(200, "you will be asked by e-mail").lacks("Yes, I am coming")
	wantText(t, w.letter(smtp, "zoe@example.com", "Confirmed").Text, "answer by Thursday 4 March 2027 at 10:00")
	silent := w.person().book(strings.Replace(friday, "ana", "ben", 1), "max@example.com")

	w.Pass(55 * time.Hour)
	wantText(t, w.letter(smtp, "zoe@example.com", "Please reconfirm").Text, zoe.url())
	zoe.open(zoe.url()).says(200, "Say so by Thursday 4 March 2027 at 10:00").press("Yes, I am coming").says(200, "knows that you are still coming")

	w.Pass(24 * time.Hour)
	wantText(t, w.letter(smtp, "max@example.com", "Lapsed").Text, "You did not reconfirm it in time")
	zoe.open(zoe.url()).says(200, "You are booked")
	silent.open(silent.url()).says(200, "This booking is off", "did not reconfirm")
	w.person().open(strings.Replace(friday, "ana", "ben", 1)).says(200, "This time is free")
}

func TestAGuestWhoCouldNotBeAskedIsNeverReleased(t *testing.T) {
	byMail := func(w *world) *shown { return w.person().book(friday, "zoe@example.com") }
	for name, untilAsked := range map[string]func(*world) *shown{
		"she gave only a phone number": func(w *world) *shown {
			w.withMail()
			return w.person().open(friday).press("Continue").press("Agree", "name", "Zoë", "phone", "555 0101").lacks("will be asked")
		},
		"mail came on after she booked": func(w *world) *shown {
			booked := w.person().open(friday).press("Continue").lacks("still coming").press("Agree", "name", "Zoë", "email", "zoe@example.com")
			w.withMail()
			return booked
		},
		"mail was turned off": func(w *world) *shown {
			w.withMail()
			booked := byMail(w)
			must(w.t, w.Mail.TurnOff(w.t.Context()))
			return booked
		},
		"her mailbox refuses the request": func(w *world) *shown {
			w.withMail().Refuse(550)
			return byMail(w)
		},
		"the request was held up for most of the window": func(w *world) *shown {
			w.withMail()
			booked := byMail(w)
			w.Pass(20 * time.Hour)
			return booked
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := startReconfirming(t)
			booked := untilAsked(w)
			w.Pass(55 * time.Hour)
			w.Drain()
			booked.open(booked.url()).lacks("released")
			w.Pass(25 * time.Hour)
			booked.open(booked.url()).says(200, "You are booked").lacks("still coming")
			w.person().open(friday).lacks("This time is free")
		})
	}
}

func TestAHostsMoveAddsNoTermThatTheGuestNeverRead(t *testing.T) {
	w := startReconfirming(t)
	w.withMail()
	booked := w.person().book(tuesday, "zoe@example.com")
	b := w.has(0, 1)[0]
	_, err := w.Engine.Desk(w.Host("salon")).Propose(t.Context(), b.ID, change.Ask{Start: b.Start.AddDate(0, 0, 3)}, "")
	must(t, err)
	booked.open(booked.url()).says(200, "Friday 5 March").lacks("still coming")
}
