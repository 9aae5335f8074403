package person

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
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
	// Secret is never shown again: whoever could read it in the browser could become this contact.
	Secret  string    `json:"secret"`
	Expires time.Time `json:"expires"`
}

func proveIntroduction(secret string, in deskapi.Introduction) []byte {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%q", []string{in.Principal, in.Calendar})
	return mac.Sum(nil)
}

// ContactLinks lists the links that are open.
func (p *Person) ContactLinks(ctx context.Context) ([]ContactLink, error) {
	access, err := p.calendarAccess(ctx)
	return slices.DeleteFunc(access.Links, func(l ContactLink) bool { return !p.Now().Before(l.Expires) }), err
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
	return p.consentTo(ctx, "Invite a contact", "Make the link", text, Action{MakeContactLink: &makeContactLink{name, profile.Principal}})
}

type makeContactLink struct{ Name, Inviter string }

func (a *makeContactLink) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	desk, err := p.Desk(ctx)
	if err != nil {
		return Result{}, err
	}
	made, err := desk.NewContactLink(ctx, a.Name)
	if err != nil {
		return Result{}, err
	}
	link := ContactLink{ID: made.ID, Name: a.Name, Secret: rand.Text(), Expires: made.Expires}
	err = p.updateCalendarAccess(ctx, func(access *calendarAccess) { access.Links = append(access.Links, link) })
	return Result{
		Message: "Send this link to " + a.Name + ", and to nobody else. It works once, and is shown only now.",
		Paste:   made.URL + "#" + strings.TrimPrefix(a.Inviter, principalPrefix) + "." + link.Secret,
	}, err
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
	return p.updateCalendarAccess(ctx, func(access *calendarAccess) {
		access.Links = slices.DeleteFunc(access.Links, func(l ContactLink) bool { return l.ID == id })
	})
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
		if i := slices.IndexFunc(open, func(l deskapi.ContactLink) bool { return l.ID == link.ID }); i >= 0 {
			if open[i].Answer == nil {
				continue
			}
			if err := p.addIntroduced(ctx, link, *open[i].Answer); err != nil {
				return err
			}
		}
		if err := p.closeLink(ctx, desk, link.ID); err != nil {
			return err
		}
	}
	return nil
}

// addIntroduced adds whoever answered a link, if they had its secret. One who is
// known already keeps their name, and their calendar if they have one.
func (p *Person) addIntroduced(ctx context.Context, link ContactLink, answer deskapi.Introduction) error {
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	known, _ := profile.contact(answer.Principal)
	if !hmac.Equal(answer.Proof, proveIntroduction(link.Secret, answer)) || answer.Principal == profile.Principal || known.Calendar != "" {
		return nil
	}
	return p.replaceContact(ctx, answer.Principal, Contact{Principal: answer.Principal, Name: cmp.Or(known.Name, link.Name), Calendar: answer.Calendar})
}

// ReviewFriendsLink is for accepting someone's contact link. Given no name, they
// are called what their calendar is.
func (p *Person) ReviewFriendsLink(ctx context.Context, link, name string) (*Consent, error) {
	u, err := url.Parse(strings.TrimSpace(link))
	if err != nil || !strings.HasPrefix(u.Path, deskapi.ContactPath) {
		return nil, errors.New("that is not a contact link; paste the whole link that your friend's key app made")
	}
	thumbprint, secret, _ := strings.Cut(strings.TrimRight(u.Fragment, ".,)>"), ".")
	principal := principalPrefix + thumbprint
	if !schcp.IsPerson(principal) || len(secret) != len(rand.Text()) {
		return nil, errors.New("the link has been cut short; paste all of it, also the part after #")
	}
	u.Fragment, u.RawFragment = "", ""
	patient, cancel := context.WithTimeout(ctx, calendarPatience)
	defer cancel()
	calendar, err := p.Client.Discover(patient, u.String())
	if err != nil {
		return nil, err
	}
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	if principal == profile.Principal {
		return nil, errors.New("that is your own link; send it to the person whom it is for")
	}
	access, err := p.calendarAccess(ctx)
	if err != nil {
		return nil, err
	}
	me := deskapi.Introduction{Principal: profile.Principal, Calendar: access.URL}
	me.Proof = proveIntroduction(secret, me)
	known, _ := profile.contact(principal)
	friend := Contact{Principal: principal, Name: cmp.Or(known.Name, name, calendar.Host.Name), Calendar: calendar.URL}
	consent, err := p.reviewContact(ctx, profile, "Add a contact", &saveContact{Contact: friend, Link: u.String(), Introduction: me})
	if err != nil {
		return nil, err
	}
	consent.Warnings = []string{"Accept only if you know who sent you this link. Anyone can give a calendar any name."}
	return consent, nil
}
