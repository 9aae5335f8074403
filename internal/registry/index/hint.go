package index

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/pencil-scheduling/pencil/usp"
)

const (
	// horizon is the delay at which soonness reaches 0.
	horizon = 14 * 24 * time.Hour
	// usualHintLife is for a hint that names no end. It outlasts the daily read.
	usualHintLife = 48 * time.Hour
	clockSkew     = 5 * time.Minute
)

// startGrid is the free starts of one length. Its times are in milliseconds.
type startGrid struct {
	// Length is in seconds.
	Length int64 `json:"length"`
	Origin int64 `json:"origin"`
	Step   int64 `json:"step"`
	Count  int64 `json:"count"`
	Free   bits  `json:"free"`
}

type bits struct{ *roaring.Bitmap }

func (b bits) MarshalText() ([]byte, error) {
	text, err := b.ToBase64()
	return []byte(text), err
}

func (b *bits) UnmarshalText(text []byte) error {
	b.Bitmap = roaring.New()
	_, err := b.FromBase64(string(text))
	return err
}

// startGridsOf returns nothing for a hint that is damaged or contradicts itself.
func startGridsOf(hint *usp.Hint, zone *time.Location, now time.Time) (found []startGrid, until int64) {
	if hint.GeneratedAt.IsZero() || hint.GeneratedAt.After(now.Add(clockSkew)) {
		return nil, 0
	}
	first := int64(math.MaxInt64)
	for _, b := range hint.Bitmaps {
		free, err := b.Bits()
		r := startGrid{secondsOf(b.Duration), b.StartsAt.UnixMilli(), secondsOf(b.StartInterval) * 1000, int64(b.SlotCount), bits{free}}
		if err != nil || r.Length <= 0 || r.Step <= 0 || r.Count <= 0 || r.Count > min(math.MaxUint32, math.MaxInt64/4/r.Step) || b.StartsAt.IsZero() ||
			slices.ContainsFunc(found, func(other startGrid) bool { return other.Length == r.Length }) {
			return nil, 0
		}
		found = append(found, r)
		if !free.IsEmpty() {
			first = min(first, r.start(int64(free.Minimum())))
		}
	}
	var firstDate string
	if first != math.MaxInt64 {
		firstDate = time.UnixMilli(first).In(zone).Format(time.DateOnly)
	}
	if firstDate != hint.NextAvailableDate {
		return nil, 0
	}
	if hint.ValidUntil.IsZero() {
		return found, hint.GeneratedAt.Add(usualHintLife).UnixMilli()
	}
	return found, hint.ValidUntil.UnixMilli()
}

func (r *startGrid) start(i int64) int64 { return r.Origin + i*r.Step }

// before counts the starts that lie before an instant.
func (r *startGrid) before(t int64) int64 {
	if t <= r.Origin {
		return 0
	}
	return min((t-r.Origin-1)/r.Step+1, r.Count)
}

// wish is a time preference: the starts from one millisecond through another,
// or only the first of them.
type wish struct {
	from, through int64
	moment        bool
}

const never = math.MaxInt64 / 2

// wishesOf returns the preferences by their first instant.
func wishesOf(preferences []usp.TimePreference) (wishes []wish, err error) {
	for _, p := range preferences {
		switch {
		case p.At.IsZero() == p.Start.IsZero() || !p.At.IsZero() && !p.End.IsZero():
			return nil, usp.Errorf(usp.ValidationError, "Each of desired_service_time_ranges must have at, or start, or start and end.")
		case !p.At.IsZero():
			wishes = append(wishes, wish{p.At.UnixMilli(), never, true})
		case p.End.IsZero():
			wishes = append(wishes, wish{p.Start.UnixMilli(), never, false})
		default:
			wishes = append(wishes, wish{p.Start.UnixMilli(), p.End.UnixMilli(), false})
		}
	}
	slices.SortFunc(wishes, func(a, b wish) int { return cmp.Compare(a.from, b.from) })
	return wishes, nil
}

// fit is how well one startGrid suits a buyer. The zero fit is neutral.
type fit struct {
	known                              bool
	score, coverage, density, soonness float64
}

func (f fit) compare(other fit) int {
	return cmp.Or(cmp.Compare(f.score, other.score), cmp.Compare(f.density, other.density))
}

// fit is unknown if the buyer wants none of the startGrid's starts.
func (r *startGrid) fit(wishes []wish, preferSooner bool, now int64) fit {
	f := fit{known: true, density: float64(r.Free.GetCardinality()) / float64(r.Count)}
	soonness := func(first, anchor int64) float64 {
		return max(0, 1-float64(max(0, r.start(first)-anchor))/float64(horizon.Milliseconds()))
	}
	if len(wishes) == 0 {
		if !r.Free.IsEmpty() {
			f.soonness = soonness(int64(r.Free.Minimum()), now)
		}
		f.score = f.density
		if preferSooner {
			f.score = f.soonness
		}
		return f
	}
	var wanted, open, counted int64
	for _, w := range wishes {
		lo, hi := r.before(w.from), r.before(w.through+1)
		if w.moment {
			hi = min(hi, lo+1)
		}
		lo = max(lo, counted)
		if lo >= hi {
			continue
		}
		earlier := uint64(0)
		if lo > 0 {
			earlier = r.Free.Rank(uint32(lo - 1))
		}
		here := int64(r.Free.Rank(uint32(hi-1)) - earlier)
		if first, err := r.Free.Select(uint32(earlier)); err == nil && open == 0 && here > 0 {
			f.soonness = soonness(int64(first), wishes[0].from)
		}
		wanted, open, counted = wanted+hi-lo, open+here, hi
	}
	if wanted == 0 {
		return fit{}
	}
	f.coverage = float64(open) / float64(wanted)
	f.score = f.coverage
	if preferSooner {
		f.score *= f.soonness
	}
	return f
}
