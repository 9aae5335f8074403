package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// A proof's link can be opened for ProofLinkLife. Whoever has opened it may book until ProofLife is over.
const (
	ProofLinkLife = time.Hour
	ProofLife     = 2 * time.Hour
)

// Proof is an e-mail address to which a link is sent, so that its owner can show that they have been here before.
type Proof struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	// Then is the path at which its guest goes on.
	Then  string    `json:"then"`
	Asked time.Time `json:"asked"`
	// Returning is set once the link has been opened, if a visit was kept under the address.
	Returning bool `json:"returning,omitzero"`
}

// LinkExpires is when the link stops working.
func (p Proof) LinkExpires() time.Time { return p.Asked.Add(ProofLinkLife) }

const proofs document.Collection[Proof] = "proof"

func (p Proof) put(ctx context.Context, in document.Scope) error {
	return proofs.Put(ctx, in, p.ID, p, p.Asked.Add(ProofLife))
}

// NewProof stores a proof whose link is about to be mailed. It looks at no booking,
// so that neither its answer nor its time tells whether the host knows the address.
func NewProof(ctx context.Context, in document.Scope, address, then string, now time.Time) (Proof, error) {
	proof := Proof{ID: model.NewID("prf", now), Address: address, Then: then, Asked: now}
	return proof, proof.put(ctx, in)
}

// Proof reads a proof, for a door that has checked its link. One that has run out is not found.
func (e *Engine) Proof(ctx context.Context, h *Host, id string) (proof Proof, found bool, err error) {
	return proofs.GetWithin(ctx, e.Documents().Scope(h.ID()), id, e.Now(), ProofLife)
}

// OpenProof looks for a kept visit under a proof's address, now that its owner has opened the link.
func (e *Engine) OpenProof(ctx context.Context, h *Host, proof Proof) (Proof, error) {
	now := e.Now()
	if model.Passed(proof.LinkExpires(), now) {
		return proof, notFound()
	}
	filter := model.Filter{Kind: model.KindBooking, Statuses: keptStatuses, To: now.Add(time.Second), Search: fold.Name(proof.Address), Descending: true}
	proof.Returning = false
	err := Walk(ctx, e.Desk(h), filter, func(b *model.Booking) bool {
		proof.Returning = booking.KeptUnder(b, proof.Address, now)
		return !proof.Returning
	})
	if err != nil {
		return proof, fmt.Errorf("look for a kept visit: %w", err)
	}
	return proof, proof.put(ctx, e.Documents().Scope(h.ID()))
}
