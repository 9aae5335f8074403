package host

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

const maxParts = 8

// Part is a stretch of a booking of the usual length, counted from its start.
type Part struct{ From, To time.Duration }

// AppendParts appends the parts of a slot in which a need's resource is taken and must be open.
// One that touches the end of the usual length runs to the end of any other.
func (s *Service) AppendParts(parts []timeline.Span, during []Part, slot timeline.Span) []timeline.Span {
	if len(during) == 0 {
		return append(parts, slot)
	}
	for _, part := range during {
		span := timeline.Span{Start: slot.Start.Add(part.From), End: min(slot.Start.Add(part.To), slot.End)}
		if part.To == s.Length.Default {
			span.End = slot.End
		}
		parts = append(parts, span)
	}
	return parts
}

// Buffered gives a part of a slot the buffers of those of the slot's ends that it touches.
func (s *Service) Buffered(part, slot timeline.Span) timeline.Span {
	if part.Start == slot.Start {
		part.Start = part.Start.Add(-s.BufferBefore)
	}
	if part.End == slot.End {
		part.End = part.End.Add(s.BufferAfter)
	}
	return part
}

// LastPart is when the last of the parts begins. A booking must last longer than that.
func (s *Service) LastPart() (last time.Duration) {
	for _, need := range s.Needs {
		for _, part := range need.During {
			last = max(last, part.From)
		}
	}
	return last
}

// Between returns what some parts, in any order, leave of a booking's length.
func Between(parts []Part, length time.Duration) (rest []Part) {
	var reached time.Duration
	for _, part := range slices.SortedFunc(slices.Values(parts), Part.compare) {
		if reached < part.From {
			rest = append(rest, Part{reached, part.From})
		}
		reached = max(reached, part.To)
	}
	if reached < length {
		rest = append(rest, Part{reached, length})
	}
	return rest
}

func (p Part) compare(other Part) int { return cmp.Compare(p.From, other.From) }

// PartsText writes parts as a need's "during" does.
func PartsText(parts []Part) (texts []string) {
	for _, part := range parts {
		texts = append(texts, fmt.Sprintf("%dm-%dm", part.From/time.Minute, part.To/time.Minute))
	}
	return texts
}

func (c *checker) parts(f *ServiceFile, s *Service) {
	for i := range min(len(f.Needs), len(s.Needs)) {
		texts, need := &f.Needs[i].During, &s.Needs[i]
		if len(*texts) > 0 && (s.Length.Open || s.Length.Overnight) {
			c.mistake(texts, "a booking that is open-ended or runs overnight takes its resources throughout")
			continue
		}
		need.During = c.during(texts, s)
		if len(need.During) == 1 && need.During[0] == (Part{To: s.Length.Default}) {
			need.During = nil
		}
	}
}

func (c *checker) during(texts *[]string, s *Service) (parts []Part) {
	for text := range each(c, texts, maxParts) {
		for _, item := range c.items(text, maxParts) {
			parts = append(parts, c.part(text, item, s))
		}
	}
	return c.inOrder(texts, parts)
}

// oneUnit matches the range 30-65m, whose unit is that of both ends.
var oneUnit = regexp.MustCompile(`^([\d.]+)( ?- ?| to )([\d.]+ ?([a-z]+))$`)

func (c *checker) part(at *string, text string, s *Service) Part {
	ends := through.Split(oneUnit.ReplaceAllString(plain(text), "${1}${4}-${3}"), 3)
	if len(ends) != 2 {
		c.mistake(at, "%s is not a part of the booking; write it like 0m-30m, counted from the start", quote(text))
		return Part{}
	}
	before := len(c.mistakes)
	part := Part{c.durationIn(at, ends[0], 0, 0, day), c.durationIn(at, ends[1], 0, 0, MaxLength)}
	switch {
	case len(c.mistakes) > before || s.Length.Default == 0:
	case part.To <= part.From:
		c.mistake(at, "%s does not end after it begins", quote(text))
	case part.To > s.Length.Default:
		c.mistake(at, "%s runs past the service's duration of %s", quote(text), timeline.FormatDuration(s.Length.Default))
	case part.From >= s.Shortest():
		c.mistake(at, "%s begins when the shortest booking, of %s, is over", quote(text), timeline.FormatDuration(s.Shortest()))
	default:
		return part
	}
	return Part{}
}

// inOrder sorts parts, and joins those that touch.
func (c *checker) inOrder(at *[]string, parts []Part) (joined []Part) {
	slices.SortFunc(parts, Part.compare)
	for _, part := range parts {
		switch last := len(joined) - 1; {
		case part == Part{}:
		case last < 0 || joined[last].To < part.From:
			joined = append(joined, part)
		case joined[last].To == part.From:
			joined[last].To = part.To
		default:
			c.mistake(at, "two of these overlap, from %s on", timeline.FormatDuration(part.From))
		}
	}
	if len(joined) > maxParts {
		c.mistake(at, "this may have at most %d parts", maxParts)
	}
	return joined
}
