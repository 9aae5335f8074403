// Package fold reduces text to the form in which searches compare it.
package fold

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Text drops case and accents.
func Text(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(text))
}

// plainLetters spells the letters that Unicode does not take apart as a keyboard
// without them would, and drops every kind of apostrophe.
var plainLetters = strings.NewReplacer(
	"ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i", "ς", "σ",
	"'", "", "’", "", "‘", "", "ʼ", "", "ʻ", "", "`", "",
)

// Name is Text for a person's name, which two people seldom type alike. It also
// drops apostrophes, and the invisible marks that come with pasted text.
func Name(text string) string {
	visible := strings.Map(func(r rune) rune {
		if r == '´' || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	return plainLetters.Replace(Text(visible))
}

// Digits keeps only the digits, so that a phone number is found however it was spaced.
func Digits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, text)
}
