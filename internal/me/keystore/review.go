package keystore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file has the reviews of what a host signed. Whoever asks supplies only
// signed objects; the keys that check them come from the host itself.

// Proof is a host's signed word on an offer or a booking.
type Proof struct {
	// URL is the host's. It may be left out unless a host on loopback uses HTTPS.
	URL   string
	Offer string
	// Receipt is needed for a booking, and Contract too if that is part of a meeting.
	Receipt, Contract string
}

// ProofOf returns the proof of a booking at a host.
func ProofOf(url string, b *agent.Booking) Proof {
	proof := Proof{URL: url, Offer: b.Offer.JWS, Receipt: b.Receipt}
	if b.Meeting != nil {
		proof.Contract = b.Contract
	}
	return proof
}

// checked is an offer that its host signed.
type checked struct {
	agent.Offer
	verified *schcp.VerifiedOffer
	host     *agent.Host
	person   Person
}

func (s *Store) check(ctx context.Context, proof Proof) (c checked, err error) {
	if c.person, err = s.Person(); err != nil {
		return c, err
	}
	claimed, err := schcp.UnverifiedOffer(proof.Offer)
	if err != nil {
		return c, err
	}
	if c.host, err = s.Client.Discover(ctx, cmp.Or(proof.URL, claimed.Host.ID)); err != nil {
		return c, err
	}
	if c.verified, err = c.host.VerifyBookedOffer(ctx, proof.Offer, proof.Receipt, proof.Contract); err != nil {
		return c, err
	}
	c.Offer = agent.Offer{JWS: proof.Offer, Terms: c.verified.Claims()}
	return c, nil
}

func (s *Store) checkOwn(ctx context.Context, proof Proof) (checked, error) {
	c, err := s.check(ctx, proof)
	if err == nil && c.Terms.Principal != c.person.Principal {
		err = errors.New("the offer was made to someone else")
	}
	return c, err
}

type closedMandate func(agent schcp.PublicKey, offer agent.Offer, now time.Time) schcp.MandateClaims

// consent is a yes to one thing about the offer.
func (c checked) consent(kind Kind, text string, to schcp.PublicKey, draft closedMandate) *Consent {
	return &Consent{
		kind: kind, text: text, subject: c.JWS, principal: c.person.Principal, agent: to.Thumbprint(), hosts: []string{c.host.URL},
		sign: func(person *schcp.PrivateKey, s *Signature) error { return s.mandate(person, draft(to, c.Offer, s.At)) },
	}
}

// until gives a consent its deadline, which must not have passed.
func (s *Store) until(deadline time.Time, c *Consent) (*Consent, error) {
	if c.deadline = deadline; !s.Now().Before(deadline) {
		return nil, ErrLapsed
	}
	return c, nil
}

// ReviewOffer is for letting an agent accept one offer or change offer.
func (s *Store) ReviewOffer(ctx context.Context, to schcp.PublicKey, proof Proof) (*Consent, error) {
	c, err := s.checkOwn(ctx, proof)
	if err != nil {
		return nil, err
	}
	return s.until(c.Expires(), c.consent(KindOffer, c.Text(), to, agent.ForOffer))
}

// ReviewParticipation is for saying yes to coming to someone else's booking.
func (s *Store) ReviewParticipation(ctx context.Context, to schcp.PublicKey, proof Proof) (*Consent, error) {
	c, err := s.check(ctx, proof)
	if err != nil {
		return nil, err
	}
	// The same mandate would book an offer of the person's own, under the wrong words.
	if c.Terms.Principal == c.person.Principal {
		return nil, errors.New("the offer is the person's own, so they are its guest and not a participant")
	}
	return s.until(c.Terms.Slot.Start, c.consent(KindParticipate, schcp.ParticipantText(c.Terms, c.person.Names()), to, agent.ForOffer))
}

// Booking checks a proof of one of the person's bookings, and returns it as the receipt has it.
func (s *Store) Booking(ctx context.Context, proof Proof) (Record, error) {
	_, record, err := s.checkBooking(ctx, proof)
	return record, err
}

func (s *Store) checkBooking(ctx context.Context, proof Proof) (checked, Record, error) {
	c, err := s.checkOwn(ctx, proof)
	if err != nil {
		return c, Record{}, err
	}
	var meeting *schcp.VerifiedMeeting
	if proof.Contract != "" && proof.Contract != proof.Offer {
		if meeting, err = schcp.VerifyMeeting(proof.Contract); err != nil {
			return c, Record{}, err
		}
	}
	receipt, err := schcp.VerifyReceipt(proof.Receipt, c.host.HostKeys())
	if err != nil {
		return c, Record{}, err
	}
	if err := receipt.StandsOn(c.verified, meeting); err != nil {
		return c, Record{}, err
	}
	claims := receipt.Claims()
	b := &agent.Booking{
		Booking: claims.Booking, Offer: c.Offer, Contract: cmp.Or(proof.Contract, proof.Offer),
		Receipt: proof.Receipt, Consent: claims.Consent, Keys: c.host.HostKeys(),
	}
	// Their offers have not been checked.
	b.Proposals = nil
	return c, Record{URL: c.host.URL, Booking: b}, nil
}

