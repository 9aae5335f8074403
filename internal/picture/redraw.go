package picture

import (
	"bytes"
	"image"
	"math"

	"github.com/bep/imagemeta"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// orientation is what must be done to a picture for it to stand upright: first its
// rows become columns, and then it is mirrored.
type orientation struct{ transposed, mirroredX, mirroredY bool }

// exifOrientations lacks 1, which is upright.
var exifOrientations = map[uint16]orientation{
	2: {false, true, false}, 3: {false, true, true}, 4: {false, false, true},
	5: {true, false, false}, 6: {true, true, false}, 7: {true, true, true}, 8: {true, false, true},
}

var formatsWithEXIF = map[string]imagemeta.ImageFormat{"jpeg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP}

func (u upload) orientation() (found orientation) {
	format, hasEXIF := formatsWithEXIF[u.format]
	if !hasEXIF {
		return found
	}
	// A picture whose EXIF cannot be read stays as it is, as it does in a browser.
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(u.data), ImageFormat: format, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			number, _ := tag.Value.(uint16)
			found = exifOrientations[number]
			return imagemeta.ErrStopWalking
		},
	})
	return found
}

// redraw turns a picture upright and scales it down, never up. Transform does both in
// one pass and, unlike Scale, needs no buffer that grows with the original.
func redraw(original image.Image, o orientation, longestSide int) *image.RGBA {
	bounds := original.Bounds()
	// These give an upright point's x and y from the original's x and y, and 1.
	x, y := f64.Vec3{1, 0, -float64(bounds.Min.X)}, f64.Vec3{0, 1, -float64(bounds.Min.Y)}
	width, height := float64(bounds.Dx()), float64(bounds.Dy())
	if o.transposed {
		x, y = y, x
		width, height = height, width
	}
	scale := min(1, float64(longestSide)/max(width, height))
	newWidth, newHeight := max(1, math.Round(width*scale)), max(1, math.Round(height*scale))
	x, y = fit(x, width, newWidth, o.mirroredX), fit(y, height, newHeight, o.mirroredY)

	drawn := image.NewRGBA(image.Rect(0, 0, int(newWidth), int(newHeight)))
	draw.BiLinear.Transform(drawn, f64.Aff3{x[0], x[1], x[2], y[0], y[1], y[2]}, original, bounds, draw.Src, nil)
	return drawn
}

// fit scales one axis from its length to a new one.
func fit(axis f64.Vec3, length, newLength float64, mirrored bool) f64.Vec3 {
	factor, start := newLength/length, 0.0
	if mirrored {
		factor, start = -factor, newLength
	}
	return f64.Vec3{axis[0] * factor, axis[1] * factor, axis[2]*factor + start}
}
