package pages

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/me/keyapp"
	"github.com/pencil-scheduling/pencil/schcp"
)

const sessionLife = 30 * 24 * time.Hour

// A session lives in memory alone, since a start needs the passphrase anyway.
type session struct {
	expires time.Time

	mu sync.Mutex
	// note and form are for the next page.
	note note
	form url.Values
	// file is a backup that was approved and is yet to be fetched.
	file      []byte
	enrolment *keyapp.Challenge
}

// cookieName has the port in it, since cookies do not tell ports apart.
func (s *server) cookieName() string { return "pencil_key_" + s.app.URL.Port() }

func (v *visit) resume() {
	cookie, err := v.r.Cookie(v.cookieName())
	if err != nil {
		return
	}
	found, ok := v.sessions.GetIfPresent(schcp.Hash(cookie.Value))
	if !ok || !v.app.Now().Before(found.expires) {
		return
	}
	v.session = found
	// A page that updates itself must not use up another page's note.
	if v.r.Method == http.MethodGet && v.r.Header.Get("Sec-Fetch-Dest") != "empty" {
		found.mu.Lock()
		defer found.mu.Unlock()
		v.note, v.form = found.note, found.form
		found.note, found.form = note{}, nil
	}
}

// signIn is for a browser whose person has just proved their presence.
func (v *visit) signIn() {
	if v.session != nil {
		return
	}
	secret := rand.Text()
	v.session = &session{expires: v.app.Now().Add(sessionLife)}
	v.sessions.Set(schcp.Hash(secret), v.session)
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(), Value: secret, Path: "/", MaxAge: int(sessionLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
	v.rememberBrowser()
}

func (s *server) browserCookieName() string { return "pencil_key_browser_" + s.app.URL.Port() }

func (v *visit) browser() keyapp.Browser {
	cookie, err := v.r.Cookie(v.browserCookieName())
	if err != nil {
		return ""
	}
	return keyapp.Browser(cookie.Value)
}

func (v *visit) rememberBrowser() {
	// Browsers keep no cookie for longer.
	const life = 400 * 24 * time.Hour
	browser, err := v.app.RememberBrowser(v.browser())
	if err != nil {
		v.app.Log.Error("cannot read or write the data folder", "folder", v.app.Store.Dir)
		return
	}
	http.SetCookie(v.w, &http.Cookie{
		Name: v.browserCookieName(), Value: string(browser), Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) signOut() error {
	if cookie, err := v.r.Cookie(v.cookieName()); err == nil {
		v.sessions.Invalidate(schcp.Hash(cookie.Value))
	}
	http.SetCookie(v.w, &http.Cookie{Name: v.cookieName(), Path: "/", MaxAge: -1})
	return v.redirect("/")
}

// signedIn shows a stranger the first run or the sign-in, in place of the page.
func signedIn(handle func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if v.session != nil {
			if _, err := v.app.Person(); err != nil {
				return err
			}
			return handle(v)
		}
		if v.r.Method != http.MethodGet {
			return v.redirect(v.back())
		}
		if has, err := v.app.Store.HasKey(); err != nil {
			return err
		} else if !has {
			return v.render("Set up", setupPage(v))
		}
		deed, err := v.app.SignIn()
		if err != nil {
			return err
		}
		back := v.r.URL.RequestURI()
		if !isPage(back) {
			back = "/"
		}
		return v.showApproval(v.hold(&pending{deed: deed, back: back, bare: true}))
	}
}

func (v *visit) download() error {
	v.session.mu.Lock()
	file := v.session.file
	v.session.file = nil
	v.session.mu.Unlock()
	if file == nil {
		return errors.New("that backup has been downloaded already; save another under Settings")
	}
	return v.attach("pencil-backup-"+v.app.Now().In(v.zone()).Format(time.DateOnly)+".json", file)
}

func (v *visit) attach(name string, file []byte) error {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	_, _ = v.w.Write(file) // The browser has gone.
	return nil
}
