package agent

import (
	"cmp"
	"context"
	"net/http"

	"github.com/pencil-scheduling/pencil/schcp"
)

// An Entry is a place on a host's waitlist.
type Entry struct {
	schcp.WaitlistEntry
	// Offered is the freed time while it is held for the person. Confirm it like
	// any hold; releasing it passes it on.
	Offered *Hold `json:"offered,omitzero"`
}

// JoinWaitlist asks to be offered a time that comes free.
func (h *Host) JoinWaitlist(ctx context.Context, ask schcp.WaitlistRequest) (*Entry, error) {
	if err := cmp.Or(h.checkTakesYes(), h.checkTakesAddons(ask.Addons)); err != nil {
		return nil, err
	}
	var answer schcp.WaitlistEntry
	if err := h.write(ctx, http.MethodPost, h.route("waitlist"), &ask, &answer); err != nil {
		return nil, err
	}
	err := h.expect(notAsked,
		term{"service", answer.Service == ask.Service},
		term{"from", !answer.From.Before(ask.From)},
		term{"to", !answer.To.After(ask.To)},
		term{"resource", answer.Resource == ask.Resource})
	if err != nil {
		return nil, err
	}
	return h.checkEntry(ctx, &answer)
}

// WaitlistEntry says what has become of an entry.
func (h *Host) WaitlistEntry(ctx context.Context, id string) (*Entry, error) {
	var answer schcp.WaitlistEntry
	if err := h.read(ctx, h.route("waitlist", id), &answer); err != nil {
		return nil, err
	}
	if answer.ID != id {
		return nil, h.invalid("id", notAsked)
	}
	return h.checkEntry(ctx, &answer)
}

// LeaveWaitlist gives up an entry, and any time that is held for it.
func (h *Host) LeaveWaitlist(ctx context.Context, id string) error {
	return h.write(ctx, http.MethodDelete, h.route("waitlist", id), nil, nil)
}

func (h *Host) checkEntry(ctx context.Context, answer *schcp.WaitlistEntry) (*Entry, error) {
	if answer.Hold == nil {
		return &Entry{WaitlistEntry: *answer}, nil
	}
	hold, err := h.checkHold(ctx, answer.Hold)
	if err != nil {
		return nil, err
	}
	terms := hold.Terms
	err = h.expect("in the offer is not what the entry waits for",
		term{"service", terms.Service.ID == answer.Service},
		term{"slot", schcp.Window{From: answer.From, To: answer.To}.Covers(terms.Slot)},
		term{"resource", answer.Resource == "" || terms.Resource == answer.Resource},
		term{"party_size", answer.PartySize == 0 || max(terms.PartySize, 1) == answer.PartySize})
	if err != nil {
		return nil, err
	}
	return &Entry{WaitlistEntry: *answer, Offered: hold}, nil
}
