package typing

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/nyaruka/phonenumbers"
)

// Home says where a number without a country code is dialled from. No host or
// person states a country, so it is told from their own number and time zone.
type Home struct{ Phone, Timezone string }

// Phone returns a number as it was written, which may be empty. It refuses a text in
// which there is none, with a *schcp.Refusal for the field "phone". A number need
// only have a possible length: lists of the ranges in use go out of date.
func Phone(text string, home Home) (string, error) {
	const longest = 40 // SchCP's bound.
	text = strings.TrimPrefix(Line(text), "tel:")
	switch {
	case text == "":
		return "", nil
	case !strings.ContainsFunc(text, unicode.IsDigit):
		return "", Invalid("phone", "that is not a phone number")
	case utf8.RuneCountInString(text) > longest:
		return "", Invalid("phone", "a phone number may have %d characters", longest)
	}
	// People add words, or a second number: "416 555 0155 (work)".
	parts := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || strings.ContainsRune("/,;", r) })
	regions := home.regions()
	for _, part := range append(parts, text) {
		if possibleIn(regions, part) || validAbroad(part) {
			return text, nil
		}
	}
	return "", Invalid("phone", "the phone number has too few or too many digits; if it is from another country, start it with + and the country's code")
}

func possibleIn(regions []string, text string) bool {
	// A few territories have shorter numbers, by which any four digits would pass where the home is unknown.
	const fewestDigits = 6
	return slices.ContainsFunc(regions, func(region string) bool {
		number, err := phonenumbers.Parse(text, region)
		if err != nil || !phonenumbers.IsPossibleNumber(number) {
			return false
		}
		digits := min(len(phonenumbers.GetNationalSignificantNumber(number)), len(strings.TrimSpace(text)))
		return digits >= fewestDigits || strings.Contains(text, "+")
	})
}

// validAbroad reads a number whose country code follows 00, or nothing. That is a
// guess, so here it must be in use too.
func validAbroad(text string) bool {
	number, err := phonenumbers.Parse("+"+strings.TrimPrefix(strings.TrimSpace(text), "00"), phonenumbers.UNKNOWN_REGION)
	return err == nil && phonenumbers.IsValidNumber(number)
}

// Region is the country of the home's number, or else of its zone. Countries that share a calling code
// count as its main one. It is empty if nothing tells.
func (h Home) Region() string {
	if likely, _ := h.likelyRegions(); len(likely) > 0 {
		return likely[0]
	}
	return ""
}

// regions lists those that the home may be in: all, if nothing tells.
func (h Home) regions() []string {
	likely, all := h.likelyRegions()
	if len(likely) == 0 {
		return all
	}
	return likely
}

func (h Home) likelyRegions() (likely, all []string) {
	if own, err := phonenumbers.Parse(h.Phone, phonenumbers.UNKNOWN_REGION); err == nil {
		likely = append(likely, phonenumbers.GetRegionCodeForCountryCode(int(own.GetCountryCode())))
	}
	for _, code := range slices.Sorted(maps.Keys(phonenumbers.GetSupportedCallingCodes())) {
		region := phonenumbers.GetRegionCodeForCountryCode(code)
		all = append(all, region)
		if zones, err := phonenumbers.GetTimezonesForPrefix(strconv.Itoa(code)); err == nil && slices.Contains(zones, h.Timezone) {
			likely = append(likely, region)
		}
	}
	return likely, all
}
