package pages

import (
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// here is the path of this page below Home.
func (v *visit) here() string { return v.R.URL.EscapedPath()[len(Home):] }

// done ends an action. Unless that failed, this page is fetched again, and shows the note.
func (v *visit) done(err error, note string) error { return v.doneAt(err, v.here(), note) }

// doneAt is done for another path below Home.
func (v *visit) doneAt(err error, path, note string) error {
	return v.doneWith(err, path, web.Flash{Tone: web.Good, Text: note})
}

func (v *visit) doneWith(err error, path string, flash web.Flash) error {
	switch {
	case err != nil:
		return err
	case flash.Text == "":
		return v.Redirect(Home + path)
	}
	return v.RedirectWith(Home+path, flash)
}

// changed is doneAt for an action on bookings. The next page also says whether their
// guest has been told; of several bookings, it speaks of one that they have not.
func (v *visit) changed(err error, path, note string, bookings ...deskapi.Booking) error {
	flash := web.Flash{Tone: web.Good, Text: note}
	bookings = slices.DeleteFunc(bookings, func(b deskapi.Booking) bool { return b.Told == nil })
	if len(bookings) > 0 {
		notTold := slices.IndexFunc(bookings, func(b deskapi.Booking) bool { return !b.Told.Mail })
		flash.About = bookings[max(notTold, 0)].ID
	}
	return v.doneWith(err, path, flash)
}

// flashBooking is the booking that the page's flash is about, as it stands now, or nil.
func (v *visit) flashBooking() (*deskapi.Booking, error) {
	if v.Flash.About == "" || strings.HasPrefix(v.Flash.About, aboutSession) {
		return nil, nil
	}
	record, err := v.Records.Booking(v.Ctx, v.Flash.About)
	if web.Refused(err, schcp.CodeNotFound) {
		return nil, nil // It may be erased as soon as it is called off.
	}
	if err != nil {
		return nil, err
	}
	b, err := v.Changed(v.Ctx, record)
	return &b, err
}

func toldTone(told *deskapi.Told) web.Tone {
	if told.Mail || told.Agent {
		return web.Plain
	}
	return web.Warn
}
