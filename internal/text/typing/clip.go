package typing

import (
	"strings"
	"unicode"
)

// Clip keeps another party's text to one visible line, so that it cannot add
// lines of its own to what quotes it. Beyond most characters, it ends in an ellipsis.
func Clip(text string, most int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > most {
		return string(line[:most-1]) + "…"
	}
	return string(line)
}
