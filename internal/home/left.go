package home

import (
	"context"
	"fmt"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// NoteLeaving shuts the passkey of a home that its person has left. The revocation is all the proof that it
// takes, and the answer is the same whether or not that person has a home here.
func (hs *Homes) NoteLeaving(ctx context.Context, leaving person.Leaving) error {
	revocation, err := schcp.VerifyRevocation(leaving.OfPasskeys)
	if err != nil {
		return err
	}
	claims := revocation.Claims()
	if claims.LowestSerial == 0 || revocation.Grant() != nil {
		return person.Malformed("of_passkeys must be a revocation with a serial, signed by the person's own key")
	}
	kept, err := hs.recordOf(ctx, claims.Issuer)
	if err != nil || kept.ID == "" || claims.LowestSerial <= kept.LowestSerial {
		return err
	}
	return hs.Engine.Documents().Atomically(ctx, Scope(kept.ID), func(in document.Scope) error {
		return records.Update(ctx, in, func(latest *record) error {
			latest.LowestSerial = max(latest.LowestSerial, claims.LowestSerial)
			return nil
		})
	})
}

// movedAway reports whether the person's key has ended this home's passkey from elsewhere.
// The new place says so to the home, and to every host that they have used, of which their calendar here is one.
func (hs *Homes) movedAway(ctx context.Context, h *Home) (bool, error) {
	profile, err := h.Person.Profile(ctx)
	if err != nil {
		return false, err
	}
	grant, err := h.Person.Device(ctx)
	if err != nil {
		return false, err
	}
	if grant.Claims().Serial < h.lowestSerial {
		return true, nil
	}
	_, calendar, _ := agent.Origin(profile.Calendar) // It was checked before it was kept.
	revoked, err := hs.Engine.GrantRevoked(ctx, calendar, grant)
	if err != nil {
		return false, fmt.Errorf("%w: %w", person.ErrStorage, err)
	}
	return revoked, nil
}
