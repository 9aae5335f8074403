package locale

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

// T writes a sentence in the reader's language, as fmt.Sprintf would. The format must be a literal.
func (l Locale) T(format string, args ...any) string {
	return fill(cmp.Or(l.file().Sentences[format], format), args)
}

// N is T for a sentence that depends on a number. The number is its first argument, so
// a form that leaves it out names the others by their place, as in %[2]s.
func (l Locale) N(n int, one, many string, args ...any) string {
	f, format := l.file(), many
	if forms := f.Counted[many]; forms != nil {
		format = cmp.Or(forms[formNames[plural.Cardinal.MatchPlural(language.Make(f.tag), n, 0, 0, 0, 0)]], forms["other"])
	} else if n == 1 {
		format = one
	}
	return fill(format, append([]any{n}, args...))
}

var formNames = map[plural.Form]string{plural.Zero: "zero", plural.One: "one", plural.Two: "two", plural.Few: "few", plural.Many: "many"}

// Refusal puts a refusal that has this format into a guest's words. It is empty if the refusal is not for guests.
func (l Locale) Refusal(format string, args ...any) string {
	return fill(l.file().Refusals[format], args)
}

// fill lets a sentence do without some of its arguments.
func fill(format string, args []any) string {
	if len(args) == 0 {
		return format
	}
	// After an explicit index, which here writes nothing, fmt does not report the arguments that are left.
	text := fmt.Sprintf(format+"%.0[1]T", args...)
	// A sentence that ends in "p.m." or "& Co." takes no second stop.
	for _, arg := range args {
		if word, isText := arg.(string); isText && strings.HasSuffix(word, ".") {
			text = strings.ReplaceAll(text, word+".", word)
		}
	}
	return text
}
