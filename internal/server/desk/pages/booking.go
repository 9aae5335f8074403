package pages

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/schcp"
)

func showWaiting(v *visit) error {
	waiting, err := v.Waiting(v.ctx)
	if err != nil {
		return err
	}
	return v.render("/waiting", "Waiting", waitingPage(v, waiting))
}

func showBooking(v *visit) error {
	record, err := v.Records.Booking(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	b, err := v.Warned(v.ctx, record)
	if err != nil {
		return err
	}
	// The title stays in the browser's history, which no retention reaches.
	return v.render("/bookings", "Booking", bookingPage(v, b, record))
}

// seen is the revision that the form was shown for, so that nobody answers what they have not read.
func (v *visit) seen() deskapi.Seen {
	revision, _ := strconv.Atoi(v.form.Get("revision")) // Without one, any revision will do.
	return deskapi.Seen{Revision: revision}
}

// draftID stands in for the revision, which a draft does not raise.
func draftID(b deskapi.Booking) string {
	if b.Draft == nil {
		return ""
	}
	return b.Draft.ID
}

func (v *visit) words() deskapi.Words {
	return deskapi.Words{Seen: v.seen(), Message: v.line("message")}
}

// typedFor is what a refused form about this booking held in a field.
func (v *visit) typedFor(b deskapi.Booking, name string) string {
	if v.form.Get("id") != b.ID {
		return ""
	}
	return v.form.Get(name)
}

func (v *visit) signsInKeyApp() bool { return v.Host.Kind == host.Person }

func onBooking(said news, do func(v *visit, id string) (deskapi.Booking, error)) func(*visit) error {
	return func(v *visit) error {
		b, err := do(v, v.form.Get("id"))
		return v.changed(err, v.here(), said, b)
	}
}

func markPaid(v *visit) error {
	b, err := v.MarkPaid(v.ctx, v.form.Get("id"), deskapi.Paid{Seen: v.seen()})
	if b.Told != nil {
		return v.changed(err, v.here(), "paid-firm", b)
	}
	return v.done(err, v.here(), "paid")
}

func attendance(status schcp.Status) func(*visit) error {
	return onBooking("marked", func(v *visit, id string) (deskapi.Booking, error) {
		return v.Attend(v.ctx, id, deskapi.Attendance{Seen: v.seen(), Status: status})
	})
}

var bookingActions = actions{
	"approve": onBooking("approved", func(v *visit, id string) (deskapi.Booking, error) {
		return v.Approve(v.ctx, id, deskapi.Approval{Seen: v.seen(), Message: v.line("message")})
	}),
	"decline": onBooking("declined", func(v *visit, id string) (deskapi.Booking, error) { return v.Decline(v.ctx, id, v.words()) }),
	"agreed": onBooking("moved", func(v *visit, id string) (deskapi.Booking, error) {
		return v.Propose(v.ctx, id, deskapi.Proposal{Seen: v.seen(), GuestAgreed: true, Message: v.line("message")})
	}),
	"retract": onBooking("retracted", func(v *visit, id string) (deskapi.Booking, error) { return v.Retract(v.ctx, id, v.seen()) }),
	"cancel":  onBooking("cancelled", func(v *visit, id string) (deskapi.Booking, error) { return v.Cancel(v.ctx, id, v.words()) }),
	"end":     onBooking("ended", func(v *visit, id string) (deskapi.Booking, error) { return v.End(v.ctx, id, v.seen()) }),
	"came":    attendance(schcp.StatusCompleted),
	"no-show": attendance(schcp.StatusNoShow),
	"paid":    markPaid,
	"unpaid":  onBooking("unpaid", func(v *visit, id string) (deskapi.Booking, error) { return v.MarkUnpaid(v.ctx, id, v.seen()) }),
	"block": func(v *visit) error {
		cancelled, err := v.BlockGuest(v.ctx, v.form.Get("id"), deskapi.Note{Note: v.line("note")})
		return v.changed(err, v.here(), "blocked", cancelled.Bookings...)
	},
}

// downloadReceipt gives the host's side of a booking as evidence for "pencil verify".
func downloadReceipt(v *visit) error {
	b, err := v.site.Engine.Desk(v.Host).Booking(v.ctx, v.r.PathValue("id"))
	if err != nil {
		return err
	}
	if b.Receipt == "" {
		return schcp.Refuse(schcp.CodeNotFound, "", "nothing was signed for this booking, so it has no receipt")
	}
	v.attach("application/json", b.ID+".json")
	return v.writeJSON(v.Host.Evidence(b), jsontext.Multiline(true))
}

func (v *visit) attach(contentType, name string) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

func (v *visit) writeJSON(value any, options ...json.Options) error {
	body, err := json.Marshal(value, options...)
	if err == nil {
		v.w.Header().Set("Content-Type", "application/json")
		v.w.WriteHeader(http.StatusOK)
		_, _ = v.w.Write(body) // The client has gone.
	}
	return err
}
