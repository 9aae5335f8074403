package pages

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
)

// The host file says when a resource is taken. An owner thinks of when it is free, which is the rest.

func hasGaps(s *host.Service) bool {
	return slices.ContainsFunc(s.Needs, func(n host.Need) bool { return len(n.During) > 0 })
}

func gapsOf(s *host.Service, need host.Need) []host.Part {
	if len(need.During) == 0 {
		return nil
	}
	return host.Between(need.During, s.Length.Default)
}

func minutes(d time.Duration) string { return fmt.Sprintf("%dm", d/time.Minute) }

// needName says who or what meets a need: "Rose or Ana".
func needName(need host.Need) string {
	const mostNamed = 3
	if kinds := host.TypesOf(need.AnyOf); len(need.AnyOf) > mostNamed && len(kinds) == 1 {
		return typeWords[kinds[0]].one
	}
	var all []string
	for _, r := range need.AnyOf {
		all = append(all, r.Name)
	}
	return strings.Join(all, " or ")
}

func gapsSummary(form serviceForm) string {
	var all []string
	for _, need := range form.known.Needs {
		for _, gap := range gapsOf(form.known, need) {
			all = append(all, fmt.Sprintf("%s is free from %s to %s.", needName(need), minutes(gap.From), minutes(gap.To)))
		}
	}
	return strings.Join(all, " ")
}

// gapsFit checks the length that was typed against the gaps that the service has.
func (form serviceForm) gapsFit() error {
	length, ok := host.ParseDuration(form.file.Duration.Default)
	if ok && form.known != nil && hasGaps(form.known) && length <= form.known.LastPart() {
		return fmt.Errorf("a gap lasts until %s; shorten that first, under “Gaps”", minutes(form.known.LastPart()))
	}
	return nil
}

// gapRow is one gap as typed, in a booking of some length.
type gapRow struct {
	from, to string
	length   time.Duration
}

func (g *gapRow) blank() bool { return g.from == "" && g.to == "" }

// offset reads one end of the gap. A bare number is in minutes, as the form says.
func (g *gapRow) offset(text string, otherwise time.Duration) (time.Duration, error) {
	if text == "" {
		return otherwise, nil
	}
	d, ok := host.ParseDuration(text)
	if !ok {
		d, ok = host.ParseDuration(text + "m")
	}
	switch {
	case !ok || d%time.Minute != 0:
		return 0, errors.New("write the minutes since the start, such as 30m")
	case d > g.length:
		return 0, fmt.Errorf("it is over after %s", minutes(g.length))
	}
	return d, nil
}

func (g *gapRow) part() (gap host.Part, fromErr, toErr error) {
	gap.From, fromErr = g.offset(g.from, 0)
	gap.To, toErr = g.offset(g.to, g.length)
	if fromErr == nil && toErr == nil && gap.To <= gap.From {
		toErr = errors.New("a gap must end after it begins")
	}
	return gap, fromErr, toErr
}

// gapsForm is the gaps of one need, and a spare row.
type gapsForm []*gapRow

func newGapsForm(s *host.Service, need host.Need) (rows gapsForm) {
	for _, gap := range gapsOf(s, need) {
		rows = append(rows, &gapRow{minutes(gap.From), minutes(gap.To), s.Length.Default})
	}
	return append(rows, &gapRow{length: s.Length.Default})
}

func (rows gapsForm) gaps() (gaps []host.Part) {
	for _, row := range rows {
		if gap, fromErr, toErr := row.part(); !row.blank() && fromErr == nil && toErr == nil {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func (rows gapsForm) taken() []host.Part { return host.Between(rows.gaps(), rows[0].length) }

func (rows gapsForm) fields(name string, s *host.ServiceFile) (fields []field) {
	for i, row := range rows {
		prefix := fmt.Sprintf("%s-%d", name, i)
		fields = append(fields, field{name: prefix + "-from", label: "From", value: &row.from, check: func() error {
			_, err, _ := row.part()
			switch {
			case row.blank():
				return nil
			case hasOwnLengths(s):
				return errors.New("gaps need one length for everyone; first remove the lengths by person")
			case len(rows.taken()) == 0:
				return errors.New("this leaves none of the booking; to do without them, untick them in the service")
			}
			return err
		}}, field{name: prefix + "-to", label: "To", value: &row.to, check: func() error {
			if _, _, err := row.part(); !row.blank() {
				return err
			}
			return nil
		}})
	}
	return fields
}

func bindGaps(v *visit, form serviceForm) {
	s := form.file
	form.groups = []group{{about: "In a gap, another guest can book that person or room. Count in minutes from the start, up to " + minutes(form.known.Length.Default) +
		": from 30m to 65m, say. Empty both fields to remove a gap."}}
	var all []gapsForm
	for i, need := range form.known.Needs {
		rows := newGapsForm(form.known, need)
		all = append(all, rows)
		form.groups = append(form.groups, group{title: needName(need) + " is free", layout: "pair", fields: rows.fields("gap-"+strconv.Itoa(i), s)})
	}
	form.another = "Save and add another"
	form.finish = func() {
		for i, rows := range all {
			if len(rows.gaps()) > 0 {
				s.ListNeeds(v.Host.Definition)
				s.Needs[i].During = host.PartsText(rows.taken())
			} else if i < len(s.Needs) {
				s.Needs[i].During = nil
			}
		}
	}
}
