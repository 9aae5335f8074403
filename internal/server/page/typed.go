package page

import (
	"bytes"
	"cmp"
	"compress/flate"
	"crypto/rand"
	"encoding/base64"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
)

// What a visitor has typed waits in their own cookies until they have booked, so
// that it fills the next form, and is in no address and not on the server.
const (
	typedCookie = "pencil_typed"
	typedLife   = time.Hour
	// A cookie holds about 4 KB, and the longest notes need two.
	typedCookies, typedCookieSize = 2, 3600
)

func isTypedField(name string) bool {
	return isReplyField(name) || slices.Contains([]string{"name", "email", "phone", "for", "notes", "address", "postal_code", "country", rememberField}, name)
}

// loadTyped fills the fields that the request lacks with what was typed earlier.
func (v *visit) loadTyped() {
	const longest = 256 << 10
	var packed strings.Builder
	for i := range typedCookies {
		packed.WriteString(v.Cookie(typedCookie + strconv.Itoa(i)))
	}
	text, err := io.ReadAll(io.LimitReader(flate.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed.String()))), longest))
	if err != nil {
		return
	}
	for field := range strings.SplitSeq(string(text), "\x00") {
		if name, value, _ := strings.Cut(field, "="); isTypedField(name) && !v.Form.Has(name) {
			v.Form.Set(name, value)
		}
	}
}

// saveTyped keeps what the form has, beside what was typed on other screens.
// If the cookies cannot hold it all, they go without the longest texts.
func (v *visit) saveTyped() {
	const mostFields = 2 * host.MaxQuestions
	v.loadTyped()
	var fields []string
	for name := range v.Form {
		if isTypedField(name) && v.Text(name) != "" {
			fields = append(fields, name+"="+v.Text(name))
		}
	}
	slices.SortFunc(fields, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) })
	for n := min(len(fields), mostFields); n >= 0; n-- {
		if text := pack(strings.Join(fields[:n], "\x00")); len(text) <= typedCookies*typedCookieSize {
			v.setTyped(text)
			return
		}
	}
}

func pack(text string) string {
	// Neither this level nor a write to memory can fail.
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.BestCompression)
	_, _ = io.WriteString(packer, text)
	_ = packer.Close()
	return base64.RawURLEncoding.EncodeToString(packed.Bytes())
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
