package assistant

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// The user's words for a time are on the user's clock, unless they say otherwise.
var whoseClock = regexp.MustCompile(`(?i),? ?\(?\b(my|our|their|local) time\b\)?`)

// clockFor returns the zone in which to read the user's words, and the words without any that name it.
func (s *session) clockFor(words string, hosts *time.Location) (string, *time.Location) {
	zone := s.zone
	named := whoseClock.FindStringSubmatch(strings.ToLower(words))
	if s.Profile.Timezone == "" || named != nil && (named[1] == "their" || named[1] == "local") {
		zone = hosts
	}
	return strings.TrimSpace(whoseClock.ReplaceAllString(words, "")), zone
}

func (s *session) clocksDiffer(t time.Time, hosts *time.Location) bool {
	return s.Profile.Timezone != "" && t.In(hosts).Format(time.DateTime) != t.In(s.zone).Format(time.DateTime)
}

// bothReadings is empty unless the user's words for a start could have meant another on the host's clock.
func (s *session) bothReadings(words string, p when.Period, start time.Time, hosts *time.Location) string {
	wholeDays := !p.IsInstant() && p.Hours == when.Hours{}
	if wholeDays || when.HasOffset(words) || whoseClock.MatchString(words) || !s.clocksDiffer(start, hosts) {
		return ""
	}
	return fmt.Sprintf(`Clocks: %q was read on the user's clock. This is %s for the user (%s), and %s at the business (%s). If they meant the business's clock, add "their time".`,
		clip(words), start.In(s.zone).Format("Monday 15:04"), s.zone, start.In(hosts).Format("Monday 15:04"), hosts)
}

// zoneOf is the clock of the host that made an offer.
func zoneOf(terms schcp.OfferClaims) *time.Location {
	if zone := timeline.LoadZone(terms.Host.Timezone); zone != nil {
		return zone
	}
	return terms.Slot.Start.Location()
}
