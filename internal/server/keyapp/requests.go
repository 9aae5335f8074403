package keyapp

import (
	"errors"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) request() error {
	request, err := v.owner.Request(v.Ctx, v.R.PathValue("link"))
	if err != nil {
		return err
	}
	if request.Status != keyapi.Waiting {
		return v.showAnswered(request)
	}
	consent, err := v.owner.ReviewRequest(v.Ctx, request.ID)
	if errors.Is(err, person.ErrTampered) {
		return err
	}
	if err != nil {
		v.Fail(err)
		return v.Render(request.Title, uncheckedPage(v, request.ID))
	}
	if err := v.guest.AddContext(v.Ctx, request, consent); err != nil {
		return err
	}
	return v.askHere(approval{Consent: consent, Back: person.RequestsPath + request.ID})
}

func (v *visit) showAnswered(request person.Request) error {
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
