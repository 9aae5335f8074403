package guest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// A meeting is an errand whose steps the SDK's planner takes, with this journal as its own.

// Meeting is one that the person organizes.
type Meeting struct {
	*agent.Meeting
	// Request is the latest that the person was asked about it, if that is still kept.
	Request *Request
	// AskErr is why they could not be asked about its draft just now. That is tried again until the holds lapse.
	AskErr error
}

// Terms returns the revision that stands, or else the one that is or was proposed.
func Terms(m *agent.Meeting) *agent.Revision {
	first := m.Invitation
	first.Slot.OpenEnd = first.Slot.End.IsZero()
	return cmp.Or(m.Standing, m.Proposed, &agent.Revision{Title: first.Title, Slot: first.Slot, Place: first.Place})
}

// AwakeBy is when the agent must have run after the last yes. It leaves a few rounds before the calendars stop waiting.
func AwakeBy(m *agent.Meeting) time.Time { return m.Latest().AnswerBy.Add(-2 * time.Minute) }

// setMeeting puts the planner's record into its errand.
func (e *Errand) setMeeting(m *agent.Meeting) {
	e.Meeting, e.Until = m, agent.EndOf(Terms(m).Slot)
	switch m.Stage {
	case agent.StageDone:
		e.Stage = StageDone
	case agent.StageWatching:
		e.Stage = StageWatching
	default:
		e.Stage = StagePlanning
	}
}

// plannerJournal implements agent.Journal for one call.
type plannerJournal struct {
	ctx context.Context
	s   *Session
}

func (j plannerJournal) Lock(id string) (func(), error) { return j.s.lock(lockMeeting, id) }

func (j plannerJournal) Load(id string) (*agent.Meeting, error) {
	e, err := j.s.Errand(j.ctx, id)
	if err != nil || e == nil || e.Meeting == nil {
		return nil, cmp.Or(err, ErrNoMeeting)
	}
	return e.Meeting, nil
}

func (j plannerJournal) Save(m *agent.Meeting) error {
	summary, _, err := journal.Summaries.Get(j.ctx, j.s.Person.Read(), m.ID, time.Time{})
	if err != nil {
		return err
	}
	e := &Errand{Summary: Summary{ID: m.ID, Kind: KindMeeting, Number: summary.Number, Began: cmp.Or(summary.Began, j.s.Now)}}
	e.setMeeting(m)
	return j.s.save(j.ctx, e)
}

func (j plannerJournal) List() (ids []string, err error) {
	errands, err := j.s.Errands(j.ctx, isMeeting)
	for _, e := range errands {
		ids = append(ids, e.ID)
	}
	return ids, err
}

func (j plannerJournal) Delete(id string) error {
	return j.s.Person.Update(j.ctx, func(in document.Scope) error { return journal.Delete(j.ctx, in, id) })
}

func isMeeting(e Summary) bool { return e.Kind == KindMeeting }

func (s *Session) planner(ctx context.Context) *agent.Planner {
	// A silent calendar keeps the meeting locked for this long.
	const patience = 10 * time.Second
	return &agent.Planner{Client: s.client, Journal: plannerJournal{context.WithoutCancel(ctx), s}, Sure: s.Person.Sure, Patience: patience, Wait: person.RequestLife}
}

// Organizes reports whether a meeting is in this journal.
func (g *Guest) Organizes(ctx context.Context, id string) bool {
	summary, _, _ := journal.Summaries.Get(ctx, g.Person.Read(), id, time.Time{})
	return isMeeting(summary)
}

// Meetings lists those in the journal as they were last seen, by start.
func (s *Session) Meetings(ctx context.Context) ([]Meeting, error) {
	errands, err := s.Errands(ctx, isMeeting)
	if err != nil {
		return nil, err
	}
	requests, err := s.Person.Requests(ctx, func(r person.RequestSummary) bool { return strings.HasPrefix(r.AskKey, string(KindMeeting)) })
	meetings := make([]Meeting, len(errands))
	for i, e := range errands {
		meetings[i].Meeting = e.Meeting
		for _, request := range requests {
			if s.isAbout(e.Meeting)(request.RequestSummary) {
				meetings[i].Request = requestOf(request)
			}
		}
	}
	slices.SortStableFunc(meetings, func(a, b Meeting) int { return Terms(a.Meeting).Slot.Start.Compare(Terms(b.Meeting).Slot.Start) })
	return meetings, err
}

