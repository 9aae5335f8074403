package page

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/localtime"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
)

// listing is a service on the front page.
type listing struct {
	*host.Service
	next []time.Time
}

func (v *visit) showHome() error {
	const nextTimes, servicesWithTimes = 3, 40
	var listings []listing
	for _, s := range v.Host.Services {
		if v.offered(s.ID) == nil || v.Host.Suspended {
			continue
		}
		l := listing{Service: s}
		if len(listings) < servicesWithTimes {
			var err error
			if l.next, err = v.nextFree(s, availability.Query{Service: s.ID}, nextTimes); err != nil {
				return err
			}
		}
		listings = append(listings, l)
	}
	v.Page.Public = v.Host.Kind == host.Business && v.Host.Policies.Access == host.AccessPublic || len(listings) > 0
	if v.Page.Public {
		v.Page.Head = v.head("/", v.Host.Description, v.business(listings))
	}
	return v.Render("", v.homePage(listings, v.Page.Public))
}

func (l listing) path(start time.Time) string {
	return pagelink.Choice{Service: l.ID, Start: start}.Path()
}

// week lists the usual opening hours from Monday on, like days together.
func (v *visit) week() (runs []openDays) {
	for i, day := range localtime.Week {
		if ranges := v.Host.Hours.Week[day]; i > 0 && slices.Equal(ranges, runs[len(runs)-1].ranges) {
			runs[len(runs)-1].last = day
		} else {
			runs = append(runs, openDays{day, day, ranges})
		}
	}
	if len(runs) == 1 && len(runs[0].ranges) == 0 {
		return nil
	}
	return runs
}
