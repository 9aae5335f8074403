package keyapp

import (
	"errors"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) request() error { return v.showRequest(guest.Reader{}) }

// chooseInstead holds another time for a request whose own has gone.
func (v *visit) chooseInstead() error {
	id := v.R.PathValue("link")
	start, err := time.Parse(time.RFC3339, v.Line("start"))
	if err != nil {
		return person.Malformed("that is not one of the times on offer")
	}
	reader := guest.Reader{Errand: v.Line("errand"), Instead: start}
	if _, err := v.holdAgain(id, reader); err != nil {
		return v.showRequest(reader)
	}
	return v.Redirect(person.RequestsPath + id)
}

// backToRequest is reached by signing in.
func (v *visit) backToRequest() error {
	return v.Redirect(person.RequestsPath + url.PathEscape(v.R.PathValue("link")))
}

func (v *visit) holdAgain(id string, reader guest.Reader) (person.Request, error) {
	reader.Known = v.session != nil
	return v.agent().HoldAgain(v.Ctx, id, reader)
}

func (v *visit) showRequest(reader guest.Reader) error {
	request, err := v.holdAgain(v.R.PathValue("link"), reader)
	if err == nil && request.Status != keyapi.Waiting {
		return v.showAnswered(request)
	}
	var consent *person.Consent
	if err == nil {
		consent, err = v.reviewRequest(request)
	}
	switch gone, isGone := errors.AsType[*guest.TimeGoneError](err); {
	case err == nil:
		if v.Query.Has(readAgain) && consent.Earlier == nil {
			v.Flash = web.Flash{Tone: web.Warn, Text: "Something changed while you were reading, so nothing was signed. This is how it stands now."}
		}
		return v.askHere(approval{Consent: consent, Back: person.RequestsPath + request.ID})
	case request.ID == "" || errors.Is(err, person.ErrTampered):
		return err
	case isGone:
		return v.Render(request.Title, timeGonePage(v, request, gone))
	case errors.Is(err, guest.ErrHeldTooOften):
		return v.Render(request.Title, heldTooOftenPage(v, request))
	}
	v.Fail(err)
	return v.Render(request.Title, uncheckedPage(v, request.ID))
}

func (v *visit) reviewRequest(request person.Request) (*person.Consent, error) {
	consent, err := v.owner.ReviewRequest(v.Ctx, request.ID)
	if err != nil {
		return nil, err
	}
	return consent, v.guest.AddContext(v.Ctx, request, consent)
}

// readAgain marks the address of a request whose yes was not taken.
const readAgain = "again"

func (a approval) pathToReadAgain() string { return web.Address(a.Back, readAgain, "yes") }

// renewApproval comes just before a yes. If the hold has ended on the open page, it
// holds the time again and puts the new offer in the approval, provided that it reads
// exactly as the old one. Otherwise it reports false, and the request's page says why.
func (v *visit) renewApproval(a *approval) (current bool, err error) {
	shown := a.Consent
	if shown.HeldUntil.IsZero() || a.Answer != nil {
		return true, nil
	}
	request, err := v.holdAgain(shown.Request, guest.Reader{SayingYes: true})
	if err != nil || request.Status != keyapi.Waiting {
		return false, nil //nolint:nilerr // The request's page meets the same error, and explains it.
	}
	if request.IsAnsweredBy(shown) {
		return true, nil
	}
	consent, err := v.reviewRequest(request)
	if err != nil || !consent.ReadsAs(shown) {
		return false, err
	}
	consent.Renewal = shown.Renewal
	a.Consent = consent
	return true, approvals.Put(v.Ctx, v.transient(), schcp.Hash(a.Token), *a, v.Now.Add(person.ShownFor))
}

func (v *visit) showAnswered(request person.Request) error {
	if v.hasOnlyLink() {
		v.Flash = web.Flash{Text: "This no longer waits for an answer. Sign in to see what came of it."}
		return v.showSignIn(person.RequestsPath + request.ID)
	}
	if request.Ask.Links != nil && request.Status == keyapi.Approved {
		return v.showGatheringOf(request)
	}
	outcome, err := v.guest.Outcome(v.Ctx, request)
	if err != nil {
		return err
	}
	made, err := v.guest.EntriesOf(v.Ctx, request)
	if err != nil {
		return err
	}
	return v.Render(request.Title, answeredPage(v, request, outcome, made))
}

func (v *visit) declineRequest() error {
	id := v.R.PathValue("link")
	// If it has been answered, as by the first of a double click, its page says how.
	if err := v.owner.Decline(v.Ctx, id, v.Text("message")); err != nil && schcp.ReasonOf(err) != schcp.ReasonInvalidState {
		return err
	}
	return v.Redirect(person.RequestsPath + id)
}
