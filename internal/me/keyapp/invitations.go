package keyapp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// syncPatience is short because a person or an agent is usually waiting.
const syncPatience = 5 * time.Second

// Invitation is a booking on the person's own calendar.
type Invitation struct {
	deskapi.Booking
	// Title, and From who asked, are by the person's own names for people.
	Title, From string
	// Mine says that the person asked for it themselves.
	Mine bool
	// Text is what a yes would agree to, if one is wanted, and Problem why it cannot be given.
	Text, Problem string
}

// Waits reports whether the next step is the person's.
func (i Invitation) Waits() bool {
	countered := i.Proposal != nil && i.Proposal.By == schcp.SideHost
	return i.Draft != nil || i.Question != nil && !countered
}

// CanTakeBack reports whether the person has given a yes that is not final.
func (i Invitation) CanTakeBack() bool {
	return !i.Mine && i.Question == nil && (i.Status == schcp.StatusTentative || i.Meeting != nil && i.Meeting.Pending != nil)
}

// calendarInbox is the calendar as last read.
type calendarInbox struct {
	invitations []Invitation
	// contacts stands for the names that the texts were made with.
	contacts string
}

// Invitations lists what was on the calendar, and still to come, at the last Sync.
func (a *App) Invitations() []Invitation {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inbox.invitations
}

