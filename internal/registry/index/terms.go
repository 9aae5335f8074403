package index

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/usp"
)

const longestWord = 40

// words splits texts here, and not in the database, so that both find the same.
// In scripts without spaces, each character is a word.
func words(texts ...string) []string {
	var spaced strings.Builder
	for _, r := range fold.Text(strings.Join(texts, " ")) {
		switch {
		case r == '\'' || r == '’':
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark):
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	found := strings.Fields(spaced.String())
	for i, word := range found {
		if len(word) > longestWord {
			found[i] = fmt.Sprintf("%.*s", longestWord, word)
		}
	}
	return set(found)
}

func set(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

var fillers = []string{"a", "an", "and", "at", "for", "in", "me", "near", "of", "the", "to", "with"}

// queryTerms lets "hair" and "haircuts" both find "haircut".
func queryTerms(query string) (terms []Term) {
	all := words(query)
	if telling := slices.DeleteFunc(slices.Clone(all), func(word string) bool { return slices.Contains(fillers, word) }); len(telling) > 0 {
		all = telling
	}
	for _, word := range all {
		length := utf8.RuneCountInString(word)
		switch {
		case length > 3 && strings.HasSuffix(word, "sses"):
			word = strings.TrimSuffix(word, "es")
		case length > 3 && !strings.HasSuffix(word, "ss"):
			word = strings.TrimSuffix(word, "s")
		}
		terms = append(terms, Term{Text: word, Prefix: length > 2})
	}
	return terms
}

// facet is the term for a value that must match exactly. No word begins as it
// does, and a clash between two costs only a second look.
func facet(name, value string) string {
	h := fnv.New64a()
	h.Write([]byte(name + "\n" + value))
	return "_" + strconv.FormatUint(h.Sum64(), 36)
}

func facets(name string, values ...string) (group []Term) {
	for _, value := range values {
		group = append(group, Term{Text: facet(name, value)})
	}
	return group
}

// grids are the numbers of cells round the equator, finest first: from about 5 km to the whole globe.
var grids = []int{8192, 2048, 512, 128, 32, 8, 1}

func gridLine(degrees float64, grid int) int { return int(math.Floor(degrees / 360 * float64(grid))) }

func cell(grid, row, column int) string {
	return strconv.Itoa(grid) + " " + strconv.Itoa(row) + " " + strconv.Itoa((column%grid+grid)%grid)
}

// cellsOf returns the cell that a point lies in, on each grid.
func cellsOf(at usp.Coordinates) (cells []string) {
	for _, grid := range grids {
		cells = append(cells, cell(grid, gridLine(at.Lat+90, grid), gridLine(at.Lng+180, grid)))
	}
	return cells
}

// cellsAround returns a few cells that cover a circle, across the date line and the poles too.
func cellsAround(centre usp.Coordinates, km float64) (cells []string) {
	// A degree is a little longer than this, which leaves room for rounding.
	const mostCells, kmPerDegree, radians = 36, 111.0, math.Pi / 180
	north, east := min(km/kmPerDegree+1e-9, 180), 180.0
	if math.Abs(centre.Lat)+north < 90 {
		east = math.Asin(min(1, math.Sin(north*radians)/math.Cos(centre.Lat*radians))) / radians
	}
	for _, grid := range grids {
		top, bottom := gridLine(min(centre.Lat+90+north, 180), grid), gridLine(max(centre.Lat+90-north, 0), grid)
		left := gridLine(centre.Lng+180-east, grid)
		right := min(gridLine(centre.Lng+180+east, grid), left+grid-1)
		if (top-bottom+1)*(right-left+1) > mostCells {
			continue
		}
		for row := bottom; row <= top; row++ {
			for column := left; column <= right; column++ {
				cells = append(cells, cell(grid, row, column))
			}
		}
		break
	}
	return cells
}
