package schcp

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
)

// VerifiedMeeting is a contract that is sound in itself and that its organizer signed.
type VerifiedMeeting struct {
	signed[MeetingClaims]
	byDevice
}

// SignMeeting signs a contract with the organizer's key. It fills in iss,
// issuer_jwk and the statement.
func SignMeeting(organizer *PrivateKey, claims MeetingClaims) (string, error) {
	return signedBy(organizer)(PrepareMeeting(organizer.Public(), claims))
}

// VerifyMeeting checks a contract's signature and its own rules. Current checks its time.
func VerifyMeeting(jws string) (*VerifiedMeeting, error) {
	meeting, device, err := openByPerson[MeetingClaims](jws, TypeMeeting)
	if err != nil {
		return nil, invalid(CodeConflict, ReasonMeetingInvalid, "the meeting contract", err)
	}
	return &VerifiedMeeting{meeting, device}, nil
}

// Current refuses a contract whose time for answers has passed, or that is dated in the future.
func (m *VerifiedMeeting) Current(now time.Time) error {
	switch expires := m.claims.Expires.Time(); {
	case !now.Before(expires):
		return Refuse(CodeConflict, ReasonMeetingInvalid, "the meeting contract expired at %s", expires.Format(time.RFC3339))
	case m.claims.IssuedAt.Time().After(now.Add(ClockSkew)):
		return Refuse(CodeConflict, ReasonMeetingInvalid, "the meeting contract's iat is in the future")
	}
	return nil
}

// Member finds the entry of a calendar.
func (m MeetingClaims) Member(hostID string) (MeetingMember, bool) {
	i := slices.IndexFunc(m.Members, func(member MeetingMember) bool { return member.Host == hostID })
	if i < 0 {
		return MeetingMember{}, false
	}
	return m.Members[i], true
}

// AnswersOf says who may answer for a member.
func (m MeetingClaims) AnswersOf(member MeetingMember) Answers {
	return cmp.Or(member.Answers, m.Answers, AnswersAny)
}

// NeedsAcceptance reports whether a member signs a yes. The organizer's is the
// contract, and a business's is its offer.
func (m MeetingClaims) NeedsAcceptance(member MeetingMember) bool {
	return !member.Business && member.Principal != m.Issuer
}

// CheckOffer checks a calendar's entry against that calendar's offer, and returns the entry.
func (m *VerifiedMeeting) CheckOffer(offer OfferClaims, offerHash string) (MeetingMember, error) {
	return m.claims.CheckOffer(offer, offerHash)
}

// CheckOffer is VerifiedMeeting.CheckOffer for a contract that is yet to be signed.
func (m MeetingClaims) CheckOffer(offer OfferClaims, offerHash string) (MeetingMember, error) {
	member, found := m.Member(offer.Host.ID)
	business := offer.Host.Kind != KindPerson
	var problem string
	switch {
	case !found:
		problem = "has no entry for it"
	case offer.Principal != m.Issuer:
		problem = "is not signed by the guest whom the offer is for"
	case member.Business != business:
		problem = "is wrong about whether it is a business"
	case !business && member.Principal != offer.Host.Owner:
		problem = "names someone who is not its owner"
	case member.OfferHash != offerHash:
		problem = "names another offer"
	case member.Service != offer.Service.ID:
		problem = "names another service"
	case !m.Equal(offer.Slot):
		problem = "has another time"
	case !SamePlace(m.Place, offer.Place) && (!business || offer.Place != nil):
		problem = "has another place"
	default:
		return member, nil
	}
	return member, Refuse(CodeConflict, ReasonMeetingInvalid, "the meeting contract does not fit the offer of %s: it %s", offer.Host.ID, problem)
}

// Question is what the contract asks of a member.
func (m *VerifiedMeeting) Question(member MeetingMember) Question {
	return Question{
		Principal: member.Principal, ContractHash: m.hash, Service: member.Service, Start: m.claims.Start,
		Organizer: m.claims.Issuer, Answers: m.claims.AnswersOf(member),
		Asked: m.claims.IssuedAt.Time(), Deadline: m.claims.Expires.Time(),
	}
}

// CheckAcceptances checks that the acceptances are a good yes from every member
// who must give one, and nothing else. It returns them by principal, and with
// ReasonAwaitingMembers it still returns those that are there.
func (m *VerifiedMeeting) CheckAcceptances(acceptances []string, now time.Time) (map[string]*VerifiedAcceptance, error) {
	given := make(map[string]*VerifiedAcceptance, len(acceptances))
	for _, jws := range acceptances {
		acceptance, err := VerifyAcceptance(jws)
		if err != nil {
			return nil, err
		}
		principal := acceptance.claims.Issuer
		i := slices.IndexFunc(m.claims.Members, func(member MeetingMember) bool { return member.Principal == principal })
		if i < 0 {
			return nil, Refuse(CodeConflict, ReasonAcceptanceInvalid, "an acceptance is from someone who is not a member")
		}
		member := m.claims.Members[i]
		if refusal, ok := errors.AsType[*Refusal](acceptance.Answers(m.Question(member), now)); ok {
			refusal.Detail, refusal.Details = member.Name+": "+refusal.Detail, &Details{Member: principal}
			return nil, refusal
		}
		given[principal] = acceptance
	}
	var missing []string
	for _, member := range m.claims.Members {
		if m.claims.NeedsAcceptance(member) && given[member.Principal] == nil {
			missing = append(missing, member.Name)
		}
	}
	if missing != nil {
		return given, Refuse(CodeConflict, ReasonAwaitingMembers, "there is no acceptance yet from %s", printable(strings.Join(missing, ", ")))
	}
	return given, nil
}
