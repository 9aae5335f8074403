package tools

import (
	"cmp"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

// desk words what ops returns for a model to read.
type desk struct{ *ops.Desk }

// answer is every tool's result; each fills in its part.
type answer struct {
	Now       string           `json:"now"`
	Host      string           `json:"host,omitzero"`
	Services  []service        `json:"services,omitzero"`
	Resources []schcp.Named    `json:"resources,omitzero"`
	Covers    string           `json:"covers,omitzero"`
	Session   *session         `json:"session,omitzero"`
	Sessions  []session        `json:"sessions,omitempty"`
	Clients   []clientSummary  `json:"clients,omitempty"`
	Preview   *preview         `json:"preview,omitzero"`
	Booking   *summary         `json:"booking,omitzero"`
	Bookings  []summary        `json:"bookings,omitzero"`
	TimeOff   []timeOff        `json:"time_off,omitempty"`
	Withdrawn []withdrawn      `json:"withdrawn_offers,omitempty"`
	Free      []free           `json:"free,omitzero"`
	Results   []result         `json:"results,omitempty"`
	ToPhone   []call           `json:"to_phone,omitempty"`
	Numbers   *deskapi.Numbers `json:"numbers,omitzero"`
	Next      string           `json:"next,omitzero"`
}

type free struct {
	When  string       `json:"when"`
	Start deskapi.Time `json:"start"`
}

type timeOff struct {
	ID        string        `json:"time_off_id"`
	When      string        `json:"when"`
	Resources []schcp.Named `json:"resources,omitempty"`
	Label     string        `json:"label,omitzero"`
}

// withdrawn is an offer that time off ended.
type withdrawn struct {
	BookingID string      `json:"booking_id,omitzero"`
	Waitlist  bool        `json:"from_waitlist,omitzero"`
	When      string      `json:"when"`
	FromGuest schcp.Guest `json:"from_guest"`
	GuestTold bool        `json:"guest_told"`
	Told      string      `json:"told"`
}

type summary struct {
	ID        string        `json:"booking_id"`
	Revision  int           `json:"revision"`
	Status    schcp.Status  `json:"status"`
	Service   string        `json:"service"`
	When      string        `json:"when"`
	With      []schcp.Named `json:"with,omitempty"`
	PartySize int           `json:"party_size,omitzero"`
	Price     string        `json:"price,omitzero"`
	FromGuest fromGuest     `json:"from_guest"`

	ClientID string `json:"client_id,omitzero"`
	// MayBeAnothers is set in a client's history, if only a guest's typing put the booking there.
	MayBeAnothers bool `json:"match_unconfirmed,omitzero"`

	Unanswered    []string `json:"unanswered_questions,omitempty"`
	JoinURL       string   `json:"join_url,omitzero"`
	CheckedIn     bool     `json:"checked_in,omitzero"`
	CancelledLate bool     `json:"cancelled_late,omitzero"`
	// Dates counts those of its repeat.
	Dates int `json:"dates_in_repeat,omitzero"`

	WaitsFor string `json:"waits_for,omitzero"`
	AnswerBy string `json:"answer_by,omitzero"`
	// OtherTime is that of a change which is asked for, offered or drafted.
	OtherTime  string `json:"other_time,omitzero"`
	AnsweredBy string `json:"answered_by,omitzero"`
	// DeclinedTime is that of the host's last offer, if the guest did not take it.
	DeclinedTime string `json:"declined_time,omitzero"`

	Warnings []string `json:"warnings,omitempty"`
	// GuestTold is set in the answer to a change that the guest should hear of.
	GuestTold *bool `json:"guest_told,omitzero"`
}

// fromGuest is all the text that a guest may have written.
type fromGuest struct {
	schcp.Guest
	For        *schcp.Guest      `json:"booked_for,omitzero"`
	Title      string            `json:"meeting_title,omitzero"`
	Notes      string            `json:"notes,omitzero"`
	Replies    map[string]string `json:"replies,omitempty"`
	Message    string            `json:"message,omitzero"`
	Place      *schcp.Place      `json:"place,omitzero"`
	OtherPlace *schcp.Place      `json:"other_place,omitzero"`
}

func (d desk) time(t time.Time) string { return schcp.TimeWords(t, d.Host.Timezone) }

func (d desk) span(from, to time.Time) string {
	return schcp.Slot{Start: from, End: to}.Words(d.Host.Timezone)
}

func (d desk) person() bool { return d.Host.Kind == host.Person }

func (d desk) summary(b deskapi.Booking) summary {
	s := summary{
		ID: b.ID, Revision: b.Revision, Status: b.Status, Service: b.Service.Name, When: b.Words(d.Host.Timezone),
		With: b.Resources, PartySize: b.PartySize, FromGuest: fromGuest{Guest: b.Guest, For: b.Recipient, Notes: b.Notes, Place: b.Place},
		JoinURL: b.JoinURL, CheckedIn: !b.CheckedIn.IsZero(), CancelledLate: b.CancelledLate, Dates: len(b.Series), Warnings: texts(b.Warnings),
	}
	s.FromGuest.Replies = map[string]string{}
	for _, reply := range b.Replies {
		s.FromGuest.Replies[reply.Question] = reply.Text
	}
	for _, q := range b.Unanswered {
		s.Unanswered = append(s.Unanswered, q.ID)
	}
	if b.Client != nil {
		s.ClientID = b.Client.ID
	}
	if b.Total != nil {
		s.Price = b.Total.String()
	}
	if b.Answer != nil {
		s.AnsweredBy = string(b.Answer.By)
	}
	if b.Told != nil {
		s.GuestTold = new(b.Told.Mail || b.Told.Agent)
	}
	if offer := b.DeclinedOffer; offer != nil {
		s.DeclinedTime, s.FromGuest.Message = d.time(offer.Start), offer.Message
	}
	change := b.Proposal
	if b.Meeting != nil {
		s.FromGuest.Title = b.Meeting.Title
		if b.Meeting.Pending != nil {
			change = &b.Meeting.Pending.Change
		}
	}
	if b.Question != nil {
		s.AnswerBy, s.WaitsFor = d.time(b.Question.By), "the host's answer"
		if b.Question.About != model.AskBooking {
			s.WaitsFor = "the host's answer to a change; the booking keeps its time meanwhile"
		}
	}
	switch {
	case b.Draft != nil:
		change, s.WaitsFor = b.Draft, "the owner's signature on the draft, in their key app; the guest has not seen it"
	case b.YetToAccept:
		s.WaitsFor = "the guest's yes to the changed class, without which it is cancelled"
	case b.Proposal != nil && b.Proposal.By == schcp.SideHost:
		s.WaitsFor = "the guest's answer to the host's offer"
	}
	if change != nil {
		s.OtherTime = change.Words(d.Host.Timezone)
		if !schcp.SamePlace(change.Place, b.Place) {
			s.FromGuest.OtherPlace = change.Place
		}
	}
	return s
}

func texts(warnings []deskapi.Warning) (all []string) {
	for _, warning := range warnings {
		all = append(all, warning.Text)
	}
	return all
}

func (d desk) summaries(bookings []deskapi.Booking) []summary {
	all := make([]summary, len(bookings))
	for i, b := range bookings {
		all[i] = d.summary(b)
	}
	return all
}

func (d desk) timeOff(off deskapi.TimeOff) timeOff {
	return timeOff{off.ID, d.span(off.Start, off.End), off.Resources, off.Label}
}

// blocked answers with new time off, and what is left to do about it.
func (d desk) blocked(off deskapi.TimeOff) answer {
	out := answer{TimeOff: []timeOff{d.timeOff(off)}}
	var says []string
	if len(off.Clashes) > 0 {
		out.Bookings = d.summaries(off.Clashes)
		says = append(says, "These bookings lie under it, and still stand. Ask the owner whether to counter or cancel each.")
	}
	if len(off.Sessions) > 0 {
		out.Sessions = d.sessions(off.Sessions)
		says = append(says, "These classes lie under it, and are no longer sold. Ask the owner whether to use change_session or cancel_session on each, which takes care of all its bookings.")
	}
	for _, offer := range off.Withdrawn {
		out.Withdrawn = append(out.Withdrawn, withdrawn{
			BookingID: offer.BookingID, Waitlist: offer.EntryID != "", When: offer.Offered.Words(d.Host.Timezone),
			FromGuest: offer.Guest, GuestTold: offer.Told.Mail || offer.Told.Agent, Told: offer.Told.Text,
		})
	}
	if len(off.Withdrawn) > 0 {
		says = append(says, "It withdrew these offers. Tell the owner of each, with the details of any guest who was not told, so that they can let them know.")
	}
	out.Next = cmp.Or(strings.Join(says, " "), "Done. No booking lies under it.")
	return out
}

// changed answers with a booking, and what is left to do about it.
func (d desk) changed(b deskapi.Booking, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	s := d.summary(b)
	return answer{Booking: &s, Next: d.next(b, s)}, nil
}

// next says "Done" only when nothing is left for the owner to do.
func (d desk) next(b deskapi.Booking, s summary) string {
	if b.Draft != nil || d.person() && b.Question != nil {
		return "Nothing is agreed yet. Ask the owner to open their key app, where this waits for their signature."
	}
	var says []string
	if s.WaitsFor != "" {
		says = append(says, "The booking waits for "+s.WaitsFor+".")
	}
	if b.Told != nil {
		says = append(says, b.Told.Text)
	}
	switch untold := s.GuestTold != nil && !*s.GuestTold; {
	case untold:
		says = append(says, "Tell the owner so, with the booking's status and time and the guest's details, so that they can let the guest know.")
	case s.WaitsFor == "":
		says = append(says, "Done. Tell the owner the booking's status and time.")
	}
	if len(s.Warnings) > 0 {
		says = append(says, "Pass the warnings on to the owner.")
	}
	return strings.Join(says, " ")
}
