package availability

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// Reason is why a time cannot be had.
type Reason string

// The first four reasons are about the time; the rest say that the request
// could be met at no time.
const (
	Taken   Reason = "taken"
	Closed  Reason = "closed"
	TooSoon Reason = "too_soon"
	TooFar  Reason = "too_far"

	InvalidService  Reason = "invalid_service"
	InvalidLength   Reason = "invalid_length"
	InvalidParty    Reason = "invalid_party"
	InvalidResource Reason = "invalid_resource"
	InvalidAddon    Reason = "invalid_addon"
)

// Refusal is the only error that this package returns.
type Refusal struct {
	Reason Reason
	// Detail is a sentence for the guest, which repeats none of their text.
	Detail string
	// Format and Args are what Detail was made from.
	Format string
	Args   []any
	// SeatsLeft is set when a class is Taken only because the party is too large.
	SeatsLeft int
}

func (r *Refusal) Error() string { return r.Detail }

// Invalid reports whether the request is at fault, rather than the time.
func (r *Refusal) Invalid() bool {
	return r.Reason != Taken && r.Reason != Closed && r.Reason != TooSoon && r.Reason != TooFar
}

const timeTaken = "that time is taken"

// OnlyTaken reports whether it names no more exact cause than that the time is taken.
func (r *Refusal) OnlyTaken() bool { return r.Format == timeTaken }

func refuse(reason Reason, format string, args ...any) error {
	return &Refusal{Reason: reason, Detail: fmt.Sprintf(format, args...), Format: format, Args: args}
}

func (t *terms) wrongLength() error {
	s, added := t.service, host.AddedTime(t.addons)
	name := s.NameWith(t.addons)
	switch l := s.Length; {
	case l.Open:
		return refuse(InvalidLength, "%s is open-ended: give a start and no end", name)
	case l.Variable():
		return refuse(InvalidLength, "%s lasts from %s to %s, in steps of %s", name,
			timeline.Written(l.Min+added), timeline.Written(l.Max+added), timeline.Written(l.Step))
	case len(s.PartyLengths) > 0:
		name += fmt.Sprintf(" for a party of %d", t.party)
	case s.SetsLevel(t.chosen):
		name += " with " + t.chosen.Name
	}
	var lengths []string
	for _, level := range s.LevelsWith(t.chosen) {
		if length := timeline.FormatDuration(t.lengthAt(level)); !slices.Contains(lengths, length) {
			lengths = append(lengths, length)
		}
	}
	return refuse(InvalidLength, "%s lasts %.200s", name, strings.Join(lengths, " or "))
}

func wrongAddon(s *host.Service) error {
	if len(s.Addons) == 0 {
		return refuse(InvalidAddon, "%s has no add-ons", s.Name)
	}
	ids := make([]string, len(s.Addons))
	for i, addon := range s.Addons {
		ids[i] = addon.ID
	}
	return refuse(InvalidAddon, "for %s, the add-ons are: %s", s.Name, strings.Join(ids, ", "))
}

func wrongParty(s *host.Service) error {
	if s.Party.Min == s.Party.Max {
		return refuse(InvalidParty, "%s is for a party of %d", s.Name, s.Party.Min)
	}
	return refuse(InvalidParty, "%s is for a party of %d to %d", s.Name, s.Party.Min, s.Party.Max)
}

func wrongChoice(s *host.Service) error {
	const most = 20
	var ids []string
	for _, r := range s.Choices() {
		ids = append(ids, r.ID)
	}
	switch {
	case len(ids) == 0:
		return refuse(InvalidResource, "%s has no resource to choose", s.Name)
	case len(ids) > most:
		ids = append(ids[:most], "…")
	}
	return refuse(InvalidResource, "for %s, choose from: %s", s.Name, strings.Join(ids, ", "))
}
