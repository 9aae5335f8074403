package schcp

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
)

// format is a kind of string. Its pattern means the same in Go and in ECMA-262,
// so the schema publishes the very rule that Decode applies.
type format struct {
	pattern string
	// max is the default bound, in characters.
	max int
	// want completes "must be".
	want    string
	matches func(string) bool
	// prose marks what people type, in which payment data is looked for.
	prose bool
}

// Characters that could end a line of consent text or reorder it on the screen.
const (
	directionMarks = "\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
	notInLine      = `\x00-\x1f\x7f-\x9f` + directionMarks
	notInText      = `\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f` + "\u2028-\u202e\u2066-\u2069"

	hashPattern = `[A-Za-z0-9_-]{43}`
	hostPattern = `(?:[a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::[0-9]{1,5})?`
)

// Bounds on text, in characters, where a member states no other.
const (
	MaxLine = 200
	MaxText = 2000
)

var formats = map[string]format{
	"line":      repeated(`[^`+notInLine+`]+`, MaxLine, "one line of text, not empty, without control or direction characters").asProse(),
	"text":      repeated(`[^`+notInText+`]*`, MaxText, "text without control or direction-override characters").asProse(),
	"id":        repeated(`[^ `+notInLine+`]+`, MaxLine, "an id without spaces"),
	"token":     repeated(`[a-z0-9_.]+`, 64, "a lower-case word"),
	"jws":       repeated(`[A-Za-z0-9_.~-]+`, sig.MaxJWSSize, "a compact JWS"),
	"zone":      repeated(`[A-Za-z0-9_+/-]+`, 64, "an IANA time zone"),
	"hash":      patterned(hashPattern, 43, "a base64url SHA-256"),
	"host":      patterned(hostPattern, 260, "a host id: a lower-case domain, with its port if that is not the default"),
	"principal": prefixed(sig.ThumbprintURIPrefix, patterned(hashPattern, 43, "a principal: the thumbprint URI of a person's key")),
	"member":    patterned(sig.ThumbprintURIPrefix+hashPattern+`|`+hostPrincipalPrefix+hostPattern, 300, "a person's or a business's principal"),
	"url":       patterned(`https?://[^ #`+notInLine+`]+`, 2000, "an http or https URL"),
	"email":     patterned(`[^ @`+notInLine+`]+@[^ @`+notInLine+`]+`, 254, "an e-mail address"),
	"country":   patterned(`[A-Z]{2}`, 2, "a two-letter country code in capitals"),
	"currency":  patterned(`[A-Z]{3}`, 3, "an ISO 4217 currency code"),
	"decimal":   patterned(`(?:0|[1-9][0-9]*)(?:\.[0-9]+)?`, 20, "a decimal number in a string"),
	"retention": patterned(retentionPattern, 7, "a number of weeks or days, such as P30D"),
}

func patterned(pattern string, limit int, want string) format {
	pattern = `^(?:` + pattern + `)$`
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return format{pattern: pattern, max: limit, want: want, matches: func(s string) bool { return compiled().MatchString(s) }}
}

// repeated is for a pattern that repeats one class of characters. A table, drawn
// from the pattern, answers for ASCII many times faster than the pattern can.
func repeated(pattern string, limit int, want string) format {
	f := patterned(pattern, limit, want)
	slow := f.matches
	table := sync.OnceValue(func() *[256]bool {
		var allowed [256]bool
		for c := range rune(utf8.RuneSelf) {
			allowed[c] = slow(string(c))
		}
		return &allowed
	})
	f.matches = func(s string) bool {
		allowed := table()
		for i := range len(s) {
			if !allowed[s[i]] {
				return slow(s)
			}
		}
		return s != "" || slow(s)
	}
	return f
}

func prefixed(prefix string, rest format) format {
	matches := func(s string) bool {
		s, ok := strings.CutPrefix(s, prefix)
		return ok && rest.matches(s)
	}
	return format{pattern: "^" + prefix + rest.pattern[1:], max: len(prefix) + rest.max, want: rest.want, matches: matches}
}

func (f format) asProse() format {
	f.prose = true
	return f
}

func (f format) allows(s string) bool { return utf8.RuneCountInString(s) <= f.max && f.matches(s) }

// IsLine reports whether a text may be a name, a title or a label.
func IsLine(text string) bool { return formats["line"].allows(text) }

// IsText reports whether a text may be notes or a message.
func IsText(text string) bool { return formats["text"].allows(text) }

// IsURL reports whether a text is an http or https address, with or without a fragment.
func IsURL(text string) bool { return formats["url"].allows(strings.ReplaceAll(text, "#", "%23")) }

// printable makes a stranger's text short, and safe to quote in a refusal.
func printable(text string) string {
	var out []rune
	for _, r := range text {
		if len(out) == MaxLine {
			return string(out) + "…"
		}
		if !IsLine(string(r)) {
			r = utf8.RuneError
		}
		out = append(out, r)
	}
	return string(out)
}
