package change

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Allowed reports whether guests who booked a service through a door may move
// their bookings. USP has no way to wait for the host's yes to a move.
func Allowed(door model.Door, service *host.Service) bool {
	return door != model.DoorUSP || service.Confirmation != host.HostApproval
}

// CanMove reports whether a booking's guest may still ask for another start.
func CanMove(def *host.Definition, b *model.Booking, now time.Time) bool {
	service := def.Service(b.Service)
	return service != nil && Allowed(b.Door, service) && movable(b, Ask{}, now) == nil
}
