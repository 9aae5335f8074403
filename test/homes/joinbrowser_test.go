package homes

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
)

func TestJoiningInABrowserWithMistakes(t *testing.T) {
	w := newWorld(t)
	b := browsertest.New(t)
	b.AddAuthenticator()
	b.SetZone("America/Toronto")
	b.UseTouch()
	invitation := must.Get(operator.Invite(t.Context(), w.Engine, w.Operator))
	b.Open(invitation)
	b.Look("home-invited")
	b.Click("Get Pencil for myself")
	b.Await("Continue")
	b.Fill("Name", "Ana Lopez")
	b.Fill("Phone", "12")
	b.Toggle("Continue")
	b.Await("phone number")
	b.Look("home-join")
	b.Fill("Phone", "416 555 0134")
	b.Toggle("Continue")
	b.Await("Save your recovery code")
	b.Look("home-code")

	// A phone may drop the page while its person is in their password manager.
	b.Reload()
	b.Await("the recovery code that it showed will not work")
	if got := b.Value("Name") + ", " + b.Value("Phone"); got != "Ana Lopez, 416 555 0134" {
		t.Errorf("after a reload the details are %q", got)
	}
	b.Toggle("Continue")
	b.Await("Save your recovery code")
	code := browsertest.Eval[string](b, `document.querySelector("[data-code]").textContent`)

	b.Toggle("I have saved it")
	b.Await("Check your code")
	b.Fill("Recovery code", "AAAA BBBB")
	b.Toggle("Make my passkey")
	b.Await("That is not your code")
	b.Look("home-confirm")
	b.Toggle("Show the code again")
	b.Await(code)
	b.Toggle("I have saved it")
	b.Await("Check your code")
	b.Fill("Recovery code", strings.ToLower(code[len(code)-9:]))
	b.Click("Make my passkey")
	b.See("Welcome", "Ana Lopez")

	b.Click("Settings")
	b.Click("Sign out")
	b.Look("home-sign-in")
	b.Open(invitation)
	b.Click("Open your Pencil")
	b.Click("Sign in with passkey")
	b.See("Inbox", "Ana Lopez")
}

func TestACodeIsConfirmedWithTheNoteThatItWasSavedIn(t *testing.T) {
	w := newWorld(t)
	b := browsertest.New(t)
	b.AddAuthenticator()
	b.SetZone("America/Toronto")
	b.Open(w.joinLink())
	b.Await("Continue")
	b.Fill("Name", "Zoë O'Néil")
	b.Toggle("Continue")
	b.Await("Save your recovery code")
	code := browsertest.Eval[string](b, `document.querySelector("[data-code]").textContent`)
	b.Toggle("I have saved it")
	b.Await("Check your code")
	b.Fill("Recovery code", "Pencil: "+code+" (March)")
	b.Click("Make my passkey")
	b.Click("Calendar")
	b.See("http://zoe-oneil-")
}
