package keyapp

import (
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func (r routes) addSignup() {
	r.open("GET "+home.SignupPath, func(v *visit) error { return v.Render("Get Pencil", signupPage(v)) })
	r.open("POST "+home.SignupPath, (*visit).askToSignUp)
	r.open("GET "+signupSentPath, func(v *visit) error { return v.Render("Check your e-mail", signupSentPage(v)) })
}

const signupSentPath = home.SignupPath + "/sent"

func (v *visit) askToSignUp() error {
	open := v.homes.Signup()
	if open == nil {
		v.Refuse(http.StatusNotFound, "")
		return v.Render("Get Pencil", signupPage(v))
	}
	address, err := open.Ask(v.Ctx, v.Form.Get("email"), server.From(v.Ctx).Address())
	if err != nil {
		v.Problem = web.ProblemOf(err)
		if web.RefusalIn(err) == nil {
			v.homes.Log.ErrorContext(v.Ctx, "cannot sign someone up", "error", err)
		}
		return v.Render("Get Pencil", signupPage(v))
	}
	return v.RedirectWith(signupSentPath, web.Flash{About: address})
}
