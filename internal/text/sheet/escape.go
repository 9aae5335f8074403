package sheet

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape puts an apostrophe wherever a spreadsheet would begin to calculate: at the
// start of a cell; or after a semicolon, tab or line break, where one that does
// not split at commas begins a new cell in spite of the quotes.
func Escape(cell string) string {
	var text strings.Builder
	for rest := cell; rest != ""; {
		part := rest
		if end := strings.IndexAny(rest, ";\t\r\n"); end >= 0 {
			part = rest[:end+1]
		}
		sign, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(part, func(r rune) bool { return r == '\f' || r == '"' || unicode.Is(unicode.Z, r) }))
		if strings.ContainsRune("=+-@＝＋－＠", sign) {
			text.WriteByte('\'')
		}
		text.WriteString(part)
		rest = rest[len(part):]
	}
	return text.String()
}

var escaped = regexp.MustCompile(`(^|[;\t\r\n])'([\f"\pZ]*[=+@＝＋－＠-])`)

// unescape undoes Escape, and the ="0123" by which some reports keep a spreadsheet from dropping a zero.
func unescape(cell string) string {
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		return cell[2 : len(cell)-1]
	}
	if !strings.Contains(cell, "'") {
		return cell
	}
	return escaped.ReplaceAllString(cell, "$1$2")
}
