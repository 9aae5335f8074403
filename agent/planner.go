package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A Planner arranges meetings for an organizer, on all calendars at once.
//
// [Planner.Arrange] holds the time and drafts a contract; the organizer signs
// it; [Planner.Approve] sends it out; and [Planner.Finish], called now and then
// until the meeting is [Meeting.Done], commits it once everyone has said yes and
// calls it off if anyone leaves. Every step is journalled first, so any planner
// on the same journal can take over, at any point.
type Planner struct {
	// Client needs the organizer's mandate to read and hold.
	Client  Client
	Journal Journal
	// Sure, if set, gives the latest time that has surely come, for a program that
	// may doubt its clock. No meeting is called off, closed or deleted for a
	// deadline that is later than that.
	Sure func() time.Time
	// Patience, if set, is how long one step waits for one calendar.
	Patience time.Duration
	// Wait, if set, is how long a draft waits for the organizer even though its holds
	// lapse. Call [Planner.HoldAgain] when they come to it.
	Wait time.Duration
}

func (p *Planner) sure() time.Time {
	if p.Sure == nil {
		return p.Client.now()
	}
	return p.Sure()
}

// KeepEnded is how long after its time a meeting stays in the journal, for its evidence.
const KeepEnded = 30 * 24 * time.Hour

const (
	defaultAnswerTime = 7 * 24 * time.Hour
	// commitMargin is the time that a commit needs to reach every calendar
	// before their deadline, so none is begun later.
	commitMargin = time.Minute
)

// Arrange holds the time on every calendar, and returns a meeting whose
// [Meeting.Draft] waits for the organizer. If a calendar cannot hold it, the
// others are released, and the meeting comes with its *[Failure] as the error.
func (p *Planner) Arrange(ctx context.Context, invitation Invitation) (*Meeting, error) {
	invitation.ID = cmp.Or(invitation.ID, "mtg_"+rand.Text())
	// An invitation is refused before the lock, which is deleted only with its meeting.
	r := &run{Planner: p}
	_, err := p.Journal.Load(invitation.ID)
	if errors.Is(err, ErrNoMeeting) {
		err = r.begin(ctx, invitation)
	}
	if err != nil {
		return nil, err
	}
	unlock, err := p.Journal.Lock(invitation.ID)
	if err != nil {
		return nil, err
	}
	defer unlock()
	m, err := p.Journal.Load(invitation.ID)
	switch {
	case errors.Is(err, ErrNoMeeting) && r.m != nil:
		err = nil
	case err != nil:
	case sameJSON(m.Invitation, invitation):
		r = &run{Planner: p, m: m}
	default:
		err = fmt.Errorf("the id %s belongs to another meeting", invitation.ID)
	}
	if err == nil {
		err = r.advance(ctx)
	}
	if err != nil {
		return nil, err
	}
	if r.m.Verdict.State == StateOff {
		return r.m, r.m.Verdict.Failure
	}
	return r.m, nil
}

// Approve takes the organizer's signature on the meeting's draft, and sends the
// contract to every calendar. Giving the same approval again is harmless. One
// that comes after the holds have lapsed returns the meeting with a *[Failure].
// A passkey's is refused with [ErrNoDevices] if a calendar would not take it.
func (p *Planner) Approve(ctx context.Context, id string, approval Approval) (*Meeting, error) {
	var taken bool
	m, err := p.change(ctx, id, func(r *run) error {
		m := r.m
		taken = m.SignedHash == schcp.Hash(approval.Contract)
		if taken {
			return nil
		}
		draft := m.Draft()
		if draft == nil {
			return nil
		}
		if r.lapsed() {
			m.withdraw(notApproved())
			return nil
		}
		if err := draft.signedBy(approval, p.Client.Key.Public()); err != nil {
			return err
		}
		if schcp.DeviceSigned(approval.Contract) || schcp.DeviceSigned(approval.Mandate) {
			if err := p.checkPasskeyTaken(ctx, m); err != nil {
				return err
			}
		}
		m.Proposed.Contract, m.Signed, m.SignedHash = approval.Contract, draft.Contract.Revision, schcp.Hash(approval.Contract)
		m.Mandates, m.Until = append(m.Mandates, approval.Mandate), draft.Until
		m.Stage, taken = StageSending, true
		return nil
	})
	switch {
	case err != nil || taken:
		return m, err
	case m.Verdict.Failure != nil:
		return m, m.Verdict.Failure
	}
	return m, errors.New("nothing in this meeting waits for approval")
}

