package uspapi

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/usp"
)

// A slot's id is its service, start and length, and then the buyer's choice of
// resource or else of branch: "cut~tqx5c0~230~ana", "cut~tqx5c0~230~~north".
// Nothing is stored, and the engine checks it all afresh when it is used.

// appendSlotTime appends the part of an id that comes before the choice. An
// open-ended slot has the length 0.
func appendSlotTime(dst []byte, service string, span timeline.Span, openEnd bool) []byte {
	dst = strconv.AppendInt(append(append(dst, service...), '~'), int64(span.Start), 36)
	if openEnd {
		return append(dst, "~0"...)
	}
	return strconv.AppendInt(append(dst, '~'), int64(span.End-span.Start), 36)
}

func slotChoice(def *host.Definition, resource, location string) string {
	switch {
	case resource != "":
		return "~" + resource
	case location != "" && len(def.Locations) > 1:
		return "~~" + location
	}
	return ""
}

// slotOf returns the slot that some terms are for.
func slotOf(def *host.Definition, t model.Terms) usp.SlotReference {
	return usp.SlotReference{
		ID:    string(appendSlotTime(nil, t.Service, t.Span(), t.OpenEnd)) + slotChoice(def, t.Resource, t.Location),
		Start: t.Start.In(def.Zone), End: t.End.In(def.Zone), Duration: iso(t.End.Sub(t.Start)),
	}
}

// askFor reads the slot that a call wants to hold or book.
func askFor(c *call, service, slotID string) (booking.Ask, error) {
	if serviceFor(c, service) == nil {
		return booking.Ask{}, unknownService()
	}
	return parseSlot(c.Target.Definition, service, slotID)
}

// parseSlot reads a slot's id. If service is not empty, the slot must be of it.
func parseSlot(def *host.Definition, service, id string) (booking.Ask, error) {
	var parts [5]string
	copy(parts[:], strings.SplitN(id, "~", len(parts)))
	start, errStart := strconv.ParseUint(parts[1], 36, 35)
	seconds, errLength := strconv.ParseUint(parts[2], 36, 31)
	ask := booking.Ask{Service: parts[0], Start: time.Unix(int64(start), 0), Resource: parts[3], Location: parts[4]}
	switch {
	case errStart != nil || errLength != nil:
		return ask, usp.Errorf(usp.ValidationError, "slot_id is not one that %s gave.", usp.QueryAvailability.Name)
	case cmp.Or(service, ask.Service) != ask.Service:
		return ask, usp.Errorf(usp.ValidationError, "slot_id is a slot of another service.")
	case ask.Resource != "" && def.Resource(ask.Resource) == nil, ask.Location != "" && def.Location(ask.Location) == nil:
		return ask, usp.Refuse(usp.SlotUnavailable, "That slot is no longer offered. Query availability again.")
	case seconds > 0:
		ask.End = ask.Start.Add(time.Duration(seconds) * time.Second)
	}
	return ask, nil
}

// isFor reports whether some terms are for the slot asked for.
func isFor(t model.Terms, ask booking.Ask) bool {
	return t.Service == ask.Service && t.Start.Equal(ask.Start) && t.Slot().End.Equal(ask.End) &&
		cmp.Or(ask.Resource, t.Resource) == t.Resource && cmp.Or(ask.Location, t.Location) == t.Location
}
