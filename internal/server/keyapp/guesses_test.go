package keyapp_test

import (
	"net/http"
	"testing"
	"time"
)

func TestAnotherProgramsGuessesDoNotLockOutAKnownBrowser(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	known := noor.signIn()
	endSession := func() { noor.w.Clock.Advance(31 * 24 * time.Hour) }
	endSession()
	try := func(b *tab, typed string) string {
		_, page := b.post(b.approvalPath("/"), "passphrase", typed)
		return page
	}
	guesser := &tab{t, noor, new(http.Client)}
	for range 3 {
		try(guesser, "a guess")
	}
	wantText(t, try(guesser, passphrase), "wrong 3 times")
	wantText(t, try(known, passphrase), "Inbox")

	// Its own tries are bounded alike.
	endSession()
	for range 3 {
		try(known, "a guess")
	}
	wantText(t, try(known, passphrase), "wrong 3 times")
}
