package model

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Cause says why a block takes time.
type Cause string

// The causes.
const (
	CauseTimeOff Cause = "time_off"
	// CauseOutside is all the busy time of one outside calendar.
	CauseOutside Cause = "outside"
	// CauseElsewhere is when a calendar's person is busy elsewhere, as their key app says.
	CauseElsewhere Cause = "elsewhere"
	// CauseSession is what the host has changed of one session. Its uses all have a Mark.
	CauseSession Cause = "session"
	// CauseTrace is what an erased booking leaves behind, with nothing of its guest.
	CauseTrace Cause = "trace"
)

// ElsewhereID is the id of a calendar's one block of CauseElsewhere. It keeps others
// from asking for its time and rules from giving it, but never binds the person.
const ElsewhereID = "elsewhere"

// Block takes time for no guest.
type Block struct {
	ID    string `json:"id"`
	Cause Cause  `json:"cause"`
	Uses  []Use  `json:"uses,omitempty"`
	// Label is the host's own note on time off.
	Label string `json:"label,omitzero"`
	// Withdrawn are the offers that time off ended when it was taken.
	Withdrawn []Withdrawal `json:"withdrawn,omitempty"`
	// Resource and Calendar say where outside busy time comes from.
	Resource string  `json:"resource,omitzero"`
	Calendar string  `json:"calendar,omitzero"`
	Tallies  []Tally `json:"tallies,omitempty"`

	pendingEvents `json:"-"`
}

// Withdrawal is an offer that the host could no longer keep.
type Withdrawal struct {
	// From is the id of the booking or the waitlist entry that had the offer.
	From    string     `json:"from"`
	Offered schcp.Slot `json:"offered"`
	At      time.Time  `json:"at"`
}

// EraseAt is when the block goes. Outside busy time stays until it is replaced.
// Time elsewhere goes span by span, and its spans are in order.
func (b *Block) EraseAt() time.Time {
	switch b.Cause {
	case CauseTimeOff, CauseSession:
		return b.Claim().Until().AddDate(1, 0, 0)
	case CauseTrace:
		return b.Claim().Until()
	case CauseElsewhere:
		if len(b.Uses) == 0 {
			return time.Time{}
		}
		return b.Uses[0].Span.End.Time()
	default:
		return time.Time{}
	}
}

// RecordID implements Record.
func (b *Block) RecordID() string { return b.ID }

// Index implements Record.
func (b *Block) Index() Index {
	index := Index{ID: b.ID, Kind: KindBlock, Status: string(b.Cause), Due: b.EraseAt()}
	for _, use := range b.Uses {
		index.Start = Earliest(index.Start, use.Span.Start.Time())
		if end := use.Span.End.Time(); end.After(index.End) {
			index.End = end
		}
	}
	return index
}

// Claim implements Record.
func (b *Block) Claim() Claim {
	// The engine compares it with the claim after a change, which a session makes in place.
	return Claim{Uses: slices.Clone(b.Uses), Tallies: b.Tallies}
}
