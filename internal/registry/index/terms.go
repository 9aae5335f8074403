package index

import (
	"hash/fnv"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/text/words"
	"github.com/pencil-scheduling/pencil/usp"
)

func set(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// termsOf returns what the database looks for, to answer one word of a query.
func termsOf(word words.Wanted) (group []Term) {
	if word.Start != "" {
		group = append(group, Term{Text: word.Start, Prefix: true})
	}
	for _, key := range slices.Concat(word.Forms, word.Meanings) {
		if word.Start == "" || !strings.HasPrefix(key, word.Start) {
			group = append(group, Term{Text: key})
		}
	}
	return group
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
