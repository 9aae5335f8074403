package model

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ReputationWindow is how long the outcome of a hold counts for or against its guest.
const ReputationWindow = 24 * time.Hour

// Hold keeps a time for a guest while they decide.
type Hold struct {
	ID string `json:"id"`
	Requester
	Deal
	Status  schcp.HoldStatus `json:"status"`
	Created time.Time        `json:"created"`
	Expires time.Time        `json:"expires"`
	// Ended is when it stopped being active.
	Ended     time.Time `json:"ended,omitzero"`
	BookingID string    `json:"booking_id,omitzero"`
	// EntryID is set when the time is offered to a waitlist entry.
	EntryID string `json:"entry_id,omitzero"`
	// Batch is shared by holds that were made together.
	Batch string `json:"batch,omitzero"`
	// Units were claimed, or may have been, for a confirm that has not happened yet.
	Units []Unit `json:"units,omitempty"`

	pendingEvents `json:"-"`
}

// Active reports whether the hold can still be confirmed. It needs no clock, since
// the engine ends expired holds before it returns any.
func (h *Hold) Active() bool { return h.Status == schcp.HoldActive }

// EraseAt is when the record of an ended hold goes.
func (h *Hold) EraseAt() time.Time {
	if h.Active() {
		return time.Time{}
	}
	return Earliest(h.Ended.Add(ReputationWindow), h.KeepUntil(h.End))
}

// RecordID implements Record.
func (h *Hold) RecordID() string { return h.ID }

// Index implements Record.
func (h *Hold) Index() Index {
	due := h.EraseAt()
	if h.Active() {
		due = h.Expires
	}
	return Index{ID: h.ID, Kind: KindHold, Guest: h.Guest, Status: string(h.Status), Start: h.Start, End: h.End, Due: due, Waiting: h.Active()}
}

// Claim implements Record. A guest did not ask for a waitlist's offer, so it
// counts neither among their holds nor towards their reputation.
func (h *Hold) Claim() Claim {
	var claim Claim
	if h.Active() {
		claim.Uses, claim.Units = h.taken(h.ID, h.Expires), h.Units
		claim.Tallies = h.offerTallies(h.Deal, h.Expires)
	}
	switch {
	case h.EntryID != "":
	case h.Active():
		claim.Tallies = append(claim.Tallies, h.holdTallies()...)
	default:
		claim.Tallies = outcome(h.Guest, h.Ended, h.Status == schcp.HoldExpired)
	}
	return claim
}

func (h *Hold) holdTallies() []Tally {
	until := timeline.Of(h.Expires)
	tallies := []Tally{{Counter: GuestHolds, Of: h.Guest, Until: until}}
	if h.Batch != "" {
		tallies[0].Counter = GuestBatchHolds
	}
	if h.Source != "" && h.SharesHolds(h.Admission) {
		tallies = append(tallies, Tally{Counter: SourceHolds, Of: h.Source, Until: until})
	}
	if h.Unproven {
		tallies = append(tallies, Tally{Counter: UnprovenHolds, Until: until})
	}
	return tallies
}

// outcome tallies an offer that ended towards its guest's reputation.
func outcome(guest string, at time.Time, lapsed bool) []Tally {
	until := timeline.Of(at.Add(ReputationWindow))
	tallies := []Tally{{Counter: HoldsEnded, Of: guest, Until: until}}
	if lapsed {
		tallies = append(tallies, Tally{Counter: HoldsLapsed, Of: guest, Until: until})
	}
	return tallies
}
