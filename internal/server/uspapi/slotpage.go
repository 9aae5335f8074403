package uspapi

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server/slotcache"
	"github.com/pencil-scheduling/pencil/usp"
)

// slotPage is the answer to an availability query. It is the busiest answer and
// by far the largest, so its slots go from the calendar straight to the output.
type slotPage struct {
	usp.AvailabilityResponse

	def      *host.Definition
	service  *host.Service
	variants []availability.Query
	// listing is nil if nothing can be listed.
	listing      *engine.Listing
	cache        *slotcache.Cache
	from         slotcache.Position
	limit, party int
	// selectable is the service's Choices, once there are any choices.
	selectable []*host.Resource
	// choices are those met so far, by resource. All but a few resources stay at one branch.
	choices map[*host.Resource][]*choice
	// totals are the prices worked out so far.
	totals map[order]int64
}

// row is one slot.
type row struct {
	span      timeline.Span
	seatsLeft int
	full      bool
	order
	choice *choice
}

// order is what a slot's price depends on, within one page.
type order struct {
	variant int
	level   host.Level
}

// choice is what all slots with one resource, at one branch and level, have in common.
type choice struct {
	resource *host.Resource
	location *host.Location
	level    host.Level
	rank     int
	// id ends a slot's id, and tail is the JSON from there to the slot's end.
	id   string
	tail []byte
}

func (p *slotPage) newChoice(resource *host.Resource, location string, level host.Level) *choice {
	c := &choice{resource: resource, location: p.def.Location(location), level: level, id: slotChoice(p.def, "", location)}
	if resource != nil {
		c.id, c.rank = slotChoice(p.def, resource.ID, location)+slotLevel(p.service, resource, level), 1+slices.Index(p.selectable, resource)
	}
	c.tail = append(append(make([]byte, 0, 128), c.id...), '"')
	if resource != nil {
		c.tail = append(append(c.tail, `,"resources":[{"id":"`...), resource.ID...)
		c.tail = append(append(c.tail, `","type":"`...), resource.Type...)
		c.tail = append(appendText(append(c.tail, `","name":`...), resource.Name), "}]"...)
	}
	if c.location != nil {
		c.tail = append(append(c.tail, `,"location":{"id":"`...), location...)
		c.tail = append(appendText(append(c.tail, `","name":`...), c.location.Name), '}')
	}
	c.tail = append(c.tail, '}')
	return c
}

func appendText(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // A host's texts are valid UTF-8.
	return dst
}

func (p *slotPage) choice(resource *host.Resource, location string, level host.Level) *choice {
	for _, c := range p.choices[resource] {
		if c.level == level && (c.location == nil && location == "" || c.location != nil && c.location.ID == location) {
			return c
		}
	}
	if p.choices == nil {
		p.choices, p.selectable = map[*host.Resource][]*choice{}, p.service.Choices()
	}
	c := p.newChoice(resource, location, level)
	p.choices[resource] = append(p.choices[resource], c)
	return c
}

func (r row) position() slotcache.Position {
	const ranksPerVariant = 1 << 12
	return slotcache.Position{Start: r.span.Start, Rank: r.variant*ranksPerVariant + r.choice.rank}
}

// rows lists, in order, the slots that have one of these starts.
func (p *slotPage) rows(starts timeline.Span) iter.Seq[row] {
	return func(yield func(row) bool) {
		p.merge(starts, func(variant int, slot availability.Slot) bool {
			if len(slot.Choices) == 0 {
				return yield(row{slot.Span, slot.SeatsLeft, slot.Full, order{variant, slot.Level}, p.choice(nil, p.variants[variant].Location, slot.Level)})
			}
			for _, c := range slot.Choices {
				if !yield(row{timeline.Span{Start: slot.Start, End: c.End}, c.SeatsLeft, false, order{variant, c.Level}, p.choice(c.Resource, c.Location, c.Level)}) {
					return false
				}
			}
			return true
		})
	}
}

// firstRows returns the page's first slots, and the cursor of the one after them if there is one.
func (p *slotPage) firstRows(limit int) (rows []row, cursor string) {
	if p.listing == nil {
		return nil, ""
	}
	for r := range p.rows(p.listing.Starts()) {
		switch at := r.position(); {
		case at.Start == p.from.Start && at.Rank < p.from.Rank:
		case len(rows) == limit:
			return rows, cursorAt(&at)
		default:
			rows = append(rows, r)
		}
	}
	return rows, ""
}

