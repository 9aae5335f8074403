package waitlist

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// Queue holds the wishes that wait, in turn. The zero value is empty.
type Queue struct{ wishes []*model.Wish }

// NewQueue orders wishes by their turn.
func NewQueue(wishes []*model.Wish) Queue {
	slices.SortFunc(wishes, byTurn)
	return Queue{wishes}
}

func byTurn(a, b *model.Wish) int {
	return cmp.Or(cmp.Compare(a.Turn, b.Turn), cmp.Compare(a.EntryID, b.EntryID))
}

// Len is the number of wishes.
func (q *Queue) Len() int { return len(q.wishes) }

// Replace takes out one wish and puts in another. Either may be nil.
func (q *Queue) Replace(old, next *model.Wish) {
	if old != nil {
		if at, found := slices.BinarySearchFunc(q.wishes, old, byTurn); found {
			q.wishes = slices.Delete(q.wishes, at, at+1)
		}
	}
	if next != nil {
		at, _ := slices.BinarySearchFunc(q.wishes, next, byTurn)
		q.wishes = slices.Insert(q.wishes, at, next)
	}
}

// nextTurn comes after those of the entries with an offer too, since they may return to the queue.
func (q *Queue) nextTurn(offered []*model.Entry) int {
	last := 0
	if len(q.wishes) > 0 {
		last = q.wishes[len(q.wishes)-1].Turn
	}
	for _, entry := range offered {
		last = max(last, entry.Wish.Turn)
	}
	return last + 1
}

// countFor counts the wishes for a service.
func countFor(service string, wishes []*model.Wish) (count int) {
	for _, wish := range wishes {
		if wish.Service == service {
			count++
		}
	}
	return count
}

// rivalsAhead counts the wishes before one that could be offered the same time.
func (q *Queue) rivalsAhead(wish *model.Wish) (count int) {
	at, _ := slices.BinarySearchFunc(q.wishes, wish, byTurn)
	for _, earlier := range q.wishes[:at] {
		if earlier.CompetesWith(wish) {
			count++
		}
	}
	return count
}

// Place sets the position of each entry that waits. For the protocols' entries it
// passes through the queue once for each service, and no further than the last of them.
func (q *Queue) Place(entries []*model.Entry) {
	type count struct{ upTo, found int }
	counts := map[string]count{}
	for _, entry := range slices.SortedFunc(slices.Values(entries), func(a, b *model.Entry) int { return byTurn(&a.Wish, &b.Wish) }) {
		switch at, waits := slices.BinarySearchFunc(q.wishes, &entry.Wish, byTurn); {
		case !waits:
		case entry.Door == model.DoorPage:
			entry.Position = q.rivalsAhead(&entry.Wish) + 1
		default:
			service := entry.Wish.Service
			entry.Position = counts[service].found + countFor(service, q.wishes[counts[service].upTo:at+1])
			counts[service] = count{at + 1, entry.Position}
		}
	}
}

// After lists up to limit wishes that come after one, which need not be in the
// queue. Entries with an offer have left the queue, and are listed where they stood.
func (q *Queue) After(last *model.Wish, offered []*model.Entry, limit int) []*model.Wish {
	at, found := slices.BinarySearchFunc(q.wishes, last, byTurn)
	if found {
		at++
	}
	wishes := slices.Clone(q.wishes[at:min(at+limit, len(q.wishes))])
	for _, entry := range offered {
		if byTurn(&entry.Wish, last) > 0 {
			wishes = append(wishes, &entry.Wish)
		}
	}
	slices.SortFunc(wishes, byTurn)
	return wishes[:min(limit, len(wishes))]
}

// Around lists the wishes for a service that a slot lies within.
func (q *Queue) Around(service string, slot timeline.Span) (wishes []*model.Wish) {
	for _, wish := range q.wishes {
		if wish.Service == service && slices.ContainsFunc(wish.Windows, func(window timeline.Span) bool { return window.Covers(slot) }) {
			wishes = append(wishes, wish)
		}
	}
	return wishes
}

