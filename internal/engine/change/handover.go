package change

import (
	"cmp"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Colleagues lists those who can stand in for a resource in a service.
func Colleagues(service *host.Service, of *host.Resource) (all []*host.Resource) {
	for _, need := range service.Needs {
		if !slices.Contains(need.AnyOf, of) {
			continue
		}
		for _, r := range need.AnyOf {
			if r != of && !slices.Contains(all, r) {
				all = append(all, r)
			}
		}
	}
	return all
}

// Replaced says which of some resources a colleague would stand in for. With no colleague
// named it is the first of the staff, or else the first. It is nil if there is none.
func Replaced(def *host.Definition, service *host.Service, resources []string, by *host.Resource) *host.Resource {
	var first *host.Resource
	for _, id := range resources {
		r := def.Resource(id)
		if r == nil || by != nil && !shareNeed(service, r, by) {
			continue
		}
		if r.Type == host.Staff {
			return r
		}
		first = cmp.Or(first, r)
	}
	return first
}

// GuestChose reports whether a booking's guest asked for a resource themselves.
// At the desk a name says only in whose column the booking was written.
func GuestChose(b *model.Booking, resource string) bool {
	return madeByGuest(b) && b.Chosen && b.Resource == resource
}

func madeByGuest(b *model.Booking) bool {
	return b.Door == model.DoorPage || b.Door == model.DoorSchCP || b.Door == model.DoorUSP
}

// HandOver works out a booking's deal with a colleague, whatever their hours. It keeps its start
// and its price. It keeps its length too, unless the menu gives the colleague another.
func HandOver(board booking.Board, b *model.Booking, to *host.Resource) (model.Deal, error) {
	service := board.Def.Service(b.Service)
	if !shareNeed(service, to, to) {
		return model.Deal{}, booking.WrongState("%s does not do %s", to.Name, service.Name)
	}
	ask := Ask{Assign: to.ID, Keep: KeepStaff, ByHost: true, OutsideHours: true}
	has := service.Levels[board.Def.Resource(booking.LevelOf(board.Def, b.Deal))]
	if changesLevel(board.Def, b, ask) && service.Levels[to].Length == has.Length && !b.OpenEnd {
		ask.End = b.End
	}
	if isTaken(board, b, ask) {
		return model.Deal{}, schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTaken, "%s is not free then", to.Name)
	}
	deal, err := Plan(board, b, ask)
	if err != nil {
		return deal, err
	}
	if deal.Location != b.Location {
		return deal, booking.WrongState("%s works at another location", to.Name)
	}
	deal = Along(b, deal)
	// A guest who loses the person they chose had no chance to cancel in time.
	if b.Chosen && !deal.Chosen && model.Passed(b.LateFrom(), board.Now) {
		deal.Cancellation.Notice = 0
	}
	return deal, nil
}

// isTaken spares Plan its search for other times, which is slow when many colleagues are tried.
// A seat is left to Plan, which knows that it cannot leave its class.
func isTaken(board booking.Board, b *model.Booking, ask Ask) bool {
	ask.Start = b.Start
	request, err := requestFor(board.Def, b, ask)
	if err != nil || board.Def.Service(b.Service).Seats > 0 {
		return false
	}
	request.PastCaps = true
	_, err = board.Calendar.Fit(board.Def, request, timeline.Of(board.Now))
	return err != nil && booking.Unavailable(err).Reason == schcp.ReasonTaken
}
