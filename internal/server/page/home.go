package page

import (
	"slices"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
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
	for _, s := range booking.Offered(model.DoorPage, v.Host.Definition) {
		if v.Host.Suspended {
			break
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

// someOnlyForAssistants reports whether a service that is listed to them is not offered here.
func (v *visit) someOnlyForAssistants() bool {
	return slices.ContainsFunc(booking.Offered(model.DoorSchCP, v.Host.Definition), func(s *host.Service) bool { return v.offered(s.ID) == nil })
}

// serviceFacts says what there is to know of a service besides its length and price.
func serviceFacts(s *host.Service) string {
	var facts []string
	note := func(applies bool, fact string) {
		if applies {
			facts = append(facts, fact)
		}
	}
	note(s.Seats > 0, "group of up to "+strconv.Itoa(s.Seats))
	note(s.Channel.Remote(), s.Channel.Words(locale.Locale{}))
	note(s.Place == host.PlaceGuest, "at your address")
	note(s.Eligibility == host.Returning, "for those who have been before")
	note(s.Confirmation == host.HostApproval, "on request")
	note(s.Payment == host.Prepaid, "paid in advance")
	note(s.Payment == host.DepositFirst, "with a deposit")
	return web.Dotted(facts...)
}

func (l listing) path(start time.Time) string {
	return pagelink.Choice{Service: l.ID, Start: start}.Path()
}

// week lists the usual opening hours from Monday on, like days together.
func (v *visit) week() (runs []openDays) {
	for i, day := range v.Week() {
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
