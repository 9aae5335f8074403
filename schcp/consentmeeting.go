package schcp

import (
	"cmp"
	"slices"
	"strings"
)

// Reader is the person to whom a meeting is shown.
type Reader struct {
	Principal string
	Contacts  Contacts
	// Timezone, if set, is the zone that times are told in.
	Timezone string
}

// MeetingText is what the reader agrees to: as the organizer by signing the
// contract, and as any other member by accepting it. Other people are named from
// the reader's contacts. The offers are those that the reader has; each adds its
// price and retention, and a business is named as its offer names it.
func MeetingText(meeting MeetingClaims, reader Reader, offers ...*VerifiedOffer) string {
	offerOf := func(member MeetingMember) *OfferClaims {
		i := slices.IndexFunc(offers, func(offer *VerifiedOffer) bool {
			return offer.hash == member.OfferHash && offer.claims.Host.ID == member.Host
		})
		if i < 0 {
			return nil
		}
		return &offers[i].claims
	}
	name := func(member MeetingMember) string {
		switch offer := offerOf(member); {
		case member.Principal == reader.Principal:
			return "me"
		case !member.Business:
			return reader.Contacts.Name(member.Principal, member.Name)
		case offer != nil:
			return Quoted(offer.Host.Name)
		}
		return "a business named " + Quoted(member.Name)
	}

	var text prose
	title := Quoted(meeting.Title)
	if meeting.Revision > 1 {
		title = "new terms for " + title
	}
	// A contract that is yet to be signed may have no iss.
	organizer := cmp.Or(meeting.Issuer, reader.Principal)
	for _, member := range meeting.Members {
		if member.Principal == organizer && organizer == reader.Principal {
			text.add("I propose %s, and say yes to it myself.", title)
		} else if member.Principal == organizer {
			text.add("I say yes to %s, proposed by %s.", title, name(member))
		}
	}
	meeting.Issuer = organizer
	meeting.addTerms(&text, cmp.Or(reader.Timezone, meeting.Timezone), name)
	for _, member := range meeting.Members {
		if offer := offerOf(member); offer != nil {
			addMemberOffer(&text, offer)
		}
	}
	return text.String()
}

func addMemberOffer(text *prose, offer *OfferClaims) {
	keeper := "The calendar at " + offer.Host.ID
	if offer.Host.Kind != KindPerson {
		keeper = offer.Host.keeper()
		party := ""
		if offer.PartySize > 1 {
			party = ", for " + count(offer.PartySize, "guest")
		}
		text.add("Booked with it: %s%s.", offer.subject(), party)
	}
	if offer.Total != nil {
		text.add("Price: %s.", offer.priceWords())
	}
	if offer.Reconfirm != nil {
		text.add("%s needs it reconfirmed at least %s before the start.", keeper, offer.Reconfirm.Deadline.Words())
	}
	text.add("%s keeps the details %s.", keeper, offer.Retention.Words())
}

// meetingStatement uses the contract's own labels, since every member reads it
// and the organizer's contacts are private.
func meetingStatement(meeting MeetingClaims) string {
	var text prose
	text.add("A meeting: %s.", Quoted(meeting.Title))
	meeting.addTerms(&text, meeting.Timezone, func(member MeetingMember) string { return Quoted(member.Name) })
	return text.String()
}

func (m *MeetingClaims) addTerms(text *prose, zone string, name func(MeetingMember) string) {
	m.addFacts(text, zone, name)
	var inPerson, byRule []string
	for _, member := range m.Members {
		if !m.NeedsAcceptance(member) || name(member) == "me" {
			continue
		}
		if m.AnswersOf(member) == AnswersPerson {
			inPerson = append(inPerson, name(member))
		} else {
			byRule = append(byRule, name(member))
		}
	}
	var groups []string
	if len(inPerson) == 1 {
		groups = append(groups, inPerson[0]+" answers in person")
	} else if len(inPerson) > 1 {
		groups = append(groups, series(inPerson, "and")+" answer in person")
	}
	if byRule != nil {
		groups = append(groups, series(byRule, "and")+" may answer by a rule they signed")
	}
	if groups != nil {
		text.add("Answers: %s.", strings.Join(groups, "; "))
	}
	text.add("It is final only if everyone has said yes by %s.", TimeWords(m.Expires.Time().In(m.Start.Location()), zone))
}

func (m *MeetingClaims) addFacts(text *prose, zone string, name func(MeetingMember) string) {
	text.add("When: %s.", m.Words(zone))
	if m.Place != nil {
		text.add("Where: %s.", Quoted(m.Place.String()))
	}
	members := make([]string, len(m.Members))
	for i, member := range m.Members {
		members[i] = name(member) + " (" + member.Host + ")"
	}
	text.add("Who: %s.", strings.Join(members, "; "))
	if len(m.Attendees) > 0 {
		text.add("Also named, without being asked: %s.", series(quotedEach(m.Attendees), "and"))
	}
}
