package person

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the reviews of what a host signed. Whoever asks supplies only
// signed objects; the keys that check them come from the host itself.

// checkedOffer is an offer that its host signed.
type checkedOffer struct {
	agent.Offer
	verified *schcp.VerifiedOffer
	host     *agent.Host
}

// checkOffer finds the offer's host, at url if that is given, and has its keys check the offer.
func (p *Person) checkOffer(ctx context.Context, profile Profile, url string, proof keyapi.Proof) (checkedOffer, error) {
	claimed, err := schcp.UnverifiedOffer(proof.Offer)
	if err != nil {
		return checkedOffer{}, err
	}
	host, err := p.Client.Discover(ctx, cmp.Or(url, profile.HostURL(claimed.Host.ID), claimed.Host.ID))
	if err != nil {
		return checkedOffer{}, err
	}
	verified, err := host.VerifyBookedOffer(ctx, proof.Offer, proof.Receipt, proof.Contract)
	if err != nil {
		return checkedOffer{}, err
	}
	return checkedOffer{agent.Offer{JWS: proof.Offer, Terms: verified.Claims()}, verified, host}, nil
}

// HostURL returns the URL of the host with an id, if the person has used it.
func (p Profile) HostURL(hostID string) string {
	for _, url := range p.Hosts {
		if _, id, _ := agent.Origin(url); id == hostID {
			return url
		}
	}
	return ""
}

func (p *Person) checkOwnOffer(ctx context.Context, profile Profile, url string, proof keyapi.Proof) (checkedOffer, error) {
	offer, err := p.checkOffer(ctx, profile, url, proof)
	if err == nil && offer.Terms.Principal != profile.Principal {
		err = errors.New("the offer was made to someone else")
	}
	return offer, err
}

// closedOn is a yes to one thing about an offer.
func (r reviewer) closedOn(offer checkedOffer, kind Kind, verb, text string, mandate schcp.MandateClaims) *Consent {
	consent := r.profile.newConsent(kind, verb+" "+schcp.Quoted(offer.Terms.Service.Name), text)
	consent.Mandate, consent.Agent, consent.Hosts = &mandate, mandate.Cnf.JKT, []string{offer.host.URL}
	consent.Warnings = r.ownTime(offer.Terms.Slot, offer.Terms.Host.Timezone)
	return consent
}

// offer is for letting an agent accept one offer or change offer.
func (r reviewer) offer(ctx context.Context, ask keyapi.Offer) (*Consent, error) {
	added, err := addedWords(ask.Notes, ask.Participants...)
	if err != nil {
		return nil, err
	}
	offer, err := r.checkOwnOffer(ctx, r.profile, "", keyapi.Proof{Offer: ask.JWS})
	if err != nil {
		return nil, err
	}
	verb, shares := "Book", r.details()
	if offer.Terms.Change != nil {
		verb, shares = "Change", nil
	}
	consent := r.closedOn(offer, KindOffer, verb, offer.Text(), agent.ForOffer(r.to, offer.Offer, r.Now()))
	if offer.host, err = offer.host.WithService(ctx, offer.Terms.Service.ID); err != nil {
		return nil, err
	}
	service, _ := offer.host.Service(offer.Terms.Service.ID)
	intake, err := intakeWords(ask.Intake, service.Questions)
	if err != nil {
		return nil, err
	}
	consent.Shares, consent.Unchecked, consent.For = shares, append(intake, added...), ask.For
	host, names := offer.Terms.Host, r.profile.Names()
	if host.Owner != "" && host.Owner != r.profile.Principal && names[host.Owner] == "" {
		consent.Warnings = append(consent.Warnings, "This calendar belongs to "+names.Name(host.Owner, host.Name)+".")
	}
	if host.Owner == "" && offer.Terms.Total == nil && offer.Terms.Change == nil {
		consent.Warnings = append(consent.Warnings, "The business states no price for this, so it may not be free.")
	}
	moving := cmp.Or(offer.Terms.Change, &schcp.Change{}).BookingID
	if err := r.aboutBooking(ctx, consent, offer, moving); err != nil {
		return nil, err
	}
	own := func(e Entry) bool {
		return isBooking(offer.host.URL, moving)(e) || e.Alongside(offer.host.URL, consent.For)
	}
	if err := r.warnOfClashes(ctx, consent, offer.Terms.Slot, own); err != nil {
		return nil, err
	}
	return r.lapsing(consent, offer.Expires())
}

