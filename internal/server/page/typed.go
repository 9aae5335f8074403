package page

import (
	"bytes"
	"compress/flate"
	"crypto/rand"
	"encoding/base64"
	"io"
	"strconv"
	"strings"
	"time"
)

// What a visitor has typed waits in their own cookies until they have booked, so
// that it fills the next form, and is in no address and not on the server.
const (
	typedCookie = "pencil_typed"
	typedLife   = time.Hour
	// A cookie holds about 4 KB, and the longest notes need two.
	typedCookies, typedCookieSize = 2, 3600
)

var typedFields = []string{"name", "email", "phone", "notes", "address", "postal_code", "country"}

// loadTyped fills the fields that the request lacks with what was typed earlier.
func (v *visit) loadTyped() {
	const longest = 64 << 10
	var packed strings.Builder
	for i := range typedCookies {
		packed.WriteString(v.Cookie(typedCookie + strconv.Itoa(i)))
	}
	text, err := io.ReadAll(io.LimitReader(flate.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed.String()))), longest))
	values := strings.Split(string(text), "\x00")
	if err != nil || len(values) != len(typedFields) {
		return
	}
	for i, name := range typedFields {
		if !v.Form.Has(name) && values[i] != "" {
			v.Form.Set(name, values[i])
		}
	}
}

// saveTyped keeps what the form has, beside what was typed on other screens.
func (v *visit) saveTyped() {
	v.loadTyped()
	var values []string
	for _, name := range typedFields {
		values = append(values, v.Text(name))
	}
	// Neither this level nor a write to memory can fail.
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestCompression)
	_, _ = io.WriteString(packer, strings.Join(values, "\x00"))
	_ = packer.Close()
	// Only fields beyond their own limits are too long.
	if text := base64.RawURLEncoding.EncodeToString(packed.Bytes()); len(text) <= typedCookies*typedCookieSize {
		v.setTyped(text)
	}
}

// clearTyped leaves a new, meaningless value. A browser drops the pages that it has
// kept for Back when a cookie changes, and so does not show the form again.
func (v *visit) clearTyped() { v.setTyped(rand.Text()) }

func (v *visit) setTyped(text string) {
	for i := range typedCookies {
		name, part := typedCookie+strconv.Itoa(i), text[:min(len(text), typedCookieSize)]
		if part == "" {
			v.DeleteCookie(name)
		} else {
			v.SetCookie(name, part, typedLife)
		}
		text = text[len(part):]
	}
}
