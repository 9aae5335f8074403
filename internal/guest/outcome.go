package guest

import (
	"context"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Outcome tells the person what came of their approval of a request. It is nil while nothing has.
func (g *Guest) Outcome(ctx context.Context, request person.Request) (*keyapi.Outcome, error) {
	if request.Outcome != nil || request.Status != keyapi.Approved || request.Agent != g.Person.AgentKey.Public().Thumbprint() {
		return request.Outcome, nil
	}
	id, _, _ := strings.Cut(request.AskKey, "/")
	e, err := g.Errand(ctx, id)
	switch {
	case err != nil || e == nil:
		return nil, err
	case e.Meeting != nil:
		return g.meetingOutcome(ctx, e.Meeting, request)
	case e.Open():
		return nil, nil
	}
	return &keyapi.Outcome{Done: e.Stage == StageDone, Message: e.OutcomeWords()}, nil
}

func (g *Guest) meetingOutcome(ctx context.Context, m *agent.Meeting, request person.Request) (*keyapi.Outcome, error) {
	if draftKey(m) == request.AskKey {
		return nil, nil
	}
	outcome := &keyapi.Outcome{Done: m.Verdict.Failure == nil, Message: m.Verdict.Text}
	if m.Stage != agent.StageAnswers {
		return outcome, nil
	}
	profile, err := g.Person.Profile(ctx)
	outcome.Message += " Have this computer on after the last yes, and before " + profile.TimeWords(AwakeBy(m)) + ", so that the meeting becomes final."
	return outcome, err
}

// OutcomeWords says how an errand that the person approved has ended.
func (e *Errand) OutcomeWords() string {
	terms := e.Offer.Terms
	host := terms.Host.Name
	switch {
	case e.Stage == StageLapsed:
		return "The time ran out before your approval reached " + host + ", so nothing was changed. Ask your assistant to try again."
	case e.Stage != StageDone && e.Failure != nil && e.Failure.GaveUp:
		return host + " has not answered for a week, so Pencil has stopped trying. Ask them whether it arrived."
	case e.Stage != StageDone && e.Failure != nil:
		return "It did not go through: " + typing.Clip(e.Failure.Err().Error(), schcp.MaxLine*2)
	case e.Stage != StageDone:
		return "It did not go through."
	case e.PaymentURL != "":
		return "It is not final until you pay at " + e.PaymentURL
	case e.Kind == KindLimits:
		return "Your assistant can now book within these limits."
	case e.Kind == KindCancel:
		return "The booking is cancelled."
	case e.Kind == KindReconfirm:
		return host + " knows that you are coming."
	case terms.Confirmation == schcp.ConfirmationHostApproval && (e.Kind != KindChange || terms.Change.By == schcp.SideGuest):
		return host + " has your request. It is final once they say yes."
	case e.Kind == KindChange:
		return "The booking is changed."
	}
	return "It is booked at " + host + "."
}
