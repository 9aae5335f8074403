package home

import (
	"context"
	"errors"
)

// AfterRound adds work to the end of each home's round. Call it before serving.
func (hs *Homes) AfterRound(work func(context.Context, *Home) error) {
	hs.afterRound = append(hs.afterRound, work)
}

// Round does a home's background work once.
func (hs *Homes) Round(ctx context.Context, h *Home) error {
	err := errors.Join(h.Guest.CatchUp(ctx), h.Person.CatchUp(ctx))
	for _, work := range hs.afterRound {
		err = errors.Join(err, work(ctx, h))
	}
	return err
}
