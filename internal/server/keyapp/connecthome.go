package keyapp

import (
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/account/oauth"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// addConnecting adds the pages by which hosted assistants come and go.
func (r routes) addConnecting() {
	r.open("GET "+home.ConnectPath, withAssistantsRequest((*visit).showConnect))
	r.open("POST "+home.ConnectPath, withAssistantsRequest((*visit).connectAssistant))
	r.open("POST "+home.ConnectPath+"/options", (*visit).connectOptions)
	r.private("POST /settings/assistants/disconnect", acting(func(v *visit) (string, error) {
		return "That assistant is disconnected.", v.home.Assistants().Disconnect(v.Ctx, v.Form.Get("id"))
	}))
}

// assistantsRequest counts as many requests, since a stranger can have it fetch a document.
func (v *visit) assistantsRequest() (oauth.Request, error) {
	const cost = 50
	if refusal := server.CountRequests(v.Ctx, cost); refusal != nil {
		return oauth.Request{}, refusal.InSchCP()
	}
	return v.homes.OAuth().ReadRequest(v.Ctx, v.Query)
}

func withAssistantsRequest(serve func(*visit, oauth.Request) error) func(*visit) error {
	return func(v *visit) error {
		v.OnTheWayBack()
		v.Back = "/"
		request, err := v.assistantsRequest()
		if err != nil {
			return v.RenderProblem(web.ProblemOf(err))
		}
		return serve(v, request)
	}
}

func (v *visit) showConnect(request oauth.Request) error {
	return v.Render("Connect an assistant", connectPage(v, request))
}

// signedInHome is nil for a browser that is not signed in, whatever home its cookie names.
func (v *visit) signedInHome() *home.Home {
	if v.session == nil {
		return nil
	}
	return v.home
}

func (v *visit) connectOptions() error {
	request, err := v.assistantsRequest()
	if err != nil {
		return v.AnswerScript(nil, err)
	}
	return v.AnswerScript(v.homes.ConnectOptions(v.Ctx, v.signedInHome(), request))
}

func (v *visit) connectAssistant(request oauth.Request) error {
	h, back, err := v.homes.Connect(v.Ctx, v.signedInHome(), request, v.Form.Get("credential"))
	if err != nil {
		v.Fail(err)
		if v.Problem.Status != http.StatusInternalServerError {
			v.Problem.Status = http.StatusForbidden
		}
		return v.showConnect(request)
	}
	if v.session == nil {
		v.enter(h)
		v.logFailure("cannot sign a browser in", v.signIn())
	}
	return v.Redirect(back)
}

// hasAssistant reports whether one has connected. If that cannot be read, nobody is prompted to connect one.
func (v *visit) hasAssistant() bool {
	if !v.atHome() {
		return !v.assistantSeen().Connected.IsZero()
	}
	connected, err := v.home.Assistants().List(v.Ctx)
	v.owner.LogFailure(v.Ctx, err)
	return err != nil || len(connected) > 0
}
