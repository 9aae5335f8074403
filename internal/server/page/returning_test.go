package page_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

const review = "/book/review?start=2027-03-03T10:00"

var proofLink = regexp.MustCompile(`http\S+/proof/\S+`)

// withPatient has kept a visit that the desk wrote down for pat@example.com.
func withPatient(t *testing.T) (*world, *mailtest.Server) {
	w, smtp := startMenus(t)
	w.walkIn("cut", "ana", w.inMarch(1, 9), "Pat@Example.com")
	absent := w.walkIn("cut", "ben", w.inMarch(1, 9), "absent@example.com")
	w.walkIn("cut", "ana", w.inMarch(20, 9), "soon@example.com")
	w.Pass(8 * time.Hour)
	_, err := w.desk().Attend(t.Context(), absent.ID, false)
	must(t, err)
	w.discard(smtp)
	return w, smtp
}

// prove asks for a link from the form that is shown, and opens it in another browser.
func (s *shown) prove(smtp *mailtest.Server, email string) *shown {
	s.t.Helper()
	s.send("Send me the link", "email", email).says(200, "Check your e-mail")
	return s.world.person().open(proofLink.FindString(s.letter(smtp, email, "Your link").Text)).send("Continue")
}

func TestAReturningGuestProvesTheirAddressAndBooksUnderIt(t *testing.T) {
	w, smtp := withPatient(t)
	ask := w.person().open(review+"&dates=2").says(200, "for people who have been to Rose & Co. before").send("Continue")
	w.has(0, 3)
	details := ask.prove(smtp, "pat@example.com").says(200, "You book as pat@example.com", "All 2 dates can be booked").send("Continue")
	details.agree("other@example.com").says(400, "only under the e-mail address that you confirmed")
	booked := details.agree("pat@example.com").says(200, "You are booked", "All 2 dates")

	entry := w.person().open("/wait/review?start=2027-03-10T10:00").prove(smtp, "pat@example.com").send("Join the waitlist", "name", "Pat").says(200, "You are on the waitlist")
	// The proof has run out, and the links still work.
	w.Pass(3 * time.Hour)
	booked.open(review).says(409).lacks("You book as")
	booked.follow("Move").send("Show times", "onward", "1").send("14:00").send("Agree and move").says(200, "Wed 10 Mar, 14:00")
	entry.reload().send("Agree and book").says(200, "You are booked", "pat@example.com")
}

func TestOnlyTheMailboxLearnsWhetherAnAddressIsKnown(t *testing.T) {
	w, smtp := withPatient(t)
	answers := map[string]bool{}
	// The last is a part of the known one.
	for _, email := range []string{"pat@example.com", "absent@example.com", "soon@example.com", "at@example.com"} {
		page := w.person().open(review).send("Continue").send("Send me the link", "email", email)
		letter := w.letter(smtp, email, "Your link")
		answers[fmt.Sprint(page.response.StatusCode, page.text, letter.Subject, proofLink.ReplaceAllString(letter.Text, ""))] = true
		opened := page.open(proofLink.FindString(letter.Text)).send("Continue")
		if email != "pat@example.com" {
			opened.says(200, "No visit under this address").open(review).send("Continue").says(200, "Have you been here before?")
			// Nor does the link's end count in the place of the cookie.
			_, end, _ := strings.Cut(proofLink.FindString(letter.Text), "/proof/")
			w.person().do(http.MethodGet, review, nil, "Cookie", "pencil_proof="+end).lacks("You book as")
		}
	}
	if len(answers) != 1 {
		t.Errorf("the answers differ: %v", answers)
	}
	form := url.Values{"key": {rand.Text()}, "name": {"Eve"}, "email": {"pat@example.com"}, "start": {"2027-03-03T10:00"}}
	w.person().do(http.MethodPost, "/book/review/details", form).says(200, "for people who have been")
	w.person().do(http.MethodPost, "/wait/review", form).says(200, "Have you been here before?")
	w.has(0, 3)
	if booking.OfferedService(model.DoorUSP, w.Host("salon").Definition, "review") != nil {
		t.Error("USP offers a service for returning guests")
	}
}

func TestAProofsLinkRunsOutAndFewAreSent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, menus, sitetest.Config{RateLimit: true, Options: sitetest.BehindProxy})
	w.personAt(office).open(review).says(200, "Please contact them").send("Continue").says(200, "Please contact them", "416 555 0100").lacks("Send me")

	smtp := w.withMail()
	ask := w.personAt(office).open(review).send("Continue")
	ask.send("Send me the link", "email", "pat@").says(400)
	for i := range 10 {
		ask.send("Send me the link", "email", fmt.Sprintf("pat+%d@example.com", i)).says(200, "Check your e-mail")
	}
	ask.send("Send me the link", "email", "sam@example.com").says(429, "Too many links")
	link := proofLink.FindString(w.mailed(smtp, "pat+0: Your link", "pat+1: Your link", "pat+2: Your link")["pat+0"].Text)
	w.personAt(elsewhere).open(review).send("Continue").send("Send me the link", "email", "sam@example.com").says(200)
	w.mailed(smtp, "sam: Your link")

	ask.open(link + "x").says(404)
	opened := ask.open(link).says(200, "pat+0@example.com")
	w.Pass(time.Hour)
	opened.send("Continue").says(410, "This link has run out")
}
