package pages

import (
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

const ownHoursPath = "/settings/my-hours"

// ownHoursEditor has the hours of the visitor's own column.
func ownHoursEditor(v *visit, f *host.File) (*fileForm, error) {
	index := slices.IndexFunc(f.Resources, func(r host.ResourceFile) bool { return r.ID == v.User.Column })
	if index < 0 {
		return nil, schcp.Refuse(schcp.CodeNotFound, "", "you have no column of your own; a manager can give you one under Settings, Team")
	}
	r := &f.Resources[index]
	week, dates, read := v.resourceHours(r)
	return &fileForm{
		title: "Your hours", under: fmt.Sprintf("resources[%d].", index), groups: []group{week, dates},
		cautions: v.cautions(r.ID, caution.HoursCut), finish: read,
	}, nil
}

// resourceHours has the fields of a resource's hours, and returns how to read them into it.
func (v *visit) resourceHours(r *host.ResourceFile) (week, dates group, read func()) {
	own := timeline.Hours{Week: v.Host.Hours.Week}
	if known := v.Host.Resource(r.ID); known != nil && known.Hours != nil {
		own.Overrides = known.Hours.Overrides
		if known.Hours.Base == nil {
			own.Week = known.Hours.Week
		}
	}
	week, readWeek := v.weekGroup("hours", own.Week)
	dates, readDates := v.datesGroup("overrides", own.Overrides)
	week.about += " Left as the opening hours, they follow those. Time outside the opening hours cannot be booked."
	dates.folded = len(own.Overrides) == 0
	return week, dates, func() { r.Hours, r.Overrides = unlessTheHosts(readWeek(), v.Host.Hours), readDates() }
}
