package person

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
)

// several is for one yes to a number of bookings, moves or cancellations. Each is checked, shown
// and signed as it would be alone.
func (r reviewer) several(ctx context.Context, asks []keyapi.Ask) (*Consent, error) {
	misfit := func(ask keyapi.Ask) bool { return ask.Offer == nil && ask.Unsigned == nil && ask.Cancel == nil }
	if len(asks) < 2 || len(asks) > keyapi.MostSeveral || slices.ContainsFunc(asks, misfit) {
		return nil, Malformed("several has 2 to %d asks, each an offer, a cancel or unsigned", keyapi.MostSeveral)
	}
	parts := make([]*Consent, len(asks))
	var group errgroup.Group
	for i, ask := range asks {
		group.Go(func() (err error) {
			parts[i], err = r.review(ctx, ask)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	consent := r.profile.newConsent("", severalTitle(asks, parts), "")
	consent.Verb, consent.Parts, consent.Lapses = "Approve all", parts, r.Now().Add(RequestLife)
	var texts []string
	for i, part := range parts {
		texts, consent.Shares = append(texts, part.Text), cmp.Or(consent.Shares, part.Shares)
		if !part.Lapses.IsZero() && part.Lapses.Before(consent.Lapses) {
			consent.Lapses = part.Lapses
		}
		if earlier := slices.IndexFunc(parts[:i], part.overlaps); earlier >= 0 && !cancels(asks[i]) {
			part.Warnings = append(part.Warnings, fmt.Sprintf("This is at the same time as booking %d.", earlier+1))
		}
	}
	consent.Text = strings.Join(texts, "\n\n")
	return r.lapsing(consent, consent.Lapses.Add(-timeToRelease))
}

func (c *Consent) overlaps(other *Consent) bool {
	return SameName(c.For, other.For) && c.Slot.Start.Before(busyUntil(other.Slot)) && other.Slot.Start.Before(busyUntil(c.Slot))
}

func cancels(ask keyapi.Ask) bool {
	return ask.Cancel != nil || ask.Unsigned != nil && ask.Unsigned.Step == keyapi.StepCancel
}

func severalTitle(asks []keyapi.Ask, parts []*Consent) string {
	cancelled, moved := 0, 0
	for i, ask := range asks {
		if cancels(ask) {
			cancelled++
		} else if parts[i].Shares == nil {
			moved++
		}
	}
	switch all := len(asks); {
	case cancelled == all:
		return fmt.Sprintf("Cancel %d bookings", all)
	case moved == all:
		return fmt.Sprintf("Change %d bookings", all)
	case cancelled > 0:
		return fmt.Sprintf("Approve %d steps, and cancel %d bookings by them", all, cancelled)
	default:
		return fmt.Sprintf("Approve %d bookings", all)
	}
}
