package keystore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Kind says what a signature is for.
type Kind string

// The kinds of signature.
const (
	KindStanding    Kind = "standing"
	KindLimits      Kind = "limits"
	KindOffer       Kind = "offer"
	KindCancel      Kind = "cancel"
	KindReconfirm   Kind = "reconfirm"
	KindParticipate Kind = "participate"
	KindMeeting     Kind = "meeting"
	KindAcceptance  Kind = "acceptance"
	KindRule        Kind = "rule"
	// KindUnsigned is a yes that no host checks, so only the history has it.
	KindUnsigned Kind = "unsigned"
)

// ErrLapsed means that a consent was given after what it is about had run out.
var ErrLapsed = errors.New("it is too late to sign this: it has lapsed")

// A Consent is something that the store has checked, and that the person may sign.
// Only a Review method makes one, and what it signs cannot be changed.
type Consent struct {
	kind Kind
	text string
	// subject is the signed objects or the claims that the text was made from.
	subject string
	// principal is whose signature it needs, and agent the key that it empowers.
	principal, agent string
	hosts            []string
	deadline         time.Time
	sign             func(person *schcp.PrivateKey, s *Signature) error
}

// Kind says what the consent is for.
func (c *Consent) Kind() Kind { return c.kind }

// Text is exactly what the person agrees to. Show it whole before signing.
func (c *Consent) Text() string { return c.text }

// Deadline is when it can no longer be signed; zero if never.
func (c *Consent) Deadline() time.Time { return c.deadline }

// Digest stands for the text and all that will be signed, so that a passkey can be bound to it.
func (c *Consent) Digest() string {
	return schcp.Hash(fmt.Sprintf("%q", []string{string(c.kind), c.principal, c.agent, c.subject, c.text}))
}

// A Signature is one yes of the person's, as their history keeps it.
type Signature struct {
	// ID is the jti of its mandate or rule, if it has one.
	ID   string    `json:"id"`
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Text is what they were shown.
	Text string `json:"text"`
	// Agent is the thumbprint of the key that it empowers.
	Agent string `json:"agent,omitzero"`
	// Hosts are the URLs of the hosts that it is about.
	Hosts []string `json:"hosts,omitempty"`
	// The signed objects: a mandate, with a contract for a meeting; an acceptance; or a rule.
	Mandate    string `json:"mandate,omitzero"`
	Contract   string `json:"contract,omitzero"`
	Acceptance string `json:"acceptance,omitzero"`
	Rule       string `json:"rule,omitzero"`
	// Expires is when its mandate or rule does.
	Expires    time.Time   `json:"expires,omitzero"`
	Withdrawal *Withdrawal `json:"withdrawal,omitzero"`
}

// A Withdrawal is complete only when no host is left to tell.
type Withdrawal struct {
	At     time.Time `json:"at"`
	Untold []Untold  `json:"untold,omitempty"`
}

// Untold is a host that may still honour what was withdrawn.
type Untold struct {
	URL string `json:"url"`
	// Refusal is the code with which it last refused; empty if it gave no answer that can be used.
	Refusal schcp.Code `json:"refusal,omitzero"`
}

// Words says why the host is left to tell.
func (u Untold) Words() string {
	switch u.Refusal {
	case "":
		return "there was no answer from " + u.URL
	case schcp.CodeLimited:
		return u.URL + " is at one of its limits, and cannot take it just now"
	default:
		return u.URL + " refused it (" + string(u.Refusal) + ")"
	}
}

// mandate signs the signature's mandate.
func (s *Signature) mandate(person *schcp.PrivateKey, claims schcp.MandateClaims) (err error) {
	if claims.ID == "" {
		claims.ID = s.ID
	}
	s.ID, s.Expires = claims.ID, claims.Expires.Time()
	s.Mandate, err = schcp.SignMandate(person, claims)
	return err
}

// Sign is the person's yes. It is in their history before anyone else can have it.
func (k *Key) Sign(c *Consent) (Signature, error) {
	store := k.store
	s := Signature{ID: rand.Text(), Kind: c.kind, At: store.Now(), Text: c.text, Agent: c.agent, Hosts: c.hosts}
	switch {
	case c.principal != "" && c.principal != k.Principal():
		return Signature{}, errors.New("this was checked for another person than the one whose key it is")
	case !c.deadline.IsZero() && !s.At.Before(c.deadline):
		return Signature{}, ErrLapsed
	}
	if err := c.sign(k.private, &s); err != nil {
		return Signature{}, err
	}
	for _, host := range s.Hosts {
		if err := store.UseHost(host); err != nil {
			return Signature{}, err
		}
	}
	err := safefile.WriteJSON(store.path("history", fileName(s.ID)), s)
	if err == nil && s.Kind == KindStanding {
		err = store.keepStanding(s)
	}
	if err != nil {
		return Signature{}, err
	}
	return s, nil
}

// History lists everything that the person has signed, newest first.
func (s *Store) History() ([]Signature, error) {
	history, err := readAll[Signature](s, "history")
	slices.SortStableFunc(history, func(a, b Signature) int { return b.At.Compare(a.At) })
	return history, err
}

// Signature finds one signature by its ID.
func (s *Store) Signature(id string) (signature Signature, found bool, err error) {
	found, err = safefile.ReadJSON(s.path("history", fileName(id)), &signature)
	return signature, found, err
}

// Withdraw revokes a mandate or a rule at every host that the person has used.
// It stays in force at those left in Untold: call again until none is.
func (k *Key) Withdraw(ctx context.Context, id string) (Withdrawal, error) {
	store := k.store
	signature, _, err := store.Signature(id)
	if err != nil || signature.Mandate == "" && signature.Rule == "" {
		return Withdrawal{}, errors.Join(err, fmt.Errorf("the person has signed no mandate or rule %q", id))
	}
	person, err := store.Person()
	if err != nil {
		return Withdrawal{}, err
	}
	if signature.Withdrawal == nil {
		signature.Withdrawal = &Withdrawal{At: store.Now()}
		for _, url := range person.Hosts {
			signature.Withdrawal.Untold = append(signature.Withdrawal.Untold, Untold{URL: url})
		}
	}
	// Noted first, so that the agent and shared limits stop at once.
	path, withdrawal := store.path("history", fileName(id)), signature.Withdrawal
	if err := safefile.WriteJSON(path, signature); err != nil {
		return Withdrawal{}, err
	}
	var group errgroup.Group
	group.SetLimit(8)
	for i, untold := range withdrawal.Untold {
		group.Go(func() error {
			host, err := store.Client.Discover(ctx, untold.URL)
			if err == nil {
				err = host.Revoke(ctx, k.private, schcp.RevocationRequest{Mandate: signature.Mandate, Rule: signature.Rule})
			}
			var left Untold
			if refusal, refused := errors.AsType[*schcp.Refusal](err); refused {
				left = Untold{untold.URL, refusal.Code}
			} else if err != nil {
				left.URL = untold.URL
			}
			withdrawal.Untold[i] = left
			return nil
		})
	}
	_ = group.Wait()
	withdrawal.Untold = slices.DeleteFunc(withdrawal.Untold, func(u Untold) bool { return u.URL == "" })
	return *withdrawal, safefile.WriteJSON(path, signature)
}
