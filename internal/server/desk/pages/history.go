package pages

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// historyLine is one thing that happened to a booking. Was says where it was before a move.
type historyLine struct {
	at             time.Time
	what, was, who string
}

// history has a booking's changes and its check-ins, in the order of time.
func (v *visit) history(b deskapi.Booking) (lines []historyLine) {
	for _, step := range b.History {
		line := historyLine{at: step.At, what: historyWords(step), who: actorWords(step.By)}
		if step.Was != nil {
			line.was = "It was " + web.Dotted(v.Slot(step.Was.Slot), names(step.Was.Resources))
		}
		lines = append(lines, line)
	}
	for _, mark := range b.CheckIns {
		line := historyLine{at: mark.At, what: "Checked in", who: actorWords(mark.By)}
		if mark.Undo {
			line.what = "The check-in was undone"
		}
		lines = append(lines, line)
	}
	slices.SortStableFunc(lines, func(a, b historyLine) int { return a.at.Compare(b.at) })
	return lines
}
