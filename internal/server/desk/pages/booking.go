package pages

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

func readWaiting(v *visit) (deskapi.Bookings, error) { return v.Waiting(v.Ctx) }

func showBooking(v *visit) error {
	record, err := v.Records.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return err
	}
	b, err := v.Warned(v.Ctx, record)
	if err != nil {
		return err
	}
	series, err := v.Series(v.Ctx, b.ID)
	if err != nil {
		return err
	}
	if v.bookingsClient, err = v.readClientOf(b); err != nil {
		return err
	}
	// The title has no guest's name, since the browser's history would keep it after the booking is erased.
	return v.render("/bookings", "Booking", bookingPage(v, b, record, series.Bookings))
}

// seen is the revision that the form was shown for, so that nobody answers what they have not read.
func (v *visit) seen() deskapi.Seen {
	revision, _ := strconv.Atoi(v.Form.Get("revision")) // Without one, any revision will do.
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
	return deskapi.Words{Seen: v.seen(), Message: v.Line("message")}
}

func (v *visit) approval() deskapi.Approval {
	return deskapi.Approval{Seen: v.seen(), Message: v.Line("message")}
}

func (v *visit) guestAgreed() deskapi.Proposal {
	return deskapi.Proposal{Seen: v.seen(), GuestAgreed: true, Message: v.Line("message")}
}

// replies reads the replyFields that the form had, so a question that was added meanwhile is left alone.
func (v *visit) replies() deskapi.Replies {
	in := deskapi.Replies{Seen: v.seen(), Replies: map[string]string{}}
	for field := range v.Form {
		if id, ok := strings.CutPrefix(field, booking.ReplyField("")); ok {
			in.Replies[id] = v.Text(field)
		}
	}
	return in
}

// questionsOf lists what a booking's service asks now.
func (v *visit) questionsOf(b deskapi.Booking) []host.Question {
	if service := v.Host.Service(b.Service.ID); service != nil {
		return service.Questions
	}
	return nil
}

// typedFor is what a refused form about this booking held in a field.
func (v *visit) typedFor(b deskapi.Booking, name string) string {
	if v.Form.Get("id") != b.ID {
		return ""
	}
	return v.Form.Get(name)
}

func (v *visit) signsInKeyApp() bool { return v.Host.Kind == host.Person }

// onBooking is an action that does one of the desk's operations to the form's booking. Read gives its input.
func onBooking[In any](do func(*ops.Desk, context.Context, string, In) (deskapi.Booking, error), read func(*visit) In, note string) func(*visit) error {
	return func(v *visit) error {
		b, err := do(v.Desk, v.Ctx, v.Form.Get("id"), read(v))
		return v.changed(err, v.here(), note, b)
	}
}

// onwardField is ticked to change the later dates of a repeat too.
const onwardField = "onward"

func cancel(v *visit) error {
	in, note := deskapi.Cancellation{Words: v.words(), Onward: v.Form.Has(onwardField)}, "Cancelled."
	if in.Onward {
		note = "Cancelled, with its later dates."
	}
	b, err := v.Cancel(v.Ctx, v.Form.Get("id"), in)
	return v.changed(err, v.here(), note, b)
}

func markPaid(v *visit) error {
	b, err := v.MarkPaid(v.Ctx, v.Form.Get("id"), deskapi.Paid{Seen: v.seen()})
	if b.Told != nil {
		return v.changed(err, v.here(), "Marked as paid, which confirms the booking.", b)
	}
	return v.done(err, "Marked as paid. No e-mail is sent for this.")
}

func attendance(status schcp.Status) func(*visit) error {
	read := func(v *visit) deskapi.Attendance { return deskapi.Attendance{Seen: v.seen(), Status: status} }
	return onBooking((*ops.Desk).Attend, read, "Marked. No e-mail is sent for this.")
}

func undoNoShow(v *visit) deskapi.Attendance {
	return deskapi.Attendance{Seen: v.seen(), Status: schcp.StatusNoShow, Undo: true}
}

func mayUndoNoShow(b deskapi.Booking) bool {
	return b.Status == schcp.StatusNoShow && !booking.NoShowIsFinal(b.Door)
}

func checkIn(undo bool) func(*visit) error {
	return onBooking((*ops.Desk).CheckIn, func(*visit) deskapi.CheckIn { return deskapi.CheckIn{Undo: undo} }, "")
}

// mayCheckIn reports whether a booking's guest can be checked in.
func (v *visit) mayCheckIn(b deskapi.Booking) bool {
	seat := model.Booking{Status: b.Status, LeftBehind: b.YetToAccept}
	seat.Start = b.Start
	return booking.MayCheckIn(&seat, v.Now) == nil
}

// hasLaterDates reports whether a booking's repeat goes on after it.
func hasLaterDates(b deskapi.Booking, series []deskapi.Booking) bool {
	return slices.ContainsFunc(series, func(other deskapi.Booking) bool { return other.Status.Live() && other.Start.After(b.Start) })
}

// bookingActionRoles are for the actions that reach beyond one column.
var bookingActionRoles = actionRoles{"block": role.FrontDesk, "confirm-client": role.FrontDesk}

var bookingActions = actions{
	"approve":     onBooking((*ops.Desk).Approve, (*visit).approval, "Approved."),
	"decline":     onBooking((*ops.Desk).Decline, (*visit).words, "Declined."),
	"agreed":      onBooking((*ops.Desk).Propose, (*visit).guestAgreed, "Moved."),
	"retract":     onBooking((*ops.Desk).Retract, (*visit).seen, "Your offer is withdrawn."),
	"cancel":      cancel,
	"end":         onBooking((*ops.Desk).End, (*visit).seen, "Ended. The rest of the time is free again. No e-mail is sent for this."),
	"came":        attendance(schcp.StatusCompleted),
	"no-show":     attendance(schcp.StatusNoShow),
	"not-no-show": onBooking((*ops.Desk).Attend, undoNoShow, "The no-show is undone. No e-mail is sent for this."),
	"check-in":    checkIn(false),
	"not-in":      checkIn(true),
	"replies":     onBooking((*ops.Desk).SetReplies, (*visit).replies, "The replies are saved. No e-mail is sent for this."),
	"paid":        markPaid,
	"unpaid":      onBooking((*ops.Desk).MarkUnpaid, (*visit).seen, "No longer marked as paid. No e-mail is sent for this."),
	"block": func(v *visit) error {
		cancelled, err := v.BlockGuest(v.Ctx, v.Form.Get("id"), deskapi.Note{Note: v.Line("note")})
		return v.changed(err, v.here(), "The guest is blocked, and their bookings to come are cancelled.", cancelled.Bookings...)
	},
	"confirm-client": confirmClientOf,
}

// downloadReceipt gives the host's side of a booking as evidence for "pencil verify".
func downloadReceipt(v *visit) error {
	b, err := v.Records.Booking(v.Ctx, v.R.PathValue("id"))
	if err != nil {
		return err
	}
	if b.Receipt == "" {
		return schcp.Refuse(schcp.CodeNotFound, "", "nothing was signed for this booking, so it has no receipt")
	}
	evidence, err := json.Marshal(v.Host.Evidence(b), jsontext.Multiline(true))
	if err != nil {
		return fmt.Errorf("encode a receipt: %w", err)
	}
	return v.Download(b.ID+".json", "application/json", evidence)
}
