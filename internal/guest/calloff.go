package guest

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ErrArrangedElsewhere is for calling off a meeting in which the agent has no say.
var ErrArrangedElsewhere = errors.New("nothing was called off: this meeting was arranged or moved on another computer, so call it off on its page in the key app")

var errStillCallingOff = errors.New("the meeting is being called off, but nobody has been told yet; look again in a minute")

// A callOff is the decision to end a meeting, until the planner's record has it. Another
// call may have that record to itself for as long as a calendar is silent.
type callOff struct {
	ID string `json:"id"`
	// Approval is zero if the meeting's own will do.
	Approval agent.Approval `json:"approval,omitzero"`
	Message  string         `json:"message,omitzero"`
}

const callOffs document.Collection[callOff] = "guest_call_off"

// CallOff ends a meeting on every calendar. The person's approval of the meeting covers that.
func (s *Session) CallOff(ctx context.Context, id, message string) (Meeting, error) {
	if err := cmp.Or(s.Admitted(), CheckWords(message)); err != nil {
		return Meeting{}, err
	}
	m, err := s.planner(ctx).Journal.Load(id)
	if err != nil {
		return Meeting{}, err
	}
	if m.Signed > 0 && !m.Done() && !m.MayAct(s.Person.AgentKey.Public()) {
		return Meeting{}, ErrArrangedElsewhere
	}
	if m, err = s.callOffNow(ctx, callOff{ID: id, Message: message}); err != nil {
		return Meeting{}, err
	}
	latest, err := s.tidyRequests(ctx, m)
	return Meeting{Meeting: m, Request: latest}, err
}

// ReviewCallOff is for the person to end a meeting that they organize, whether or not
// it is in the journal. Its approval tells every calendar, and says which could not be told yet.
func (s *Session) ReviewCallOff(ctx context.Context, id, message string) (*person.Consent, error) {
	if err := CheckWords(message); err != nil {
		return nil, err
	}
	meetings, err := s.organized(ctx)
	if err != nil {
		return nil, err
	}
	meeting := meetings[id]
	switch {
	case meeting != nil:
		return s.Person.ReviewCallOff(ctx, meeting.Organized, message)
	case s.Organizes(ctx, id):
		return nil, errors.New("there is nothing to call off: the meeting is off or over, or nobody has been asked yet")
	}
	return nil, errors.New("that meeting cannot be found on your calendar just now, so nothing was called off")
}

// CallOffApproved implements person.OwnAgent.
func (g *Guest) CallOffApproved(ctx context.Context, approval agent.Approval, message string) (string, error) {
	contract, err := schcp.VerifyMeeting(approval.Contract)
	if err != nil {
		return "", err
	}
	m, err := g.Begin(ctx).callOffNow(ctx, callOff{contract.Claims().MeetingID, approval, message})
	if errors.Is(err, errStillCallingOff) {
		return "It is being called off, but nobody has been told yet. Leave Pencil running, and look again in a minute.", nil
	}
	if err != nil {
		return "", err
	}
	return CallOffWords(m), nil
}

// CallOffWords says who knows that a meeting is off.
func CallOffWords(m *agent.Meeting) string {
	var untold []string
	for _, seat := range m.Seats {
		switch {
		case seat.Problem == "":
		case seat.Own:
			untold = append(untold, "your own calendar")
		default:
			untold = append(untold, schcp.Quoted(seat.Name))
		}
	}
	if len(untold) == 0 {
		return "It is called off, and everyone has been told."
	}
	words := "It is called off, but " + strings.Join(untold, " and ") + " could not be told"
	if m.Done() {
		return words + ". Tell them yourself."
	}
	return words + " yet. Pencil keeps trying while it runs; if the meeting is soon, tell them yourself."
}

// callOffRest ends the whole meeting of which an approved errand cancels one part.
func (s *Session) callOffRest(ctx context.Context, e *Errand) error {
	mandate, err := schcp.VerifyMandate(e.Mandate)
	if err != nil || mandate.Allows(schcp.Use{Action: schcp.ActionMeet, Host: e.Offer.Terms.Host.ID, Now: s.Now}) != nil {
		return nil // It is a plain booking's.
	}
	_, err = s.CallOffApproved(ctx, agent.Approval{Contract: e.Proof.Contract, Mandate: e.Mandate}, e.Message)
	return err
}

// callOffNow waits a few seconds for the calendars, and leaves the rest to the background.
func (s *Session) callOffNow(ctx context.Context, c callOff) (*agent.Meeting, error) {
	const patience = 3 * time.Second
	ctx = context.WithoutCancel(ctx)
	if err := callOffs.Put(ctx, s.Person.Read(), c.ID, c, time.Time{}); err != nil {
		return nil, err
	}
	var m *agent.Meeting
	done := make(chan error, 1)
	go func() {
		planner := s.planner(ctx)
		planner.Patience = patience
		var err error
		m, err = s.applyCallOff(ctx, planner, c)
		done <- err
	}()
	select {
	case err := <-done:
		return m, err
	case <-time.After(patience + 2*time.Second):
		return nil, errStillCallingOff
	}
}

func (s *Session) applyCallOff(ctx context.Context, planner *agent.Planner, c callOff) (m *agent.Meeting, err error) {
	if c.Approval.Mandate != "" {
		_, err = planner.TakeOver(c.Approval)
	}
	if err == nil {
		m, err = planner.Cancel(ctx, c.ID, c.Message)
	}
	if errors.Is(err, person.ErrStorage) {
		return nil, err
	}
	if err == nil {
		err = s.keepSeats(ctx, m)
	}
	return m, cmp.Or(err, callOffs.Delete(ctx, s.Person.Read(), c.ID))
}

// finishCallOffs applies those that a process left when it ended.
func (s *Session) finishCallOffs(ctx context.Context) error {
	left, err := callOffs.All(ctx, s.Person.Read(), time.Time{})
	return errors.Join(append(Each(left, func(_ int, c callOff) error {
		_, err := s.applyCallOff(ctx, s.planner(ctx), c)
		return err
	}), err)...)
}
