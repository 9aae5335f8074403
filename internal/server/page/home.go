package page

import (
	"net/http"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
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
	for _, s := range v.h.Services {
		if v.offered(s.ID) == nil || v.h.Suspended {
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
	page := v.page("")
	page.Title = v.h.Name
	if page.Public = v.h.Kind == host.Business && v.h.Policies.Access == host.AccessPublic || len(listings) > 0; page.Public {
		page.Head = v.head("/", v.h.Description, v.business(listings))
	}
	web.Render(v.w, v.r, http.StatusOK, page, v.homePage(listings, page.Public))
	return nil
}

func (l listing) path(start time.Time) string {
	return pagelink.Choice{Service: l.ID, Start: start}.Path()
}

// week lists the usual opening hours from Monday on, like days together.
func (v *visit) week() (runs []openDays) {
	for i := range 7 {
		day := (time.Monday + time.Weekday(i)) % 7
		if ranges := v.h.Hours.Week[day]; i > 0 && slices.Equal(ranges, runs[len(runs)-1].ranges) {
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
