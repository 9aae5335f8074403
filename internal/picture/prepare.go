package picture

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	_ "image/gif" // For image.Decode.
	"image/jpeg"
	"image/png"
	"io"

	_ "golang.org/x/image/webp" // For image.Decode.

	"github.com/pencil-scheduling/pencil/schcp"
)

// MaxBytes is the most that an uploaded file may have.
const MaxBytes = 20 << 20

// Types are the media types that are taken, as a file field lists them.
// Given these, an iPhone sends its HEIC photos as JPEG.
const Types = "image/jpeg,image/png,image/webp,image/gif"

// TooLarge says why a file of more than MaxBytes is refused.
var TooLarge = fmt.Sprintf("this file is larger than %d MB; save the picture at a smaller size", MaxBytes>>20)

// Use is what a picture is for, which decides its size.
type Use string

// The uses.
const (
	Logo    Use = "logo"
	Cover   Use = "cover"
	Service Use = "service"
	Staff   Use = "staff"
)

// longestSides are in pixels.
var longestSides = map[Use]int{Logo: 400, Staff: 400, Service: 800, Cover: 1600}

// upload is a file whose header has been checked.
type upload struct {
	data []byte
	// format is as image.Decode names it.
	format string
}

func refuse(format string, args ...any) error {
	return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, format, args...)
}

var errDamaged = refuse("this picture is damaged, or animated in a way that cannot be read; save it again as a JPEG or PNG")

// readUpload decodes no more than the header, so that a refusal is quick.
func readUpload(file io.Reader) (upload, error) {
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return upload{}, refuse("the file did not arrive whole; send it again")
	}
	if len(data) > MaxBytes {
		return upload{}, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonTooLarge, "%s", TooLarge)
	}
	header, format, err := image.DecodeConfig(bytes.NewReader(data))
	if format == "" {
		return upload{}, whyNotTaken(data)
	}
	if err != nil || header.Width < 1 || header.Height < 1 {
		return upload{}, errDamaged
	}
	if most := mostMegapixels(format); int64(header.Width)*int64(header.Height) > most*1e6 {
		return upload{}, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonTooLarge,
			"this picture has %d × %d pixels, and the most is %d million; save it at a smaller size", header.Width, header.Height, most)
	}
	return upload{data, format}, nil
}

// mostMegapixels admits a phone's largest photos. The other formats take several times the memory for each pixel.
func mostMegapixels(format string) int64 {
	if format == "jpeg" {
		return 52
	}
	return 25
}

// whyNotTaken knows the two other formats that people often have.
func whyNotTaken(data []byte) error {
	start := data[:min(len(data), 1024)]
	switch {
	case len(data) == 0:
		return refuse("this file is empty")
	case bytes.Contains(start, []byte("<svg")):
		return refuse("an SVG is not taken, since it can hold a script; export it as a PNG")
	case bytes.Contains(start, []byte("ftyphei")), bytes.Contains(start, []byte("ftypmif1")):
		return refuse("a HEIC photo cannot be read; export it as a JPEG, or choose it from Photos on the iPhone itself, which converts it")
	}
	return refuse("this is not a JPEG, PNG, WebP or GIF picture")
}

// prepare draws the picture anew, so that nothing of the file but its pixels is kept.
func (u upload) prepare(longestSide int) (Picture, error) {
	decoded, _, err := image.Decode(bytes.NewReader(u.data))
	if err != nil || decoded.Bounds().Empty() {
		return Picture{}, errDamaged
	}
	drawn := redraw(decoded, u.orientation(), longestSide)
	var out bytes.Buffer
	extension := "png"
	if drawn.Opaque() {
		extension = "jpg"
		err = jpeg.Encode(&out, drawn, &jpeg.Options{Quality: 85})
	} else {
		err = png.Encode(&out, drawn)
	}
	if err != nil {
		return Picture{}, fmt.Errorf("encode a picture: %w", err)
	}
	sum := sha256.Sum256(out.Bytes())
	return Picture{Name: fmt.Sprintf("%x.%s", sum[:16], extension), Data: out.Bytes()}, nil
}
