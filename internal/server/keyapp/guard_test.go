package keyapp_test

import (
	"bytes"
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func copyFile(t *testing.T, from, to *user, name string) {
	t.Helper()
	check(t, os.WriteFile(filepath.Join(to.Dir, name), must(os.ReadFile(filepath.Join(from.Dir, name)))(t), 0o600))
}

func TestTheFolderAndACookieApproveNothing(t *testing.T) {
	w := newWorld(t)
	noor := w.host("Noor Haddad")
	offer := noor.hold(w.salon, "cut", tuesday)
	request := noor.ask(offerAsk(offer))
	b := noor.signIn()
	signed := len(must(noor.Owner.History(t.Context()))(t))

	path := b.approvalPath(request.Link)
	for _, fields := range [][]string{nil, {"credential", "{}"}, {"user_confirmed", "true"}} {
		if status, _ := b.post(path, fields...); status != http.StatusForbidden {
			t.Errorf("approving with %q got %d", fields, status)
		}
	}
	_, err := noor.at(w.salon).Confirm(t.Context(), offer, schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Noor"}})
	wantReason(t, err, schcp.ReasonActions)

	// The calendar's token could add a contact, whom a rule would then answer.
	token := must(noor.Owner.Desk(t.Context()))(t).Token
	check(t, filepath.WalkDir(noor.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if content := must(os.ReadFile(path))(t); bytes.Contains(content, []byte(token)) || bytes.Contains(content, []byte(passphrase)) {
				t.Errorf("%s holds a secret in the clear", path)
			}
		}
		return err
	}))

	// A key whose passphrase is known is put in the person's place.
	w.Clock.Advance(time.Minute)
	mallory := w.person("Mallory")
	copyFile(t, mallory, noor, "key.age")
	noor.overwrite(mallory.stored("person_profile")...)
	if _, page := b.post(path, "passphrase", passphrase); !strings.Contains(page, "Your folder was changed") {
		t.Errorf("another key's passphrase got:\n%s", page)
	}
	noor.wantWaiting(request)
	if now := len(must(noor.Owner.History(t.Context()))(t)); now != signed {
		t.Errorf("%d more things were signed", now-signed)
	}
}

func TestASwappedContactIsNoticedAndRepaired(t *testing.T) {
	w := newWorld(t)
	noor, priya := w.host("Noor Haddad"), w.person("Priya Shah")
	noor.Befriend(priya.Person, "Priya")
	backup := noor.Do(noor.Owner.ReviewBackup(t.Context())).File
	request := noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday)))
	shown := must(noor.Owner.ReviewRequest(t.Context(), request.ID))(t)
	b := noor.signIn()

	noor.replaceStored("person_profile", priya.profile().Principal, schcp.Principal(schcp.NewKey().Public()))
	for _, path := range []string{"/", "/contacts", request.Link} {
		_, page := b.get(path)
		wantText(t, page, "Your folder was changed")
	}
	if _, err := noor.Owner.Approve(t.Context(), shown, person.Passphrase(passphrase)); !errors.Is(err, person.ErrTampered) {
		t.Fatalf("approving got %v", err)
	}
	noor.Restart()
	if _, err := noor.unlock(passphrase); !errors.Is(err, person.ErrTampered) {
		t.Fatalf("after a restart, unlocking got %v", err)
	}
	check(t, noor.Owner.Repair(t.Context(), passphrase, backup))
	if names := noor.profile().Names(); len(names) != 1 || names[priya.profile().Principal] != "Priya" {
		t.Fatalf("the contacts are now %v", names)
	}
}

func TestOtherOriginsFramesAndNamesGetNowhere(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	request := noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday)))
	b := noor.signIn()
	path := b.approvalPath(request.Link)
	header := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	for name, edit := range map[string]func(*http.Request){
		"another origin":       header("Origin", w.salon),
		"a sibling name":       header("Sec-Fetch-Site", "same-site"),
		"a sandboxed frame":    header("Origin", "null"),
		"a proxy":              header("X-Forwarded-For", "127.0.0.2"),
		"a terser proxy":       header("X-Real-IP", "192.0.2.1"),
		"a rebound name":       func(r *http.Request) { r.Host = "rebound.test:" + noor.URL.Port() },
		"the public host name": func(r *http.Request) { r.Host = noor.PublicURL.Host },
	} {
		if status, _ := b.send(http.MethodPost, path, url.Values{"passphrase": {passphrase}}, edit); status < http.StatusBadRequest {
			t.Errorf("from %s, approving got %d", name, status)
		}
		noor.wantWaiting(request)
	}
	for _, host := range []string{"rebound.test:" + noor.URL.Port(), noor.PublicURL.Host} {
		if _, page := b.send(http.MethodGet, request.Link, nil, func(r *http.Request) { r.Host = host }); strings.Contains(page, "Haircut") {
			t.Errorf("under %s, the request can be read", host)
		}
	}
	response := must(b.client.Get(request.Link))(t)
	defer response.Body.Close()
	wantText(t, response.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")

	b.post(path, "passphrase", passphrase)
	noor.granted(request)
}

