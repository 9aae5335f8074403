package homes

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
)

// joinByLink goes from the page of a link to the approval of its answer, as someone who has no Pencil.
func joinByLink(b *browsertest.Browser, name string) {
	b.Click("Get Pencil")
	b.Await("Continue")
	b.Fill("Name", name)
	b.Toggle("Continue")
	b.Await("Save your recovery code")
	code := browsertest.Eval[string](b, `document.querySelector("[data-code]").textContent`)
	b.Toggle("I have saved it")
	b.Await("Check your code")
	b.Fill("Recovery code", code)
	b.Toggle("Make my passkey")
	arrive(b, "is my contact")
}

// arrive waits for a page that scripts lead to.
func arrive(b *browsertest.Browser, words string) {
	b.Settle()
	b.See(words)
}

func TestAMeetingLinkOnTwoPhones(t *testing.T) {
	w := newWorld(t)
	ana := w.join("Ana Lopez")
	hers := ana.Chromium()
	hers.Open(gather(t, ana, []string{"Sam", "Kim"}))
	hers.Look("links-ask")
	hers.Click("Get the links with passkey")
	hers.Reload()
	hers.See("The link for Sam", "The link for Kim")
	hers.Look("links-send")
	links := linkOnPage.FindAllString(strings.ReplaceAll(hers.Text(), "\n", "<"), -1)

	his := browsertest.New(t)
	his.AddAuthenticator()
	his.SetZone("America/Vancouver")
	his.UseTouch()
	his.Open(links[1])
	arrive(his, "Vancouver time")
	his.Toggle("I cannot come")
	his.Fill("A message", "Away that week")
	his.Click("Say no")
	his.See("You said no", "I can come after all")

	his.Open(strings.Split(links[0], "#")[0])
	arrive(his, "cut short")
	his.Open(links[0])
	arrive(his, "16:00")
	his.Look("links-page")
	his.Click("Say yes, or name another time")
	his.Look("links-join-or-sign-in")
	joinByLink(his, "Sam Lee")
	his.Toggle("Name another time")
	his.Look("links-answer")
	his.Fill("When would suit you", "2027-03-06T16:00")
	his.Click("Suggest this time")
	his.See("I ask Ana Lopez for this time", "Saturday 6 March")
	his.Click("Answer with passkey")
	his.See("Your answer is sent", "Invitation to come")
	his.Look("links-answered")

	w.phonesOff()
	hers.Open(w.Homes.URL.String())
	hers.Look("links-inbox")
	hers.Click("Answer")
	hers.See("Kim said no", "Away that week", "Sam asks for Saturday 6 March 2027 at 19:00")
	hers.Look("links-decide")
	hers.Click("Go on without Kim")
	hers.Click("Take that time")
	hers.See("Propose a meeting", "Saturday 6 March 2027, 19:00 to 21:00")
	hers.Click("Approve with passkey")
	w.phonesOff()

	his.Open(w.Homes.URL.String())
	his.Click("Answer")
	his.Click("Accept with passkey")
	w.phonesOff()
	wantConfirmed(t, ana, 1)
}

func TestAContactLinkAndTheLastAnswerInABrowser(t *testing.T) {
	w := newWorld(t)
	ana, ben := w.join("Ana Lopez"), w.join("Ben Okafor")
	b := ben.Chromium()
	b.Open(contactLink(t, ana, "Ben"))
	b.Look("links-contact")
	b.Toggle("I have Pencil somewhere else")
	b.Fill("The address at which you open Pencil", w.Homes.URL.String()+"/contacts")
	b.Click("Answer there")
	b.Click("Sign in with passkey")
	arrive(b, "Ana Lopez is my contact")
	b.Click("Approve with passkey")
	b.See("Ana Lopez is your contact")
	ana.Open("/contacts").Says("Change Ben")

	// This browser has a share sheet, which notes what it is handed.
	b.Open(gather(t, ben, []string{"Sam"}))
	b.Click("Get the link with passkey")
	shared := browsertest.Eval[string](b, `(() => {
		let url;
		navigator.share = async data => url = data.url;
		document.querySelector("[data-share]").click();
		return url;
	})()`)
	ana.Do(ana.Home().Person.ReviewFriendsLink(t.Context(), shared, ""))
	w.phonesOff()

	// Opening the request holds the time.
	b.Open(w.Homes.URL.String())
	b.Click("Answer")
	arrive(b, "Propose a meeting")
}