// Sync reads the person's calendar, if they have one: its bookings, and the
// answers to their contact links.
func (a *App) Sync(ctx context.Context) error {
	desk, err := a.Desk()
	if errors.Is(err, ErrNoCalendar) {
		return nil
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	a.syncing.Lock()
	defer a.syncing.Unlock()
	linksErr := a.collectContacts(ctx, desk)
	person, err := a.Person()
	if err != nil {
		return err
	}
	bookings, err := upcoming(ctx, desk)
	if err != nil {
		return err
	}

	a.mu.Lock()
	last, next := a.inbox, calendarInbox{contacts: fmt.Sprint(person.Contacts, person.Timezone)}
	a.mu.Unlock()
	var agenda []Entry
	for _, b := range bookings {
		i := slices.IndexFunc(last.invitations, func(known Invitation) bool {
			return known.ID == b.ID && known.Revision == b.Revision && known.Problem == ""
		})
		var invitation Invitation
		if i >= 0 && last.contacts == next.contacts {
			invitation = last.invitations[i]
		} else {
			invitation, _ = a.describe(ctx, desk, person, b)
		}
		next.invitations, agenda = append(next.invitations, invitation), append(agenda, invitation.entry(desk.URL))
	}
	a.mu.Lock()
	a.inbox = next
	a.mu.Unlock()
	return errors.Join(linksErr, a.saveAgenda(agenda))
}

func upcoming(ctx context.Context, desk deskapi.Client) (bookings []deskapi.Booking, err error) {
	const mostPages = 10
	query := deskapi.Query{Statuses: []schcp.Status{schcp.StatusPendingHost, schcp.StatusTentative, schcp.StatusConfirmed}, Limit: 500}
	for range mostPages {
		page, err := desk.Bookings(ctx, query)
		if bookings = append(bookings, page.Bookings...); err != nil || page.Cursor == "" {
			return bookings, err
		}
		query.Cursor = page.Cursor
	}
	return bookings, nil
}

// saveAgenda keeps the calendar's bookings for the feed, and as busy time for
// when the key app is locked. Those that have begun stay for a year.
func (a *App) saveAgenda(agenda []Entry) error {
	var last []Entry
	if _, err := safefile.ReadJSON(a.path(agendaFile), &last); err != nil {
		return err
	}
	now, yearAgo := a.Now(), a.Store.Sure().AddDate(-1, 0, 0)
	for _, was := range last {
		switch {
		case was.Slot.Start.Before(yearAgo):
			continue
		case was.Slot.Start.After(now) || was.Status != schcp.StatusConfirmed:
			// It is said to be off so that an older receipt of it does not count as busy.
			was.Status = schcp.StatusCancelled
		}
		agenda = append(agenda, was)
	}
	agenda = distinct(agenda, Entry.uid)
	if reflect.DeepEqual(agenda, last) {
		return nil
	}
	return safefile.WriteJSON(a.path(agendaFile), agenda)
}

func (i Invitation) entry(calendar string) Entry {
	entry := Entry{Host: calendar, ID: i.ID, Title: i.Title, Slot: i.In(time.UTC), Status: i.Status, Sequence: i.Revision, Changed: i.Start.UTC()}
	if len(i.History) > 0 {
		entry.Changed = i.History[len(i.History)-1].At.UTC()
	}
	if i.Place != nil {
		entry.Where = i.Place.String()
	}
	if i.Meeting != nil {
		entry.Meeting = i.Meeting.ID
	}
	return entry
}

// describe also returns the deed of saying yes, if a yes is wanted and can be given.
func (a *App) describe(ctx context.Context, desk deskapi.Client, person keystore.Person, b deskapi.Booking) (Invitation, *Deed) {
	invitation := Invitation{Booking: b, From: person.Names().Name(b.Principal, b.Guest.Name), Mine: b.Principal == person.Principal}
	if invitation.Mine {
		invitation.From = "you"
	}
	invitation.Title = b.Service.Name + " with " + invitation.From
	if b.Meeting != nil {
		invitation.Title = b.Meeting.Title
	}
	proof, title, verb := keystore.Proof{URL: desk.URL, Receipt: b.Receipt}, "An invitation", "Accept"
	switch {
	case b.Draft != nil:
		proof.Offer, title, verb = b.Draft.Offer, "Suggest other terms", "Send"
	case b.Question == nil:
		return invitation, nil
	case b.Question.About == model.AskMove:
		proof.Offer, title = b.Question.Signed, "A change to "+invitation.Title
	case b.Question.About == model.AskRevision && b.Meeting != nil && b.Meeting.Pending != nil:
		proof.Offer, proof.Contract, title = b.Meeting.Pending.Change.Offer, b.Question.Signed, "A change to a meeting"
	default:
		proof.Offer, proof.Contract = b.Offer, b.Question.Signed
	}
	consent, err := a.Store.ReviewAcceptance(ctx, proof, b.Guest.Name)
	if err != nil {
		invitation.Problem = err.Error()
		return invitation, nil
	}
	invitation.Text = consent.Text()
	deed := signing(person, title, consent, func(ctx context.Context, signature keystore.Signature) (Result, error) {
		// The acceptance names one hash, so it cannot be taken for a yes to anything that came since.
		_, err := desk.Approve(ctx, b.ID, deskapi.Approval{Acceptance: signature.Acceptance})
		return Result{Message: "Your calendar has your signature."}, err
	})
	deed.Verb, deed.Deadline = verb, time.Time{}
	if b.Draft == nil {
		deed.Deadline = b.Question.By
	} else if b.Draft.Message != "" {
		deed.Warnings = []string{"It is sent with these words: " + b.Draft.Message}
	}
	if meeting, err := schcp.VerifyMeeting(proof.Contract); err == nil {
		deed.Warnings = strangers(meeting.Claims(), person)
	}
	return invitation, deed
}

// Invitation reads one booking from the calendar, with the deed of saying yes
// to it. That is nil unless a yes is wanted and can be given.
func (a *App) Invitation(ctx context.Context, id string) (Invitation, *Deed, error) {
	desk, err := a.Desk()
	if err != nil {
		return Invitation{}, nil, err
	}
	person, err := a.Person()
	if err != nil {
		return Invitation{}, nil, err
	}
	b, err := desk.Booking(ctx, id)
	if err != nil {
		return Invitation{}, nil, err
	}
	invitation, deed := a.describe(ctx, desk, person, b)
	return invitation, deed, nil
}

// BackOut is the deed of calling off a confirmed booking on the person's calendar.
func (a *App) BackOut(ctx context.Context, id, message string) (*Deed, error) {
	invitation, _, err := a.Invitation(ctx, id)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("I call off %s.\nWhen: %s.", oneLine(invitation.Title), a.SlotWords(invitation.Slot))
	if invitation.Meeting != nil {
		text += "\nThe meeting is then off for everyone."
	}
	if message != "" {
		text += "\nMy message: " + oneLine(message)
	}
	return a.changing("Call it off", "Call it off", text, func(ctx context.Context, _ *keystore.Key) (Result, error) {
		desk, err := a.Desk()
		if err == nil {
			_, err = desk.Cancel(ctx, id, deskapi.Words{Seen: deskapi.Seen{Revision: invitation.Revision}, Message: message})
		}
		return Result{Message: "It is called off."}, err
	})
}

// SlotWords writes a slot by the person's clock.
func (a *App) SlotWords(slot schcp.Slot) string {
	person, _ := a.Store.Person()
	slot.OpenEnd = slot.End.IsZero()
	return slot.Words(person.Timezone)
}
