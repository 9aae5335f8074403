package schcp

import (
	"cmp"
	"fmt"
)

// Text says who agreed to what. Contacts, which may be nil, are the reader's own names for people.
func (e *VerifiedEvidence) Text(contacts Contacts) string {
	var text prose
	if e.meeting == nil {
		e.bookings[0].tell(&text, contacts)
	} else {
		e.tellMeeting(&text, contacts)
	}
	text.add("")
	for _, b := range e.bookings {
		receipt := &b.Receipt.claims
		text.add("%s signed a receipt on %s, with its key %s: %s.", receipt.Host.quoted(), TimeWords(receipt.IssuedAt.Time(), receipt.Host.Timezone),
			Fingerprint(b.Receipt.kid), statusWords(&receipt.Booking))
	}
	text.add("Every signature is good. The hosts' keys are those in the bundle, and a later receipt may exist.")
	grants := e.Grants()
	for _, grant := range grants {
		text.add("%s signed with a passkey at %s, which their key granted as number %d.",
			whoIs(contacts, grant.claims.Issuer, "A person"), Quoted(grant.claims.Origin), grant.claims.Serial)
	}
	if len(grants) > 0 {
		text.add("This check cannot know whether a passkey had been revoked when it signed, nor what its page showed.")
	}
	return text.String()
}

// whoIs names a person by the reader's name for them, or else by someone's label and their key.
func whoIs(contacts Contacts, principal, label string) string {
	if name := contacts[principal]; name != "" {
		return name
	}
	return fmt.Sprintf("%s (key %s)", label, Fingerprint(principal))
}

func (b *ProvenBooking) tell(text *prose, contacts Contacts) {
	receipt, offer := &b.Receipt.claims, &b.Offer.claims
	label := "The guest"
	if receipt.Booking.Guest != nil {
		label = Quoted(receipt.Booking.Guest.Name)
	}
	guest := whoIs(contacts, receipt.Principal, label)
	text.add("%s booked %s.", guest, offer.subject())
	offer.addTerms(text)
	text.add("%s keeps the booking's details %s.", offer.Host.keeper(), offer.Retention.Words())
	text.add("")

	signed := "this exact offer"
	if receipt.Consent.Approved == ApprovedLimits {
		signed = "limits, within which their agent accepted this offer"
	}
	if b.Mandate != nil {
		text.add("%s signed %s.", guest, signed)
	} else {
		text.add("The host says that %s signed %s; the bundle lacks that mandate.", guest, signed)
	}
	switch answer := receipt.Booking.Answer; {
	case b.Acceptance != nil:
		text.add("%s %s.", whoIs(contacts, offer.Host.Owner, Quoted(offer.Host.Name)), b.Acceptance.words(offer.Host.Timezone))
	case answer != nil && answer.By == ByHost && answer.Decision == DecisionAccepted:
		text.add("%s signed the offer, and approved the booking.", offer.Host.keeper())
	default:
		text.add("%s signed the offer.", offer.Host.keeper())
	}
}

func (a *VerifiedAcceptance) words(zone string) string {
	when := TimeWords(a.claims.IssuedAt.Time(), zone)
	if a.rule != nil {
		return fmt.Sprintf("said yes by a rule they signed, %s, on %s", Quoted(a.rule.claims.Label), when)
	}
	return "said yes in person, on " + when
}

func (e *VerifiedEvidence) tellMeeting(text *prose, contacts Contacts) {
	contract := &e.meeting.claims
	name := func(member MeetingMember) string { return cmp.Or(contacts[member.Principal], Quoted(member.Name)) }
	text.add("A meeting: %s, revision %d, contract %s.", Quoted(contract.Title), contract.Revision, e.meeting.hash)
	contract.addFacts(text, contract.Timezone, name)
	for _, b := range e.bookings {
		addMemberOffer(text, &b.Offer.claims)
	}
	text.add("")
	for _, member := range contract.Members {
		who, b := whoIs(contacts, member.Principal, Quoted(member.Name)), e.at(member.Host)
		switch acceptance := e.acceptances[member.Principal]; {
		case member.Principal == contract.Issuer:
			text.add("%s proposed it and signed the contract, on %s.", who, TimeWords(contract.IssuedAt.Time().In(contract.Start.Location()), contract.Timezone))
		case acceptance != nil:
			text.add("%s %s.", who, acceptance.words(contract.Timezone))
		case member.Business && b != nil && (wentAhead(b.Receipt.claims.Booking.Status) || b.Receipt.claims.Booking.Status == StatusTentative):
			text.add("%s said yes by its signed offer.", Quoted(b.Offer.claims.Host.Name))
		case member.Business:
			text.add("The bundle shows no standing yes from %s.", Quoted(member.Name))
		default:
			text.add("The bundle has no yes from %s.", who)
		}
		if b == nil {
			text.add("The bundle has no receipt from %s.", member.Host)
		}
	}
}

func statusWords(b *Booking) string {
	words := map[Status]string{
		StatusPendingHost: "waiting for the host's answer",
		StatusTentative:   "tentative, waiting for others to say yes",
		StatusNoShow:      "marked as missed",
	}[b.Status]
	words = "booking " + Quoted(b.ID) + " is " + cmp.Or(words, string(b.Status))
	if b.CancelledBy != "" {
		words += " by the " + string(b.CancelledBy)
	}
	if b.Refusal != nil && b.Refusal.Message != "" {
		words += ", with the words " + Quoted(b.Refusal.Message)
	}
	return words
}
