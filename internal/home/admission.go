package home

import (
	"context"

	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// An Admission is one way to be let in. The secret is what a join link carries.
type Admission interface {
	// Check refuses a secret that can make no home. It changes nothing.
	Check(ctx context.Context, secret string) (Admitted, error)
	// Use spends the secret on a home that is about to be made. Doing so again for the same home is no error.
	Use(ctx context.Context, secret, homeID string) error
}

// Admitted is what a way in knows of the newcomer.
type Admitted struct {
	// Email, if set, is an address that they have proved.
	Email string
}

// ByInvitation names the way in by an operator's invitation.
const ByInvitation = "invitation"

// Pass is a way in, and its secret.
type Pass = person.Pass

// Check refuses a pass that can make no home.
func (hs *Homes) Check(ctx context.Context, pass Pass) (Admitted, error) {
	admission := hs.Admissions[pass.Way]
	if admission == nil {
		return Admitted{}, operator.ErrUsed
	}
	return admission.Check(ctx, pass.Secret)
}

type invitations struct{ operator.Links }

func (i invitations) Check(ctx context.Context, secret string) (Admitted, error) {
	return Admitted{}, i.Usable(ctx, secret)
}

func (i invitations) Use(ctx context.Context, secret, homeID string) error {
	return i.UseForHome(ctx, secret, homeID)
}
