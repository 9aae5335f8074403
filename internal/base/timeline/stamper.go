package timeline

import "time"

// Stamper writes instants in RFC 3339, in a zone, many times faster than
// time.Time does when they fall on the same day as the one before.
type Stamper struct {
	location *time.Location
	// valid is the part of a local day over which date and offset stay the same,
	// and midnight is when that day began by that offset.
	valid    Span
	midnight Instant
	text     [len("2006-01-02T15:04:05-07:00")]byte
	length   int
}

// NewStamper returns a Stamper for a zone.
func NewStamper(location *time.Location) Stamper { return Stamper{location: location} }

// Append writes an instant of the years 0 to 9999.
func (s *Stamper) Append(out []byte, i Instant) []byte {
	if !s.valid.Contains(i) {
		s.moveTo(i)
	}
	out = append(out, s.text[:s.length]...)
	clock, seconds := out[len(out)-s.length+len("2006-01-02T"):][:8], uint32(i-s.midnight)
	hour, minute, second := byte(seconds/3600), byte(seconds/60%60), byte(seconds%60)
	clock[0], clock[1] = '0'+hour/10, '0'+hour%10
	clock[3], clock[4] = '0'+minute/10, '0'+minute%10
	clock[6], clock[7] = '0'+second/10, '0'+second%10
	return out
}

func (s *Stamper) moveTo(i Instant) {
	t := i.In(s.location)
	s.length = copy(s.text[:], t.AppendFormat(s.text[:0], time.RFC3339))
	hour, minute, second := t.Clock()
	s.midnight = i - Instant(hour*3600+minute*60+second)
	s.valid = Span{s.midnight, s.midnight + secondsPerDay}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		s.valid.Start = max(s.valid.Start, Of(start))
	}
	if !end.IsZero() {
		s.valid.End = min(s.valid.End, Of(end))
	}
}
