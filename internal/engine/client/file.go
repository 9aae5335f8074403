package client

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// File is a client with their bookings, the latest start first.
type File struct {
	*model.Client
	Bookings []*model.Booking
}

func (f File) where(wanted func(*model.Booking) bool) []*model.Booking {
	return slices.DeleteFunc(slices.Clone(f.Bookings), func(b *model.Booking) bool { return !wanted(b) })
}

// Doubtful lists the bookings that may be someone else's. The only booking of the client whom it made cannot be.
func (f File) Doubtful() []*model.Booking {
	if len(f.Bookings) == 1 && f.Unconfirmed && f.Bookings[0].Contact == f.Contact {
		return nil
	}
	return f.where(func(b *model.Booking) bool { return b.Client.Unconfirmed })
}

// Upcoming lists the bookings that stand or wait, and are not over.
func (f File) Upcoming(now time.Time) []*model.Booking {
	return f.where(func(b *model.Booking) bool { return b.Status.Live() && b.End.After(now) })
}

// Visits lists the bookings that were kept.
func (f File) Visits(now time.Time) []*model.Booking {
	return f.where(func(b *model.Booking) bool { return b.Kept(now) })
}

// NoShows counts the bookings to which nobody came.
func (f File) NoShows() int {
	return len(f.where(func(b *model.Booking) bool { return b.Status == schcp.StatusNoShow }))
}

// LateCancellations counts the bookings that were cancelled with too little notice.
func (f File) LateCancellations() int { return len(f.where((*model.Booking).CancelledLate)) }

// EraseAt is when the client goes, unless they book again.
func (f File) EraseAt() time.Time {
	var last time.Time
	for _, b := range f.Bookings {
		last = model.Latest(last, b.EraseAt())
	}
	if slices.ContainsFunc(f.Bookings, func(b *model.Booking) bool { return !b.Client.Unconfirmed }) {
		return last
	}
	return model.Latest(last, f.KeepUntil)
}

// Usual is what a client most often has.
type Usual struct {
	Service *host.Service
	// With is nil if none of the service's present staff had them.
	With      *host.Resource
	Addons    []host.Addon
	PartySize int
}

// Usual gives the most frequent of the last five visits that are still on the menu; of equals, the latest.
// Until there has been a visit, it goes by the bookings to come that are surely theirs. It is nil if nothing tells.
func (f File) Usual(def *host.Definition, now time.Time) *Usual {
	const most = 5
	bookings := f.Visits(now)
	if len(bookings) == 0 {
		doubtful := f.Doubtful()
		bookings = slices.DeleteFunc(f.Upcoming(now), func(b *model.Booking) bool { return slices.Contains(doubtful, b) })
	}
	var had []*Usual
	for _, b := range bookings {
		if usual := usualOf(def, b); usual != nil && len(had) < most {
			had = append(had, usual)
		}
	}
	var best *Usual
	var bestScore int
	for _, usual := range had {
		score := 0
		for _, other := range had {
			score += usual.likeness(other)
		}
		if score > bestScore {
			best, bestScore = usual, score
		}
	}
	return best
}

// likeness weighs the service far above who did it and with what, so that the most frequent service wins.
func (u *Usual) likeness(other *Usual) int {
	if u.Service != other.Service {
		return 0
	}
	score := 100
	sameAddons := slices.EqualFunc(u.Addons, other.Addons, func(a, b host.Addon) bool { return a.ID == b.ID })
	for _, same := range []bool{u.With == other.With, sameAddons, u.PartySize == other.PartySize} {
		if same {
			score++
		}
	}
	return score
}

func usualOf(def *host.Definition, b *model.Booking) *Usual {
	service := def.Service(b.Service)
	if service == nil {
		return nil
	}
	usual := &Usual{Service: service, PartySize: min(max(b.PartySize, service.Party.Min), service.Party.Max)}
	usual.Addons, _ = service.AddonsNamed(b.Addons)
	for _, id := range b.Resources() {
		r := def.Resource(id)
		takes := slices.ContainsFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, r) })
		// A seat gets whoever teaches its class.
		if takes && r.Type == host.Staff && id != host.SelfResource && service.Seats == 0 {
			usual.With = r
			break
		}
	}
	return usual
}
