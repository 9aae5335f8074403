package keyapp

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Packages person and guest write their sentences once, for pages, terminals and agents alike.
// A page restates them for its reader, and shows consent text as it is.

// Render answers with a page, whose note and problem it restates.
func (v *visit) Render(title string, body templ.Component) error {
	v.Flash.Text, v.Problem.Text = v.Restate(v.Flash.Text), v.Restate(v.Problem.Text)
	return v.Visit.Render(title, body)
}

// showProblem answers with a page that has only an error.
func (v *visit) showProblem(err error) error {
	v.Fail(err)
	v.Problem.Text = v.Restate(v.Problem.Text)
	return v.RenderProblem(v.Problem)
}

// uncheckedOf leaves an assistant's notes and replies exactly as they will be sent.
func (v *visit) uncheckedOf(consent *person.Consent) (lines []string) {
	for _, line := range consent.Unchecked {
		if strings.HasPrefix(line, person.QuotedPrice) {
			line = v.Restate(line)
		}
		lines = append(lines, line)
	}
	return lines
}

// slotWords writes a slot in full, by the person's clock.
func (v *visit) slotWords(slot schcp.Slot) string { return v.Restate(v.profile.SlotWords(slot)) }

// ownClock gives a slot by the person's clock, unless the text to be signed has its start that way already.
func (v *visit) ownClock(slot schcp.Slot, text string) string {
	if slot.Start.IsZero() || strings.Contains(text, " "+v.Clock(slot.Start)+" ") {
		return ""
	}
	return person.ByYourClock + ": " + v.Slot(slot)
}

// ownClockOf is ownClock, unless one of the consent's warnings says the same.
func (v *visit) ownClockOf(consent *person.Consent) string {
	if slices.ContainsFunc(consent.Warnings, func(warning string) bool { return strings.HasPrefix(warning, person.ByYourClock) }) {
		return ""
	}
	return v.ownClock(consent.Slot, consent.Text)
}
