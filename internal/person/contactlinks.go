package person

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Key apps cannot call each other, so a contact link leads to the inviter's
// calendar, which keeps the one answer. The link's fragment, which no server is
// sent, has the inviter's key and a secret that the answer must prove. So the
// calendar's operator can put no other key in either person's contacts.

const principalPrefix = "urn:ietf:params:oauth:jwk-thumbprint:sha-256:"

// ContactLink is one that the person made and that nobody has accepted yet.
type ContactLink struct {
	ID string `json:"id"`
	// Name is what the person will call whoever accepts.
	Name string `json:"name"`
	// Secret is shown only after the person's yes: whoever could read it in the browser could become this contact.
	Secret  string    `json:"secret"`
	Expires time.Time `json:"expires"`
	// URL is the whole link, with the secret.
	URL string `json:"url,omitzero"`
	// Meeting is the id of the errand that a meeting link is for. Such a link is kept
	// until that ends, and Principal is whoever has accepted it meanwhile.
	Meeting   string `json:"meeting,omitzero"`
	Principal string `json:"principal,omitzero"`
}

func proveIntroduction(secret string, in deskapi.Introduction) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%q", []string{in.Principal, in.Calendar})
	if !in.Start.IsZero() {
		fmt.Fprint(mac, in.Start.Unix())
	}
	return mac.Sum(nil)
}

// ContactLinks lists the links that are open.
func (p *Person) ContactLinks(ctx context.Context) ([]ContactLink, error) {
	access, err := p.calendarAccess(ctx)
	return slices.DeleteFunc(access.Links, func(l ContactLink) bool { return l.Principal != "" || !p.Now().Before(l.Expires) }), err
}

// ReviewContactLink is for making a contact link. The result's Paste is the link.
func (p *Person) ReviewContactLink(ctx context.Context, name string) (*Consent, error) {
	if _, err := p.Desk(ctx); err != nil {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.checkName(ctx, profile, "", name); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("Whoever first accepts this link becomes my contact, and I call them %s.\nThey can then see when I am free, and invite me.", name)
	return p.consentTo(ctx, "Invite a contact", "Make the link", text, Action{MakeContactLink: &makeContactLink{name}})
}

type makeContactLink struct{ Name string }

func (a *makeContactLink) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Result{}, err
	}
	link, err := p.makeLink(ctx, desk, deskapi.ContactLink{Name: a.Name}, "")
	return Result{Message: "Send this link to " + a.Name + ", and to nobody else. It works once, and is shown only now.", Paste: link.URL}, err
}

func (p *Person) makeLink(ctx context.Context, desk deskapi.Client, wanted deskapi.ContactLink, meeting string) (ContactLink, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return ContactLink{}, err
	}
	made, err := desk.NewContactLink(ctx, wanted)
	if err != nil {
		return ContactLink{}, err
	}
	link := ContactLink{ID: made.ID, Name: wanted.Name, Secret: rand.Text(), Expires: made.Expires, Meeting: meeting}
	link.URL = made.URL + "#" + strings.TrimPrefix(profile.Principal, principalPrefix) + "." + link.Secret
	return link, p.updateCalendarAccess(ctx, func(access *calendarAccess) { access.Links = append(access.Links, link) })
}

func (p *Person) updateContactLink(ctx context.Context, id string, change func(*ContactLink)) error {
	return p.updateCalendarAccess(ctx, func(access *calendarAccess) {
		if i := slices.IndexFunc(access.Links, func(l ContactLink) bool { return l.ID == id }); i >= 0 {
			change(&access.Links[i])
		}
	})
}

func (p *Person) forgetLink(ctx context.Context, id string) error {
	return p.updateCalendarAccess(ctx, func(access *calendarAccess) {
		access.Links = slices.DeleteFunc(access.Links, func(l ContactLink) bool { return l.ID == id })
	})
}

// CancelLink ends a contact link, and undoes on the calendar what an answer to it did.
func (p *Person) CancelLink(ctx context.Context, id string) error {
	return p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error { return p.closeLink(ctx, desk, id) })
}

func (p *Person) closeLink(ctx context.Context, desk deskapi.Client, id string) error {
	closed, err := desk.CloseContactLink(ctx, id)
	if err != nil {
		return err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	if answer := closed.Answer; answer != nil && profile.Names()[answer.Principal] == "" {
		if err := desk.RemoveContact(ctx, answer.Principal); err != nil {
			return err
		}
	}
	return p.forgetLink(ctx, id)
}

// collectContacts takes in what contacts have left at the person's calendar.
func (p *Person) collectContacts(ctx context.Context, desk deskapi.Client) error {
	if err := p.collectAnswers(ctx, desk); err != nil {
		return err
	}
	return p.collectAddresses(ctx, desk)
}

// collectAnswers adds whoever has accepted one of the person's links. The person approved that when they made it.
func (p *Person) collectAnswers(ctx context.Context, desk deskapi.Client) error {
	access, err := p.calendarAccess(ctx)
	if err != nil || len(access.Links) == 0 {
		return err
	}
	open, err := desk.ContactLinks(ctx)
	if err != nil {
		return err
	}
	for _, link := range access.Links {
		if _, err := p.collectAnswer(ctx, desk, link, withID(open, link.ID)); err != nil {
			return err
		}
	}
	return nil
}

// withID is zero if the calendar no longer has the link.
func withID(links []deskapi.ContactLink, id string) deskapi.ContactLink {
	if i := slices.IndexFunc(links, func(l deskapi.ContactLink) bool { return l.ID == id }); i >= 0 {
		return links[i]
	}
	return deskapi.ContactLink{}
}

// collectAnswer acts on a link as the calendar has it, and reports whether the link is still kept.
func (p *Person) collectAnswer(ctx context.Context, desk deskapi.Client, link ContactLink, there deskapi.ContactLink) (kept bool, err error) {
	answer := there.Answer
	switch {
	case there.ID != "" && answer == nil:
		return true, nil
	case there.ID == "" || !hmac.Equal(answer.Proof, proveIntroduction(link.Secret, *answer)):
		return false, p.closeLink(ctx, desk, link.ID)
	case link.Principal == answer.Principal:
		return true, nil
	case link.Principal != "":
		// A link makes one contact, whatever the calendar lets through.
		return false, p.closeLink(ctx, desk, link.ID)
	}
	if err := p.addIntroduced(ctx, link.Name, *answer); err != nil {
		return false, err
	}
	if link.Meeting == "" {
		return false, p.closeLink(ctx, desk, link.ID)
	}
	return true, p.updateContactLink(ctx, link.ID, func(l *ContactLink) { l.Principal = answer.Principal })
}

// addIntroduced adds whoever answered a link. One who is known already keeps their
// name, and their calendar if they have one.
func (p *Person) addIntroduced(ctx context.Context, name string, answer deskapi.Introduction) error {
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	known, _ := profile.contact(answer.Principal)
	if answer.Principal == profile.Principal || known.Calendar != "" {
		return nil
	}
	return p.replaceContact(ctx, answer.Principal, Contact{Principal: answer.Principal, Name: cmp.Or(known.Name, profile.freeName(name)), Calendar: answer.Calendar})
}

// freeName numbers a name that a contact has. The links of two meetings may be for two people of one name.
func (p Profile) freeName(name string) string {
	free := name
	for n := 2; slices.ContainsFunc(p.Contacts, func(c Contact) bool { return fold.Text(c.Name) == fold.Text(free) }); n++ {
		free = fmt.Sprintf("%s (%d)", typing.Clip(name, schcp.MaxLine-10), n)
	}
	return free
}