// Finish takes a meeting as far as it can go now. An error is the journal's; a
// calendar that cannot be reached is in the verdict, and is tried again next time.
func (p *Planner) Finish(ctx context.Context, id string) (*Meeting, error) {
	return p.change(ctx, id, func(*run) error { return nil })
}

// FinishAll finishes every meeting in the journal that is not done, and returns
// those. It deletes the ones that are done and whose time is [KeepEnded] past.
func (p *Planner) FinishAll(ctx context.Context) ([]*Meeting, error) {
	ids, err := p.Journal.List()
	if err != nil {
		return nil, err
	}
	// One silent calendar must not keep the other meetings waiting.
	meetings := make([]*Meeting, len(ids))
	errs := atOnce(len(ids), func(i int) error {
		m, err := p.Journal.Load(ids[i])
		switch {
		case errors.Is(err, ErrNoMeeting):
			return nil // Another planner has just deleted it.
		case err != nil:
		case !m.Done():
			meetings[i], err = p.Finish(ctx, ids[i])
		case p.sure().Sub(EndOf(m.Latest().Slot)) >= KeepEnded:
			err = p.Journal.Delete(ids[i])
		}
		return err
	})
	return slices.DeleteFunc(meetings, func(m *Meeting) bool { return m == nil }), errors.Join(errs...)
}

// A Change is what a revision alters. What it leaves out stays, and a new start
// without an end keeps the length.
type Change struct {
	Start, End time.Time
	Place      *schcp.Place
	Title      string
	AnswerBy   time.Time
}

// Change takes a counter up.
func (c Counter) Change() Change {
	return Change{Start: c.Slot.Start, End: c.Slot.End, Place: c.Place}
}

// Revise holds other terms on every calendar and drafts the next revision, which
// the organizer approves and every member answers again. A confirmed meeting
// keeps its time until all have agreed. An earlier revision that is still under
// way is withdrawn first. If a calendar cannot offer the terms, the meeting
// stays as it was, and comes with a *[Failure].
func (p *Planner) Revise(ctx context.Context, id string, change Change) (*Meeting, error) {
	m, err := p.change(ctx, id, func(r *run) error {
		m := r.m
		if m.Standing == nil {
			return errors.New("the meeting has not been sent out, so there is nothing to revise: cancel it, and arrange it again")
		}
		next, err := m.revision(change, p.Client.now())
		if err != nil {
			return err
		}
		if m.Proposed != nil && m.withdrawable() {
			m.withdraw(byOrganizer("replaced the change with another", ""))
			if err := r.advance(ctx); err != nil {
				return err
			}
		}
		if m.Proposed != nil || m.Stage != StageAnswers && m.Stage != StageWatching {
			return fmt.Errorf("the meeting cannot be revised now. %s", m.Verdict.Text)
		}
		// Someone may have begun to sign with a passkey since the meeting was arranged.
		r.read(ctx)
		if err := p.Client.checkMeetingDevices(r.hosts, func(i int) string { return m.Seats[i].Name }); err != nil {
			return err
		}
		m.Proposed, m.Stage, m.Verdict.Failure = next, StageOffers, nil
		return nil
	})
	if err == nil && m.Draft() == nil && m.Verdict.Failure != nil {
		return m, m.Verdict.Failure
	}
	return m, err
}

// Withdraw drops the revision that is under way, and leaves the meeting as it was.
func (p *Planner) Withdraw(ctx context.Context, id, message string) (*Meeting, error) {
	return p.change(ctx, id, func(r *run) error {
		if !r.m.withdrawable() {
			return fmt.Errorf("there is no change that can be withdrawn. %s", r.m.Verdict.Text)
		}
		r.m.withdraw(byOrganizer("withdrew the change", message))
		return checkMessage(message)
	})
}

