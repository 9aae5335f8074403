package page_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
)

func TestAMoveToSomeoneElseSaysSoAndHappensOnlyAsShown(t *testing.T) {
	w := start(t)
	smtp := w.withMail()
	booked := w.person().book("/book/cut?start=2027-03-02T10:00", "zoe@example.com")
	was := w.has(0, 1)[0]
	swap := map[string]string{"ana": "Ben instead of Ana", "ben": "Ana instead of Ben"}[was.Resource]

	terms := booked.open(booked.url()+"/move?start=2027-03-02T15:00").says(200, "Haircut with "+was.ResourceName).lacks("This time is with")
	w.person().book("/book/cut?start=2027-03-02T15:00&with="+was.Resource, "max@example.com")
	terms = terms.press("Agree and move").says(409, "nothing was moved", "with "+swap)
	booked.reload().says(200, "10:00 to 10:45")
	terms.press("Agree and move").says(200, "to Tue 2 Mar, 15:00. It is with "+swap+".")
	wantText(t, w.letter(smtp, "zoe@example.com", "Changed").Text, "With: "+swap)
}

func TestAnOfferNamesItsOtherStylistAndSaysWhenItIsWithdrawn(t *testing.T) {
	w := start(t)
	w.Apply("salon", strings.Replace(salon, "retention: P30D", "retention: P30D, confirmation: host_approval", 1))
	booked := w.person().book(tuesday, "zoe@example.com")
	desk, id := w.Engine.Desk(w.Host("salon")), w.has(0, 1)[0].ID
	_, err := desk.Propose(t.Context(), id, change.Ask{Start: tuesdayAtTen.Add(time.Hour), Resource: "ben"}, "")
	must(t, err)
	booked.reload().says(200, "with Ben instead of Ana")
	_, err = desk.Retract(t.Context(), id)
	must(t, err)
	booked.reload().says(200, "Juniper & Co. no longer offers Tue 2 Mar, 11:00.")
	booked.open(booked.url()+"/move?start=2027-03-03T10:00").press("Agree and move").says(200, "has moved").lacks("no longer offers")
}

func TestCorrectingAWaitlistEntryReplacesItAndKeepsItsTurn(t *testing.T) {
	w := start(t)
	w.Apply("salon", salon+"limits: {waitlist_per_guest: 1}")
	smtp, taken := w.withMail(), w.hemmedIn("2027-03-02")
	form := w.person().open(tuesdaysWish)
	join := func(email string) *shown { return form.press("Join the waitlist", "name", "Ola", "email", email) }
	mistyped := join("ola@gmial.com")
	max := w.join(tuesdaysWish, "max@example.com")
	ola := join("ola@gmail.com").says(200, "number 1 in line", "ola@gmail.com", "replaces your earlier entry")
	mistyped.reload().says(200, "was replaced").lacks("ola@gmail.com")
	wantText(t, w.letter(smtp, "ola@gmail.com", "On the waitlist: Haircut").Text, ola.url(), "Until: Tuesday 2 March 2027\n")

	form.press("Join the waitlist", "name", "Ola", "email", "ola@gmail.com", "party", "99").says(400)
	ola.reload().says(200, "number 1 in line")
	mistyped = join("ola@gmial.com").says(200, "number 1 in line", "ola@gmial.com")
	max.reload().says(200, "number 2 in line")

	taken.cancel()
	join("ola@example.com").says(200, "A time came free").press("Agree and book").says(200, "You are booked", "ola@example.com")
	mistyped.reload().says(200, "was replaced").lacks("ola@example.com")
	max.reload().says(200, "number 1 in line")
}

func TestTheWaitlistsFormKeepsWhatWasTypedWhenSheLooksAtTheTimes(t *testing.T) {
	start(t).person().open(tuesdaysWish).press("Back to the times", "name", "Ola", "notes", "Mornings").says(200, "Tuesday 2 March").
		press("Join the waitlist").holds("Join the waitlist", "name", "Ola", "notes", "Mornings")
}

