package person

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Topic says what a Choice is about.
type Topic string

// The topics.
const (
	TopicLimit   Topic = "limit"
	TopicRule    Topic = "rule"
	TopicMeeting Topic = "meeting"
	TopicYes     Topic = "yes"
	// TopicLostYes is no choice: that yes is taken back either way.
	TopicLostYes Topic = "lost yes"
	TopicContact Topic = "contact"
	TopicEmail   Topic = "email"
)

// A Choice is something that the person keeps or ends in a Rekeying. A thief, or whoever
// had their export, may have put it there.
type Choice struct {
	// ID stands for all that is shown, so one that has changed since is not kept. A meeting
	// keeps its id when it moves, since what is not kept is called off.
	ID    string
	Topic Topic
	Text  string
	// Signed is when the person, or the thief, signed it.
	Signed time.Time

	// keep or drop is what is then signed and done. Either may be nil.
	keep, drop *Consent
	contact    Contact
}

func newChoice(topic Topic, about, text string) Choice {
	if topic != TopicMeeting && topic != TopicYes {
		about += "\n" + text
	}
	return Choice{ID: schcp.Hash(fmt.Sprintln(topic, about)), Topic: topic, Text: text}
}

// Choices lists them for a person's own records or, if they are moving, for those that they bring.
// Limits and rules do not move: a file cannot show what has been booked since, and a rule is one calendar's.
func (p *Person) Choices(ctx context.Context, r *Records, moving bool) ([]Choice, error) {
	return p.choicesFor(ctx, r, moving, p.ownHeir())
}

// An heir is the agent that goes on with what the person keeps.
type heir struct {
	key schcp.PublicKey
	// url is where it counts shared limits, under ids that begin with idPrefix.
	url      *url.URL
	idPrefix string
	// otherCalendar says that it has another calendar than the person's present one, where their rules are of no use.
	otherCalendar bool
}

func (p *Person) ownHeir() heir {
	return heir{key: p.AgentKey.Public(), url: p.PublicURL, idPrefix: p.idPrefix()}
}

func (p *Person) choicesFor(ctx context.Context, r *Records, moving bool, to heir) ([]Choice, error) {
	var all []Choice
	if !moving {
		permissions, err := p.Permissions(ctx)
		if err != nil {
			return nil, err
		}
		for _, limit := range permissions.Limits {
			all = append(all, p.limitChoice(r.Profile, limit, to)...)
		}
		for _, rule := range permissions.Rules {
			if !to.otherCalendar {
				all = append(all, p.ruleChoice(r.Profile, rule)...)
			}
		}
		for _, b := range r.Bookings {
			all = append(all, p.yesChoice(r.Profile, b)...)
		}
	}
	meetings, err := p.Own.Organizing(ctx, r.Bookings)
	if err != nil {
		return nil, err
	}
	for _, meeting := range meetings {
		all = append(all, p.meetingChoice(r.Profile, meeting, to)...)
	}
	for _, contact := range r.Profile.Contacts {
		choice := newChoice(TopicContact, contact.Principal, contact.Name+"\nKey: "+schcp.Fingerprint(contact.Principal)+"\nCalendar: "+cmp.Or(contact.Calendar, "none"))
		choice.contact = contact
		all = append(all, choice)
	}
	if email := r.Profile.Details.Email; email != "" {
		all = append(all, newChoice(TopicEmail, "", email))
	}
	return all, nil
}

// Each of the next four returns nothing for what has lapsed or cannot be read, since nothing may hold a recovery up.

// limitChoice offers a limit again for as many bookings as it has left.
func (p *Person) limitChoice(profile Profile, limit Limit, to heir) []Choice {
	link, err := schcp.VerifyLink(limit.Mandate)
	if err != nil || limit.Left == nil || limit.Agent != p.AgentKey.Public().Thumbprint() {
		return nil
	}
	claims := link.Claims
	for _, hostID := range claims.Constraints.Hosts {
		claims.Constraints.MaxBookings = min(claims.Constraints.MaxBookings, *limit.LeftAt(hostID))
	}
	if claims.Constraints.MaxBookings < 1 {
		return nil
	}
	if limit.Shared && to.url == nil {
		return nil
	}
	claims.ID, claims.Cnf = to.idPrefix+rand.Text(), agent.Standing(to.key, p.Now()).Cnf
	if limit.Shared {
		claims.Status = to.url.String() + LimitsPath + claims.ID
	}
	consent, err := p.reviewOpenMandateOf(profile, KindLimits, to.key, claims)
	if err != nil {
		return nil
	}
	consent.Hosts = limit.Hosts
	choice := newChoice(TopicLimit, limit.ID, consent.Text)
	choice.Signed, choice.keep = limit.At, consent
	return []Choice{choice}
}

