package meeting_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/engine/meeting"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const cafe = "policies: {retention: P30D}\nservices: [{id: table, name: Table, duration: 1h, step: 1h}]\n"

var (
	now, at              = ruletest.Now, ruletest.At
	friday, deadline     = at(4, 10), at(1, 8)
	hostKey, noor, priya = schcp.NewKey(), schcp.NewKey(), schcp.NewKey()
)

// world is the calendar of a cafe, at which Noor organizes a meeting with Priya.
type world struct {
	*testing.T
	board booking.Board
	b     *model.Booking
}

func newWorld(t *testing.T, file string) world {
	w := world{T: t, board: ruletest.Board(t, file)}
	w.b = ruletest.Pending(t, w.board, model.DoorSchCP, booking.Ask{Service: "table", Start: friday})
	w.sign(&w.b.Deal)
	return w
}

func (w world) sign(deal *model.Deal) {
	var err error
	deal.Offer, err = schcp.SignOffer(hostKey, schcp.OfferClaims{
		IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(deadline), HoldID: "hld_1", Principal: schcp.Principal(noor.Public()),
		Host:    schcp.OfferHost{ID: w.board.Def.ID(), Name: "The Shop", Timezone: "UTC"},
		Service: schcp.Named{ID: deal.Service, Name: deal.ServiceName}, Slot: deal.Slot(), Confirmation: deal.Confirmation, Retention: deal.Retention,
	})
	must.OK(w, err)
}

// contract signs the first revision of a meeting on a deal, after any edits.
func (w world) contract(deal model.Deal, edits ...func(*schcp.MeetingClaims)) *schcp.VerifiedMeeting {
	w.Helper()
	id := w.board.Def.ID()
	claims := schcp.MeetingClaims{
		IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(deadline), MeetingID: "mtg_1", Revision: 1, Title: "Coffee", Slot: deal.Slot(),
		Members: []schcp.MeetingMember{
			{Principal: schcp.Principal(noor.Public()), Name: "Noor", Host: "noor.example", OfferHash: schcp.Hash("a"), Service: "meet"},
			{Principal: schcp.Principal(priya.Public()), Name: "Priya", Host: "priya.example", OfferHash: schcp.Hash("b"), Service: "meet"},
			{Principal: schcp.HostPrincipal(id), Name: "The Shop", Host: id, OfferHash: deal.OfferHash(), Service: deal.Service, Business: true},
		},
	}
	for _, edit := range edits {
		edit(&claims)
	}
	signed, err := schcp.SignMeeting(noor, claims)
	must.OK(w, err)
	contract, err := schcp.VerifyMeeting(signed)
	must.OK(w, err)
	return contract
}

// joined returns a world whose booking is in a meeting, and has got as far as a status.
func joined(t *testing.T, status schcp.Status) world {
	t.Helper()
	w := newWorld(t, cafe+"meetings: true")
	must.OK(t, meeting.Join(w.b, w.board.Def, w.contract(w.b.Deal), now))
	if status != schcp.StatusPendingHost {
		booking.Accept(w.b, booking.Yes(schcp.ByHost, now))
	}
	must.OK(t, booking.Open(w.b, now))
	switch status {
	case schcp.StatusConfirmed:
		must.OK(t, w.commit(w.b.Contract(), priya))
	case schcp.StatusDeclined:
		must.OK(t, booking.Decline(w.b, w.board.Def, "", now))
	}
	ruletest.Equal(t, "the first status", w.b.Status, status)
	return w
}

// commit shows the calendar some people's acceptances of a contract.
func (w world) commit(contract string, people ...*schcp.PrivateKey) error {
	request := schcp.CommitRequest{ContractHash: schcp.Hash(contract)}
	for _, person := range people {
		acceptance, err := schcp.SignAcceptance(person, request.ContractHash, now)
		must.OK(w, err)
		request.Acceptances = append(request.Acceptances, acceptance)
	}
	return meeting.Commit(w.board, w.b, request, w.board.Def.Policies, func(*schcp.VerifiedAcceptance) error { return nil })
}

