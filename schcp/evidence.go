package schcp

import (
	"slices"
)

// VerifiedEvidence is a bundle whose signatures are good and whose parts name
// each other. It is only as good as the hosts' keys in it: a reader who doubts
// them compares them with what the hosts publish.
type VerifiedEvidence struct {
	meeting     *VerifiedMeeting
	bookings    []*ProvenBooking
	acceptances map[string]*VerifiedAcceptance
}

// ProvenBooking is one host's part of a bundle.
type ProvenBooking struct {
	Host    HostKeys
	Offer   *VerifiedOffer
	Receipt *VerifiedReceipt
	// Mandate is nil if the bundle lacks the one that the receipt names.
	Mandate *VerifiedMandate
	// Acceptance is the yes of a person's calendar; nil if there is none.
	Acceptance *VerifiedAcceptance
}

// Meeting returns the contract, or nil for an ordinary booking.
func (e *VerifiedEvidence) Meeting() *VerifiedMeeting { return e.meeting }

// Bookings returns each host's part, in the order of the receipts.
func (e *VerifiedEvidence) Bookings() []*ProvenBooking { return e.bookings }

// Grants returns, each once, the grants of the passkeys that signed any part. No
// bundle shows whether one had been revoked.
func (e *VerifiedEvidence) Grants() []*VerifiedGrant {
	var grants []*VerifiedGrant
	add := func(grant *VerifiedGrant) {
		if grant != nil && !slices.ContainsFunc(grants, func(known *VerifiedGrant) bool { return known.hash == grant.hash }) {
			grants = append(grants, grant)
		}
	}
	if e.meeting != nil {
		add(e.meeting.grant)
		for _, member := range e.meeting.claims.Members {
			if acceptance := e.acceptances[member.Principal]; acceptance != nil {
				add(acceptance.grant)
			}
		}
	}
	for _, b := range e.bookings {
		if b.Mandate != nil {
			add(b.Mandate.Grant())
		}
		if b.Acceptance != nil {
			add(b.Acceptance.grant)
		}
	}
	return grants
}

// VerifyEvidence checks a bundle offline. Times are judged against each other,
// so a bundle that is good stays good. A receipt that says confirmed must have
// every yes that it needed.
func VerifyEvidence(bundle Evidence) (*VerifiedEvidence, error) {
	if len(bundle.Receipts) == 0 || bundle.Meeting == "" && len(bundle.Receipts) > 1 {
		return nil, unproven("a bundle has one receipt, or a meeting contract and one for each calendar")
	}
	e := &VerifiedEvidence{}
	if bundle.Meeting != "" {
		var err error
		if e.meeting, err = VerifyMeeting(bundle.Meeting); err != nil {
			return nil, err
		}
	}
	for _, receipt := range bundle.Receipts {
		if err := e.addBooking(bundle, receipt); err != nil {
			return nil, err
		}
	}
	// What proves nothing must not pass as if it had been checked.
	for _, jws := range bundle.Offers {
		if err := e.checkSpareOffer(bundle, jws); err != nil {
			return nil, err
		}
	}
	for _, jws := range bundle.Mandates {
		if err := e.addMandate(jws); err != nil {
			return nil, err
		}
	}
	check := e.checkAnswer
	if e.meeting != nil {
		check = e.checkMembers
	}
	if err := check(bundle.Acceptances); err != nil {
		return nil, err
	}
	return e, nil
}

func unproven(format string, args ...any) error {
	return Refuse(CodeConflict, ReasonReceiptInvalid, format, args...)
}

func (b Evidence) keysOf(hostID string) (HostKeys, error) {
	i := slices.IndexFunc(b.Hosts, func(h HostKeys) bool { return h.ID == hostID })
	if i < 0 {
		return HostKeys{}, unproven("the bundle has no keys of %s", hostID)
	}
	return b.Hosts[i], nil
}

func (e *VerifiedEvidence) addBooking(bundle Evidence, receipt string) error {
	claims, err := UnverifiedReceipt(receipt)
	if err != nil {
		return err
	}
	if e.at(claims.Host.ID) != nil {
		return unproven("the bundle has two receipts of %s", claims.Host.ID)
	}
	b := &ProvenBooking{}
	if b.Host, err = bundle.keysOf(claims.Host.ID); err != nil {
		return err
	}
	if b.Receipt, err = VerifyReceipt(receipt, b.Host); err != nil {
		return err
	}
	offerHash := claims.ContractHash
	if e.meeting != nil {
		member, _ := e.meeting.claims.Member(claims.Host.ID)
		offerHash = member.OfferHash
	}
	i := slices.IndexFunc(bundle.Offers, func(jws string) bool { return Hash(jws) == offerHash })
	if i < 0 {
		return unproven("the bundle lacks the offer on which the receipt of %s stands", claims.Host.ID)
	}
	if b.Offer, err = VerifyBookedOffer(bundle.Offers[i], receipt, bundle.Meeting, b.Host); err != nil {
		return err
	}
	e.bookings = append(e.bookings, b)
	return b.Receipt.StandsOn(b.Offer, e.meeting)
}

