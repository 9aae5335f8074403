package booking

import (
	"errors"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Unavailable turns the calendar's refusal into the engine's.
func Unavailable(err error) *schcp.Refusal {
	why, ok := errors.AsType[*availability.Refusal](err)
	if !ok {
		return schcp.Refuse(schcp.CodeInternal, "", "%v", err)
	}
	refusal := schcp.Refuse(schcp.CodeSlotUnavailable, schcp.Reason(why.Reason), "%s", why.Detail)
	if why.Invalid() {
		refusal = Invalid(faultyField[why.Reason], "%s", why.Detail)
	}
	refusal.Wording = schcp.Wording{Format: why.Format, Args: why.Args}
	if why.Invalid() {
		return refusal
	}
	if why.SeatsLeft > 0 {
		refusal.Details = &schcp.Details{Field: "party_size"}
	}
	return refusal.WithRemedy(schcp.RemedySearchAgain, "choose another time")
}

// BadQuery is Unavailable for a question about free time, which has a duration and no end.
func BadQuery(err error) *schcp.Refusal {
	refusal := Unavailable(err)
	if refusal.Details != nil && refusal.Details.Field == faultyField[availability.InvalidLength] {
		refusal.Details.Field = "duration"
	}
	return refusal
}

var faultyField = map[availability.Reason]string{
	availability.InvalidService:  "service",
	availability.InvalidLength:   "end",
	availability.InvalidParty:    "party_size",
	availability.InvalidResource: "resource",
	availability.InvalidAddon:    "addons",
}

func (b Board) withAlternatives(refusal *schcp.Refusal, r availability.Request) *schcp.Refusal {
	const alternatives = 5
	if refusal.Code != schcp.CodeSlotUnavailable {
		return refusal
	}
	for _, free := range b.Calendar.Nearest(b.Def, r.Query(b.Def), r.Start, alternatives, timeline.Of(b.Now)) {
		terms := model.Terms{Start: free.Start.Time(), End: free.End.Time(), OpenEnd: b.Def.Service(r.Service).Length.Open}
		refusal.Alternatives = append(refusal.Alternatives, schcp.FreeSlot{Slot: terms.Slot().In(b.Def.Zone), SeatsLeft: free.SeatsLeft})
	}
	return refusal
}
