package host

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // A host's zone must load where no zone files are installed.

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
)

var zoneName = regexp.MustCompile(`^[A-Z][\w+-]{1,20}(/[A-Z][\w+-]{1,20}){0,2}$`)

// LoadZone returns the zone with an IANA name that a host may have, or nil.
func LoadZone(name string) *time.Location {
	if !zoneName.MatchString(name) || name == "Factory" {
		return nil
	}
	return timeline.LoadZone(name)
}

func (c *checker) zone(text *string) *time.Location {
	name := *text
	if !c.require(text) {
		return time.UTC
	}
	if name == "EST" || name == "MST" {
		c.mistake(text, "%s never changes for summer time; name a city, like America/New_York or America/Denver", name)
		return time.UTC
	}
	if zone := LoadZone(name); zone != nil {
		return zone
	}
	advice := "; name a city, like America/Toronto or Europe/Berlin"
	if meant := nearestZone(name); meant != "" {
		advice = fmt.Sprintf("; did you mean %q?", meant)
	}
	c.mistake(text, "%s is not an IANA time zone%s", quote(name), advice)
	return time.UTC
}

var zoneWord = regexp.MustCompile(`[a-z]+`)

// nearestZone tries other capitals, other regions and one slip of the keyboard,
// because the zone database cannot be listed.
func nearestZone(name string) string {
	const longest = 40
	if len(name) > longest {
		return ""
	}
	lower := strings.ReplaceAll(strings.ToLower(name), " ", "_")
	if lower == "utc" {
		return "UTC"
	}
	tries := []string{lower}
	for _, region := range []string{"america", "europe", "asia", "africa", "australia", "pacific", "atlantic", "indian"} {
		tries = append(tries, region+"/"+lower[strings.LastIndex(lower, "/")+1:])
	}
	for i := 0; i <= len(lower) && strings.Contains(lower, "/"); i++ {
		head, tail := lower[:i], lower[i:]
		if len(tail) > 1 {
			tries = append(tries, head+tail[1:2]+tail[:1]+tail[2:])
		}
		rest := tail[min(1, len(tail)):]
		tries = append(tries, head+rest)
		for _, letter := range "abcdefghijklmnopqrstuvwxyz_" {
			tries = append(tries, head+string(letter)+tail, head+string(letter)+rest)
		}
	}
	for _, try := range tries {
		try = zoneWord.ReplaceAllStringFunc(try, func(word string) string { return strings.ToUpper(word[:1]) + word[1:] })
		if LoadZone(try) != nil {
			return try
		}
	}
	return ""
}
