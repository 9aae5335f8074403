package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
)

type hostRotateKeyCmd struct {
	hostArgument
	Disown bool `help:"The old keys were stolen: stop publishing them, and replace guests' private links. Receipts that they signed then fail \"verify --online\"." env:"-"`
}

func (c hostRotateKeyCmd) Run(ctx context.Context) error {
	return c.withHost(ctx, func(s *site.Site, h *engine.Host) error {
		if c.Disown {
			return disown(ctx, s, h)
		}
		if err := s.Engine.RotateKeys(ctx, h.ID()); err != nil {
			return err
		}
		_, err := fmt.Printf("%s signs with new keys from now on. The old ones stay published, so its receipts still verify.\n"+
			"If they were stolen, run this again with --disown.\n", h.Name)
		return err
	})
}

func disown(ctx context.Context, s *site.Site, h *engine.Host) error {
	done, feeds, err := s.DisownKeys(ctx, h)
	if err != nil {
		return fmt.Errorf("the old keys may still be published, so run this again: %w", err)
	}
	lines := []string{
		h.Name + " has new keys, and publishes none of its earlier ones.",
		`Receipts saved before now still pass "pencil verify", but fail "pencil verify --online": nothing tells them from a thief's.`,
	}
	if done.Receipts > 0 {
		lines = append(lines, fmt.Sprintf("Signed %s again. Guests get them when they next read their bookings; "+
			"an agent other than this Pencil's may refuse those bookings.", plural.Count(done.Receipts, "receipt", "receipts")))
	}
	if done.Links > 0 {
		told := "Mail is off, so nobody was told: those guests must contact the host to move or cancel."
		if s.Mail.On() {
			told = "Guests who gave an e-mail address are mailed the new one."
		}
		lines = append(lines, fmt.Sprintf("Replaced the private link of %s. %s", plural.Count(done.Links, "live booking", "live bookings"), told))
	}
	if done.Rules > 0 {
		lines = append(lines, fmt.Sprintf("Ended %s. The calendar's owner must sign new ones in their key app.", plural.Count(done.Rules, "rule", "rules")))
	}
	if feeds > 0 {
		lines = append(lines, fmt.Sprintf("Closed %s of bookings. Open new ones at the desk.", plural.Count(feeds, "feed", "feeds")))
	}
	if len(h.Webhooks) > 0 {
		lines = append(lines, "Each webhook has a new secret. Copy it to its receiver from the desk, under Settings, Webhooks.")
	}
	lines = append(lines, "Take a new backup now, and delete the older ones: restoring one brings the stolen keys and private links back. "+
		"If you ever do restore one, run this again.")
	lines = append(lines, "If the database or a backup was stolen, also change the desk's password, and the mail and calendar passwords.")
	_, err = fmt.Println(strings.Join(lines, "\n"))
	return err
}
