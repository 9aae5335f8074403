package pages

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
)

const approvePath = "/waiting/approve"

func sourcePath(bookingID string) string { return bookingPath(bookingID) + "/source" }

// approvable are the bookings on which the desk can say a plain yes.
func (v *visit) approvable(waiting []deskapi.Booking) []deskapi.Booking {
	if v.signsInKeyApp() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(waiting), func(b deskapi.Booking) bool { return b.Question == nil || countered(b) })
}

// crowd is the bookings from one source that are past an allowance.
type crowd struct {
	bookingID string
	size      int
}

// crowds lists the largest sources among the waiting, leaving out those with only one booking.
func crowds(waiting []deskapi.Booking) []crowd {
	const most = 5
	var all []crowd
	places := map[string]int{}
	for _, b := range waiting {
		if !b.PastAllowance || b.Source == "" {
			continue
		}
		if _, known := places[b.Source]; !known {
			places[b.Source] = len(all)
			all = append(all, crowd{bookingID: b.ID})
		}
		all[places[b.Source]].size++
	}
	all = slices.DeleteFunc(all, func(c crowd) bool { return c.size == 1 })
	slices.SortStableFunc(all, func(a, b crowd) int { return cmp.Compare(b.size, a.size) })
	return all[:min(len(all), most)]
}

func showApproveMany(v *visit) error {
	waiting, err := v.Waiting(v.ctx)
	if err != nil {
		return err
	}
	return v.render("/waiting", "Approve several", approveManyPage(v, v.approvable(waiting.Bookings)))
}

// tickValue names a booking as it is shown, so that nobody approves what they have not read.
func tickValue(b deskapi.Booking) string { return b.ID + " " + number(b.Revision) }

// ticked starts with every booking that has no warning.
func (v *visit) ticked(b deskapi.Booking) bool {
	switch {
	case v.form == nil:
		return len(b.Warnings) == 0
	case v.form.Has("tick"):
		return v.form.Get("tick") == "all"
	}
	return slices.Contains(v.form["booking"], tickValue(b))
}

func approveMany(v *visit) error {
	in := deskapi.Approvals{Message: typing.Line(v.form.Get("message"))}
	for _, value := range v.form["booking"] {
		id, seen, _ := strings.Cut(value, " ")
		revision, _ := strconv.Atoi(seen) // Without one, any revision will do.
		in.Bookings = append(in.Bookings, deskapi.BookingSeen{ID: id, Seen: deskapi.Seen{Revision: revision}})
	}
	approved, err := v.ApproveMany(v.ctx, in)
	return v.done(err, "/waiting?"+countsQuery("approved", approved.Bookings, len(approved.Refused)), "")
}

func showSource(v *visit) error {
	source, err := v.Source(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	return v.render("/bookings", "From one network address", sourcePage(v, source))
}

var sourceActions = actions{
	"trust": func(v *visit) error {
		approved, err := v.TrustSource(v.ctx, v.r.PathValue("id"), deskapi.Note{Note: typing.Line(v.form.Get("who"))})
		return v.done(err, v.here()+"?"+countsQuery("approved", approved.Bookings, len(approved.Refused)), "")
	},
	"cancel": func(v *visit) error {
		how := deskapi.SourceCancellation{Message: typing.Line(v.form.Get("message")), Block: v.form.Has("block")}
		cancelled, err := v.CancelSource(v.ctx, v.r.PathValue("id"), how)
		// With no retention, the booking that names this page has just been erased.
		return v.done(err, "/sources?"+countsQuery("cancelled", cancelled.Bookings, 0), "")
	},
}

func showSources(v *visit) error {
	sources, err := v.Sources(v.ctx)
	if err != nil {
		return err
	}
	return v.render("/bookings", "Network addresses", sourcesPage(v, sources))
}

func removeSourceRule(v *visit) error {
	return v.done(v.Records.RemoveSourceRule(v.ctx, v.form.Get("id")), v.here(), "removed")
}

// countsQuery carries what became of several bookings to the next page. It has
// only numbers, so no link can put words of its own on the desk.
func countsQuery(verb string, changed []deskapi.Booking, left int) string {
	untold := 0
	for _, b := range changed {
		if b.Told != nil && !b.Told.Mail && !b.Told.Agent {
			untold++
		}
	}
	return url.Values{verb: {number(len(changed))}, "left": {number(left)}, "untold": {number(untold)}}.Encode()
}

// counts puts a countsQuery into words.
func (v *visit) counts() (tone web.Tone, text string) {
	if v.form != nil {
		return web.Plain, ""
	}
	count := func(name string) int {
		n, _ := strconv.Atoi(v.query.Get(name)) // What is no number counts nothing.
		return n
	}
	var sentences []string
	for _, verb := range []string{"approved", "cancelled"} {
		if n := count(verb); n > 0 {
			sentences = append(sentences, counted(n, "booking is", "bookings are")+" "+verb+".")
		}
	}
	tone = web.Good
	if n := count("left"); n > 0 {
		tone = web.Warn
		sentences = append(sentences, counted(n, "booking had", "bookings had")+" changed or been answered meanwhile, and nothing was done there.")
	}
	if n := count("untold"); n > 0 {
		tone = web.Warn
		sentences = append(sentences, "No e-mail went to "+counted(n, "guest", "guests")+", so nobody has told them.")
	}
	return tone, strings.Join(sentences, " ")
}

// reach says how the host could get in touch with a guest.
func reach(b deskapi.Booking) string { return cmp.Or(b.Guest.Email, b.Guest.Phone) }
