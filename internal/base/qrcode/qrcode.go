// Package qrcode draws QR codes for pages.
package qrcode

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/png"

	"github.com/boombuler/barcode/qr"
)

// margin is the white border that scanners need, in squares.
const margin = 4

// DataURL returns the address of a PNG of the code for some text. Each of its squares is so many pixels wide.
func DataURL(text string, square int) (string, error) {
	code, err := qr.Encode(text, qr.M, qr.Auto)
	if err != nil {
		return "", err
	}
	side := (code.Bounds().Dx() + 2*margin) * square
	sheet := image.NewPaletted(image.Rect(0, 0, side, side), color.Palette{color.White, color.Black})
	for y := range code.Bounds().Dy() {
		for x := range code.Bounds().Dx() {
			corner := image.Pt(x+margin, y+margin).Mul(square)
			fill(sheet, image.Rect(0, 0, square, square).Add(corner), code.At(x, y))
		}
	}
	var file bytes.Buffer
	err = png.Encode(&file, sheet)
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()), err
}

// fill looks the colour up once, where draw.Draw would for every pixel.
func fill(sheet *image.Paletted, area image.Rectangle, colour color.Color) {
	index := uint8(sheet.Palette.Index(colour))
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			sheet.SetColorIndex(x, y, index)
		}
	}
}
