package keyapp

import (
	"errors"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// HomePages serves the pages of all of an operator's homes. Mount it behind [web.Guard].
func HomePages(homes *home.Homes) http.Handler {
	cookies := web.Cookies{Secure: homes.URL.Scheme == "https"}
	if port := homes.URL.Port(); port != "" {
		cookies.Suffix = "_" + port
	}
	r := newRoutes(homes.Log, func(w *web.Visit) (*visit, error) {
		v := newVisit(w, homes.Engine.Now(), cookies)
		v.homes = homes
		asApp(&v.Page)
		h, err := homes.Owning(v.Ctx, v.Cookie(sessionCookie))
		if errors.Is(err, home.ErrNoHome) {
			return v, nil
		}
		if err == nil {
			v.enter(h)
		}
		return v, err
	})
	r.addShared()
	r.addJoining()
	r.addConnecting()
	r.addDeleting()
	r.addApp()
	r.addNotifications()
	r.addRekeying()
	r.addPhone()
	r.addSignup()
	r.route("POST /signin/options", func(v *visit) error { return v.AnswerScript(homes.SignInOptions(v.Ctx)) })
	r.route("POST /signin", (*visit).signInAtHome)
	return r
}

// enter makes it a visit to a home. That signs nobody in.
func (v *visit) enter(h *home.Home) {
	v.home, v.session = h, nil
	v.belongTo(h.Guest)
}

func (v *visit) showSignIn(back string) error { return v.Render("Sign in", signInPage(v, back)) }

func (v *visit) signInAtHome() error {
	h, secret, err := v.homes.SignIn(v.Ctx, v.Form.Get("credential"))
	if err != nil {
		v.Fail(err)
		return v.showSignIn(v.Back)
	}
	v.enter(h)
	v.browser().SignIn(secret)
	return v.Redirect(v.Back)
}