// nextRevision holds Friday at noon, and checks revision 2 on that time.
func (w world) nextRevision(edit func(*schcp.MeetingClaims)) (*model.Revision, error) {
	deal, err := change.Plan(w.board, w.b, change.Ask{Start: at(4, 12)})
	must.OK(w, err)
	w.sign(&deal)
	must.OK(w, change.Request(w.b, change.New(schcp.SideGuest, deal, now, deadline), now))
	second := func(m *schcp.MeetingClaims) { m.Revision, m.Previous = 2, schcp.Hash(w.b.Contract()) }
	return meeting.Revision(w.b, w.board.Def, w.contract(deal, second, edit), now)
}

func (w world) revise() *model.Revision {
	w.Helper()
	revision, err := w.nextRevision(unchanged)
	must.OK(w, err)
	meeting.Revise(w.b, revision, w.board.Def.Policies, now)
	return revision
}

func unchanged(*schcp.MeetingClaims) {}

func TestContractsThatACalendarRefuses(t *testing.T) {
	const open = cafe + "meetings: true"
	for name, c := range map[string]struct {
		file         string
		edit         func(*schcp.MeetingClaims)
		participants []schcp.Participant
		after        time.Duration
	}{
		"it takes no meetings":  {file: cafe, edit: unchanged},
		"another offer":         {file: open, edit: func(m *schcp.MeetingClaims) { m.Members[2].OfferHash = schcp.Hash("c") }},
		"another time":          {file: open, edit: func(m *schcp.MeetingClaims) { m.End = at(4, 12) }},
		"no entry for it":       {file: open, edit: func(m *schcp.MeetingClaims) { m.Members = m.Members[:2] }},
		"at its exp":            {file: open, edit: unchanged, after: deadline.Sub(now)},
		"required participants": {file: open, edit: unchanged, participants: []schcp.Participant{{ParticipantRequest: schcp.ParticipantRequest{Required: true}}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.file)
			w.b.Participants = c.participants
			ruletest.Refused(t, meeting.Join(w.b, w.board.Def, w.contract(w.b.Deal, c.edit), now.Add(c.after)), schcp.ReasonMeetingInvalid)
		})
	}
}

func TestCommit(t *testing.T) {
	for name, c := range map[string]struct {
		from     schcp.Status
		accepted []*schcp.PrivateKey
		contract string
		refused  schcp.Reason
	}{
		"everyone has accepted":          {from: schcp.StatusTentative, accepted: []*schcp.PrivateKey{priya}},
		"a second time":                  {from: schcp.StatusConfirmed, accepted: []*schcp.PrivateKey{priya, priya}},
		"a member is missing":            {from: schcp.StatusTentative, refused: schcp.ReasonAwaitingMembers},
		"a stranger accepts":             {from: schcp.StatusTentative, accepted: []*schcp.PrivateKey{priya, hostKey}, refused: schcp.ReasonAcceptanceInvalid},
		"another contract":               {from: schcp.StatusTentative, accepted: []*schcp.PrivateKey{priya}, contract: "x", refused: schcp.ReasonMeetingInvalid},
		"this calendar has not answered": {from: schcp.StatusPendingHost, accepted: []*schcp.PrivateKey{priya}, refused: schcp.ReasonAwaitingMembers},
		"this calendar said no":          {from: schcp.StatusDeclined, accepted: []*schcp.PrivateKey{priya}, refused: schcp.ReasonInvalidState},
	} {
		t.Run(name, func(t *testing.T) {
			w := joined(t, c.from)
			ruletest.Refused(t, w.commit(w.b.Contract()+c.contract, c.accepted...), c.refused)
			ruletest.Equal(t, "whether it is confirmed", w.b.Status == schcp.StatusConfirmed, c.refused == "")
		})
	}
}

