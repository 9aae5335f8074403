package account_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// world is accounts as a key app has them: the users behind a lock, and the
// guesses beside them in the same database.
type world struct {
	account.Accounts
	t      *testing.T
	ctx    context.Context
	now    time.Time
	sealed *lockable
}

func newWorld(t *testing.T) *world {
	database := storetest.Open(t, storetest.SQLite(t))
	w := &world{t: t, ctx: t.Context(), now: time.Date(2027, time.March, 1, 8, 0, 0, 0, time.UTC), sealed: &lockable{Store: database}}
	w.Accounts = account.New(w.sealed, document.Site, func() time.Time { return w.now }).WithGuessesIn(database)
	return w
}

func (w *world) pass(d time.Duration) { w.now = w.now.Add(d) }

var errLocked = errors.New("the key is locked")

// lockable is a store that fails while it is locked.
type lockable struct {
	document.Store
	locked bool
}

func (l *lockable) Scope(id string) document.Scope {
	if l.locked {
		return lockedScope{}
	}
	return l.Store.Scope(id)
}

func (l *lockable) Atomically(ctx context.Context, id string, change func(document.Scope) error) error {
	if l.locked {
		return errLocked
	}
	return l.Store.Atomically(ctx, id, change)
}

type lockedScope struct{}

func (lockedScope) Document(context.Context, string, string) (document.Raw, bool, error) {
	return document.Raw{}, false, errLocked
}

func (lockedScope) Documents(context.Context, string, string, int) ([]document.Raw, error) {
	return nil, errLocked
}
func (lockedScope) PutDocument(context.Context, document.Raw) error      { return errLocked }
func (lockedScope) DeleteDocument(context.Context, string, string) error { return errLocked }

// session is zero if the secret opens none.
func (w *world) session(secret string) account.Session {
	w.t.Helper()
	session, _, err := w.Session(w.ctx, secret)
	must.OK(w.t, err)
	return session
}

var cookies = account.Cookies{Session: "session", Browser: "browser", Path: "/app"}

// visit makes a request with some cookies, and returns those that it sets.
func (w *world) visit(names account.Cookies, sent []*http.Cookie, do func(account.Browser)) []*http.Cookie {
	response, request := httptest.NewRecorder(), httptest.NewRequestWithContext(w.ctx, http.MethodGet, "/app", nil)
	for _, cookie := range sent {
		request.AddCookie(cookie)
	}
	do(w.Browser(response, request, names, slog.New(slog.DiscardHandler)))
	return response.Result().Cookies()
}

func (w *world) knownBrowser() (known account.Visitor) {
	jar := w.visit(cookies, nil, func(b account.Browser) { b.SignIn(must.Get(w.StartSession(w.ctx, account.Owner))) })
	w.visit(cookies, jar, func(b account.Browser) { known = b.Visitor("") })
	return known
}

func TestABrowserKeepsItsSessionInCookiesUntilItSignsOut(t *testing.T) {
	for _, secure := range []bool{false, true} {
		w, names := newWorld(t), cookies
		names.Secure = secure
		jar := w.visit(names, nil, func(b account.Browser) { b.SignIn(must.Get(w.StartSession(w.ctx, account.Owner))) })
		prefix, path := "", "/app"
		if secure {
			prefix, path = "__Host-", "/"
		}
		if len(jar) != 2 || jar[0].Name != prefix+"session" || jar[1].Name != prefix+"browser" {
			t.Fatalf("the cookies are %v", jar)
		}
		for _, cookie := range jar {
			if !cookie.HttpOnly || cookie.Secure != secure || cookie.Path != path || cookie.SameSite != http.SameSiteLaxMode {
				t.Errorf("with Secure %v, a cookie is %v", secure, cookie)
			}
		}
		ended := w.visit(names, jar, func(b account.Browser) {
			session, found, err := b.Session()
			if err != nil || !found || session.User != account.Owner {
				t.Fatalf("the session is %+v, %v, %v", session, found, err)
			}
			must.OK(w.t, b.SignOut(session))
		})
		if len(ended) != 1 || ended[0].Name != jar[0].Name || ended[0].MaxAge >= 0 || w.session(jar[0].Value).ID != "" {
			t.Errorf("signing out sets %v and leaves %+v", ended, w.session(jar[0].Value))
		}
	}
}

func TestEachUserHasTheirOwnPasswordSessionsAndTokens(t *testing.T) {
	const password = "a long enough password"
	w := newWorld(t)
	must.OK(w.t, w.PutUser(w.ctx, account.User{ID: "kim", Name: "Kim"}))
	owners := must.Get(w.StartSession(w.ctx, account.Owner))
	first, second := must.Get(w.StartSession(w.ctx, "kim")), must.Get(w.SignInByLink(w.ctx, must.Get(w.NewLink(w.ctx, "kim", false))))
	must.OK(w.t, w.SetPassword(w.ctx, w.session(second), password))
	if w.session(first).ID != "" || w.session(second).User != "kim" || w.session(owners).User != account.Owner {
		t.Error("a new password must end its user's other sessions, and no more")
	}
	if _, err := w.SignInByPassword(w.ctx, account.Owner, password, account.Visitor{}); err == nil {
		t.Error("Kim's password signs the owner in")
	}
	if session := w.session(must.Get(w.SignInByPassword(w.ctx, "kim", password, account.Visitor{}))); session.User != "kim" {
		t.Errorf("Kim's password gives %+v", session)
	}
	secret, _, err := w.NewToken(w.ctx, "kim", "Till", false)
	must.OK(w.t, err)
	if token, found, err := w.FullAccessToken(w.ctx, secret); !found || token.User != "kim" {
		t.Errorf("Kim's token is %+v, %v", token, err)
	}
	w.pass(account.SessionLife)
	if w.session(owners).ID != "" {
		t.Error("a session outlasts its life")
	}
}

func TestRecordsThatNameNoUserAreTheOwners(t *testing.T) {
	w := newWorld(t)
	for _, doc := range []document.Raw{
		{Kind: "desk_owner", Key: "owner", Body: []byte(`{"email":"fern@example.com"}`)},
		{Kind: "desk_session", Key: schcp.Hash("session"), Body: []byte(`{"id":"` + schcp.Hash("session") + `"}`)},
		{Kind: "desk_token", Key: schcp.Hash("token"), Body: []byte(`{"label":"Old"}`)},
		{Kind: "desk_link", Key: schcp.Hash("link"), Body: []byte(`{}`), Expires: w.now.Add(time.Minute)},
	} {
		must.OK(w.t, w.sealed.Scope(document.Site).PutDocument(w.ctx, doc))
	}
	token, _, err := w.Token(w.ctx, "token")
	must.OK(w.t, err)
	linked := w.session(must.Get(w.SignInByLink(w.ctx, "link")))
	for _, id := range []string{w.session("session").User, token.User, linked.User} {
		if user := must.Get(w.User(w.ctx, id)); user.ID != account.Owner || user.Email != "fern@example.com" {
			t.Errorf("the user is %+v", user)
		}
	}
	must.OK(w.t, w.SignOutOthers(w.ctx, linked))
	if w.session("session").ID != "" {
		t.Error("the old session was not signed out with the others")
	}
}
