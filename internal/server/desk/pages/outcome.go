package pages

import (
	"errors"
	"slices"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// aboutField names, beside the news in an address, the booking that was changed or the time off that was taken.
const aboutField = "about"

// changed is done for an action on bookings. The next page also says whether their
// guest has been told; of several bookings, it speaks of one that they have not.
func (v *visit) changed(err error, path string, said news, bookings ...deskapi.Booking) error {
	bookings = slices.DeleteFunc(bookings, func(b deskapi.Booking) bool { return b.Told == nil })
	if len(bookings) > 0 {
		untold := slices.IndexFunc(bookings, func(b deskapi.Booking) bool { return !b.Told.Mail })
		path = at(path, aboutField, bookings[max(untold, 0)].ID)[len(Home):]
	}
	return v.done(err, path, said)
}

// outcome is the booking that the page's news is about, as it stands now, or nil.
func (v *visit) outcome() (*deskapi.Booking, error) {
	if v.form != nil || !v.query.Has("done") || !v.query.Has(aboutField) {
		return nil, nil
	}
	record, err := v.Records.Booking(v.ctx, v.query.Get(aboutField))
	if refusal, ok := errors.AsType[*schcp.Refusal](err); ok && refusal.Code == schcp.CodeNotFound {
		return nil, nil // It may be erased as soon as it is called off.
	} else if err != nil {
		return nil, err
	}
	b, err := v.Changed(v.ctx, record)
	return &b, err
}

func toldTone(told *deskapi.Told) web.Tone {
	if told.Mail || told.Agent {
		return web.Plain
	}
	return web.Warn
}

// takeProblem gives a refusal's words to a screen that shows them itself, so that a refresh clears them.
func (v *visit) takeProblem() string {
	problem := v.problem
	v.problem = ""
	return problem
}