func TestDeadlinesAndZonesAreInPlainWords(t *testing.T) {
	w := start(t)
	smtp := w.withMail()
	w.Pass(44 * time.Second)
	sent := w.person().book("/book/colour?start=2027-03-04T09:00&tz=Asia/Kolkata", "zoe@example.com").says(200, "(Kolkata time) to answer")
	letter := w.letter(smtp, "zoe@example.com", "Requested").Text
	wantText(t, letter, "19:30 to 21:30 (Kolkata time)", "For Juniper & Co.: Thursday 4 March 2027, 09:00 to 11:00 (Toronto time)")
	// A port may begin with 44 too.
	withoutLinks := regexp.MustCompile(`http://\S+`).ReplaceAllString(sent.text+letter, "")
	for _, unwanted := range []string{":44", "Asia/", "America/", "Local time"} {
		if strings.Contains(withoutLinks, unwanted) {
			t.Errorf("%q is in:\n%s\n%s", unwanted, sent.text, letter)
		}
	}
}

func TestOtherDetailsForWhatIsAlreadyBookedAreNotDroppedInSilence(t *testing.T) {
	for name, open := range map[string]func(*person) *shown{
		"with a hold": func(p *person) *shown { return p.open(tuesday).press("Continue") },
		"without one": func(p *person) *shown { return p.open(strings.Replace(tuesday, "?", "/details?", 1)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t)
			refused := open(w.person()).press("Agree and book", "name", "Zoë").says(400)
			for range 2 {
				refused.press("Agree and book", "email", "zoe@example.com").says(200, "You are booked").lacks("not saved")
			}
			refused.press("Agree and book", "email", "other@example.com").says(409, "already booked", "not saved", "zoe@example.com").
				follow("Cancel").says(200, "Cancel this booking?")
			w.has(0, 1)
		})
	}
}

func TestTheRefusedFieldIsMarked(t *testing.T) {
	w := start(t)
	for button, form := range map[string]*shown{"Agree and book": w.person().open(tuesday).press("Continue"), "Join the waitlist": w.person().open(tuesdaysWish)} {
		for field, bad := range map[string]string{"name": "", "email": "zoe@", "phone": "12"} {
			var marked []string
			for n := range form.press(button, "name", "Zoë", "email", "zoe@example.com", field, bad).says(400).root.Descendants() {
				if formtest.Attribute(n, "aria-invalid") == "true" && slices.Contains(n.Attr, html.Attribute{Key: "autofocus"}) {
					marked = append(marked, formtest.Attribute(n, "name"))
				}
			}
			if !slices.Equal(marked, []string{field}) {
				t.Errorf("%q with a bad %s marks %q", button, field, marked)
			}
		}
	}
}

func TestARefusedPartyIsNotShownAsFreeForOne(t *testing.T) {
	startClub(t).person().open(spin).press("Continue", "party", "8").says(400, "Check the number of people").lacks("This time is free", "1 person").
		press("Continue", "party", "2").says(200, "2 people")
}

func TestEnterBooksAndARefusalFocusesItsField(t *testing.T) {
	inEachWay(t, func(w *world, b *browsertest.Browser, _ browsertest.Way) {
		b.Open(w.origin + spin)
		b.Press("Continue")
		b.Type("E-mail", "zoe@")
		b.Type("Name", "Zoë")
		b.Enter()
		b.Look("details-refused")
		if focused := b.Focused(); !strings.HasPrefix(focused, "E-mail") {
			w.t.Errorf("the focus is on %q", focused)
		}
		b.Type("E-mail", "zoe@example.com")
		b.Enter()
		b.See("You are booked")
	})
}

func TestTheOldDaysTimesDoNotActWhileAnotherDayIsAwaited(t *testing.T) {
	w, b := startClub(t), visitor(t, browsertest.Ways[0])
	b.Open(w.origin + "/book/lesson?day=2027-03-02")
	// Both presses are in one script, so no answer can come between them.
	browsertest.Eval[bool](b, `['[aria-label="Wednesday 3 March"]', ".chips [name=start]"].every(button => !document.querySelector(button).click())`)
	b.Settle()
	w.has(0, 0)
	b.See("Check it, and press again.")
	b.Press("10:00")
	b.See("Wednesday 3 March, 10:00")
}
