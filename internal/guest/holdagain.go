package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file holds a time again when the person comes to its request after the hold has ended.

const (
	// timeToSayYes is what a hold must have left for a passkey prompt to begin.
	timeToSayYes = time.Minute
	// mostByLink is how often a request's time is held again for whoever has only its link.
	mostByLink = 5
)

// ErrHeldTooOften means that only the person, signed in, can have a time held once more.
var ErrHeldTooOften = errors.New("this time has been held again several times, with no answer")

// TimeGoneError is for a request whose time is no longer free.
type TimeGoneError struct {
	// Errand is the id of the one that it is about, for a [Reader] who chooses another time.
	Errand, Title, Timezone string
	Start                   time.Time
	// Nearest are other times at which the host and the person are both free.
	Nearest []schcp.FreeSlot
}

func (e *TimeGoneError) Error() string {
	return schcp.TimeWords(e.Start, e.Timezone) + " is no longer free"
}

// A Reader is someone who has come to a request.
type Reader struct {
	// Known says that it is the person, and not just anyone with the link.
	Known bool
	// SayingYes says that they are about to sign.
	SayingYes bool
	// Instead, if set, is another start that they want for one Errand.
	Errand  string
	Instead time.Time
}

// Unheld reports whether the errand waits for the person with no time held for it.
func (e *Errand) Unheld() bool {
	return e.Stage == StageAsking && e.Request != nil && e.Request.Holding.Released
}

// holdsAgainUntil is the first start that the errands are about. It is zero if one of them cannot be held again.
func holdsAgainUntil(errands []*Errand) time.Time {
	var starts []time.Time
	for _, e := range errands {
		if e.Kind != KindBook && (e.Kind != KindChange || e.acceptsProposal()) {
			return time.Time{}
		}
		starts = append(starts, e.Offer.Terms.Slot.Start)
		if e.Kind == KindChange {
			starts = append(starts, e.Offer.Terms.Change.From.Start)
		}
	}
	return slices.MinFunc(starts, time.Time.Compare)
}

// giveBack frees an errand's time while its request goes on waiting, unless a yes has just come.
func (s *Session) giveBack(ctx context.Context, e *Errand, id string) (person.Request, error) {
	request, err := s.Person.ReleaseRequest(ctx, id)
	if err == nil && request.Status == keyapi.Waiting {
		s.release(ctx, e)
	}
	return request, err
}

// HoldAgain sees that a waiting request's time is held, and returns the request as it then is.
// The terms may be other than before, so review it afterwards.
func (s *Session) HoldAgain(ctx context.Context, id string, reader Reader) (person.Request, error) {
	neededAt := s.Now
	if reader.SayingYes {
		neededAt = neededAt.Add(timeToSayYes)
	}
	needs := func(r person.Request) bool { return r.Status == keyapi.Waiting && r.Holding.EndsBy(neededAt) }
	request, err := s.Person.Request(ctx, id)
	if err != nil || !needs(request) {
		return request, err
	}
	// Half of it would leave times held for nobody.
	ctx = context.WithoutCancel(ctx)
	unlock, err := s.lock(lockPlanning, "")
	if err != nil {
		return request, err
	}
	defer unlock()
	if request, err = s.Person.Request(ctx, id); err != nil || !needs(request) {
		return request, err
	}
	if !reader.Known && request.Holding.Renewals >= mostByLink {
		if request.Holding.Released {
			return request, ErrHeldTooOften
		}
		return request, nil
	}
	if err := s.MayHold(); err != nil {
		return request, err
	}
	if request, err = s.Person.ReleaseRequest(ctx, id); err != nil || request.Status != keyapi.Waiting {
		return request, err
	}
	renew := s.renewErrands
	if request.Ask.Meeting != nil {
		renew = s.renewMeeting
	}
	if err := renew(ctx, request, reader); err != nil {
		return request, err
	}
	return s.Person.Request(ctx, id)
}

// renewErrands holds all of a request's times again, or none.
func (s *Session) renewErrands(ctx context.Context, request person.Request, reader Reader) error {
	errands, err := s.askedUnder(ctx, request.AskKey)
	if err != nil || len(errands) == 0 {
		return cmp.Or[error](err, person.ErrNoRequest)
	}
	err = s.offerAllAgain(ctx, errands, reader)
	if err == nil {
		err = s.Person.RenewRequest(ctx, request.ID, s.askOf(errands), holdsAgainUntil(errands))
	}
	if _, gone := errors.AsType[*TimeGoneError](err); gone {
		s.Person.LogFailure(ctx, s.Person.NoteTimeGone(ctx, request.ID))
	}
	for _, e := range errands {
		s.Person.LogFailure(ctx, s.withErrand(ctx, e, func(e *Errand) error {
			if err != nil {
				s.release(ctx, e)
			}
			return s.advance(ctx, e)
		}))
	}
	return err
}

func (s *Session) offerAllAgain(ctx context.Context, errands []*Errand, reader Reader) error {
	var done []string
	for _, first := range errands {
		if slices.Contains(done, first.Host) {
			continue
		}
		done = append(done, first.Host)
		there := slices.DeleteFunc(slices.Clone(errands), func(e *Errand) bool { return e.Host != first.Host })
		if err := s.offerAgainAt(ctx, first.Host, there, reader); err != nil {
			return err
		}
	}
	return nil
}