// Cancel calls a meeting off on every calendar, at whatever stage it is. The
// message is the organizer's own words to the members.
func (p *Planner) Cancel(ctx context.Context, id, message string) (*Meeting, error) {
	return p.change(ctx, id, func(r *run) error {
		switch m := r.m; {
		case m.Verdict.State == StateOff:
		case m.Done():
			return errors.New("the meeting is over")
		default:
			m.callOff(byOrganizer("called it off", message))
		}
		return checkMessage(message)
	})
}

func checkMessage(message string) error {
	if !schcp.IsText(message) {
		return fmt.Errorf("a message has at most %d characters, and no control characters", schcp.MaxText)
	}
	return nil
}

func byOrganizer(did, words string) *Failure {
	return &Failure{Cause: CauseOrganizer, Words: words, Text: quoting("the organizer "+did, words)}
}

// change lets decide alter a meeting, journals that, and then acts on it.
func (p *Planner) change(ctx context.Context, id string, decide func(*run) error) (*Meeting, error) {
	// The lock of a meeting that is not there would never be deleted.
	if _, err := p.Journal.Load(id); err != nil {
		return nil, err
	}
	unlock, err := p.Journal.Lock(id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	m, err := p.Journal.Load(id)
	if err != nil {
		return nil, err
	}
	r := &run{Planner: p, m: m, saved: snapshot(m)}
	if err := decide(r); err != nil {
		return nil, err
	}
	if err := r.advance(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

// revision works out the terms that a change leads to.
func (m *Meeting) revision(change Change, now time.Time) (*Revision, error) {
	was := m.Standing
	slot := was.Slot
	if !change.Start.IsZero() {
		slot.Start = change.Start
	}
	switch {
	case slot.OpenEnd && !change.End.IsZero():
		return nil, errors.New("an open-ended meeting cannot be given an end")
	case !slot.OpenEnd:
		slot.End = cmp.Or(change.End, slot.Start.Add(was.Slot.End.Sub(was.Slot.Start)))
	}
	next := &Revision{Title: cmp.Or(change.Title, was.Title), Slot: slot, Place: cmp.Or(change.Place, was.Place), AnswerBy: change.AnswerBy}
	if next.Title == was.Title && slot.Equal(was.Slot) && schcp.SamePlace(next.Place, was.Place) && !m.split() && m.Proposed == nil {
		return nil, errors.New("the meeting has those terms already")
	}
	// Everyone must be asked before a confirmed meeting would begin.
	var starts []time.Time
	for _, seat := range m.seats(func(*Seat) bool { return m.Final }) {
		starts = append(starts, seat.Booking.Start)
	}
	return next, next.open(len(m.Seats), now, starts...)
}

// open checks a revision's terms and sets its deadline, which is no later than any of limits.
func (r *Revision) open(seats int, now time.Time, limits ...time.Time) error {
	r.Key, r.Began, r.Offers = rand.Text(), now, make([]SeatOffer, seats)
	limits = append(limits, r.Slot.Start, cmp.Or(r.AnswerBy, now.Add(defaultAnswerTime).Truncate(time.Minute)))
	r.AnswerBy = slices.MinFunc(limits, time.Time.Compare).Truncate(time.Second)
	switch {
	case !schcp.IsLine(r.Title):
		return fmt.Errorf("a meeting needs a title: one line of up to %d characters", schcp.MaxLine)
	case !r.Slot.OpenEnd && !r.Slot.End.After(r.Slot.Start):
		return errors.New("a meeting must end after it starts")
	case r.tooLate(now):
		return errors.New("there is no time left for everyone to answer before the meeting, or its deadline, comes")
	}
	return nil
}

func (r *Revision) tooLate(now time.Time) bool { return !now.Before(r.AnswerBy.Add(-commitMargin)) }

func (m *Meeting) withdrawable() bool {
	return m.Standing != nil && m.Proposed != nil && m.Stage != StageCommitting && m.Stage != StageUndoing && !m.Done()
}
