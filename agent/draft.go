package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A Draft is a contract that waits for its organizer. It is plain data, so that
// it can travel to a key app, which should believe none of it: the offers are
// there for the key app to check.
type Draft struct {
	Contract schcp.MeetingClaims `json:"contract"`
	// Calendars and Offers are each member's URL and signed offer, in the contract's order.
	Calendars []string `json:"calendars"`
	Offers    []string `json:"offers"`
	// ApproveBy is when the first of the offers lapses.
	ApproveBy time.Time `json:"approve_by"`
	// From and Until span the meeting, which is all that the agent's mandate covers.
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Cover widens From and Until to an offer's time and, since a revision may come
// to nothing, to the time that a change offer would replace.
func (d *Draft) Cover(offer schcp.OfferClaims) {
	slots := []schcp.Slot{offer.Slot}
	if offer.Change != nil {
		slots = append(slots, offer.Change.From)
	}
	for _, slot := range slots {
		if d.From.IsZero() || slot.Start.Before(d.From) {
			d.From = slot.Start
		}
		if EndOf(slot).After(d.Until) {
			d.Until = EndOf(slot)
		}
	}
}

// An Approval is the organizer's one yes: the signed contract, and a mandate for
// their agent to carry it out.
type Approval struct {
	Contract string `json:"contract"`
	Mandate  string `json:"mandate"`
}

// Mandate drafts the mandate that goes with the contract.
func (d *Draft) Mandate(agent schcp.PublicKey, now time.Time) schcp.MandateClaims {
	// A mandate cannot name a meeting. Without a window it could call off every other one on these calendars.
	limits := schcp.Constraints{Actions: []schcp.Action{schcp.ActionRead, schcp.ActionMeet}, Window: &schcp.Window{From: d.From, To: d.Until}}
	for _, member := range d.Contract.Members {
		limits.Hosts = append(limits.Hosts, member.Host)
	}
	claims := Within(agent, limits, now, d.Until)
	claims.Consent.Mode = schcp.HumanPresent
	return claims
}

// Sign approves the draft with the organizer's key. Show them [schcp.MeetingText] first.
func (d *Draft) Sign(organizer *schcp.PrivateKey, agent schcp.PublicKey, now time.Time) (Approval, error) {
	contract, err := schcp.SignMeeting(organizer, d.Contract)
	if err != nil {
		return Approval{}, err
	}
	mandate, err := schcp.SignMandate(organizer, d.Mandate(agent, now))
	return Approval{Contract: contract, Mandate: mandate}, err
}

// signedBy refuses an approval of anything else, or one that the planner could not see through.
func (d *Draft) signedBy(approval Approval, agent schcp.PublicKey) error {
	contract, err := schcp.VerifyMeeting(approval.Contract)
	if err != nil {
		return err
	}
	signed := contract.Claims()
	signed.IssuedAt, signed.IssuerJWK, signed.Statement = d.Contract.IssuedAt, d.Contract.IssuerJWK, d.Contract.Statement
	if !sameJSON(signed, d.Contract) {
		return errors.New("the signed contract is not the one that waits for approval")
	}
	mandate, err := schcp.VerifyMandate(approval.Mandate)
	if err != nil {
		return err
	}
	if mandate.Principal() != signed.Issuer {
		return errors.New("the approval's mandate is not the organizer's")
	}
	lastMoment := d.Until.Add(-time.Second)
	for _, member := range signed.Members {
		for _, action := range []schcp.Action{schcp.ActionRead, schcp.ActionMeet} {
			if err := mandate.Allows(schcp.Use{Action: action, Host: member.Host, Now: lastMoment}); err != nil {
				return fmt.Errorf("the approval's mandate does not cover the whole meeting: %w", err)
			}
		}
	}
	return mandate.HeldBy(agent)
}

// draft writes the contract over the offers that the calendars gave, and learns
// from them whose calendars they are.
func (m *Meeting) draft(now time.Time) (*Draft, *Failure) {
	revision := m.Proposed
	organizer := revision.Offers[0].Offer.Terms.Principal
	d := &Draft{ApproveBy: revision.AnswerBy.Add(-commitMargin), Contract: schcp.MeetingClaims{
		Issuer: organizer, IssuedAt: schcp.SecondsAt(now), Expires: schcp.SecondsAt(revision.AnswerBy),
		MeetingID: m.ID, Revision: m.Signed + 1, Previous: m.SignedHash,
		Title: revision.Title, Slot: revision.Slot, Place: revision.Place,
		Attendees: m.Invitation.Attendees, Answers: m.Invitation.Answers,
	}}
	for i := range m.Seats {
		seat, offer := &m.Seats[i], revision.Offers[i].Offer
		host := offer.Terms.Host
		principal := cmp.Or(host.Owner, schcp.HostPrincipal(host.ID))
		switch {
		case seat.Principal != "" && seat.Principal != principal:
			return nil, failure(CauseRefused, []*Seat{seat}, nil, "'s calendar belongs to someone else")
		case slices.ContainsFunc(m.Seats[:i], func(s Seat) bool { return s.Principal == principal }):
			return nil, failure(CauseRefused, []*Seat{seat}, nil, " is in the meeting twice")
		}
		seat.Principal, seat.Own = principal, principal == organizer
		if seat.Own {
			d.Contract.Timezone = host.Timezone
		}
		d.Cover(offer.Terms)
		if offer.Expires().Before(d.ApproveBy) {
			d.ApproveBy = offer.Expires()
		}
		d.Calendars, d.Offers = append(d.Calendars, seat.URL), append(d.Offers, offer.JWS)
		d.Contract.Members = append(d.Contract.Members, schcp.MeetingMember{
			Principal: principal, Name: seat.Name, Host: host.ID, OfferHash: offer.Hash(), Service: seat.Service,
			Business: seat.Business, Answers: seat.Answers,
		})
		if _, err := d.Contract.CheckOffer(offer.Terms, offer.Hash()); err != nil {
			return nil, m.failedCall(seat, err)
		}
	}
	zone, err := time.LoadLocation(d.Contract.Timezone)
	if d.Contract.Timezone == "" || err != nil {
		return nil, &Failure{Cause: CauseOrganizer, Text: "the organizer's own calendar is not among the members"}
	}
	d.Contract.Slot = d.Contract.In(zone)
	return d, nil
}