func TestNoPageIsShownWithoutASession(t *testing.T) {
	noor := newWorld(t).host("Noor Haddad")
	stranger := &tab{t, noor, &http.Client{}}
	for _, path := range []string{"/", "/calendars", "/contacts", "/permissions", "/history", "/settings", "/welcome", "/download"} {
		if _, page := stranger.get(path); !strings.Contains(page, "Open your key app") || strings.Contains(page, "Noor") {
			t.Errorf("%s shows a stranger:\n%s", path, page)
		}
	}
	if _, page := stranger.post("/setup", "name", "Mallory", "timezone", "UTC", "passphrase", "12345678", "again", "12345678"); !strings.Contains(page, "There is a key already") {
		t.Errorf("a second set-up got:\n%s", page)
	}
}

func TestGuessingIsSlowed(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	guesses := 0
	for range 3600 {
		if _, err := noor.unlock("a guess at it"); errors.Is(err, person.ErrWrongPassphrase) {
			guesses++
		}
		w.Clock.Advance(time.Second)
	}
	if guesses > 15 {
		t.Errorf("%d guesses were tried in an hour", guesses)
	}
	if _, err := noor.unlock(passphrase); err == nil {
		t.Error("a guess made too soon was told that it is right")
	}
	w.Clock.Advance(20 * time.Minute)
	must(noor.unlock(passphrase))(t)
}

func TestShowingOneOfferAndAskingForAnotherGainsNothing(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	cheap, dear := noor.hold(w.salon, "cut", tuesday), noor.hold(w.salon, "colour", tuesday.Add(day))
	b := noor.signIn()

	// The agent told the person of the haircut. The page tells them what it asked for.
	request := noor.ask(keyapi.Ask{Offer: &keyapi.Offer{JWS: dear.JWS, Notes: cheap.Text()}})
	consent := must(noor.Owner.ReviewRequest(t.Context(), request.ID))(t)
	if consent.Text != dear.Text() || consent.Title != `Book "Full colour"` {
		t.Fatalf("the person is shown %s:\n%s", consent.Title, consent.Text)
	}
	_, page := b.get(request.Link)
	wantText(t, page, "240.00 CAD", "is not part of what you sign")

	// Approval of the haircut does not book the colour.
	grant := noor.approve(offerAsk(cheap))
	_, err := noor.at(w.salon).Under(grant.Mandate).Confirm(t.Context(), dear, schcp.ConfirmRequest{Guest: grant.Guest})
	wantReason(t, err, schcp.ReasonOfferHash)

	// Nor can it write terms itself, borrow another's offer, or have its own booked as someone else's.
	forged := dear.Terms
	forged.Pricing = cheap.Terms.Pricing
	cheapParts, dearParts := strings.Split(cheap.JWS, "."), strings.Split(dear.JWS, ".")
	for name, ask := range map[string]keyapi.Ask{
		"its own signature":      {Offer: &keyapi.Offer{JWS: must(schcp.SignOffer(noor.Agent.Key, forged))(t)}},
		"swapped claims":         {Offer: &keyapi.Offer{JWS: dearParts[0] + "." + cheapParts[1] + "." + dearParts[2]}},
		"another person's offer": offerAsk(w.person("Ellis").hold(w.salon, "cut", tuesday.Add(2*day))),
		"as a participant":       {Participate: &keyapi.Participate{BookingID: "b", Offer: dear.JWS, ParticipantAnswer: schcp.ParticipantAnswer{Accept: true}}},
		"two asks in one":        {Offer: &keyapi.Offer{JWS: dear.JWS}, Pair: &keyapi.Pair{Name: "Pencil"}},
	} {
		if request, err := noor.Agent.Ask(t.Context(), ask); err == nil {
			t.Errorf("with %s, the person is asked:\n%s", name, request.Text)
		}
	}

	// Nor by rewriting the stored request.
	noor.Stop()
	noor.replaceStored("person_request", "240.00", "1.00")
	noor.Start()
	if consent := must(noor.Owner.ReviewRequest(t.Context(), request.ID))(t); consent.Text != dear.Text() {
		t.Fatalf("after the request was changed, the person is shown:\n%s", consent.Text)
	}
}