// aboutBooking says whom an offer is for, and its cancellation terms. The id is empty for a new booking.
func (r reviewer) aboutBooking(ctx context.Context, consent *Consent, offer checkedOffer, id string) error {
	kept, _, err := r.Booking(ctx, offer.host.URL, id)
	if err != nil {
		return err
	}
	consent.nameWhomFor(kept.Particulars.For)
	consent.Slot, consent.Brief = offer.Terms.Slot, briefOf(offer.Terms, consent.For)
	return r.showCancellation(ctx, consent, offer, id)
}

// nameWhomFor puts that in the title. The name that is kept with a booking goes before an agent's word.
func (c *Consent) nameWhomFor(kept string) {
	if c.For = cmp.Or(kept, c.For); c.For != "" {
		c.Title += " for " + c.For
	}
}

func briefOf(terms schcp.OfferClaims, forWhom string) string {
	brief := schcp.Quoted(terms.Service.Name)
	if forWhom != "" {
		brief += " for " + forWhom
	}
	if terms.ResourceName != "" {
		brief += " with " + schcp.Quoted(terms.ResourceName)
	}
	if terms.Total != nil {
		brief += ", " + terms.Total.String()
	}
	return brief
}

// liveBooking checks a proof of a booking that has neither moved nor ended since.
func (r reviewer) liveBooking(ctx context.Context, proof keyapi.Proof) (checkedOffer, *agent.Booking, error) {
	offer, kept, err := r.keepProof(ctx, proof)
	if err == nil {
		kept, err = r.reread(ctx, offer.host.URL, kept)
	}
	if err != nil {
		return offer, nil, err
	}
	b := kept.Current()
	switch {
	case b.Offer.JWS != proof.Offer:
		// A mandate closed on a booking's former offer still covers it, but would be shown with the old time.
		return offer, nil, schcp.Refuse(schcp.CodeConflict, schcp.ReasonReceiptInvalid, "the booking has changed since this receipt; read it again")
	case !b.Status.Live():
		return offer, nil, schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, "the booking is %s", b.Status)
	}
	return offer, b, nil
}

func (r reviewer) cancel(ctx context.Context, proof keyapi.Proof) (*Consent, error) {
	offer, b, err := r.liveBooking(ctx, proof)
	if err != nil {
		return nil, err
	}
	text := schcp.CancelText(offer.Terms)
	if b.Meeting != nil {
		text += "\nIt is part of a meeting, which is then off for everyone."
	}
	consent := r.closedOn(offer, KindCancel, "Cancel", text, agent.ForCancelling(r.to, offer.Offer, r.Now()))
	if err := r.aboutBooking(ctx, consent, offer, b.ID); err != nil {
		return nil, err
	}
	markCancelling(consent.Cancellation, b.Status == schcp.StatusPendingHost || b.LeftBehind())
	if b.Meeting != nil && r.pairing.Own {
		return r.coverMeeting(consent, b)
	}
	return consent, nil
}

func (r reviewer) reconfirm(ctx context.Context, proof keyapi.Proof) (*Consent, error) {
	offer, b, err := r.liveBooking(ctx, proof)
	if err != nil {
		return nil, err
	}
	text := "I am still coming, on the terms that I agreed to:\n" + offer.Text()
	consent := r.closedOn(offer, KindReconfirm, "Reconfirm", text, agent.ForOffer(r.to, offer.Offer, r.Now()))
	if err := r.aboutBooking(ctx, consent, offer, b.ID); err != nil {
		return nil, err
	}
	if b.Reconfirm != nil && r.Now().Before(b.Reconfirm.Deadline) {
		return r.lapsing(consent, b.Reconfirm.Deadline)
	}
	return r.lapsing(consent, offer.Terms.Slot.Start)
}

// participate is for saying yes or no to coming to someone else's booking.
func (r reviewer) participate(ctx context.Context, ask keyapi.Participate) (*Consent, error) {
	added, err := addedWords(strings.TrimSpace(ask.Message))
	if err != nil {
		return nil, err
	}
	offer, err := r.checkOffer(ctx, r.profile, "", keyapi.Proof{Offer: ask.Offer})
	if err != nil {
		return nil, err
	}
	// The same mandate would book an offer of the person's own, under the wrong words.
	if offer.Terms.Principal == r.profile.Principal {
		return nil, errors.New("the offer is the person's own, so they are its guest and not a participant")
	}
	var consent *Consent
	if ask.Accept {
		text := schcp.ParticipantText(offer.Terms, r.profile.Names())
		consent = r.closedOn(offer, KindParticipate, "Come to", text, agent.ForOffer(r.to, offer.Offer, r.Now()))
		if err := r.warnOfClashes(ctx, consent, offer.Terms.Slot, isBooking(offer.host.URL, ask.BookingID)); err != nil {
			return nil, err
		}
	} else {
		// The mandate that carries a no could as well carry a yes, so it is for a key that is used for this alone.
		messenger := schcp.NewKey()
		text := schcp.AbsenceText(offer.Terms, r.profile.Names())
		consent = r.closedOn(offer, KindParticipate, "Say no to", text, agent.ForOffer(messenger.Public(), offer.Offer, r.Now()))
		consent.Action.SendAbsence = &sendAbsence{r.request.ID, messenger.Export(), offer.host.URL, ask.BookingID, ask.ParticipantAnswer}
	}
	consent.Unchecked = added
	return r.lapsing(consent, offer.Terms.Slot.Start)
}

