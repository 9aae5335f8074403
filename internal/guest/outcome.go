package guest

import (
	"context"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Outcome tells the person what came of their approval of a request. It is nil while nothing has.
func (g *Guest) Outcome(ctx context.Context, request person.Request) (*keyapi.Outcome, error) {
	meetingLost := request.Status == keyapi.Withdrawn && request.Holding.Gone && request.Ask.Meeting != nil
	if request.Outcome != nil || request.Status != keyapi.Approved && !meetingLost || request.Agent != g.Person.AgentKey.Public().Thumbprint() {
		return request.Outcome, nil
	}
	if request.Ask.Several != nil {
		return g.batchOutcome(ctx, request.AskKey)
	}
	id, _, _ := strings.Cut(request.AskKey, "/")
	e, err := g.Errand(ctx, id)
	switch {
	case err != nil || e == nil:
		return nil, err
	case e.Meeting != nil:
		return g.meetingOutcome(ctx, e.Meeting, request)
	case e.Open() && e.Failure != nil:
		return &keyapi.Outcome{Message: "It has not got through yet, because there was no answer. Pencil keeps trying, and your inbox will say if it fails."}, nil
	case e.Open():
		return nil, nil
	}
	return &keyapi.Outcome{Done: e.Stage == StageDone, Message: e.OutcomeWords()}, nil
}

func (g *Guest) batchOutcome(ctx context.Context, id string) (*keyapi.Outcome, error) {
	errands, err := g.Batch(ctx, id)
	if err != nil || errands == nil || slices.ContainsFunc(errands, (*Errand).Open) {
		return nil, err
	}
	outcome := &keyapi.Outcome{Done: true}
	var lines []string
	for _, e := range errands {
		terms := e.Offer.Terms
		outcome.Done = outcome.Done && e.Stage == StageDone
		lines = append(lines, terms.Slot.Words(terms.Host.Timezone)+": "+e.OutcomeWords())
	}
	outcome.Message = strings.Join(lines, "\n")
	return outcome, nil
}

func (g *Guest) meetingOutcome(ctx context.Context, m *agent.Meeting, request person.Request) (*keyapi.Outcome, error) {
	if draftKey(m) == request.AskKey {
		return nil, nil
	}
	outcome := &keyapi.Outcome{Done: m.Verdict.Failure == nil, Message: m.Verdict.Text}
	if m.Stage != agent.StageAnswers || g.Person.AtHome() {
		return outcome, nil
	}
	profile, err := g.Person.Profile(ctx)
	outcome.Message += " Have this computer on after the last yes, and before " + profile.TimeWords(AwakeBy(m)) + ", so that the meeting becomes final."
	return outcome, err
}

// OutcomeWords says how an errand that the person approved has ended.
func (e *Errand) OutcomeWords() string {
	terms := e.Offer.Terms
	host := schcp.Quoted(terms.Host.Name)
	switch {
	case e.Restored && e.USP != nil:
		return "This was still being sent when your backup was saved. Ask " + host + " whether it arrived."
	case e.Stage == StageLapsed && e.acceptsProposal():
		return "That suggestion was taken back, or ran out, before your approval reached " + host + ". The booking stays as it was."
	case e.Stage == StageLapsed:
		return "The time ran out before your approval reached " + host + ", so nothing was changed. Please try again."
	case e.Stage != StageDone && e.Failure != nil && e.Failure.GaveUp:
		return host + " has not answered for a week, so Pencil has stopped trying. Ask them whether it arrived."
	case e.Stage != StageDone && e.Failure != nil:
		return "It did not go through: " + typing.Clip(person.ErrorWords(e.Failure.Err()), schcp.MaxLine*2)
	case e.Stage != StageDone:
		return "It did not go through."
	case e.PaymentURL != "":
		return "It is not final until you pay at " + e.PaymentURL
	case e.Kind == KindLimits:
		return "Your assistant can now book within these limits."
	case e.Kind == KindParticipate:
		return host + " has your answer."
	case e.Kind == KindCancel:
		return "The booking is cancelled."
	case e.Kind == KindReconfirm:
		return host + " knows that you are coming."
	case terms.Confirmation == schcp.ConfirmationHostApproval && (e.Kind != KindChange || terms.Change.By == schcp.SideGuest):
		return host + " has your request. It is final once they say yes."
	case e.Kind == KindChange:
		return "The booking is changed."
	case slices.ContainsFunc(e.Details.Participants, func(p schcp.ParticipantRequest) bool { return p.Required }):
		return host + " has your booking. It is final once those who come with you have said yes."
	}
	return "It is booked at " + host + "."
}

// EntriesOf lists the bookings and meetings that came of a request, or that it was about. While an
// approval is still being sent it lists none, since they would show the terms from before it.
func (g *Guest) EntriesOf(ctx context.Context, request person.Request) ([]person.Entry, error) {
	id, _, _ := strings.Cut(request.AskKey, "/")
	errands, err := g.Errands(ctx, func(e Summary) bool { return id != "" && (e.ID == id || e.Batch == id) })
	sending := func(e *Errand) bool {
		if e.Meeting != nil {
			return draftKey(e.Meeting) == request.AskKey
		}
		return e.Open() && e.Failure == nil
	}
	if err != nil || request.Status == keyapi.Approved && slices.ContainsFunc(errands, sending) {
		return nil, err
	}
	agenda, err := g.Person.Agenda(ctx)
	return slices.DeleteFunc(agenda, func(entry person.Entry) bool {
		signed := entry.Signature != "" && (entry.Signature == request.Signature || slices.Contains(request.Parts, entry.Signature))
		return !signed && !slices.ContainsFunc(errands, func(e *Errand) bool { return e.ID == entry.Meeting || e.Host == entry.Host && e.BookingID == entry.ID })
	}), err
}

// AddContext adds to a request's consent what only the errand behind it knows: why the person is asked, and their own words.
func (g *Guest) AddContext(ctx context.Context, request person.Request, consent *person.Consent) error {
	errands, err := g.askedUnder(ctx, request.AskKey)
	if err != nil || len(errands) == 0 {
		return err
	}
	e := errands[0]
	if e.Request == nil || e.Request.ID != request.ID {
		return nil
	}
	if e.Message != "" && e.USP == nil {
		consent.Unchecked = append(consent.Unchecked, "Your message: "+e.Message)
	}
	if e.Kind == KindWaitlist {
		consent.Title = "From your waitlist: " + consent.Title
	}
	return nil
}
