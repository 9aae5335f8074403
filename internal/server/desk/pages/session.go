package pages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/web"
)

const sessionPattern = "/sessions/{service}/{start}"

func (v *visit) sessionID() deskapi.SessionID {
	return deskapi.SessionID{Service: v.R.PathValue("service"), Start: deskapi.Time(v.R.PathValue("start"))}
}

// roster is a session's page.
type roster struct {
	deskapi.Roster
	service *host.Service
	// seats are the bookings that stand, and gone those that do not.
	seats, gone []deskapi.Booking
	// untold are those whose guests have not heard of the change that was just made.
	untold []deskapi.Booking
}

func showSession(v *visit) error {
	found, err := v.Roster(v.Ctx, v.sessionID())
	if err != nil {
		return err
	}
	r := roster{Roster: found, service: v.Host.Service(found.Service.ID)}
	for _, b := range found.Bookings {
		if b.Refusal == nil {
			r.seats = append(r.seats, b)
		} else {
			r.gone = append(r.gone, b)
		}
	}
	slices.SortStableFunc(r.seats, func(a, b deskapi.Booking) int { return cmp.Compare(fold.Name(whoComes(a)), fold.Name(whoComes(b))) })
	if r.untold, err = v.untold(found.Bookings); err != nil {
		return err
	}
	return v.render("/bookings", found.Service.Name, sessionPage(v, r))
}

// aboutSession begins the About of a flash that follows a change to a session. Ids of bookings follow it.
const aboutSession = "session"

// untold lists those of some bookings that the flash names, and whose guests have no mail on its way.
func (v *visit) untold(bookings []deskapi.Booking) (untold []deskapi.Booking, err error) {
	named := strings.Fields(v.Flash.About)
	for _, b := range bookings {
		if !slices.Contains(named, b.ID) {
			continue
		}
		record, err := v.Records.Booking(v.Ctx, b.ID)
		if err != nil {
			return nil, err
		}
		if b, err = v.Changed(v.Ctx, record); err != nil {
			return nil, err
		}
		untold = append(untold, b)
	}
	return untold, nil
}

// sessionChanged leads to the session's page, which names the guests whom no mail reaches.
func (v *visit) sessionChanged(r deskapi.Roster, err error, note string) error {
	flash, mailed := web.Flash{Tone: web.Good, Text: note, About: aboutSession}, 0
	for _, b := range r.Bookings {
		if b.Told != nil && b.Told.Mail {
			mailed++
		} else {
			flash.About += " " + b.ID
		}
	}
	if mailed > 0 {
		flash.Text += " E-mail is on its way to " + plural.Count(mailed, "guest", "guests") + "."
	}
	return v.doneWith(err, r.ID().Path(), flash)
}

// changeable reports whether a session can still be changed or cancelled.
func (v *visit) changeable(s deskapi.Session) bool {
	return s.Status == deskapi.SessionScheduled && v.Now.Before(s.End)
}

// held counts the seats that are taken by no booking on the roster.
func (r roster) held() int {
	held := r.SeatsTaken
	for _, b := range r.seats {
		held -= b.PartySize
	}
	return held
}

// arrived counts the people who are checked in.
func (r roster) arrived() (people int) {
	for _, b := range r.seats {
		if !b.CheckedIn.IsZero() {
			people += b.PartySize
		}
	}
	return people
}

var sessionActions = actions{
	"check-in": checkIn(false),
	"not-in":   checkIn(true),
	"add":      addSeat,
	"restore": func(v *visit) error {
		r, err := v.RestoreSession(v.Ctx, v.sessionID(), struct{}{})
		return v.sessionChanged(r, err, "The class is on again. Its cancelled bookings stay cancelled, and nobody is told.")
	},
}

// addSeat disregards notice, so that someone who turns up at the door can join.
func addSeat(v *visit) error {
	r, err := v.Roster(v.Ctx, v.sessionID())
	if err != nil {
		return err
	}
	service := v.Host.Service(r.Service.ID)
	in := deskapi.NewBooking{Service: service.ID, Start: r.ID().Start, OutsideHours: true, Addons: v.addons(service)}
	if in.PartySize, err = v.party(service); err != nil {
		return err
	}
	if err := v.readGuest(service, &in); err != nil {
		return err
	}
	b, err := v.Book(v.Ctx, in)
	return v.changed(err, v.here(), "The seat is added.", b)
}

func showSessionCancel(v *visit) error {
	r, err := v.CancelSession(v.Ctx, v.sessionID(), deskapi.SessionWords{Preview: true})
	if err != nil {
		return err
	}
	if r.Status == deskapi.SessionCancelled {
		return v.Redirect(Home + r.ID().Path())
	}
	return v.render("/bookings", "Cancel the class", sessionCancelPage(v, r))
}

func cancelSession(v *visit) error {
	r, err := v.CancelSession(v.Ctx, v.sessionID(), deskapi.SessionWords{Message: v.Line("message")})
	return v.sessionChanged(r, err, "The class is cancelled.")
}
