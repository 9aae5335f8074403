package timeline

import (
	"cmp"
	"slices"
	"time"
)

// Range is an open stretch of one date, as wall-clock time since its midnight.
// To is after From, and beyond 24 hours if the range runs past midnight.
type Range struct{ From, To time.Duration }

// Override replaces the ranges of the dates from First to Last.
type Override struct {
	First, Last Date
	Ranges      []Range
}

// Hours are opening hours in local time.
type Hours struct {
	// Week is indexed by time.Weekday.
	Week [7][]Range
	// Overrides are in date order, and no two share a date.
	Overrides []Override
	// Base, if set, stands in for Week on dates without an override.
	Base *Hours
}

// On returns the ranges that open on a date.
func (h *Hours) On(d Date) []Range {
	switch override := h.OverrideOn(d); {
	case override != nil:
		return override.Ranges
	case h.Base != nil:
		return h.Base.On(d)
	}
	return h.Week[d.Weekday()]
}

// OverrideOn returns the override of a date, or nil. It does not look in Base.
func (h *Hours) OverrideOn(d Date) *Override {
	i, _ := slices.BinarySearchFunc(h.Overrides, d, func(o Override, d Date) int { return cmp.Compare(o.Last, d) })
	if i < len(h.Overrides) && h.Overrides[i].First <= d {
		return &h.Overrides[i]
	}
	return nil
}

// Opening is a Range on a particular date.
type Opening struct {
	Span
	// Date is the local date on which it opens.
	Date Date
}

// Openings returns the openings of the dates from first to last, in start
// order. Those that touch or overlap stay apart, since each has its own grid.
func (h *Hours) Openings(zone *Zone, first, last Date) []Opening {
	openings := make([]Opening, 0, max(0, last-first+1))
	for d := first; d <= last; d++ {
		for _, r := range h.On(d) {
			if span := (Span{zone.At(d, r.From), zone.At(d, r.To)}); !span.Empty() {
				openings = append(openings, Opening{span, d})
			}
		}
	}
	sortOpenings(openings)
	return openings
}

// Common returns, in start order, what each opening of a shares with each
// of b, dated as in a. Both must be in start order.
func Common(a, b []Opening) []Opening {
	openings := make([]Opening, 0, len(a))
	for _, x := range a {
		for len(b) > 0 && b[0].End <= x.Start {
			b = b[1:]
		}
		for i := 0; i < len(b) && b[i].Start < x.End; i++ {
			if common := x.Intersect(b[i].Span); !common.Empty() {
				openings = append(openings, Opening{common, x.Date})
			}
		}
	}
	sortOpenings(openings)
	return openings
}

func sortOpenings(openings []Opening) {
	slices.SortFunc(openings, func(a, b Opening) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Date, b.Date))
	})
}
