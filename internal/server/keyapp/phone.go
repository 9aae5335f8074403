package keyapp

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/home"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// addPhone adds the page that a phone opens from the QR code on its person's computer.
func (r routes) addPhone() {
	r.open("GET "+person.PhonePath+"{ticket}", (*visit).showPhone)
	r.open("POST "+person.PhonePath+"{ticket}", (*visit).offerPhonesPasskey)
	r.route("POST "+person.PhonePath+"{ticket}/options", func(v *visit) error {
		return v.AnswerScript(v.homes.RekeyingOptions(v.Ctx, v.R.PathValue("ticket")))
	})
}

func (v *visit) showPhone() error {
	phone, err := v.homes.Phone(v.Ctx, v.R.PathValue("ticket"))
	if err != nil {
		return err
	}
	// Only the phone that made the passkey shows its code, or another's passkey would seem to match.
	if !phone.Done && phone.Code != "" && phone.Code != v.Query.Get("code") {
		return home.ErrOtherPhone
	}
	return v.Render("Pencil on this phone", phonePage(v, phone))
}

func (v *visit) offerPhonesPasskey() error {
	ticket := v.R.PathValue("ticket")
	if err := v.homes.OfferPasskey(v.Ctx, ticket, v.Form.Get("credential")); err != nil {
		return err
	}
	phone, err := v.homes.Phone(v.Ctx, ticket)
	if err != nil {
		return err
	}
	return v.Redirect(v.R.URL.Path + "?code=" + url.QueryEscape(phone.Code))
}

// Handovers serves the calls of a computer that hands its person over to a home, and the word that
// someone has left one. Each is authorized by its body alone, so it needs no guard.
func Handovers(homes *home.Homes) http.Handler {
	mux := http.NewServeMux()
	handle := func(path string, handler http.HandlerFunc) { mux.Handle("POST "+deskapi.Prefix+path, handler) }
	handle(person.HandoverChallenge, handoverCall(homes, func(ctx context.Context, _ struct{}) (string, error) {
		challenge, _, err := homes.Challenge(ctx)
		return challenge, err
	}))
	handle(person.HandoverBegin, handoverCall(homes, homes.BeginHandover))
	handle(person.HandoverStatus, handoverCall(homes, homes.HandoverState))
	handle(person.HandoverPiece, handoverCall(homes, func(ctx context.Context, call person.HandoverCall) (struct{}, error) {
		return struct{}{}, homes.KeepHandoverPiece(ctx, call)
	}))
	handle(person.HandoverFinish, handoverCall(homes, homes.FinishHandover))
	handle(person.HandoverLeft, handoverCall(homes, func(ctx context.Context, leaving person.Leaving) (struct{}, error) {
		return struct{}{}, homes.NoteLeaving(ctx, leaving)
	}))
	return mux
}

func handoverCall[In, Out any](homes *home.Homes, do func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in In
		if json.UnmarshalRead(r.Body, &in) != nil {
			sendRefusal(w, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "the body cannot be read"))
			return
		}
		out, err := do(r.Context(), in)
		refusal := web.RefusalIn(err)
		switch {
		case err == nil:
			sendJSON(w, out)
		case refusal != nil:
			sendRefusal(w, refusal)
		case person.IsBadExport(err):
			sendRefusal(w, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "%v", err))
		default:
			if !errors.Is(err, context.Canceled) {
				homes.Log.ErrorContext(r.Context(), "cannot take a handover", "error", err)
			}
			sendRefusal(w, schcp.Refuse(schcp.CodeInternal, "", "the calendar service cannot do that just now"))
		}
	}
}
