package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func mandateRequired() error {
	return schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateInvalid, "this request must show for whom it is made").
		WithRemedy(schcp.RemedyAskPerson, "ask the person to sign a mandate for your key")
}

func closedMandateRequired(detail string) error {
	return schcp.Refuse(schcp.CodeOutsideMandate, schcp.ReasonClosedMandateRequired, "%s", detail).
		WithRemedy(schcp.RemedyAskPerson, "show the person this offer, and have them sign a mandate with its offer_hash")
}

// checkMandate refuses a mandate that has expired or been withdrawn. It also sets
// the time against which the call's later checks are made.
func (g *Guest) checkMandate(ctx context.Context, documents document.Scope, now time.Time) error {
	g.now = now
	mandate := g.caller.Mandate
	if mandate == nil {
		return nil
	}
	if err := mandate.Current(now); err != nil {
		return err
	}
	for _, link := range mandate.Links() {
		_, revoked, err := revocations.Get(ctx, documents, revocationKey(mandate.Principal(), link.Key), now)
		if err != nil {
			return err
		}
		if revoked {
			return schcp.Refuse(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked, "the person has withdrawn the mandate").
				WithRemedy(schcp.RemedyAskPerson, "ask the person to sign a new mandate")
		}
	}
	revoked, err := grantRevoked(ctx, documents, g.host.ID(), mandate.Grant())
	if err != nil || !revoked {
		return err
	}
	return revokedPasskey(schcp.CodeUnauthenticated, schcp.ReasonMandateRevoked, "the mandate")
}

// permit asks the mandate, at the one door that has mandates.
func (g *Guest) permit(use schcp.Use) error {
	if g.caller.Mandate == nil {
		return nil
	}
	use.Host, use.Now = g.host.ID(), g.now
	return g.caller.Mandate.Allows(use)
}

func (g *Guest) allowsService(action schcp.Action, service string) error {
	return g.permit(schcp.Use{Action: action, Service: service})
}

// allowsAsking checks a time before the calendar is asked about it, so that a
// refusal tells nothing of the time outside the mandate's window.
func (g *Guest) allowsAsking(service string, start, end time.Time) error {
	return g.permit(schcp.Use{Action: schcp.ActionHold, Service: service, Slot: schcp.Slot{Start: start, End: end}})
}

// withinWindow leaves a refusal only the alternatives that the mandate could hold.
func (g *Guest) withinWindow(err error) error {
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
		refusal.Alternatives = slices.DeleteFunc(refusal.Alternatives, func(free schcp.FreeSlot) bool {
			return g.permit(schcp.Use{Action: schcp.ActionHold, Slot: free.Slot}) != nil
		})
	}
	return err
}

func useOf(action schcp.Action, deal model.Deal) schcp.Use {
	return schcp.Use{Action: action, Service: deal.Service, Slot: deal.Slot(), Total: deal.Pricing.Total, Offers: []string{deal.OfferHash()}}
}

// allows checks an action on exactly this deal.
func (g *Guest) allows(action schcp.Action, deal model.Deal) error {
	return g.permit(useOf(action, deal))
}

// allowsOn checks an action on a booking, which a mandate closed on any of its offers covers.
func (g *Guest) allowsOn(action schcp.Action, b *model.Booking) error {
	use := useOf(action, b.Deal)
	use.Offers = append(use.Offers, b.FormerOffers...)
	for _, change := range b.Changes() {
		use.Offers = append(use.Offers, change.OfferHash())
	}
	return g.permit(use)
}

// allowsListing checks for read alone. Each record listed is checked on its own.
func (g *Guest) allowsListing() error {
	if err := g.permit(schcp.Use{Action: schcp.ActionRead}); schcp.ReasonOf(err) != schcp.ReasonOfferHash {
		return err
	}
	return nil
}

func (g *Guest) allowsEntry(action schcp.Action, entry *model.Entry) error {
	bounds := entry.Wish.Bounds()
	return g.permit(schcp.Use{Action: action, Service: entry.Wish.Service, Slot: schcp.Slot{Start: bounds.Start.Time(), End: bounds.End.Time()}})
}

func (g *Guest) closedOn(deal model.Deal) bool {
	return g.caller.Mandate.Root().Claims.OfferHash == deal.OfferHash()
}

// consent checks that the mandate may agree to a deal, and says how the person did.
func (g *Guest) consent(w *work, deal model.Deal, contract *schcp.VerifiedMeeting) (schcp.Consent, error) {
	mandate := g.caller.Mandate
	if mandate == nil {
		return schcp.Consent{}, nil
	}
	consent := mandate.Consent()
	if contract != nil {
		consent.Approved = schcp.ApprovedContract
		return consent, g.allows(schcp.ActionMeet, deal)
	}
	if err := g.allows(schcp.ActionBook, deal); err != nil {
		return consent, err
	}
	if w.policies(deal.Service).ClosedMandate == host.ClosedAlways && !g.closedOn(deal) {
		return consent, closedMandateRequired(w.host.Name + " wants the person's own signature on each offer")
	}
	return consent, nil
}

// root names the mandate that the person signed; empty at a door without mandates.
func (g *Guest) root() string {
	if g.caller.Mandate == nil {
		return ""
	}
	return g.caller.Mandate.Root().Key
}

// countAgainstMandate counts one booking against every link that has max_bookings, and lists
// the units to claim for those that share their limit between hosts.
func (g *Guest) countAgainstMandate(w *work, claimID string) (tallies []model.Tally, units []model.Unit, err error) {
	if g.caller.Mandate == nil {
		return nil, nil, nil
	}
	for _, link := range g.caller.Mandate.Links() {
		limits := link.Claims.Constraints
		if limits.MaxBookings == 0 {
			continue
		}
		if w.state.mutable.ledger.Count(model.MandateBookings, link.Key, w.now) >= limits.MaxBookings {
			return nil, nil, booking.MandateSpent(limits)
		}
		tallies = append(tallies, model.Tally{Counter: model.MandateBookings, Of: link.Key, Until: timeline.Instant(link.Claims.Expires)})
		if limits.SharedLimit {
			units = append(units, model.Unit{Status: link.Claims.Status, ClaimID: claimID, Mandate: link.JWS})
		}
	}
	return tallies, units, nil
}
