package pages

import (
	"crypto/rand"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
)

var connectPath = strings.TrimPrefix(ops.ConnectPath, Home)

// connecting reports whether the visit is to the consent page, or to signing in on the way there.
func (v *visit) connecting() bool {
	return v.here() == connectPath || v.here() == "/sign-in" && strings.HasPrefix(v.Query.Get("next"), connectPath+"?")
}

func showConsent(v *visit) error {
	request, err := v.OAuth().ReadRequest(v.Ctx, v.Query)
	if err != nil {
		return err
	}
	return v.Render("Connect an assistant", consentPage(v, request))
}

func allowAssistant(v *visit) error {
	request, err := v.OAuth().ReadRequest(v.Ctx, v.Query)
	if err != nil {
		return err
	}
	back, err := v.Assistants().Allow(v.Ctx, "pencil_"+rand.Text(), v.session.User, request)
	if err != nil {
		return err
	}
	return v.Redirect(back)
}

func disconnectAssistant(v *visit) error {
	return v.done(v.Disconnect(v.Ctx, v.Form.Get("id")), "Disconnected.")
}
