// Package waitlist holds the rules for waiting for a time, as pure transitions,
// and the queue that says who is offered a time that comes free.
package waitlist

import (
	"cmp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// MaxWindows bounds the windows of one entry: enough for every morning of two months.
const MaxWindows = 62

// Ask is what a guest would like to be offered.
type Ask struct {
	Service string
	// Windows may be empty, for any time that can be booked.
	Windows   []schcp.Window
	Resource  string
	Location  string
	PartySize int
	Duration  time.Duration
	Addons    []string
	Place     *schcp.Place
}

// Join makes an entry at the end of the queue, and behind those that have an offer.
func Join(board booking.Board, queue *Queue, offered []*model.Entry, who model.Requester, ask Ask, details model.Details) (*model.Entry, error) {
	service := board.Def.Service(ask.Service)
	switch {
	case !service.Waitlist:
		return nil, booking.Invalid("service", "%s has no waitlist", service.Name)
	case len(ask.Windows) > MaxWindows:
		return nil, booking.Invalid("from", "an entry may name %d windows", MaxWindows)
	case queue.Len() >= board.Def.Limits.WaitlistSize:
		return nil, schcp.Refuse(schcp.CodeLimited, model.ReasonWaitlistFull, "the waitlist is full")
	}
	id := model.NewID("wle", board.Now)
	wish := model.Wish{
		EntryID: id, Turn: queue.nextTurn(offered), Service: service.ID,
		Resource: ask.Resource, Location: ask.Location, PartySize: ask.PartySize, Duration: schcp.Duration(ask.Duration),
		Addons: slices.Compact(slices.Sorted(slices.Values(ask.Addons))),
	}
	if _, err := board.Calendar.Slots(board.Def, kindOf(&wish).query(timeline.Span{}), timeline.Of(board.Now)); err != nil {
		return nil, booking.BadQuery(err)
	}
	// An agent accepts an offer as it stands, so its entry must name the place.
	if err := booking.CheckPlace(who.Door, service, ask.Place); err != nil && (who.Door == model.DoorSchCP || who.Door == model.DoorUSP || ask.Place != nil) {
		return nil, err
	}
	if len(ask.Windows) == 0 {
		ask.Windows = []schcp.Window{{From: board.Now, To: board.Now.Add(service.Horizon + service.Longest())}}
	}
	for _, window := range ask.Windows {
		span, err := checkWindow(service, window, shortest(board.Def, service, ask), board.Now)
		if err != nil {
			return nil, err
		}
		wish.Windows = append(wish.Windows, span)
	}
	if err := board.Calendar.CheckOpen(board.Def, kindOf(&wish).query(timeline.Span{}), wish.Windows, timeline.Of(board.Now)); err != nil {
		return nil, booking.Unavailable(err)
	}
	return &model.Entry{
		ID: id, Requester: who, Details: details, Wish: wish, Place: ask.Place,
		Retention: schcp.Retention(service.Retention), Status: schcp.WaitlistWaiting, Created: board.Now,
		Position: countFor(service.ID, queue.wishes) + 1,
	}, nil
}

// SameTimes reports whether an open entry is for the service and the times of an ask.
// Offers that it has passed on may have left gaps in them.
func SameTimes(entry *model.Entry, ask Ask) bool {
	if !entry.Open() || entry.Wish.Service != ask.Service || len(ask.Windows) != 1 {
		return false
	}
	return entry.Wish.Bounds() == timeline.Span{Start: timeline.Of(ask.Windows[0].From), End: timeline.Of(ask.Windows[0].To)}
}

// SameWish reports whether an ask would be offered what an entry for the same times is.
func SameWish(entry *model.Entry, ask Ask) bool {
	asked := kind{ask.Service, ask.Resource, ask.Location, ask.PartySize, ask.Duration, addonList(ask.Addons)}
	return kindOf(&entry.Wish) == asked && schcp.SamePlace(entry.Place, ask.Place)
}

// shortest is the least that a booking for an ask would last.
func shortest(def *host.Definition, service *host.Service, ask Ask) time.Duration {
	addons, _ := service.AddonsNamed(ask.Addons)
	if ask.Duration != 0 && ask.Duration != service.Length.Default {
		return ask.Duration + host.AddedTime(addons)
	}
	least := host.MaxLength
	for _, level := range service.LevelsWith(def.Resource(ask.Resource)) {
		least = min(least, service.LengthFor(cmp.Or(ask.PartySize, service.Party.Min), level))
	}
	return least + host.AddedTime(addons)
}

// Hopeless reports whether no time is left in an entry's windows that could come free.
func Hopeless(board booking.Board, wish *model.Wish) bool {
	return board.Calendar.CheckOpen(board.Def, kindOf(wish).query(timeline.Span{}), wish.Windows, timeline.Of(board.Now)) != nil
}

func checkWindow(service *host.Service, window schcp.Window, length time.Duration, now time.Time) (timeline.Span, error) {
	span := timeline.Span{Start: timeline.Of(window.From), End: timeline.Of(window.To)}
	switch {
	case span.End < span.Start:
		return span, booking.Invalid("to", "the window ends before it begins")
	case !service.Length.Open && span.Duration() < length:
		return span, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonWindowTooShort,
			"%s lasts %s, which is longer than the window", service.Name, timeline.Written(length)).
			WithRemedy(schcp.RemedyFixRequest, "let the window cover the appointment's end as well as its start")
	case !window.To.After(now):
		return span, schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTooSoon, "the window has passed")
	case window.From.After(now.Add(service.Horizon)):
		return span, schcp.Refuse(schcp.CodeSlotUnavailable, schcp.ReasonTooFar,
			"%s can be booked at most %s ahead", service.Name, timeline.Written(service.Horizon))
	}
	// An entry holds personal data, so it may not wait for ever.
	span.End = min(span.End, timeline.Of(now.Add(2*service.Horizon+length)))
	return span, nil
}

// Leave takes an entry off the waitlist at its guest's wish.
func Leave(entry *model.Entry, now time.Time) {
	if entry.Open() {
		entry.Status, entry.Ended, entry.Position = schcp.WaitlistLeft, now, 0
	}
}

// Expire ends an entry that can no longer be served.
func Expire(entry *model.Entry, now time.Time) {
	if entry.Open() {
		entry.Status, entry.Ended, entry.Position = schcp.WaitlistExpired, now, 0
		entry.Announce(schcp.EventWaitlistExpired)
	}
}

// CloseWithSession ends an entry whose only session has been cancelled or moved.
func CloseWithSession(entry *model.Entry, now time.Time) {
	entry.SessionGone = true
	Expire(entry, now)
}