func TestAMeetingThatIsNotCommittedExpires(t *testing.T) {
	for from, want := range map[schcp.Status]schcp.Reason{
		schcp.StatusPendingHost: schcp.ReasonHostTimeout,
		schcp.StatusTentative:   schcp.ReasonMeetingIncomplete,
	} {
		w := joined(t, from)
		booking.Lapse(w.b, deadline)
		ruletest.Equal(t, "the reason after "+string(from), w.b.Refusal.Reason, want)
	}
}

func TestWhichRevisionMayFollow(t *testing.T) {
	for name, c := range map[string]struct {
		edit    func(*schcp.MeetingClaims)
		refused bool
	}{
		"the next":                       {unchanged, false},
		"after one that it missed":       {func(m *schcp.MeetingClaims) { m.Revision, m.Previous = 3, schcp.Hash("missed") }, false},
		"the same number":                {func(m *schcp.MeetingClaims) { m.Revision, m.Previous = 1, "" }, true},
		"another previous":               {func(m *schcp.MeetingClaims) { m.Previous = schcp.Hash("other") }, true},
		"another meeting":                {func(m *schcp.MeetingClaims) { m.MeetingID = "mtg_2" }, true},
		"an exp after the present start": {func(m *schcp.MeetingClaims) { m.Expires = schcp.SecondsAt(at(4, 11)) }, true},
		"an offer that is not open":      {func(m *schcp.MeetingClaims) { m.Members[2].OfferHash = schcp.Hash("c") }, true},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := joined(t, schcp.StatusConfirmed).nextRevision(c.edit)
			ruletest.Equal(t, "whether it is refused", schcp.ReasonOf(err) == schcp.ReasonMeetingInvalid, c.refused)
		})
	}
}

func TestAMeetingThatIsNotFinalMovesAtOnceAndIsAnsweredAgain(t *testing.T) {
	w := joined(t, schcp.StatusTentative)
	w.revise()
	ruletest.Equal(t, "the start", w.b.Start, at(4, 12))
	ruletest.Equal(t, "the status", w.b.Status, schcp.StatusPendingHost)
	ruletest.Equal(t, "the sequence", w.b.Sequence, 1)
}

func TestAConfirmedMeetingMovesOnlyAtTheCommit(t *testing.T) {
	w := joined(t, schcp.StatusConfirmed)
	revision := w.revise()
	ruletest.Equal(t, "the times held", len(w.b.Claim().Uses), 2)
	ruletest.Refused(t, w.commit(revision.Contract, priya), schcp.ReasonAwaitingMembers)
	meeting.AcceptRevision(w.b, booking.Yes(schcp.ByHost, now), now)

	away := w
	away.board = ruletest.With(w.board, &model.Block{Uses: []model.Use{{Owner: "off", Span: revision.Change.Span()}}})
	ruletest.Refused(t, away.commit(revision.Contract, priya), schcp.ReasonTaken)
	ruletest.Equal(t, "the start before the commit", w.b.Start, friday)

	must.OK(t, w.commit(revision.Contract, priya))
	ruletest.Equal(t, "the start", w.b.Start, at(4, 12))
	ruletest.Equal(t, "the revision", w.b.Meeting.Revision, 2)
	ruletest.Equal(t, "the times held afterwards", len(w.b.Claim().Uses), 1)
}

func TestALapsedRevisionLeavesTheMeetingAndCannotComeBack(t *testing.T) {
	for accepted, want := range map[bool]schcp.Reason{false: schcp.ReasonHostTimeout, true: schcp.ReasonMeetingIncomplete} {
		w := joined(t, schcp.StatusConfirmed)
		w.revise()
		if accepted {
			meeting.AcceptRevision(w.b, booking.Yes(schcp.ByHost, now), now)
		}
		meeting.Lapse(w.b, deadline)
		ruletest.Equal(t, "the start", w.b.Start, friday)
		ruletest.Equal(t, "the reason", w.b.DeclinedChange.Refusal.Reason, want)
		ruletest.Equal(t, "the declined revision", w.b.DeclinedChange.Revision, 2)
		_, err := w.nextRevision(unchanged)
		ruletest.Refused(t, err, schcp.ReasonMeetingInvalid)
	}
}