// ByAge orders entries oldest first.
func ByAge(a, b *model.Entry) int {
	return cmp.Or(a.Created.Compare(b.Created), byTurn(&a.Wish, &b.Wish))
}

// Next finds the first wish after the given turn that a slot touching the freed
// spans would meet, and that slot. It returns nil if there is none.
func (q *Queue) Next(board booking.Board, freed []timeline.Span, afterTurn int) (*model.Wish, timeline.Span) {
	// Most entries want the same few things, so the calendar is asked once for each.
	slotsOf := map[kind][]timeline.Span{}
	first, _ := slices.BinarySearchFunc(q.wishes, afterTurn+1, func(w *model.Wish, turn int) int { return cmp.Compare(w.Turn, turn) })
	for _, wish := range q.wishes[first:] {
		service := board.Def.Service(wish.Service)
		if service == nil {
			continue
		}
		wanted := kindOf(wish)
		slots, known := slotsOf[wanted]
		if !known {
			slots = freedSlots(board, wanted, freed)
			slotsOf[wanted] = slots
		}
		for _, window := range wish.Windows {
			at, _ := slices.BinarySearchFunc(slots, window.Start, func(s timeline.Span, start timeline.Instant) int { return cmp.Compare(s.Start, start) })
			// Resources may differ in their lengths, so a later slot can end sooner.
			for ; at < len(slots) && slots[at].Start <= window.End; at++ {
				if slots[at].End <= window.End || service.Length.Open {
					return wish, slots[at]
				}
			}
		}
	}
	return nil, timeline.Span{}
}

// kind is a wish without its windows.
type kind struct {
	service, resource, location string
	party                       int
	length                      time.Duration
	// addons has their ids, with spaces between them.
	addons string
}

func addonList(ids []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), " ")
}

func kindOf(w *model.Wish) kind {
	return kind{w.Service, w.Resource, w.Location, w.PartySize, time.Duration(w.Duration), strings.Join(w.Addons, " ")}
}

func (k kind) query(starts timeline.Span) availability.Query {
	return availability.Query{
		Service: k.service, From: starts.Start, To: starts.End,
		Resource: k.resource, Location: k.location, PartySize: k.party, Duration: k.length, Addons: strings.Fields(k.addons),
	}
}

// freedSlots lists, in order, the free slots that the freed spans were in the way of.
// Under a cap, that is any of their dates.
func freedSlots(board booking.Board, k kind, freed []timeline.Span) []timeline.Span {
	service := board.Def.Service(k.service)
	// A day more than the length covers a clock change, and time set aside until closing.
	reach := service.Longest() + service.BufferAfter + 24*time.Hour
	now, zone, capped := timeline.Of(board.Now), timeline.In(board.Def.Zone), service.Capped()
	var found []timeline.Span
	for _, span := range freed {
		if capped {
			span = timeline.Span{Start: zone.Day(zone.Date(span.Start)).Start, End: zone.Day(zone.Date(span.End - 1)).End}
		}
		// An offer must leave a moment to answer it.
		starts := timeline.Span{Start: max(span.Start.Add(-reach), now+1), End: span.End.Add(service.BufferBefore)}
		query := k.query(starts)
		query.Choices = len(service.Levels) > 0
		slots, err := board.Calendar.Slots(board.Def, query, now)
		if err != nil {
			// The service no longer takes this party, length or resource.
			return nil
		}
		for slot := range slots {
			if slot.End.Add(service.BufferAfter) > span.Start {
				found = append(found, slot.Span)
			}
			if shortest := slot.Shortest(); shortest != slot.Span && shortest.End.Add(service.BufferAfter) > span.Start {
				found = append(found, shortest)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b timeline.Span) int { return cmp.Compare(a.Start, b.Start) })
	return found
}