func (p *Person) ruleChoice(profile Profile, signed Signature) []Choice {
	rule, err := schcp.VerifyRule(signed.Rule)
	if err != nil {
		return nil
	}
	claims := rule.Claims()
	consent := profile.newConsent(KindRule, "", schcp.RuleText(claims, profile.Names()))
	claims.ID, claims.IssuedAt = consent.ID, schcp.SecondsAt(p.Now())
	consent.Rule, consent.Agent, consent.Hosts, consent.Action = &claims, signed.Agent, signed.Hosts, Action{AddRule: &addRule{}}
	choice := newChoice(TopicRule, signed.ID, consent.Text)
	choice.Signed, choice.keep = signed.At, consent
	return []Choice{choice}
}

func (p *Person) meetingChoice(profile Profile, meeting Organized, to heir) []Choice {
	keep, keepErr := p.reviewOrganizedFor(to.key, profile, KindMeeting, "", meeting)
	drop, dropErr := p.reviewOrganizedFor(to.key, profile, KindCancel, "", meeting)
	contract, err := schcp.VerifyMeeting(meeting.Contract)
	if errors.Join(keepErr, dropErr, err) != nil {
		return nil
	}
	claims := contract.Claims()
	var others []string
	for _, member := range claims.Members {
		if member.Principal != profile.Principal {
			others = append(others, profile.Names().Name(member.Principal, member.Name))
		}
	}
	choice := newChoice(TopicMeeting, claims.MeetingID, keep.Text+"\nWith: "+strings.Join(others, ", ")+".")
	keep.Text, keep.Action = "Pencil may go on with my meeting, or call it off, until it ends.\n"+choice.Text, Action{TakeOver: &takeOver{meeting.Contract}}
	drop.Text, drop.Action = "I call my meeting off for everyone.\n"+choice.Text, Action{CallOff: &callOff{Contract: meeting.Contract}}
	choice.Signed, choice.keep, choice.drop = claims.IssuedAt.Time(), keep, drop
	return []Choice{choice}
}

type takeOver struct{ Contract string }

func (a *takeOver) do(ctx context.Context, p *Person, signature Signature) (Result, error) {
	return Result{}, p.Own.TakeOver(ctx, agent.Approval{Contract: a.Contract, Mandate: signature.Mandate})
}

// yesChoice is for a yes to a meeting that is not final. The person's own calendar has taken
// it, but any other that is told of the revocation would refuse it, and a yes is given only once.
func (p *Person) yesChoice(profile Profile, b Booking) []Choice {
	i := b.Invitation
	// A yes that the person's key signed itself outlasts any passkey.
	if !p.AtHome() || i == nil || b.Left || i.Meeting == nil || !i.CanTakeBack() || !b.Entry().End().After(p.Now()) {
		return nil
	}
	contract, err := schcp.VerifyMeeting(i.Meeting.Contract)
	if err != nil {
		return nil
	}
	topic, message := TopicYes, "I take my yes back."
	if slices.ContainsFunc(contract.Claims().Members, func(member schcp.MeetingMember) bool {
		return member.Principal != profile.Principal && slices.ContainsFunc(profile.Hosts, func(url string) bool { return strings.HasSuffix(url, "://"+member.Host) })
	}) {
		topic, message = TopicLostYes, "I replaced my passkey before this was final, so my yes no longer counts. Please ask me again."
	}
	slot := *cmp.Or(b.Entry().MovingTo, &i.Slot)
	choice := newChoice(topic, i.ID, fmt.Sprintf("What: %s.\nWhen: %s.\nWith: %s.", line(i.Title), profile.SlotWords(slot), i.From))
	choice.drop = profile.newConsent("", "", choice.Text)
	choice.drop.Action = Action{TakeYesBack: &takeYesBack{i.ID, message}}
	return []Choice{choice}
}

type takeYesBack struct{ BookingID, Message string }

func (a *takeYesBack) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	invitation, _, err := p.ReviewInvitation(ctx, a.BookingID)
	switch {
	case err != nil || !invitation.Status.Live():
		return Result{}, err
	case !invitation.CanTakeBack():
		return Result{Message: quoted(invitation.Title) + " has been settled meanwhile; look at it in your calendar."}, nil
	}
	return Result{Message: "Your yes to " + quoted(invitation.Title) + " is taken back, and " + invitation.From + " is told."}, p.DeclineInvitation(ctx, a.BookingID, a.Message)
}
