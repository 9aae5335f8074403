package page

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A guest of this door is a browser, known by a random secret. What a visitor
// types proves nothing, so it never decides whose standing, limits or bookings they get.
const (
	visitorCookie = "pencil_visitor"
	zoneCookie    = "pencil_zone"

	cookieLife = 400 * 24 * time.Hour
)

// cookieName keeps a sibling subdomain, which may be another host, from setting ours.
func (v *visit) cookieName(name string) string {
	if server.From(v.ctx).Secure {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	if cookie, err := v.r.Cookie(v.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (v *visit) setCookie(name, value string, life time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: server.From(v.ctx).Secure, SameSite: http.SameSiteLaxMode,
	})
}

// formKey names one showing of a form, so that sending it twice does one thing.
func (v *visit) formKey() string { return rand.Text() }

func isKey(text string) bool {
	const shortest, longest = 26, 64
	return len(text) >= shortest && len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '2' || r > '7') })
}

func visitorWith(secret string) model.Requester {
	if !isKey(secret) {
		return model.Requester{Door: model.DoorPage}
	}
	return model.Requester{Door: model.DoorPage, Guest: "page:" + schcp.Hash(secret)}
}

// visitor is who the browser is; nobody, until it has sent a form.
func (v *visit) visitor() model.Requester { return visitorWith(v.cookie(visitorCookie)) }

// sender is who sent a form. A new browser takes the form's key as its secret, so
// that two clicks before the first answer are one guest, and it needs no cookies.
func (v *visit) sender() (model.Requester, error) {
	secret, key := v.cookie(visitorCookie), v.form.Get("key")
	if !isKey(key) {
		return model.Requester{}, booking.Invalid("key", "the form is not complete; open its page again")
	}
	if !isKey(secret) {
		secret = key
	}
	v.setCookie(visitorCookie, secret, cookieLife)
	return visitorWith(secret), nil
}

// caller acts for a guest. Calls with the same parts, if any are given, are carried out once.
func (v *visit) caller(who model.Requester, once ...string) engine.Caller {
	caller := engine.Caller{Door: who.Door, Guest: who.Guest, Address: server.From(v.ctx).Address()}
	if len(once) > 0 {
		caller.IdempotencyKey = "page\n" + strings.Join(once, "\n")
		caller.Digest = []byte{1}
	}
	return caller
}

func (v *visit) as(who model.Requester, once ...string) *engine.Guest {
	return v.Engine.Guest(v.h, v.caller(who, once...))
}