// draftKey names the request about a meeting's draft. It is the same every time, so
// the planner's record is all that needs keeping. It is empty if no draft waits.
func draftKey(m *agent.Meeting) string {
	if m.Draft() == nil {
		return ""
	}
	return m.ID + "/" + m.Proposed.Key
}

func (g *Guest) isAbout(m *agent.Meeting) func(person.RequestSummary) bool {
	own := g.Person.AgentKey.Public().Thumbprint()
	return func(r person.RequestSummary) bool { return r.Agent == own && strings.HasPrefix(r.AskKey, m.ID+"/") }
}

// Meeting takes a meeting as far as it can go now.
func (s *Session) Meeting(ctx context.Context, id string) (Meeting, error) {
	if err := s.Admitted(); err != nil {
		return Meeting{}, err
	}
	planner := s.planner(ctx)
	m, err := planner.Journal.Load(id)
	if err != nil {
		return Meeting{}, err
	}
	// A draft from a backup may have been approved since.
	if m.Behind && m.Draft() != nil {
		if m, err = planner.Finish(ctx, id); err != nil {
			return Meeting{}, err
		}
	}
	request, askErr := s.askAboutDraft(ctx, m)
	askedKey := draftKey(m)
	if m, err = actOnAnswer(ctx, planner, m, request); err != nil {
		return Meeting{}, err
	}
	if draftKey(m) != askedKey {
		_, askErr = s.askAboutDraft(ctx, m)
	}
	if err := s.keepSeats(ctx, m); err != nil {
		return Meeting{}, err
	}
	latest, err := s.tidyRequests(ctx, m)
	return Meeting{m, latest, askErr}, err
}

func (s *Session) keepSeats(ctx context.Context, m *agent.Meeting) error {
	for _, seat := range m.Seats {
		if seat.Booking == nil {
			continue
		}
		// What the planner last saw may be older than what has been read since.
		if _, err := (schcpProtocol{s}).keepOne(ctx, seat.URL, person.HandedBack, seat.Booking); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) askAboutDraft(ctx context.Context, m *agent.Meeting) (person.Request, error) {
	if m.Draft() == nil {
		return person.Request{}, nil
	}
	asker := person.Asker{Key: s.Person.AgentKey.Public(), OnPage: s.OnPage, HoldsAgainUntil: s.planner(ctx).WaitsUntil(m)}
	request, err := s.Person.Ask(ctx, asker, keyapi.Ask{Key: draftKey(m), Meeting: m.Draft()})
	if err != nil {
		return person.Request{}, &AskError{err}
	}
	return request, nil
}

func actOnAnswer(ctx context.Context, planner *agent.Planner, m *agent.Meeting, request person.Request) (*agent.Meeting, error) {
	switch {
	case request.Status == keyapi.Approved:
		approved, err := planner.Approve(ctx, m.ID, agent.Approval{Contract: request.Grant.Contract, Mandate: request.Grant.Mandate})
		if approved != nil {
			return approved, nil // Its verdict has any failure.
		}
		return nil, err
	case request.Status == keyapi.Declined && m.Standing == nil:
		return planner.Cancel(ctx, m.ID, "")
	case request.Status == keyapi.Declined:
		// Someone else may have withdrawn the change first, which leaves nothing to withdraw.
		if withdrawn, err := planner.Withdraw(ctx, m.ID, ""); err == nil {
			return withdrawn, nil
		}
	}
	return planner.Finish(ctx, m.ID)
}

// tidyRequests takes out of the inbox what no longer needs an answer, and returns the latest request about a meeting.
func (s *Session) tidyRequests(ctx context.Context, m *agent.Meeting) (latest *Request, err error) {
	requests, err := s.Person.Requests(ctx, s.isAbout(m))
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		renewing := m.Stage == agent.StageOffers && request.AskKey == m.ID+"/"+m.Proposed.Key
		if request.Status == keyapi.Waiting && request.AskKey != draftKey(m) && !renewing {
			if request, err = s.Person.WithdrawRequest(ctx, request.ID); err != nil {
				return nil, err
			}
		}
		latest = requestOf(request)
	}
	return latest, nil
}
