package model

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// searchTextOf is what a booking or a client is found by: the names, e-mail addresses
// and phone numbers of its people. The id is left out, since a few
// typed characters would match nearly every one.
func searchTextOf(people ...schcp.Guest) string {
	var parts []string
	for _, person := range people {
		// Without its hyphen, "Anne-Marie" is found by "anne marie" and by "annemarie".
		name := strings.Join(strings.FieldsFunc(fold.Name(person.Name), unicode.IsPunct), "")
		parts = append(parts, name, fold.Name(person.Email), fold.Digits(fold.Text(person.Phone)))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

var (
	bookingID = regexp.MustCompile(`\bbkg_[0-9a-z]*`)
	// typedNumber is digits with what is written between those of a phone number.
	typedNumber = regexp.MustCompile(`(?:^| )[+(]*\d[\d ()./\p{Pd}]*(?: |$)`)

	titles = []string{
		"mr", "mrs", "ms", "miss", "mx", "dr", "doctor", "prof", "professor", "sir", "madam", "rev",
		"herr", "frau", "mme", "mlle", "monsieur", "madame", "sr", "sra", "srta", "senor", "senora",
	}
)

// SearchFor turns what a host typed into a Filter's Search and IDPrefix.
func SearchFor(typed string) (search, idPrefix string) {
	text := strings.Join(strings.Fields(fold.Name(typed)), " ")
	if id := bookingID.FindString(text); id != "" {
		return "", id
	}
	var words []string
	for _, number := range typedNumber.FindAllString(text, -1) {
		words = append(words, subscriberDigits(number))
	}
	for _, field := range strings.Fields(typedNumber.ReplaceAllString(text, " ")) {
		if strings.Contains(field, "@") {
			words = append(words, strings.Trim(field, `<>()",;`))
		} else {
			words = append(words, strings.FieldsFunc(field, unicode.IsPunct)...)
		}
	}
	if untitled := slices.DeleteFunc(slices.Clone(words), IsTitle); len(untitled) > 0 {
		words = untitled
	}
	if len(words) == 0 {
		// Punctuation alone is looked for as it is, or it would match everything.
		return typed, ""
	}
	return strings.Join(words, " "), ""
}

// IsTitle reports whether a folded word is one such as "dr".
func IsTitle(word string) bool { return slices.Contains(titles, word) }

// subscriberDigits drops the start of a phone number, where one writer puts a
// country code, another a trunk zero and a third neither.
func subscriberDigits(number string) string {
	const lastFour, enough = 4, 8
	digits := fold.Digits(number)
	if len(digits) > enough {
		return digits[len(digits)-enough:]
	}
	if len(digits) > lastFour {
		return strings.TrimPrefix(digits, "0")
	}
	return digits
}
