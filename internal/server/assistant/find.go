package assistant

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/internal/text/words"
	"github.com/pencil-scheduling/pencil/schcp"
)

// This file finds what the user means by words such as "my haircut on friday".

type itemKind string

const (
	anyItem        itemKind = ""
	itemBooking    itemKind = "booking"
	itemMeeting    itemKind = "meeting"
	itemInvitation itemKind = "invitation"
)

// An item is something on the user's agenda, or on its way there.
type item struct {
	kind itemKind
	id   string
	// name has every word by which it may be called.
	name  string
	start time.Time
	on    bool
	// service is the name of a booking's service alone.
	service string
}

// A choice is an item that the user may have meant.
type choice struct {
	ID   string   `json:"id"`
	Kind itemKind `json:"kind"`
	What string   `json:"what"`
	When string   `json:"when"`
}

// items lists what is still to come by start, as it was last seen.
func (s *session) items(ctx context.Context) (items []item, err error) {
	kept, err := s.Person.Bookings(ctx, func(e person.Entry) bool { return e.End().After(s.Now) })
	if err != nil {
		return nil, err
	}
	for _, b := range kept {
		_, hostID, _ := agent.Origin(b.Host)
		switch {
		case b.Signed != nil:
			own, terms := b.Current(), b.Current().Offer.Terms
			if own.Meeting == nil || !s.Organizes(ctx, own.Meeting.MeetingID) {
				items = append(items, item{itemBooking, own.ID + "@" + hostID, sentences(s.itemName(terms, b.Particulars.For), own.Notes), own.Start, own.Status.Live(), terms.Service.Name})
			}
		case b.USP != nil:
			items = append(items, item{itemBooking, b.ID + "@" + hostID, b.Entry().Title, b.USP.Slot.Start, b.USP.Status.Live(), b.USP.Service})
		case b.Invitation != nil && !b.Invitation.Mine:
			i := b.Invitation
			items = append(items, item{itemInvitation, i.ID, i.Title + " from " + i.From, i.Start, i.Status.Live(), ""})
		}
	}
	errands, err := s.Errands(ctx, func(e guest.Summary) bool { return e.Open() && (e.BookingID == "" || e.Kind == guest.KindMeeting) })
	for _, e := range errands {
		switch {
		case e.Meeting != nil:
			terms, name := guest.Terms(e.Meeting), ""
			for _, seat := range e.Meeting.Seats[1:] {
				name += " " + s.seatName(seat)
			}
			name = sentences(terms.Title, "with", name, sentences(e.Meeting.Invitation.Attendees...))
			items = append(items, item{itemMeeting, e.ID, name, terms.Slot.Start, e.Meeting.Verdict.State != agent.StateOff, ""})
		case e.Gathering != nil && !e.Gathering.Held:
			g := e.Gathering
			items = append(items, item{itemMeeting, e.ID, sentences(g.Invitation.Title, "with", sentences(g.Others()...)), g.Invitation.Slot.Start, g.Outcome == "", ""})
		case e.Kind == guest.KindParticipate:
		case e.HasOffer():
			items = append(items, item{itemBooking, e.ID, s.itemName(e.Offer.Terms, e.Intake.For) + " (hold)", e.Offer.Terms.Slot.Start, true, e.Offer.Terms.Service.Name})
		case e.Wish != nil:
			items = append(items, item{itemBooking, e.ID, e.Wish.What + " (waitlist)", e.Wish.Asked.From, true, ""})
		}
	}
	slices.SortStableFunc(items, func(a, b item) int { return a.start.Compare(b.start) })
	return items, err
}

func (s *session) itemName(terms schcp.OfferClaims, forWhom string) string {
	if forWhom != "" {
		forWhom = "for " + forWhom
	}
	return sentences(terms.Service.Name, terms.ResourceName, forWhom, "at", s.nameOf(terms.Host))
}

// find takes an id, or words that fit exactly one item. Items of the wanted kind come first.
func (s *session) find(ctx context.Context, typed string, wanted itemKind) (item, error) {
	if err := s.Admitted(); err != nil {
		return item{}, err
	}
	switch e, err := s.Errand(ctx, typed); {
	case err != nil:
		return item{}, err
	case e != nil && (e.Meeting != nil || e.Gathering != nil):
		return item{kind: itemMeeting, id: typed}, nil
	case e != nil || strings.Contains(typed, "@"):
		return item{kind: itemBooking, id: typed}, nil
	}
	isID := func(i item) bool { return i.id == typed || strings.HasPrefix(i.id, typed+"@") }
	items, err := s.items(ctx)
	if err == nil && !slices.ContainsFunc(items, isID) && s.MayHold() == nil {
		if err := s.AdvanceAll(ctx); err != nil {
			return item{}, err
		}
		s.Refresh(ctx)
		items, err = s.items(ctx)
	}
	if i := slices.IndexFunc(items, isID); i >= 0 {
		return items[i], nil
	}
	if err != nil {
		return item{}, err
	}
	found := s.fitting(items, typed, wanted)
	if len(found) == 1 {
		return found[0], nil
	}
	// The id of a booking that is over, or that was made elsewhere, is not among the items.
	if _, err := s.Locate(ctx, typed); len(found) == 0 && !strings.Contains(typed, " ") && err == nil {
		return item{kind: itemBooking, id: typed}, nil
	}
	return item{}, s.notOne(typed, found, items)
}