func (p *slotPage) slotID(r row) string {
	return string(appendSlotTime(nil, p.service.ID, r.span, p.service.Length.Open)) + r.choice.id
}

func (p *slotPage) state(r row) string {
	switch {
	case r.full:
		return usp.SlotWaitlist
	case r.seatsLeft > 0 && r.seatsLeft < p.service.Seats && (r.seatsLeft < 3 || 5*r.seatsLeft < p.service.Seats):
		return usp.SlotLimited
	}
	return usp.SlotAvailable
}

// priced reports whether slots must state their own prices.
func (p *slotPage) priced() bool {
	return p.service.Price != nil && renderPricing(p.def, p.service).Model == priceVariable
}

// price is a slot's total. A full class names no teacher, so it has none if that would matter.
func (p *slotPage) price(r row) (amount int64, known bool) {
	s := p.service
	if r.full && len(s.Levels) > 0 {
		return 0, false
	}
	if amount, known = p.totals[r.order]; known {
		return amount, true
	}
	length := cmp.Or(p.variants[r.variant].Duration, s.LengthFor(p.party, r.level))
	pricing, _ := s.Quote(host.Order{Party: p.party, Length: length, Level: r.level}) // The host file's check has refused any price that could overflow.
	if p.totals == nil {
		p.totals = map[order]int64{}
	}
	p.totals[r.order] = total(pricing)
	return total(pricing), true
}

// AppendJSON implements binding.Appender.
func (p *slotPage) AppendJSON(out []byte) ([]byte, error) {
	out = append(out, `{"slots":[`...)
	var next *slotcache.Position
	if p.listing != nil {
		out, next = p.cache.AppendPage(out, p.listing, p.from, p.limit, p.write)
	}
	p.Pagination = usp.NextPage(cursorAt(next))
	rest, err := json.Marshal(&struct {
		*usp.AvailabilityResponse
		Slots struct{} `json:"slots,omitzero"`
	}{AvailabilityResponse: &p.AvailabilityResponse})
	if err != nil {
		return nil, err
	}
	return append(append(out, "],"...), rest[1:]...), nil
}

// write is a slotcache.Writer. Ids need no escaping, as the host file's check allows none that would.
func (p *slotPage) write(draft *slotcache.Draft, starts timeline.Span) {
	s, zone, priced := p.service, p.def.Zone, p.priced()
	var (
		// The slots at one start mostly differ only in their choice, so what comes
		// before it is copied from the slot before.
		previous   row
		head       [2]int
		length     time.Duration
		lengthText string
	)
	for r := range p.rows(starts) {
		if !draft.Begin(r.position()) {
			return
		}
		out, tail := draft.Text, r.choice.tail
		r.choice = nil
		if r == previous {
			draft.Text = append(append(out, out[head[0]:head[1]]...), tail...)
			continue
		}
		previous = r
		if r.span.Duration() != length {
			length, lengthText = r.span.Duration(), iso(r.span.Duration())
		}
		head[0] = len(out)
		out = append(append(out, `{"service_id":"`...), s.ID...)
		out = r.span.Start.In(zone).AppendFormat(append(out, `","start":"`...), time.RFC3339)
		out = r.span.End.In(zone).AppendFormat(append(out, `","end":"`...), time.RFC3339)
		out = append(append(out, `","duration":"`...), lengthText...)
		out = append(append(append(out, `","state":"`...), p.state(r)...), '"')
		if s.Seats > 0 {
			out = strconv.AppendInt(append(out, `,"capacity":{"total":`...), int64(s.Seats), 10)
			out = append(strconv.AppendInt(append(out, `,"remaining":`...), int64(r.seatsLeft), 10), '}')
		}
		if priced {
			out = p.appendPrice(out, r)
		}
		out = appendSlotTime(append(out, `,"id":"`...), s.ID, r.span, s.Length.Open)
		head[1] = len(out)
		draft.Text = append(out, tail...)
	}
}

func (p *slotPage) appendPrice(out []byte, r row) []byte {
	amount, known := p.price(r)
	if !known {
		return out
	}
	out = strconv.AppendInt(append(out, `,"pricing":{"amount":`...), amount, 10)
	return append(append(append(out, `,"currency":"`...), p.service.Price.Currency...), `"}`...)
}