// offerAgainAt gives the errands at one host new offers.
func (s *Session) offerAgainAt(ctx context.Context, url string, errands []*Errand, reader Reader) error {
	unlock, err := s.lock(lockHost, url)
	if err != nil {
		return err
	}
	defer unlock()
	for _, e := range errands {
		latest, err := s.Errand(ctx, e.ID)
		if err != nil || latest == nil || latest.Stage != StageAsking || latest.Request == nil {
			return cmp.Or(err, person.ErrLapsed)
		}
		*e = *latest
		s.release(ctx, e)
		// The background work then leaves the new hold alone, although the request does not have it yet.
		e.Request.Holding.Released = true
		e.wantAgain(reader)
	}
	offer := s.holdTimesAgain
	if errands[0].Kind == KindChange {
		offer = s.offerMovesAgain
	}
	refused, offerErr := offer(ctx, errands)
	for _, e := range errands {
		if err := s.save(ctx, e); err != nil {
			return err
		}
	}
	return s.timeGone(ctx, errands[refused], offerErr)
}

// wantAgain sets what the host is asked for.
func (e *Errand) wantAgain(reader Reader) {
	if terms := e.Offer.Terms; e.Held.Start.IsZero() {
		e.Held = schcp.HoldRequest{Start: terms.Slot.Start, End: terms.Slot.End}
		if e.USP == nil && !schcp.SamePlace(terms.Place, terms.Change.FromPlace) {
			e.Held.Place = terms.Place
		}
	}
	if reader.Errand != e.ID || reader.Instead.IsZero() {
		return
	}
	if !e.Held.End.IsZero() {
		e.Held.End = reader.Instead.Add(e.Held.End.Sub(e.Held.Start))
	}
	e.Held.Start, e.Remarks = reader.Instead, nil
}

// holdTimesAgain asks first for whoever was offered before, since the host might choose someone else.
func (s *Session) holdTimesAgain(ctx context.Context, errands []*Errand) (refused int, err error) {
	host, err := s.Look(ctx, errands[0].Host)
	if err != nil {
		return 0, err
	}
	for _, e := range errands {
		if err := s.describe(ctx, host, e.Held.Service); err != nil {
			return 0, err
		}
	}
	protocol := s.protocol(host.OverUSP())
	drafts := make([]*Errand, len(errands))
	for i, e := range errands {
		drafts[i] = &Errand{Summary: e.Summary, Held: e.Held, Details: e.Details}
		drafts[i].Held.Resource = cmp.Or(e.Held.Resource, e.Offer.Terms.Resource)
	}
	for {
		refused, err = protocol.hold(ctx, host, drafts)
		if err == nil {
			break
		}
		for _, draft := range drafts {
			s.release(ctx, draft)
			draft.Offer = agent.Offer{}
		}
		asked := errands[refused].Held.Resource
		if errors.Is(err, agent.ErrNoAnswer) || drafts[refused].Held.Resource == asked {
			return refused, err
		}
		drafts[refused].Held.Resource = asked
	}
	for i, e := range errands {
		e.Offer, e.USP, e.Cancellation = drafts[i].Offer, drafts[i].USP, drafts[i].Cancellation
		e.Conflict = s.conflictOf(ctx, e)
		s.noteCancellation(ctx, e)
	}
	return 0, nil
}

func (s *Session) offerMovesAgain(ctx context.Context, errands []*Errand) (refused int, err error) {
	for i, e := range errands {
		if err := s.offerMoveAgain(ctx, e); err != nil {
			return i, err
		}
	}
	return 0, nil
}

func (s *Session) offerMoveAgain(ctx context.Context, e *Errand) error {
	b, err := s.read(ctx, e.Ref())
	if err != nil {
		return err
	}
	if err := checkChangeable(b); err != nil {
		return err
	}
	var draft Errand
	ask := schcp.ChangeOfferRequest{Start: e.Held.Start, End: e.Held.End, Place: e.Held.Place}
	if err := s.protocol(e.USP != nil).offerChange(ctx, b, ask, &draft); err != nil {
		return err
	}
	e.Offer, e.USP = draft.Offer, draft.USP
	e.Conflict = s.conflictOf(ctx, e)
	return nil
}

// timeGone turns a host's refusal of an errand's time into a TimeGoneError, and leaves any other error as it is.
func (s *Session) timeGone(ctx context.Context, e *Errand, err error) error {
	var moving []string
	if e.Kind == KindChange {
		moving = append(moving, e.BookingID+"@"+e.Offer.Terms.Host.ID)
	}
	zone := e.Offer.Terms.Host.Timezone
	err = s.refusedBy(ctx, e.Host, zone, err, moving...)
	refused, ok := errors.AsType[*HostError](err)
	if !ok || refused.Refusal.Code != schcp.CodeSlotUnavailable && len(refused.Refusal.Alternatives) == 0 {
		return err
	}
	return &TimeGoneError{Errand: e.ID, Title: e.Title(), Timezone: zone, Start: e.Held.Start, Nearest: refused.Refusal.Alternatives}
}

// renewMeeting holds a draft's time again on every calendar. If one cannot, the draft is given up.
func (s *Session) renewMeeting(ctx context.Context, request person.Request, _ Reader) error {
	id, _, _ := strings.Cut(request.AskKey, "/")
	planner := s.planner(ctx)
	m, err := planner.Journal.Load(id)
	if err == nil && draftKey(m) == request.AskKey {
		m, err = planner.HoldAgain(ctx, id)
	}
	if err != nil {
		return err
	}
	if draftKey(m) == request.AskKey {
		return s.Person.RenewRequest(ctx, request.ID, keyapi.Ask{Key: request.AskKey, Meeting: m.Draft()}, planner.WaitsUntil(m))
	}
	if err := s.Person.NoteTimeGone(ctx, request.ID); err != nil {
		return err
	}
	_, err = s.tidyRequests(ctx, m)
	return err
}