func (s *session) notOne(typed string, found, all []item) *problem {
	const most = 10
	failed := refuse(fmt.Sprintf("Nothing was done: %q fits %d things.", clip(typed), len(found)), "Ask the user which, and call again with its id.")
	if len(found) == 0 {
		found = slices.DeleteFunc(all, func(i item) bool { return !i.on })
		failed = refuse(fmt.Sprintf("Nothing was done: Pencil cannot tell which is meant by %q.", clip(typed)),
			"If the user plainly means one of choices, call again with its id. Otherwise tell them. list_bookings has past ones too.")
	}
	for _, i := range found[:min(len(found), most)] {
		failed.Choices = append(failed.Choices, choice{i.id, i.kind, schcp.Quoted(i.name), instantWords(i.start.In(s.zone))})
	}
	return failed
}

var idleWords = strings.Fields("my our the a an that with from for at on to appointment booking reservation meeting invitation invite upcoming s")

// fitting returns the best of the items that the words fit: those that are still on, and of the wanted kind.
func (s *session) fitting(items []item, typed string, wanted itemKind) []item {
	said := strings.Fields(strings.NewReplacer("'s ", " ", "’s ", " ", ",", " ").Replace(strings.ToLower(typed) + " "))
	found := slices.DeleteFunc(slices.Clone(items), func(i item) bool { return !s.fits(i, said, words.Names) })
	// "My cut" is part of "Kids' cut", but may as well mean a haircut.
	inPart := func(i item) bool {
		return words.Names(i.service, []string{typed}) == nil &&
			slices.ContainsFunc(said, func(word string) bool { return !slices.Contains(idleWords, word) && hasWords(i.service, word) })
	}
	if len(found) == 0 || slices.ContainsFunc(found, inPart) {
		// A meeting is called off at once, so there no related word stands in for its name.
		found = slices.DeleteFunc(slices.Clone(items), func(i item) bool {
			return !slices.Contains(found, i) && (i.kind != itemBooking || !s.fits(i, said, words.Services))
		})
	}
	for _, better := range []func(item) bool{func(i item) bool { return i.on }, func(i item) bool { return i.kind == wanted }} {
		if slices.ContainsFunc(found, better) {
			found = slices.DeleteFunc(found, func(i item) bool { return !better(i) })
		}
	}
	if len(found) > 1 && meansSoonest(said) {
		return found[:1]
	}
	return found
}

func meansSoonest(said []string) bool { return len(said) > 2 && said[0] == "my" && said[1] == "next" }

// fits reports whether some run of the words says when an item is, and the rest what it is.
func (s *session) fits(i item, said []string, match func(string, []string) []int) bool {
	if meansSoonest(said) {
		said = said[2:]
	}
	const mostWords = 20
	said = said[:min(len(said), mostWords)]
	names := func(rest []string) bool {
		rest = slices.DeleteFunc(rest, func(word string) bool { return slices.Contains(idleWords, word) })
		return len(rest) == 0 || len(match(strings.Join(rest, " "), []string{i.name})) > 0
	}
	for from := range said {
		for to := from + 1; to <= len(said); to++ {
			run := said[from:to]
			if !slices.ContainsFunc(run, func(word string) bool { return !slices.Contains(idleWords, word) && !slices.Contains(meals, word) }) {
				continue
			}
			period, err := when.ParsePeriod(strings.Join(run, " "), s.Now, s.zone)
			if err == nil && period.Contains(i.start) && names(slices.Concat(said[:from], said[to:])) {
				return true
			}
		}
	}
	return names(slices.Clone(said))
}

// meals are times of day too, but alone they name what is on.
var meals = []string{"breakfast", "lunch", "dinner"}

// idOf returns the id of the booking, hold or waitlist place that is meant.
func (s *session) idOf(ctx context.Context, typed string) (string, error) {
	named, err := s.find(ctx, typed, itemBooking)
	if named.kind == itemInvitation {
		return "", refuse("Nothing was done: this is an invitation from someone else.", "Call answer_invitation with invitation "+named.id+".")
	}
	return named.id, err
}
