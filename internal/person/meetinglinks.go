package person

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A meeting link is a contact link with proposed terms. Whoever has it can become a
// contact, so an agent may ask for one, but is never given it.

// LinkToSend is a meeting link, with the words to send it with.
type LinkToSend struct {
	// Meeting is as in ContactLink.
	Meeting         string
	Name, URL, Text string
}

// LinkReply is what has come of a meeting link.
type LinkReply struct {
	// Expires is zero if there is no link.
	Expires time.Time `json:"expires,omitzero"`
	// Principal is whoever has accepted it, and Start the time that suits them, if they named one.
	Principal string    `json:"principal,omitzero"`
	Start     time.Time `json:"start,omitzero"`
	// No says that the latest answer is a no, and Message has their words with it.
	No      bool   `json:"no,omitzero"`
	Message string `json:"message,omitzero"`
}

func (r reviewer) links(ctx context.Context, asked keyapi.Links) (*Consent, error) {
	if !r.pairing.Own {
		return nil, Malformed("only the person's own agent can ask for links")
	}
	consent, err := r.ReviewMeetingLinks(ctx, r.request.AskKey, asked)
	if err != nil {
		return nil, err
	}
	return consent, r.warnOfClashes(ctx, consent, asked.Slot, nil)
}

// ReviewMeetingLinks is for getting a link for each name. One that the meeting has already is renewed.
func (p *Person) ReviewMeetingLinks(ctx context.Context, meeting string, asked keyapi.Links) (*Consent, error) {
	notALine := func(text string) bool { return !schcp.IsLine(text) }
	if len(asked.Names) == 0 || len(asked.Names) >= schcp.MaxMembers || slices.ContainsFunc(slices.Concat(asked.Names, asked.With, []string{asked.Title}), notALine) {
		return nil, Malformed("links are for 1 to %d people, and each name and the title are one line of at most %d characters", schcp.MaxMembers-1, schcp.MaxLine)
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	if profile.Calendar == "" {
		return nil, ErrNoCalendar
	}
	text := "I ask " + quotedList(asked.Names) + " by link.\n" + profile.proposalWords(asked.Title, asked.Slot, asked.Place)
	if len(asked.With) > 0 {
		text += "\nWith: " + quotedList(asked.With) + "."
	}
	text += "\nI send each link myself. Whoever has one sees my name and all of the above, and the first to accept it becomes my contact, who can see when I am free and invite me." +
		"\nThis holds no time. I approve the meeting once they have answered."
	consent := profile.newConsent("", "Invite by link", text)
	consent.Verb, consent.Action = "Get the link", Action{MakeMeetingLinks: &makeMeetingLinks{meeting, asked}}
	if len(asked.Names) > 1 {
		consent.Verb += "s"
	}
	return p.lapsing(consent, asked.Slot.Start)
}

func quotedList(names []string) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = quoted(name)
	}
	return strings.Join(all, ", ")
}

// proposalWords gives a meeting link's terms as consent text.
func (p Profile) proposalWords(title string, slot schcp.Slot, place string) string {
	text := "What: " + quoted(title) + ".\nWhen: " + p.SlotWords(slot) + "."
	if place != "" {
		text += "\nWhere: " + quoted(place) + "."
	}
	return text
}

// LinkTerms are what the link of one name shows.
func LinkTerms(asked keyapi.Links, name string) deskapi.LinkMeeting {
	others := slices.DeleteFunc(slices.Concat(asked.With, asked.Names), func(other string) bool { return other == name })
	slices.Sort(others)
	return deskapi.LinkMeeting{Title: asked.Title, Slot: asked.Slot, Place: asked.Place, With: others}
}

type makeMeetingLinks struct {
	Meeting string
	Asked   keyapi.Links
}

func (a *makeMeetingLinks) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Result{}, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return Result{}, err
	}
	result := Result{Message: "Nobody is asked until you send them their link."}
	for _, name := range a.Asked.Names {
		link, err := a.linkFor(ctx, p, desk, name)
		if err != nil {
			return Result{}, err
		}
		text := a.Asked.Title + ", " + profile.TimeWords(a.Asked.Slot.Start) + ". Can you come?"
		result.Links = append(result.Links, LinkToSend{a.Meeting, name, link.URL, text})
	}
	return result, nil
}

func (a *makeMeetingLinks) linkFor(ctx context.Context, p *Person, desk deskapi.Client, name string) (ContactLink, error) {
	access, err := p.calendarAccess(ctx)
	if err != nil {
		return ContactLink{}, err
	}
	if i := slices.IndexFunc(access.Links, func(l ContactLink) bool { return l.Meeting == a.Meeting && l.Name == name }); i >= 0 {
		link := access.Links[i]
		renewed, err := desk.ChangeContactLink(ctx, link.ID, deskapi.LinkChange{Renew: true})
		if err != nil {
			return link, err
		}
		return link, p.updateContactLink(ctx, link.ID, func(l *ContactLink) { l.Expires = renewed.Expires })
	}
	link, err := p.makeLink(ctx, desk, deskapi.ContactLink{Name: name, Meeting: new(LinkTerms(a.Asked, name))}, a.Meeting)
	// A calendar that knows the member names the field that it refuses.
	if refusal, refused := errors.AsType[*schcp.Refusal](err); refused && refusal.Reason == schcp.ReasonMalformed && refusal.Details == nil {
		err = errors.New("your calendar service runs an older Pencil, which has no meeting links")
	}
	return link, err
}

// SyncMeetingLinks has each link of a meeting show what terms gives for its name, and
// returns the replies by name. A link is forgotten once the calendar has its outcome.
func (p *Person) SyncMeetingLinks(ctx context.Context, meeting string, terms func(name string) deskapi.LinkMeeting) (map[string]LinkReply, error) {
	replies := map[string]LinkReply{}
	err := p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error {
		access, err := p.calendarAccess(ctx)
		links := slices.DeleteFunc(access.Links, func(l ContactLink) bool { return l.Meeting != meeting })
		if err != nil || len(links) == 0 {
			return err
		}
		open, err := desk.ContactLinks(ctx)
		if err != nil {
			return err
		}
		for _, link := range links {
			if replies[link.Name], err = p.syncMeetingLink(ctx, desk, link, withID(open, link.ID), terms(link.Name)); err != nil {
				return err
			}
		}
		return nil
	})
	return replies, err
}

func (p *Person) syncMeetingLink(ctx context.Context, desk deskapi.Client, link ContactLink, there deskapi.ContactLink, terms deskapi.LinkMeeting) (reply LinkReply, err error) {
	if there.Meeting != nil && !there.Meeting.Equal(terms) {
		if there, err = desk.ChangeContactLink(ctx, link.ID, deskapi.LinkChange{Meeting: &terms}); err != nil {
			return reply, err
		}
	}
	if kept, err := p.collectAnswer(ctx, desk, link, there); err != nil || !kept {
		return reply, err
	}
	reply.Expires = there.Expires
	if there.Answer != nil {
		reply.Principal, reply.Start = there.Answer.Principal, there.Answer.Start
	}
	if there.No != nil {
		reply.No, reply.Message = true, typing.Clip(there.No.Message, schcp.MaxText)
	}
	if terms.Outcome != "" {
		err = p.forgetLink(ctx, link.ID)
	}
	return reply, err
}
