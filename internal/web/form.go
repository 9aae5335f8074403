package web

import (
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Form returns the fields that a request posted, as valid text whose lines end in LF.
// Those that a Show button sets have its values.
func Form(r *http.Request) url.Values {
	_ = r.ParseForm() // A field that cannot be read is absent, and is reported as such.
	applyShow(r)
	for _, values := range r.PostForm {
		for i, value := range values {
			values[i] = strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\r\n", "\n")
		}
	}
	return r.PostForm
}

// Sentence makes an error's text fit to stand alone on a page.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	text = strings.TrimSuffix(text, ".")
	// An address or an id keeps its spelling.
	if word, _, _ := strings.Cut(text, " "); strings.ContainsAny(word, "/.@_") {
		return text + "."
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}
