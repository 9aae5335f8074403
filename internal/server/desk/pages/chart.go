package pages

import (
	"strconv"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/numbers"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// chart is a stacked bar for each part of a period. Its places are percentages of the
// picture and are written as attributes, so it fills any width while its text keeps its size.
type chart struct {
	bars         []chartBar
	lines, dates []chartLabel
}

type chartBar struct {
	x, width float64
	words    string
	// pieces are from the bottom up.
	pieces []chartPiece
}

type chartPiece struct {
	class     string
	y, height float64
}

type chartLabel struct {
	at   float64
	text string
}

func percentAttribute(n float64) string { return strconv.FormatFloat(n, 'f', 2, 64) + "%" }

func (v *visit) chartOf(n deskapi.Numbers) (c chart) {
	// So many dates fit under the bars on a phone.
	const mostDates = 4
	var tallest int
	for _, part := range n.Parts {
		tallest = max(tallest, part.Bookings+part.CancelledLate)
	}
	step := gridStep(tallest)
	top := max(1, (tallest+step-1)/step) * step
	heightOf := func(count int) float64 { return 100 * float64(count) / float64(top) }
	for count := 0; count <= top; count += step {
		c.lines = append(c.lines, chartLabel{100 - heightOf(count), strconv.Itoa(count)})
	}
	room, every := 100/float64(len(n.Parts)), (len(n.Parts)+mostDates-1)/mostDates
	for i, part := range n.Parts {
		middle, width := room*(float64(i)+0.5), min(0.72*room, 12)
		bar := chartBar{x: middle - width/2, width: width, words: v.partWords(n.Step, part) + ": " + web.Dotted(countsWords(part.Counts)...)}
		var below int
		stack := func(class string, count int) {
			if count > 0 {
				below += count
				bar.pieces = append(bar.pieces, chartPiece{class, 100 - heightOf(below), heightOf(count)})
			}
		}
		stack("kept", part.Bookings-part.NoShows)
		stack("missed", part.NoShows)
		stack("late", part.CancelledLate)
		c.bars = append(c.bars, bar)
		if i%every == 0 {
			c.dates = append(c.dates, chartLabel{middle, v.partLabel(n.Step, part)})
		}
	}
	return c
}

// gridStep is a round number, of which at most four reach the tallest bar.
func gridStep(tallest int) int {
	for magnitude := 1; ; magnitude *= 10 {
		for _, round := range []int{1, 2, 5} {
			if 4*round*magnitude >= tallest {
				return round * magnitude
			}
		}
	}
}

func (v *visit) partLabel(step numbers.Step, part deskapi.PartNumbers) string {
	if step == numbers.Month {
		return v.Date(countedDate(part.From), locale.ShortMonth) + " " + part.From[:len("2006")]
	}
	return v.Date(countedDate(part.From), locale.DayShortMonth)
}
