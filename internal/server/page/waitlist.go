package page

import (
	"cmp"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/waitlist"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
	"github.com/pencil-scheduling/pencil/schcp"
)

// wish is what the waitlist's form shows: one time if the choice has a start, and
// otherwise the days from first to last.
type wish struct {
	pagelink.Choice
	service     *host.Service
	first, last timeline.Date
	// length is the most that a time which is offered may last.
	length time.Duration
}

// wish reads the form, or else the link: that names a start, a day, or neither for the coming week.
func (v *visit) wish() (w wish, err error) {
	if w.service, w.Choice, err = v.choice(); err != nil {
		return w, err
	}
	if !w.service.Waitlist {
		return w, errNotFound
	}
	_, w.length = v.lengthsOf(w.service, w.Choice)
	if w.first, err = v.dateIn("day", v.DateOf(cmp.Or(w.Start, v.Now))); err != nil {
		return w, err
	}
	w.first = max(w.first, v.Today())
	w.last = w.first
	if w.Start.IsZero() && v.Form.Get("day") == "" {
		w.last += 7
	}
	if w.service.Length.Overnight {
		w.Start = time.Time{} // A stay is waited for by its day.
	}
	if w.first, err = v.dateIn("from", w.first); err != nil {
		return w, err
	}
	w.last, err = v.dateIn("to", max(w.first, w.last))
	return w, err
}

func (w wish) path() string { return "/wait/" + url.PathEscape(w.Service) }

// query opens the form on the same wish.
func (w wish) query() url.Values {
	query := w.Query()
	if w.Start.IsZero() {
		query.Set("from", w.first.String())
		query.Set("to", w.last.String())
	}
	return query
}

// timesOfFirstDay leads back to where the visitor came from.
func (v *visit) timesOfFirstDay(w wish) string {
	w.Start = v.Bounds(w.first).Start.Time()
	return v.otherTimes(w.Choice)
}

// oneTime is the time of a wish that has a start.
func (w wish) oneTime() model.Terms {
	terms := model.Terms{
		Service: w.Service, ServiceName: nameWith(w.service, w.Addons), Addons: w.Addons, PartySize: cmp.Or(w.Party, w.service.Party.Min),
		Start: w.Start, End: w.Start.Add(w.length), OpenEnd: w.service.Length.Open,
	}
	if terms.OpenEnd {
		terms.End = w.Start.Add(time.Second) // Only its start must lie in the window.
	}
	return terms
}

// window is the span within which an offer must lie.
func (v *visit) window(w wish) schcp.Window {
	if !w.Start.IsZero() {
		return schcp.Window{From: w.Start, To: w.oneTime().End}
	}
	end := v.Bounds(w.last).End
	// A stay that begins on the last day ends after it.
	if w.service.Length.Overnight {
		end = end.Add(w.length - time.Second)
	}
	return schcp.Window{From: v.Bounds(w.first).Start.Time(), To: end.Time()}
}

func (v *visit) showJoin() error {
	v.loadTyped()
	v.loadRemembered()
	w, err := v.wish()
	if err != nil {
		return err
	}
	return v.showWish(w)
}

func (v *visit) showWish(w wish) error {
	if v.needsProof(w.service) {
		query := w.query()
		query.Set(waitField, "1")
		return v.Redirect(v.proofPath(w.Service, query))
	}
	var free bool
	terms := w.oneTime()
	if !w.Start.IsZero() {
		query, err := v.searchFor(w.Choice)
		if err != nil {
			return err
		}
		// A party or a length that is refused here is refused, with its reason, on joining.
		if _, free, err = v.freeAt(query, w.Start); err != nil && web.RefusalIn(err) == nil {
			return err
		}
		if terms.ResourceName, err = v.teacherAt(w.service, w.Start); err != nil {
			return err
		}
	}
	v.typedAt = w.path()
	v.allowPicturesOf(w.service)
	return v.Render(v.T("Waitlist for %s", v.nameOf(w.service)), v.joinPage(w, terms, free))
}

func (v *visit) join() error {
	w, err := v.wish()
	if err != nil {
		return err
	}
	if web.Showing(v.R) {
		return v.showWish(w)
	}
	v.saveTyped()
	if v.Form.Has("other") {
		return v.Redirect(v.timesOfFirstDay(w))
	}
	entry, err := v.enter(w)
	if web.RefusalIn(err) != nil {
		v.Fail(err)
		return v.showWish(w)
	} else if err != nil {
		return err
	}
	return v.Redirect(pagelink.Entry.Path(v.Host, entry.ID))
}

func (v *visit) enter(w wish) (*model.Entry, error) {
	who, err := v.sender()
	if err != nil {
		return nil, err
	}
	details, err := v.details(w.service)
	switch {
	case err != nil:
		return nil, err
	case details.Contact.Email == "" && v.MailOn():
		return nil, booking.Invalid("email", "please give an e-mail address, to which an offer can be sent")
	case w.Start.IsZero() && w.last < w.first:
		return nil, booking.Invalid("to", "the last day is before the first")
	}
	ask := waitlist.Ask{
		Service: w.Service, Windows: []schcp.Window{v.window(w)},
		Resource: w.Resource, Location: w.Location, PartySize: w.Party, Duration: w.Length, Addons: w.Addons,
	}
	if ask.Place, err = v.place(w.service); err != nil {
		return nil, err
	}
	entry, err := v.as(who, "join", v.Form.Encode()).JoinInstead(v.Ctx, ask, details)
	if err != nil {
		return nil, err
	}
	// A form that is sent again gets its first answer, which a correction may have replaced since.
	entry, err = v.as(who).Entry(v.Ctx, entry.ID)
	if err != nil || !entry.Replaced {
		return entry, err
	}
	return v.as(who).JoinInstead(v.Ctx, ask, details)
}
