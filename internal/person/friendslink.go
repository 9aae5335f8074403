package person

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// FriendsLink is a contact link that someone else made, taken apart.
type FriendsLink struct {
	// URL is the link without its fragment.
	URL string

	principal, secret string
}

// ParseFriendsLink reads a link as it was pasted.
func ParseFriendsLink(typed string) (FriendsLink, error) {
	u, err := url.Parse(strings.TrimSpace(typed))
	if err != nil || !strings.HasPrefix(u.Path, deskapi.ContactPath) {
		return FriendsLink{}, errors.New("that is not a contact link; paste the whole link that your friend's key app made")
	}
	thumbprint, secret, _ := strings.Cut(strings.TrimRight(u.Fragment, ".,)>"), ".")
	principal := principalPrefix + thumbprint
	if !schcp.IsPerson(principal) || len(secret) != len(rand.Text()) {
		return FriendsLink{}, errors.New("the link has been cut short; paste all of it, also the part after #")
	}
	// The link's page and chat apps both add queries.
	u.Fragment, u.RawFragment, u.RawQuery, u.ForceQuery = "", "", "", false
	return FriendsLink{u.String(), principal, secret}, nil
}

// ReviewFriendsLink is for accepting someone's contact link, and for saying that the
// time of a meeting link suits. Given no name, they are called what their calendar is.
func (p *Person) ReviewFriendsLink(ctx context.Context, link, name string) (*Consent, error) {
	return p.ReviewOtherTime(ctx, link, name, time.Time{})
}

// ReviewOtherTime is ReviewFriendsLink with another start for the meeting, unless that is zero.
func (p *Person) ReviewOtherTime(ctx context.Context, typed, name string, start time.Time) (*Consent, error) {
	link, err := ParseFriendsLink(typed)
	if err != nil {
		return nil, err
	}
	patient, cancel := context.WithTimeout(ctx, calendarPatience)
	defer cancel()
	calendar, err := p.Client.Discover(patient, link.URL)
	if err != nil {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	if link.principal == profile.Principal {
		return nil, errors.New("that is your own link; send it to the person whom it is for")
	}
	meeting, err := p.proposedBy(ctx, profile, link)
	if err != nil {
		return nil, err
	}
	access, err := p.calendarAccess(ctx)
	if err != nil {
		return nil, err
	}

	me := deskapi.Introduction{Principal: profile.Principal, Calendar: access.URL}
	switch {
	case meeting == nil:
	case access.URL == "":
		return nil, errors.New("a meeting needs a calendar of your own; get one under Calendar, or open the link in a browser and join there")
	case !start.IsZero() && !start.After(p.Now()):
		return nil, errors.New(profile.TimeWords(start) + " has passed")
	default:
		me.Start = cmp.Or(start, meeting.Slot.Start)
	}
	me.Proof = proveIntroduction(link.secret, me)

	known, _ := profile.contact(link.principal)
	friend := Contact{Principal: link.principal, Name: cmp.Or(known.Name, name, profile.freeName(calendar.Host.Name)), Calendar: calendar.URL}
	consent, err := p.reviewContact(ctx, profile, "Add a contact", &saveContact{Contact: friend, Link: link.URL, Introduction: me, Meeting: meeting})
	if err != nil {
		return nil, err
	}
	if known != friend {
		consent.Warnings = []string{"Accept only if you know who sent you this link. Anyone can give a calendar any name."}
	}
	if meeting == nil {
		return consent, nil
	}
	return consent, p.addAnswer(ctx, profile, consent)
}

// proposedBy returns a link's meeting, if it has one. It spares the person a yes that the calendar would refuse.
func (p *Person) proposedBy(ctx context.Context, profile Profile, link FriendsLink) (*deskapi.LinkMeeting, error) {
	status, err := p.LinkStatus(ctx, link.URL)
	// An older calendar answers with a page, and has only plain links.
	if _, page := errors.AsType[*jsontext.SyntacticError](err); page {
		return nil, nil
	}
	switch {
	case err != nil:
		return nil, err
	case !status.Open:
		return nil, errors.New("this link takes no answer any more; open it in a browser to see why")
	case status.AnsweredBy != "" && status.AnsweredBy != schcp.Hash(profile.Principal):
		return nil, errors.New("someone else has used this link; ask for a new one")
	}
	return status.Meeting, nil
}

// LinkStatus reads someone's link at their calendar.
func (p *Person) LinkStatus(ctx context.Context, link string) (deskapi.LinkStatus, error) {
	return p.deskAt("", "").LinkStatus(ctx, link)
}

// addAnswer puts the answer to a meeting link before the text about the contact.
func (p *Person) addAnswer(ctx context.Context, profile Profile, consent *Consent) error {
	save := consent.Action.SaveContact
	meeting, name := save.Meeting, save.Contact.Name
	consent.Slot = StartingAt(meeting.Slot, save.Introduction.Start)
	text := "I tell " + name + " that this time suits me."
	if !consent.Slot.Start.Equal(meeting.Slot.Start) {
		text = "I ask " + name + " for this time, instead of " + profile.TimeWords(meeting.Slot.Start) + "."
	}
	text += "\n" + profile.proposalWords(meeting.Title, consent.Slot, meeting.Place) + "\nThis books nothing. I answer the invitation when it comes."
	consent.Title, consent.Verb, consent.Text = "Answer "+name, "Answer", text+"\n"+consent.Text
	clashes, err := p.Clashes(ctx, consent.Slot, nil)
	consent.Warnings = append(profile.ClashWarnings(clashes), consent.Warnings...)
	return err
}

// StartingAt moves a slot to another start, and keeps its length.
func StartingAt(slot schcp.Slot, start time.Time) schcp.Slot {
	if !slot.End.IsZero() {
		slot.End = start.Add(slot.End.Sub(slot.Start))
	}
	slot.Start = start
	return slot
}

// AwaitedMeeting is one whose link the person has answered, and whose invitation has yet to come.
type AwaitedMeeting struct {
	// Link has no fragment, and From is the person's name for the organizer.
	Link    string              `json:"link"`
	From    string              `json:"from"`
	Meeting deskapi.LinkMeeting `json:"meeting"`
	// Start is the time that they said suits them.
	Start time.Time `json:"start"`
}

func (a *saveContact) awaitMeeting(ctx context.Context, p *Person) (Result, error) {
	err := p.Own.AwaitMeeting(ctx, AwaitedMeeting{a.Link, a.Contact.Name, *a.Meeting, a.Introduction.Start})
	return Result{Message: "Your answer is sent, and " + a.Contact.Name + " is your contact. The invitation will come to your inbox."}, err
}
