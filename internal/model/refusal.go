package model

import (
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// Refusal records why a booking or a change will not happen. It is stored as a
// code and put into words when it is shown, so that each reader can have their own language.
type Refusal struct {
	// Why is empty in format 1, which has only Reason.
	Why Why `json:"why,omitzero"`
	// Reason is the protocol's code. Several values of Why may share one.
	Reason schcp.Reason `json:"reason,omitzero"`
	// Message is what the person who said no wrote.
	Message string `json:"message,omitzero"`

	// Format 1 stored the whole SchCP refusal, with its English sentence.
	Format1Code   schcp.Code `json:"code,omitzero"`
	Format1Detail string     `json:"detail,omitzero"`
}

// Why names one way in which a booking or a change is called off. Its values are stored.
type Why string

// The ways in which a booking ends. Each also ends a move that was waiting for the host.
const (
	WhyGuestCancelled      Why = "guest_cancelled"
	WhyHostCancelled       Why = "host_cancelled"
	WhyOrganizerCancelled  Why = "organizer_cancelled"
	WhyHostDeclined        Why = "host_declined"
	WhyParticipantDeclined Why = "participant_declined"
	WhyHostTimeout         Why = "host_timeout"
	WhyCounterTimeout      Why = "counter_timeout"
	WhyMembersTimeout      Why = "members_timeout"
	WhyParticipantsTimeout Why = "participants_timeout"
	WhyPaymentTimeout      Why = "payment_timeout"
	WhyNotReconfirmed      Why = "not_reconfirmed"
	WhySessionChanged      Why = "session_changed"
)

// The ways in which a change ends while its booking stays. WhyHostTimeout is one too.
const (
	WhyHostDeclinedChange     Why = "host_declined_change"
	WhyGuestDeclinedProposal  Why = "guest_declined_proposal"
	WhyProposalTimeout        Why = "proposal_timeout"
	WhyRevisionWithdrawn      Why = "revision_withdrawn"
	WhyRevisionHostTimeout    Why = "revision_host_timeout"
	WhyRevisionMembersTimeout Why = "revision_members_timeout"
)

// refusals gives each Why its reason and its English, in which {host} stands for the host's name.
var refusals = map[Why]struct {
	reason schcp.Reason
	detail string
}{
	WhyGuestCancelled:      {schcp.ReasonGuestCancelled, "the guest cancelled the booking"},
	WhyHostCancelled:       {schcp.ReasonHostCancelled, "the host cancelled the booking"},
	WhyOrganizerCancelled:  {schcp.ReasonMeetingIncomplete, "the organizer called the meeting off, since not every member is in it"},
	WhyHostDeclined:        {schcp.ReasonHostDeclined, "{host} said no"},
	WhyParticipantDeclined: {schcp.ReasonParticipantDeclined, "a required participant said no"},
	WhyHostTimeout:         {schcp.ReasonHostTimeout, "the host did not answer in time"},
	WhyCounterTimeout:      {schcp.ReasonHostTimeout, "the host offered other terms, and they were not accepted in time"},
	WhyMembersTimeout:      {schcp.ReasonMeetingIncomplete, "not every member of the meeting said yes in time"},
	WhyParticipantsTimeout: {schcp.ReasonParticipantsTimeout, "a required participant did not answer in time"},
	WhyPaymentTimeout:      {ReasonPaymentExpired, "the booking was not paid for in time"},
	WhyNotReconfirmed:      {schcp.ReasonNotReconfirmed, "the booking was not reconfirmed in time"},
	WhySessionChanged:      {schcp.ReasonHostCancelled, "the class has changed, and the change was not accepted"},

	WhyHostDeclinedChange:     {schcp.ReasonHostDeclined, "{host} said no to the change"},
	WhyGuestDeclinedProposal:  {schcp.ReasonGuestCancelled, "the guest declined the host's proposal"},
	WhyProposalTimeout:        {schcp.ReasonHoldExpired, "the guest did not answer the host's proposal in time"},
	WhyRevisionWithdrawn:      {schcp.ReasonOrganizerWithdrew, "the organizer withdrew the change"},
	WhyRevisionHostTimeout:    {schcp.ReasonHostTimeout, "this member did not answer the change in time"},
	WhyRevisionMembersTimeout: {schcp.ReasonMeetingIncomplete, "not every member said yes to the change in time"},
}

// NewRefusal makes a refusal, with the message of whoever said no.
func NewRefusal(why Why, message string) Refusal {
	return Refusal{Why: why, Reason: refusals[why].reason, Message: message}
}

// Words states the refusal as a clause, for the host or an agent.
func (r *Refusal) Words(hostName string) string {
	if r.Why == "" {
		return r.Format1Detail
	}
	return strings.Replace(refusals[r.Why].detail, "{host}", hostName, 1)
}

// SchCP returns the refusal as SchCP and the desk's API carry it, or nil for nil.
func (r *Refusal) SchCP(hostName string) *schcp.Refusal {
	if r == nil {
		return nil
	}
	return &schcp.Refusal{Code: schcp.CodeConflict, Reason: r.Reason, Detail: r.Words(hostName), Message: r.Message}
}

// DeclinedChange is a booking's last move or revision that did not happen.
type DeclinedChange struct {
	ProposalID string       `json:"proposal_id"`
	Start      time.Time    `json:"start"`
	Place      *schcp.Place `json:"place,omitzero"`
	// Revision is set if it was a meeting's revision.
	Revision int     `json:"revision,omitzero"`
	Refusal  Refusal `json:"refusal"`
}

// Declined returns what a booking keeps of a proposal that is refused.
func (p *Proposal) Declined(why Refusal) *DeclinedChange {
	return &DeclinedChange{ProposalID: p.ID, Start: p.Start, Place: p.Place, Refusal: why}
}

// SchCP returns the change as SchCP carries it, or nil for nil.
func (c *DeclinedChange) SchCP(hostName string) *schcp.DeclinedChange {
	if c == nil {
		return nil
	}
	return &schcp.DeclinedChange{ProposalID: c.ProposalID, Start: c.Start, Place: c.Place, Revision: c.Revision, Refusal: *c.Refusal.SchCP(hostName)}
}
