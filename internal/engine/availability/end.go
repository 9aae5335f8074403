package availability

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
)

// EndAfter is the Request.End that asks for a length from a start, or 0 where the
// length is not the guest's to choose. It undoes Request.Length.
func EndAfter(def *host.Definition, service *host.Service, start timeline.Instant, length time.Duration, addonIDs []string) timeline.Instant {
	const wholeDay = 24 * time.Hour
	if service == nil || !service.Length.Variable() {
		return 0
	}
	if service.Length.Overnight && length%wholeDay == 0 {
		zone := timeline.In(def.Zone)
		return zone.AddDays(start, int(length/wholeDay))
	}
	addons, _ := service.AddonsNamed(addonIDs)
	return start.Add(length + host.AddedTime(addons))
}
