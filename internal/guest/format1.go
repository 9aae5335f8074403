package guest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// format1Call is a USP call as format 1 kept it, with the terms that an errand now has itself.
type format1Call struct {
	USPCall
	Ask       keyapi.Unsigned   `json:"ask"`
	Terms     schcp.OfferClaims `json:"terms"`
	BookingID string            `json:"booking_id"`
}

// ImportFormat1 puts the four journals of a format 1 folder into the one.
func ImportFormat1(ctx context.Context, in document.Scope, files person.Format1, now time.Time) error {
	type oldErrand struct {
		Errand
		Problem string `json:"problem"`
	}
	type signedAtTerminal struct {
		URL     string               `json:"url"`
		Offer   agent.Offer          `json:"offer"`
		Mandate string               `json:"mandate"`
		Details schcp.ConfirmRequest `json:"details"`
	}
	type approvedAtTerminal struct {
		Call  format1Call `json:"step"`
		Guest schcp.Guest `json:"guest"`
	}
	var errands []*Errand
	// The terminal kept only what the person had said yes to.
	undelivered := func(kind Kind, host, bookingID string) *Errand {
		e := &Errand{
			Summary: Summary{ID: newID(kind), Kind: kind, Stage: StageSending, Began: now, Changed: now, Host: host, BookingID: bookingID, Unreported: true},
			Request: &Request{Status: keyapi.Approved},
		}
		errands = append(errands, e)
		return e
	}
	err := errors.Join(
		person.EachFormat1(files, "assistant/errands/*.json", func(old oldErrand) error {
			if old.Problem != "" {
				old.Failure = &Failure{Detail: old.Problem}
			}
			errands = append(errands, &old.Errand)
			return nil
		}),
		person.EachFormat1(files, "assistant/meetings/*.json", func(m agent.Meeting) error {
			e := &Errand{Summary: Summary{ID: m.ID, Kind: KindMeeting, Began: now, Changed: now}}
			e.setMeeting(&m)
			errands = append(errands, e)
			return nil
		}),
		person.EachFormat1(files, "pending/*.json", func(old signedAtTerminal) error {
			kind, bookingID := KindBook, ""
			if change := old.Offer.Terms.Change; change != nil {
				kind, bookingID = KindChange, change.BookingID
			}
			e := undelivered(kind, old.URL, bookingID)
			e.Offer, e.Mandate, e.Details = old.Offer, old.Mandate, old.Details
			return nil
		}),
		person.EachFormat1(files, "approved.json", func(list []approvedAtTerminal) error {
			kinds := map[keyapi.Step]Kind{keyapi.StepBook: KindBook, keyapi.StepMove: KindChange, keyapi.StepCancel: KindCancel}
			for _, old := range list {
				e := undelivered(kinds[old.Call.Ask.Step], old.Call.Ask.Host, old.Call.BookingID)
				e.USP, e.Offer.Terms, e.Details = &old.Call.USPCall, old.Call.Terms, schcp.ConfirmRequest{Guest: old.Guest, Notes: old.Call.Ask.Notes}
			}
			return nil
		}),
	)
	slices.SortStableFunc(errands, func(a, b *Errand) int { return a.Began.Compare(b.Began) })
	for i, e := range errands {
		e.Number = i + 1
		err = cmp.Or(err, journal.Put(ctx, in, e))
	}
	return err
}
