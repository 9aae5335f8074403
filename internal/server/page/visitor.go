package page

import (
	"crypto/rand"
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

func isKey(text string) bool {
	const shortest, longest = 26, 64
	return len(text) >= shortest && len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool { return (r < 'A' || r > 'Z') && (r < '2' || r > '7') })
}

func (v *visit) visitorWith(secret string) model.Requester {
	if !isKey(secret) {
		return model.Requester{Door: model.DoorPage}
	}
	return model.Requester{Door: model.DoorPage, Guest: "page:" + schcp.Hash(secret), Mailbox: v.mailbox}
}

// visitor is who the browser is; nobody, until it has sent a form.
func (v *visit) visitor() model.Requester { return v.visitorWith(v.Cookie(visitorCookie)) }

// someone is the visitor or, before they have a cookie, a guest who is new.
func (v *visit) someone() model.Requester {
	if who := v.visitor(); who.Guest != "" {
		return who
	}
	return v.visitorWith(rand.Text())
}

// sender is who sent a form. A new browser takes the form's key as its secret, so
// that two clicks before the first answer are one guest, and it needs no cookies.
func (v *visit) sender() (model.Requester, error) {
	secret, key := v.Cookie(visitorCookie), v.Form.Get("key")
	if !isKey(key) {
		return model.Requester{}, booking.Invalid("key", "the form is not complete; open its page again")
	}
	if !isKey(secret) {
		secret = key
	}
	v.SetCookie(visitorCookie, secret, cookieLife)
	return v.visitorWith(secret), nil
}

// caller acts for a guest. Calls with the same parts, if any are given, are carried out once.
func (v *visit) caller(who model.Requester, once ...string) engine.Caller {
	caller := engine.Caller{Door: who.Door, Guest: who.Guest, Mailbox: who.Mailbox, Address: server.From(v.Ctx).Address()}
	if len(once) > 0 {
		caller.IdempotencyKey = "page\n" + strings.Join(once, "\n")
		caller.Digest = []byte{1}
	}
	return caller
}

func (v *visit) as(who model.Requester, once ...string) *engine.Guest {
	return v.Engine.Guest(v.Host, v.caller(who, once...))
}
