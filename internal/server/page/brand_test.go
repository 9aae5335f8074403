package page

import (
	"math"
	"regexp"
	"strconv"
	"testing"

	"github.com/lucasb-eyer/go-colorful"
)

// ratio is WCAG's own formula, on the colours as a style sheet has them.
func ratio(a, b string) float64 {
	luminance := func(hex string) (sum float64) {
		if len(hex) == len("#fff") {
			hex += hex[1:]
		}
		for i, weight := range []float64{.2126, .7152, .0722} {
			value, _ := strconv.ParseUint(hex[1+2*i:3+2*i], 16, 8)
			if part := float64(value) / 255; part <= .04045 {
				sum += weight * part / 12.92
			} else {
				sum += weight * math.Pow((part+.055)/1.055, 2.4)
			}
		}
		return sum + .05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestAnyColourGivesReadableContrast(t *testing.T) {
	variable := regexp.MustCompile(`--([a-z-]+): ?(?:light-dark\((#\w+), ?(#\w+)\)|(#\w+))`)
	colours := map[string][2]string{}
	read := func(css string) {
		for _, m := range variable.FindAllStringSubmatch(css, -1) {
			colours[m[1]] = [2]string{m[2] + m[4], m[3] + m[4]}
		}
	}
	read(styleSource)
	const steps = 8
	for i := range steps * steps * steps {
		brand := colorful.Color{R: float64(i%steps) / (steps - 1), G: float64(i/steps%steps) / (steps - 1), B: float64(i/steps/steps) / (steps - 1)}
		read(theme(brand))
		for _, pair := range [][2]string{
			{"accent", "paper"}, {"accent", "card"}, {"accent", "wash"}, {"accent", "accent-wash"}, {"muted", "accent-wash"},
			{"on-accent", "accent"}, {"on-fill", "fill"}, {"on-brand", "brand"},
		} {
			for scheme := range 2 {
				if got := ratio(colours[pair[0]][scheme], colours[pair[1]][scheme]); got < 4.5 {
					t.Fatalf("with %s, %s on %s has a contrast of %.2f in scheme %d", brand.Hex(), pair[0], pair[1], got, scheme)
				}
			}
		}
	}
}