// ReviewCancel is for letting an agent cancel one booking.
func (s *Store) ReviewCancel(ctx context.Context, to schcp.PublicKey, proof Proof) (*Consent, error) {
	c, record, err := s.checkBooking(ctx, proof)
	if err != nil {
		return nil, err
	}
	text := schcp.CancelText(c.Terms)
	if record.Booking.Meeting != nil {
		text += "\nIt is part of a meeting, which is then off for everyone."
	}
	return c.consent(KindCancel, text, to, agent.ForCancelling), nil
}

// ReviewReconfirm is for letting an agent reconfirm one booking.
func (s *Store) ReviewReconfirm(ctx context.Context, to schcp.PublicKey, proof Proof) (*Consent, error) {
	c, _, err := s.checkBooking(ctx, proof)
	if err != nil {
		return nil, err
	}
	return s.until(c.Terms.Slot.Start, c.consent(KindReconfirm, "I am still coming, on the terms that I agreed to:\n"+c.Text(), to, agent.ForOffer))
}

// ReviewAcceptance is for the person's yes on their own calendar: to the meeting
// contract if the proof has one, and otherwise to the offer. The guest's name is
// the guest's own word.
func (s *Store) ReviewAcceptance(ctx context.Context, proof Proof, guestName string) (*Consent, error) {
	c, err := s.check(ctx, proof)
	if err != nil {
		return nil, err
	}
	if c.Terms.Host.Owner != c.person.Principal {
		return nil, errors.New("the offer is not from the person's own calendar")
	}
	subject, text, deadline := c.JWS, schcp.AcceptanceText(c.Terms, guestName, c.person.Names()), agent.EndOf(c.Terms.Slot)
	if proof.Contract != "" && proof.Contract != proof.Offer {
		meeting, err := schcp.VerifyMeeting(proof.Contract)
		if err != nil {
			return nil, err
		}
		if _, err := meeting.CheckOffer(c.Terms, c.Hash()); err != nil {
			return nil, err
		}
		subject, deadline = proof.Contract, meeting.Claims().Expires.Time()
		text = schcp.MeetingText(meeting.Claims(), c.person.reader(c.Terms.Host.Timezone), c.verified)
	}
	return s.until(deadline, &Consent{
		kind: KindAcceptance, text: text, subject: subject, principal: c.person.Principal, hosts: []string{c.host.URL},
		sign: func(person *schcp.PrivateKey, s *Signature) (err error) {
			s.Acceptance, err = schcp.SignAcceptance(person, schcp.Hash(subject), s.At)
			return err
		},
	})
}

func (p Person) reader(otherwise string) schcp.Reader {
	return schcp.Reader{Principal: p.Principal, Contacts: p.Names(), Timezone: cmp.Or(p.Timezone, otherwise)}
}

// ReviewMeeting is for the organizer's one approval of a contract or a revision.
// Of the draft it takes the contract and the offers, which must agree; the
// calendars' URLs may be left out as in a Proof.
func (s *Store) ReviewMeeting(ctx context.Context, to schcp.PublicKey, asked agent.Draft) (*Consent, error) {
	person, err := s.Person()
	if err != nil {
		return nil, err
	}
	// Signing sets issuer_jwk and the statement.
	asked.Contract.Issuer, asked.Contract.IssuerJWK, asked.Contract.Statement = person.Principal, to.JWK(), ""
	contract, subject, err := frozen(asked.Contract)
	if err != nil {
		return nil, err
	}
	draft := agent.Draft{Contract: contract}
	if len(asked.Offers) != len(contract.Members) {
		return nil, errors.New("a meeting needs one offer for each member")
	}
	consent := &Consent{kind: KindMeeting, subject: subject, principal: person.Principal, agent: to.Thumbprint()}
	deadline := contract.Expires.Time()
	var offers []*schcp.VerifiedOffer
	for i, jws := range asked.Offers {
		proof := Proof{Offer: jws}
		if i < len(asked.Calendars) {
			proof.URL = asked.Calendars[i]
		}
		c, err := s.checkOwn(ctx, proof)
		if err != nil {
			return nil, err
		}
		if _, err := contract.CheckOffer(c.Terms, c.Hash()); err != nil {
			return nil, err
		}
		if slices.Contains(consent.hosts, c.host.URL) {
			return nil, errors.New("a meeting needs one offer for each member, and has one twice")
		}
		offers, consent.hosts = append(offers, c.verified), append(consent.hosts, c.host.URL)
		deadline = slices.MinFunc([]time.Time{deadline, c.Expires()}, time.Time.Compare)
		draft.Cover(c.Terms)
	}
	consent.text = schcp.MeetingText(contract, person.reader(""), offers...) +
		"\nMy agent may carry the meeting out, or call it off, until it ends."
	consent.sign = func(key *schcp.PrivateKey, s *Signature) (err error) {
		if s.Contract, err = schcp.SignMeeting(key, contract); err != nil {
			return err
		}
		return s.mandate(key, draft.Mandate(to, s.At))
	}
	return s.until(deadline, consent)
}
