package keyapp

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// At a home, a request's link opens in any browser, since a phone often opens it outside the
// app. It may also end up in a shared chat. So it shows what is asked, and nothing else.

// byLink serves a page of the home that its address names, to a browser that need not be
// signed in. One that is signed in as someone else is shown nothing of it.
func byLink(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if !v.atHome() {
			return serve(v)
		}
		h, err := v.homes.Owning(v.Ctx, v.R.PathValue("link"))
		if err != nil {
			return err
		}
		if v.home != nil && v.home.ID != h.ID {
			if err := v.load(); err != nil {
				return err
			}
			if v.session != nil {
				v.Refuse(http.StatusForbidden, "")
				return v.Render("This is for someone else", someoneElsesPage(v))
			}
		}
		v.enter(h)
		return serve(v)
	}
}

// hasOnlyLink reports whether the visitor could be anyone.
func (v *visit) hasOnlyLink() bool { return v.atHome() && v.session == nil }

// personally is for a form on a request's page. Without a session it takes the passkey, or else leads to signing in.
func personally(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		if !v.hasOnlyLink() {
			return serve(v)
		}
		h, secret, err := v.homes.SignIn(v.Ctx, v.Form.Get("credential"))
		if err != nil || h.ID != v.home.ID {
			return v.Redirect(person.RequestsPath + url.PathEscape(v.R.PathValue("link")) + "/again")
		}
		v.browser().SignIn(secret)
		return serve(v)
	}
}

func (v *visit) warningsOf(consent *person.Consent) []string {
	if v.hasOnlyLink() {
		return consent.WarningsForAnyone()
	}
	return consent.Warnings
}

// sharedWords says what a host will be told.
func (v *visit) sharedWords(guest schcp.Guest) string {
	if !v.hasOnlyLink() {
		return person.GuestWords(guest)
	}
	var given []string
	for _, detail := range [][2]string{{guest.Name, "name"}, {guest.Email, "e-mail"}, {guest.Phone, "phone number"}} {
		if detail[0] != "" {
			given = append(given, detail[1])
		}
	}
	return "Your " + strings.Replace(strings.Join(given, " and "), " and ", ", ", max(len(given)-2, 0))
}
