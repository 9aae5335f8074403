package keyapp_test

import (
	"bytes"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestAShownConsentThatIsAlteredOrForgedApprovesNothing(t *testing.T) {
	w := newWorld(t)
	noor := w.person("Noor Haddad")
	cheap := noor.ask(offerAsk(noor.hold(w.salon, "cut", tuesday)))
	dear := noor.ask(offerAsk(noor.hold(w.salon, "colour", tuesday.Add(day))))
	b := noor.signIn()
	show := func(request *keyapi.Request) (string, document.Raw) {
		path := b.approvalPath(request.Link)
		doc, found, err := noor.database().Document(t.Context(), "keyapp_approval", schcp.Hash(strings.TrimPrefix(path, "/approve/")))
		if !found || bytes.Contains(doc.Body, []byte("I book")) {
			t.Fatalf("what was shown is stored as %q: %v", doc.Body, err)
		}
		return path, doc
	}
	path, shown := show(cheap)
	_, other := show(dear)
	flipped := bytes.Clone(shown.Body)
	flipped[len(flipped)/2] ^= 1
	forged := must(json.Marshal(map[string]any{"back": "/", "consent": must(noor.Owner.ReviewRequest(t.Context(), dear.ID))(t)}))(t)
	for name, body := range map[string][]byte{"altered": flipped, "forged": forged, "swapped": other.Body} {
		noor.overwrite(document.Raw{Kind: shown.Kind, Key: shown.Key, Body: body, Expires: shown.Expires})
		if status, page := b.post(path, "passphrase", passphrase); status < http.StatusBadRequest || !strings.Contains(page, "Nothing was signed") {
			t.Errorf("approving what was %s got %d", name, status)
		}
		noor.wantWaiting(cheap)
		noor.wantWaiting(dear)
	}
	noor.overwrite(shown)
	b.post(path, "passphrase", passphrase)
	noor.granted(cheap)
}

func forgedPasskey(p *user) document.Raw {
	plain := document.Memory{}
	forged := account.User{ID: account.Owner, Passkeys: []account.Passkey{{ID: "mine", Hostname: "localhost"}}}
	check(p.t, document.Collection[account.User]("desk_owner").Put(p.ctx(), plain, account.Owner, forged, time.Time{}))
	return must(document.Read(p.ctx(), plain, "desk_owner"))(p.t)[0]
}

func forgedCalendarToken(p *user) document.Raw {
	doc := p.stored("person_calendar")[0]
	doc.Body = []byte(`{"calendar_url": "` + p.w.salon + `", "calendar_token": "mine"}`)
	return doc
}

func TestASecretWrittenWithoutTheKeyStopsTheKeyAppUntilRepaired(t *testing.T) {
	w := newWorld(t)
	noor := w.host("Noor Haddad")
	backup, token := noor.Do(noor.Owner.ReviewBackup(t.Context())).File, must(noor.Owner.Desk(t.Context()))(t).Token
	for _, forged := range []document.Raw{forgedPasskey(noor), forgedCalendarToken(noor)} {
		b := noor.signIn()
		request := noor.ask(keyapi.Ask{Key: forged.Kind, Pair: &keyapi.Pair{Name: "Pencil"}})
		approval := b.approvalPath(request.Link)
		noor.overwrite(forged)
		for _, path := range []string{"/", "/calendars", "/settings", request.Link} {
			_, page := b.get(path)
			wantText(t, page, "Your folder was changed")
		}
		b.post(approval, "passphrase", passphrase)
		noor.wantWaiting(request)
		noor.Restart()
		if _, err := noor.unlock(passphrase); !errors.Is(err, person.ErrTampered) {
			t.Fatalf("with a forged %s, unlocking got %v", forged.Kind, err)
		}
		check(t, noor.Owner.Repair(t.Context(), passphrase, backup))
		if len(must(noor.Owner.Passkeys(t.Context()))(t)) != 0 || must(noor.Owner.Desk(t.Context()))(t).Token != token {
			t.Errorf("the forged %s outlived the repair", forged.Kind)
		}
	}
}

func TestTheSignInPageStoresNothing(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	(&tab{t, noor, &http.Client{}}).approvalPath("/settings")
	if docs := must(document.Read(t.Context(), noor.database(), "keyapp_approval"))(t); len(docs) != 0 {
		t.Errorf("a stranger's visit stored %d approvals", len(docs))
	}
}

func TestANewPassphraseSignsOtherBrowsersOut(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	here, elsewhere := noor.signIn(), noor.signIn()
	const next = "brave heron candle"
	wantText(t, here.submit("/settings", "/settings/passphrase", "old", passphrase, "passphrase", next, "again", next), "Your passphrase is changed", "Your details")
	_, page := elsewhere.get("/settings")
	wantText(t, page, "Open your key app")
}

func TestASignedCallIsTakenOnceEvenAcrossARestart(t *testing.T) {
	noor := newWorld(t).person("Noor Haddad")
	request := must(http.NewRequest(http.MethodGet, noor.URL.String()+"/api/profile", nil))(t)
	check(t, schcp.SignRequest(request, nil, noor.Agent.Key, "", "", noor.Now()))
	for _, want := range []int{http.StatusOK, http.StatusUnauthorized} {
		if status, answer := (&tab{t, noor, &http.Client{}}).send(http.MethodGet, "/api/profile", nil, func(r *http.Request) { r.Header = request.Header }); status != want {
			t.Errorf("got %d, want %d: %s", status, want, answer)
		}
		noor.Restart()
	}
}
