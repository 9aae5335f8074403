package typing

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/nyaruka/phonenumbers"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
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
	regions := home.regions()
	for _, part := range append(phoneParts(text), text) {
		if possibleIn(regions, part) || validAbroad(part) {
			return text, nil
		}
	}
	return "", Invalid("phone", "the phone number has too few or too many digits; if it is from another country, start it with + and the country's code")
}

// phoneParts cuts a text where people add words, or a second number: "416 555 0155 (work)".
func phoneParts(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || strings.ContainsRune("/,;", r) })
}

// StandardPhone spells the first number in a text so that all ways of writing it compare equal.
// If none can be read, it gives the text's digits, or nothing if those are too few to tell people apart.
func StandardPhone(text, region string) string {
	region = cmp.Or(region, phonenumbers.UNKNOWN_REGION)
	for _, part := range append(phoneParts(text), text) {
		number, err := phonenumbers.Parse(part, region)
		if err == nil && phonenumbers.IsPossibleNumberWithReason(number) == phonenumbers.IS_POSSIBLE {
			return phonenumbers.Format(number, phonenumbers.E164)
		}
		if validAbroad(part) {
			return "+" + strings.TrimPrefix(fold.Digits(part), "00")
		}
	}
	if digits := fold.Digits(text); len(digits) >= fewestDigits {
		return digits
	}
	return ""
}

// A few territories have shorter numbers, by which any four digits would pass where the home is unknown.
const fewestDigits = 6

func possibleIn(regions []string, text string) bool {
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
	byZone, all := knownRegions()
	return append(likely, byZone[h.Timezone]...), all
}

// knownRegions has the main region of each calling code, by time zone and all together.
var knownRegions = sync.OnceValues(func() (byZone map[string][]string, all []string) {
	byZone = map[string][]string{}
	for _, code := range slices.Sorted(maps.Keys(phonenumbers.GetSupportedCallingCodes())) {
		region := phonenumbers.GetRegionCodeForCountryCode(code)
		all = append(all, region)
		zones, _ := phonenumbers.GetTimezonesForPrefix(strconv.Itoa(code)) // A code that has none gives none.
		for _, zone := range zones {
			byZone[zone] = append(byZone[zone], region)
		}
	}
	return byZone, all
})
