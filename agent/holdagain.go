package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// WaitsUntil is when a meeting's draft is given up under [Planner.Wait].
func (p *Planner) WaitsUntil(m *Meeting) time.Time {
	revision := m.Proposed
	limits := []time.Time{cmp.Or(revision.FirstBegan, revision.Began).Add(p.Wait), revision.AnswerBy.Add(-commitMargin)}
	return slices.MinFunc(limits, time.Time.Compare)
}

// HoldAgain gives back what is left of a draft's holds, and holds the same time
// afresh on every calendar. The organizer must sign the new [Meeting.Draft], whose
// terms may differ. If a calendar cannot hold the time, the draft is given up, and
// the verdict says why.
func (p *Planner) HoldAgain(ctx context.Context, id string) (*Meeting, error) {
	return p.change(ctx, id, func(r *run) error {
		m := r.m
		if m.Draft() == nil {
			return errors.New("nothing in this meeting waits for approval")
		}
		// A calendar that is silent now would end the meeting in the next step.
		if out := r.each(ctx, everySeat, giveOfferBack); out.unanswered != nil {
			return out.unanswered
		}
		revision := m.Proposed
		revision.FirstBegan, revision.Began = cmp.Or(revision.FirstBegan, revision.Began), p.Client.now()
		revision.Offers, revision.Draft = make([]SeatOffer, len(m.Seats)), nil
		revision.Renewals++
		m.Stage = StageOffers
		return nil
	})
}

// giveOfferBack leaves a member's counter open.
func giveOfferBack(ctx context.Context, v visit) (err error) {
	switch offer := v.offer.Offer; {
	case offer.Terms.Change == nil:
		err = v.holding.Release(ctx, offer.ID())
	case offer.Terms.Change.By == schcp.SideGuest:
		_, err = v.holding.DeclineChange(ctx, *offer, "")
	}
	return unlessDefinite(err)
}

// offerKey makes asking for offers repeatable, and is another for each renewal.
func (r *Revision) offerKey() string {
	if r.Renewals == 0 {
		return r.Key + "-offer"
	}
	return r.Key + "-offer-" + strconv.Itoa(r.Renewals)
}
