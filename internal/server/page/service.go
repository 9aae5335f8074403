package page

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

const timeGone = "That time is not free. Please choose another."

// searchFor lets visitors who came back see the time that they hold themselves.
func (v *visit) searchFor(c pagelink.Choice) (availability.Query, error) {
	query := queryFor(c)
	holds, err := v.heldBy(v.visitor(), c.Service)
	for _, hold := range holds {
		query.Ignore = append(query.Ignore, hold.ID)
	}
	return query, err
}

func (v *visit) showService() error {
	s, c, problem, err := v.usableChoice()
	if err != nil {
		return err
	}
	if problem != "" {
		return v.showAgain(s, c, http.StatusBadRequest, problem)
	}
	return v.showAgain(s, c, http.StatusOK, "")
}

// showAgain shows the screen that a choice belongs to.
func (v *visit) showAgain(s *host.Service, c pagelink.Choice, status int, problem string) error {
	if c.Start.IsZero() || v.r.PostForm.Has("day") {
		return v.showTimes(s, c, status, problem)
	}
	return v.showChosen(s, c, status, problem)
}

// choose answers the form of the month, or of a preselected time.
func (v *visit) choose() error {
	s, c, problem, err := v.usableChoice()
	onMonth := v.r.PostForm.Has("day")
	switch {
	case err != nil:
		return err
	case problem != "":
		return v.showAgain(s, c, http.StatusBadRequest, problem)
	case web.Showing(v.r) && onMonth && !web.InPlace(v.r):
		// A page that was fetched is fetched again after Back, and so is never stale.
		return v.goTo(pagelink.WithQuery(pagelink.Choice{Service: s.ID}.Path(), v.inZone(v.withDay(c.Query()))))
	case web.Showing(v.r):
		return v.showAgain(s, c, http.StatusOK, "")
	case v.form.Has("wait"):
		return v.goToWaitlist(c)
	case v.form.Has("other"):
		v.remember()
		return v.goTo(v.otherTimes(c))
	case c.Start.IsZero():
		return v.showTimes(s, c, http.StatusBadRequest, "Please choose a time.")
	case onMonth && s.Place != host.PlaceHost:
		// The terms name the place, so where there is one to ask for, that comes before the hold.
		return v.goTo(v.addressOf(c))
	}
	return v.takeHold(s, c)
}

// withDay adds the day or the month that the form asks for to a query.
func (v *visit) withDay(query url.Values) url.Values {
	for _, name := range []string{"day", "month"} {
		if value := v.form.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// goToWaitlist starts its form at the class whose button was pressed, or else at the day shown.
func (v *visit) goToWaitlist(c pagelink.Choice) error {
	query := c.Query()
	if start := v.form.Get("wait"); start != "" {
		query.Set("start", start)
	} else {
		v.withDay(query)
	}
	return v.goTo(pagelink.WithQuery("/wait/"+url.PathEscape(c.Service), v.inZone(query)))
}

// showTimes shows the month, at the choice's start if it has one.
func (v *visit) showTimes(s *host.Service, c pagelink.Choice, status int, problem string) error {
	near := c.Start
	c.Start = time.Time{}
	path := pagelink.Choice{Service: s.ID}.Path()
	query, err := v.searchFor(c)
	if err != nil {
		return err
	}
	p, err := v.pick(s, query, near, path, c.Query())
	if err != nil {
		return err
	}
	zone := timeline.In(v.zone)
	booked, err := v.bookedWithin(v.visitor(), zone.Day(p.day))
	if err != nil {
		return err
	}
	page := v.page(s.Name)
	page.Public = len(v.form) == 0
	if page.Public {
		page.Head = v.head(path, s.Description, v.business([]listing{{Service: s}}))
	}
	web.Render(v.w, v.r, status, page, v.timesPage(s, c, p, booked, problem))
	return nil
}

// showChosen shows a preselected time, with its other choices and the button that holds it.
func (v *visit) showChosen(s *host.Service, c pagelink.Choice, status int, problem string) error {
	query, err := v.searchFor(c)
	if err != nil {
		return err
	}
	slot, free, err := v.freeAt(query, c.Start)
	if err != nil {
		return err
	}
	// Someone who is still changing the choices stays with their fields.
	if !free && !web.Showing(v.r) {
		return v.showTimes(s, c, http.StatusConflict, cmp.Or(problem, timeGone))
	}
	v.recall()
	length := cmp.Or(c.Length, s.Length.Default)
	terms := model.Terms{
		Service: s.ID, ServiceName: s.Name, Start: c.Start, End: slot.End.Time(), OpenEnd: s.Length.Open, PartySize: cmp.Or(c.Party, s.Party.Min),
	}
	if !free {
		terms.End = c.Start.Add(length)
		class, meets, err := v.freeAt(anyRoom(s, query), c.Start)
		if err != nil {
			return err
		}
		if meets {
			problem = cmp.Or(problem, roomWords(class)+".")
		}
	}
	if resource := v.h.Resource(c.Resource); resource != nil {
		terms.ResourceName = resource.Name
	}
	if terms.Pricing, err = s.Quote(terms.PartySize, length); err != nil {
		return err
	}
	// The field still shows a party that was refused, so the ticket must not speak of another.
	if typed := v.line("party"); problem != "" && s.Party.Max > s.Party.Min && typed != "" && typed != strconv.Itoa(terms.PartySize) {
		terms.PartySize, terms.Pricing = 0, schcp.Pricing{}
	}
	return v.show(status, s.Name, v.chosenPage(s, c, terms, free, problem))
}

// roomWords says why a class cannot take the party.
func roomWords(class availability.Slot) string {
	if class.SeatsLeft == 0 {
		return "Full"
	}
	return fmt.Sprintf("Only %d left", class.SeatsLeft)
}

// addressOf is a choice's link, in the visitor's zone.
func (v *visit) addressOf(c pagelink.Choice) string {
	return pagelink.WithQuery(pagelink.Choice{Service: c.Service}.Path(), v.inZone(c.Query()))
}

// otherTimes leads from a choice back to the times of its day.
func (v *visit) otherTimes(c pagelink.Choice) string {
	query := c.Query()
	query.Del("start")
	query.Set("day", c.Start.In(v.zone).Format(time.DateOnly))
	return pagelink.WithQuery(pagelink.Choice{Service: c.Service}.Path(), v.inZone(query))
}
