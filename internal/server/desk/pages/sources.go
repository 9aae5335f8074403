package pages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func sourcePath(bookingID string) string { return bookingPath(bookingID) + "/source" }

// approvable are the bookings on which the desk can say a plain yes.
func (v *visit) approvable(waiting []deskapi.Booking) []deskapi.Booking {
	if v.signsInKeyApp() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(waiting), func(b deskapi.Booking) bool { return b.Question == nil || awaitsGuest(b) })
}

// sourceCount is the bookings from one source that are past an allowance.
type sourceCount struct {
	bookingID string
	size      int
}

// largestSources lists the largest sources among the waiting, leaving out those with only one booking.
func largestSources(waiting []deskapi.Booking) []sourceCount {
	const most = 5
	var all []sourceCount
	places := map[string]int{}
	for _, b := range waiting {
		if !b.PastAllowance || b.Source == "" {
			continue
		}
		if _, known := places[b.Source]; !known {
			places[b.Source] = len(all)
			all = append(all, sourceCount{bookingID: b.ID})
		}
		all[places[b.Source]].size++
	}
	all = slices.DeleteFunc(all, func(c sourceCount) bool { return c.size == 1 })
	slices.SortStableFunc(all, func(a, b sourceCount) int { return cmp.Compare(b.size, a.size) })
	return all[:min(len(all), most)]
}

func readSource(v *visit) (deskapi.SourceBookings, error) {
	return v.Source(v.Ctx, v.R.PathValue("id"))
}

var sourceActions = actions{
	"trust": func(v *visit) error {
		approved, err := v.TrustSource(v.Ctx, v.R.PathValue("id"), deskapi.Note{Note: v.Line("who")})
		return v.doneWith(err, v.here(), countsFlash("approved", approved.Bookings, len(approved.Refused)))
	},
	"cancel": func(v *visit) error {
		how := deskapi.SourceCancellation{Message: v.Line("message"), Block: v.Form.Has("block")}
		cancelled, err := v.CancelSource(v.Ctx, v.R.PathValue("id"), how)
		// With no retention, the booking that names this page has just been erased.
		return v.doneWith(err, "/sources", countsFlash("cancelled", cancelled.Bookings, 0))
	},
}

func readSources(v *visit) ([]deskapi.Source, error) { return v.Sources(v.Ctx) }

// countsFlash says what became of several bookings. Those that are left were not changed.
func countsFlash(verb string, changed []deskapi.Booking, left int) web.Flash {
	notTold := 0
	for _, b := range changed {
		if b.Told != nil && !b.Told.Mail && !b.Told.Agent {
			notTold++
		}
	}
	tone, sentences := web.Good, []string{}
	if len(changed) > 0 {
		sentences = append(sentences, plural.Count(len(changed), "booking is", "bookings are")+" "+verb+".")
	}
	if left > 0 {
		tone = web.Warn
		sentences = append(sentences, plural.Count(left, "booking had", "bookings had")+" changed or been answered meanwhile, and nothing was done there.")
	}
	if notTold > 0 {
		tone = web.Warn
		sentences = append(sentences, "No e-mail went to "+plural.Count(notTold, "guest", "guests")+", so nobody has told them.")
	}
	return web.Flash{Tone: tone, Text: strings.Join(sentences, " ")}
}

// contactOf says how the host could get in touch with a guest.
func contactOf(b deskapi.Booking) string { return cmp.Or(b.Guest.Email, b.Guest.Phone) }