type sendAbsence struct {
	Request         string
	Key             []byte
	Host, BookingID string
	Answer          schcp.ParticipantAnswer
}

func (a *sendAbsence) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	outcome := keyapi.Outcome{Done: true, Message: "The business has your answer."}
	err := a.send(ctx, p.Client, signature.Mandate)
	if err != nil {
		outcome = keyapi.Outcome{Message: "The business did not take your answer: " + typing.Clip(ErrorWords(err), schcp.MaxText/2)}
	}
	return Result{}, errors.Join(err, p.ReportOutcome(ctx, a.Request, outcome))
}

func (a *sendAbsence) send(ctx context.Context, messenger agent.Client, mandate string) (err error) {
	if messenger.Key, err = schcp.ParsePrivateKey(a.Key); err != nil {
		return err
	}
	host, err := messenger.Discover(ctx, a.Host)
	if err != nil {
		return err
	}
	_, err = host.Under(mandate).AnswerAsParticipant(ctx, a.BookingID, a.Answer)
	return err
}

// meeting is for the organizer's one approval of a contract or a revision. Of the
// draft it takes the contract and the offers, which must agree.
func (r reviewer) meeting(ctx context.Context, asked agent.Draft) (*Consent, error) {
	// Preparing the contract sets issuer_jwk and the statement.
	asked.Contract.Issuer, asked.Contract.IssuerJWK, asked.Contract.Statement = r.profile.Principal, r.to.JWK(), ""
	contract, err := asVerified(asked.Contract)
	if err != nil {
		return nil, err
	}
	if len(asked.Offers) != len(contract.Members) {
		return nil, errors.New("a meeting needs one offer for each member")
	}
	consent := r.profile.newConsent(KindMeeting, "Change a meeting", "")
	if contract.Revision <= 1 {
		consent.Title, consent.Shares = "Propose a meeting", r.details()
	}
	draft, lapses := agent.Draft{Contract: *contract}, contract.Expires.Time()
	var offers []*schcp.VerifiedOffer
	for i, jws := range asked.Offers {
		var url string
		if i < len(asked.Calendars) {
			url = asked.Calendars[i]
		}
		offer, err := r.checkOwnOffer(ctx, r.profile, url, keyapi.Proof{Offer: jws})
		if err != nil {
			return nil, err
		}
		if _, err := contract.CheckOffer(offer.Terms, offer.Hash()); err != nil {
			return nil, err
		}
		if slices.Contains(consent.Hosts, offer.host.URL) {
			return nil, errors.New("a meeting needs one offer for each member, and has one twice")
		}
		offers, consent.Hosts = append(offers, offer.verified), append(consent.Hosts, offer.host.URL)
		if offer.Expires().Before(lapses) {
			lapses = offer.Expires()
		}
		draft.Cover(offer.Terms)
		if err := r.showCancellation(ctx, consent, offer, cmp.Or(offer.Terms.Change, &schcp.Change{}).BookingID); err != nil {
			return nil, err
		}
	}
	consent.Text = schcp.MeetingText(*contract, r.profile.reader(""), offers...) + "\nMy assistant may carry the meeting out, or call it off, until it ends."
	consent.Warnings = r.profile.strangersWarning(*contract)
	consent.Contract, consent.Mandate, consent.Agent = contract, new(draft.Mandate(r.to, r.Now())), r.to.Thumbprint()
	if err := r.warnOfClashes(ctx, consent, contract.Slot, isMeeting(contract.MeetingID)); err != nil {
		return nil, err
	}
	return r.lapsing(consent, lapses)
}

func (p Profile) reader(otherZone string) schcp.Reader {
	return schcp.Reader{Principal: p.Principal, Contacts: p.Names(), Timezone: cmp.Or(p.Timezone, otherZone)}
}

func (p Profile) strangersWarning(contract schcp.MeetingClaims) []string {
	names := p.Names()
	unknown := func(m schcp.MeetingMember) bool {
		return !m.Business && m.Principal != p.Principal && names[m.Principal] == ""
	}
	if slices.ContainsFunc(contract.Members, unknown) {
		return []string{"Not everyone here is among your contacts. A name in quotation marks is only what someone else calls them."}
	}
	return nil
}
