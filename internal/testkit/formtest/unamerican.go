package formtest

import (
	"regexp"
	"slices"
	"strings"
)

var clockPriceOrDate = regexp.MustCompile(`\d\d?:\d\d(?: [AP]M)?|\d\.\d\d [A-Z]{3}\b|day \d\d? (?:January|February|March)|\b\d{4}-\d\d-\d\d`)

// UnAmerican lists the 24-hour times in a text, and the prices and dates that are written as Pencil stores or signs them.
func UnAmerican(text string) []string {
	found := slices.DeleteFunc(clockPriceOrDate.FindAllString(text, -1), func(s string) bool {
		return strings.HasSuffix(s, " AM") || strings.HasSuffix(s, " PM")
	})
	if len(found) == 0 {
		return nil
	}
	return found
}