func (e *VerifiedEvidence) at(hostID string) *ProvenBooking {
	for _, b := range e.bookings {
		if b.Host.ID == hostID {
			return b
		}
	}
	return nil
}

// checkSpareOffer allows the offer of a meeting's calendar that gave no receipt.
func (e *VerifiedEvidence) checkSpareOffer(bundle Evidence, jws string) error {
	claims, err := UnverifiedOffer(jws)
	if err != nil {
		return err
	}
	if b := e.at(claims.Host.ID); b != nil && b.Offer.jws == jws {
		return nil
	}
	if e.meeting == nil {
		return unproven("the bundle has an offer that its receipt does not name")
	}
	keys, err := bundle.keysOf(claims.Host.ID)
	if err != nil {
		return err
	}
	offer, err := VerifyOffer(jws, keys)
	if err == nil {
		_, err = e.meeting.CheckOffer(offer.claims, offer.hash)
	}
	return err
}

func (e *VerifiedEvidence) addMandate(chain string) error {
	mandate, err := VerifyMandate(chain)
	if err != nil {
		return err
	}
	named := false
	for _, b := range e.bookings {
		receipt, offer := &b.Receipt.claims, &b.Offer.claims
		if receipt.Principal != mandate.Principal() || receipt.Consent.Mandate != mandate.Root().Claims.ID {
			continue
		}
		consent := mandate.Consent()
		use := Use{Action: ActionBook, Host: b.Host.ID, Service: offer.Service.ID, Slot: offer.Slot, Total: offer.Total, Offers: []string{b.Offer.hash}}
		if e.meeting != nil {
			consent.Approved, use.Action = ApprovedContract, ActionMeet
		}
		if consent != receipt.Consent {
			return unproven("the receipt's consent is not what the guest's mandate says")
		}
		// The booking was made while its offer was open, at a time that is not recorded.
		use.Now = offer.IssuedAt.Time()
		for _, link := range mandate.links {
			use.Now = max(SecondsAt(use.Now), link.Claims.IssuedAt).Time()
		}
		if grant := mandate.Grant(); grant != nil && grant.claims.IssuedAt.Time().Add(-ClockSkew).After(use.Now) {
			use.Now = grant.claims.IssuedAt.Time().Add(-ClockSkew)
		}
		if use.Now.After(receipt.IssuedAt.Time().Add(ClockSkew)) {
			return unproven("the guest's mandate is dated after the receipt")
		}
		if err := mandate.Allows(use); err != nil {
			return invalid(CodeConflict, ReasonReceiptInvalid, "the booking", err)
		}
		b.Mandate, named = mandate, true
	}
	if !named {
		return unproven("the bundle has a mandate that no receipt names")
	}
	return nil
}

// wentAhead reports whether a status can only have come of everyone's yes.
func wentAhead(status Status) bool {
	return status == StatusConfirmed || status == StatusCompleted || status == StatusNoShow
}

// checkAnswer checks the yes to an ordinary booking, which a person's calendar must have signed.
func (e *VerifiedEvidence) checkAnswer(acceptances []string) error {
	b := e.bookings[0]
	receipt, offer := &b.Receipt.claims, &b.Offer.claims
	// The receipt's answer may be a counter, which is a yes to other terms.
	if answer := receipt.Booking.Answer; answer != nil {
		if given, err := VerifyAcceptance(answer.Acceptance); err == nil && given.claims.ContractHash == b.Offer.hash {
			acceptances = append(slices.Clip(acceptances), answer.Acceptance)
		}
	}
	question := Question{
		Principal: offer.Host.Owner, ContractHash: b.Offer.hash, Service: offer.Service.ID, Start: offer.Slot.Start,
		Organizer: offer.Principal, Answers: receipt.Booking.Answers, Asked: offer.IssuedAt.Time(),
	}
	for _, jws := range acceptances {
		var err error
		if b.Acceptance, err = VerifyAcceptance(jws); err != nil {
			return err
		}
		if err := b.Acceptance.Answers(question, receipt.IssuedAt.Time()); err != nil {
			return err
		}
	}
	othersCalendar := offer.Host.Kind == KindPerson && offer.Host.Owner != offer.Principal
	if othersCalendar && wentAhead(receipt.Booking.Status) && b.Acceptance == nil {
		return unproven("the receipt says %s, but has no signed yes from the owner of %s", receipt.Booking.Status, b.Host.ID)
	}
	return nil
}

func (e *VerifiedEvidence) checkMembers(acceptances []string) (err error) {
	acceptances, final := slices.Clip(acceptances), false
	for _, b := range e.bookings {
		booking := &b.Receipt.claims.Booking
		final = final || wentAhead(booking.Status)
		if booking.Meeting != nil && booking.Meeting.Acceptance != "" && !slices.Contains(acceptances, booking.Meeting.Acceptance) {
			acceptances = append(acceptances, booking.Meeting.Acceptance)
		}
	}
	e.acceptances, err = e.meeting.CheckAcceptances(acceptances, e.meeting.claims.Expires.Time())
	if err != nil && (final || ReasonOf(err) != ReasonAwaitingMembers) {
		return err
	}
	for _, b := range e.bookings {
		b.Acceptance = e.acceptances[b.Offer.claims.Host.Owner]
	}
	return nil
}
