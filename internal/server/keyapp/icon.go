package keyapp

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
)

// An icon is the pencil of the top bar, as a manifest lists it.
type icon struct {
	Path    string `json:"src"`
	Sizes   string `json:"sizes"`
	Type    string `json:"type"`
	Purpose string `json:"purpose"`
	size    int
}

// A phone cuts a maskable icon to its own shape, and takes only the outline of a monochrome one.
const maskable, monochrome = "maskable", "monochrome"

func newIcon(path string, size int, purpose string) icon {
	return icon{path, fmt.Sprintf("%dx%[1]d", size), "image/png", purpose, size}
}

// A point is in a square from -1 to 1.
type point struct{ x, y float64 }

// The pencil's outline and the hole at its tip. Each is convex, and runs clockwise.
var (
	pencilBody = []point{{-1, 1}, {-0.84, 0.32}, {0.47, -1}, {1, -0.47}, {-0.32, 0.84}}
	pencilTip  = []point{{-0.74, 0.74}, {-0.66, 0.42}, {-0.42, 0.66}}
)

func (p point) within(outline []point) bool {
	for i, from := range outline {
		to := outline[(i+1)%len(outline)]
		if (to.x-from.x)*(p.y-from.y) < (to.y-from.y)*(p.x-from.x) {
			return false
		}
	}
	return true
}

func (i icon) colorAt(p point) color.RGBA {
	// The pencil stays inside the circle that every mask leaves.
	scale := 0.52
	if i.Purpose == monochrome {
		scale = 0.9
	}
	const corner = 0.44
	beyondCorner := math.Hypot(max(math.Abs(p.x)-1+corner, 0), max(math.Abs(p.y)-1+corner, 0)) > corner
	switch onPencil := (point{p.x / scale, p.y / scale}); {
	case onPencil.within(pencilBody) && !onPencil.within(pencilTip):
		return color.RGBA{0xff, 0xff, 0xff, 0xff}
	case i.Purpose == monochrome || beyondCorner && i.Purpose != maskable:
		return color.RGBA{}
	}
	return color.RGBA{0x2a, 0x58, 0x85, 0xff}
}

// pixel averages a grid of samples, which smooths the edges.
func (i icon) pixel(x, y int) color.RGBA {
	const grid = 3
	place := func(pixel, sample int) float64 { return (float64(pixel*grid+sample)+0.5)/float64(i.size*grid)*2 - 1 }
	var r, g, b, a int
	for n := range grid * grid {
		c := i.colorAt(point{place(x, n%grid), place(y, n/grid)})
		r, g, b, a = r+int(c.R), g+int(c.G), b+int(c.B), a+int(c.A)
	}
	mean := func(sum int) uint8 { return uint8(sum / (grid * grid)) }
	return color.RGBA{mean(r), mean(g), mean(b), mean(a)}
}

func (i icon) draw() ([]byte, error) {
	picture := image.NewRGBA(image.Rect(0, 0, i.size, i.size))
	for y := range i.size {
		for x := range i.size {
			picture.SetRGBA(x, y, i.pixel(x, y))
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	return file.Bytes(), err
}
