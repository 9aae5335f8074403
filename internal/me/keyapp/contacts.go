package keyapp

import (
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

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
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
func (a *App) ContactLinks() []ContactLink {
	_, kept := a.unlocked()
	return slices.DeleteFunc(slices.Clone(kept.Links), func(l ContactLink) bool { return !a.Now().Before(l.Expires) })
}

// checkName keeps two people from having one name, since the name is all that consent text shows.
func (a *App) checkName(person keystore.Person, principal, name string) error {
	same := func(other string) bool { return fold.Text(other) == fold.Text(name) }
	switch {
	case !schcp.IsLine(name):
		return errors.New("give a name of one short line")
	case slices.ContainsFunc(person.Contacts, func(c keystore.Contact) bool { return c.Principal != principal && same(c.Name) }),
		slices.ContainsFunc(a.ContactLinks(), func(l ContactLink) bool { return same(l.Name) }):
		return fmt.Errorf("you already call someone %q; choose another name, or remove that contact or link first", name)
	}
	return nil
}

// Invite is the deed of making a contact link. The result's Paste is the link.
func (a *App) Invite(name string) (*Deed, error) {
	desk, err := a.Desk()
	if err != nil {
		return nil, err
	}
	person, err := a.Person()
	if err == nil {
		err = a.checkName(person, "", name)
	}
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("Whoever first accepts this link becomes my contact, and I call them %s.\nThey can then see when I am free, and invite me.", name)
	return a.changing("Invite a contact", "Make the link", text, func(ctx context.Context, _ *keystore.Key) (Result, error) {
		made, err := desk.NewContactLink(ctx, name)
		if err != nil {
			return Result{}, err
		}
		link := ContactLink{ID: made.ID, Name: name, Secret: rand.Text(), Expires: made.Expires}
		whole := made.URL + "#" + strings.TrimPrefix(person.Principal, principalPrefix) + "." + link.Secret
		return Result{Message: "Send this link to " + name + ", and to nobody else. It works once, and is shown only now.", Paste: whole},
			a.changeSecrets(func(s *secrets) { s.Links = append(slices.Clip(s.Links), link) })
	})
}

// CancelLink ends a contact link, and undoes on the calendar what an answer to it did.
func (a *App) CancelLink(ctx context.Context, id string) error {
	desk, err := a.Desk()
	if err != nil {
		return err
	}
	a.syncing.Lock()
	defer a.syncing.Unlock()
	return a.closeLink(ctx, desk, id)
}

func (a *App) closeLink(ctx context.Context, desk deskapi.Client, id string) error {
	closed, err := desk.CloseContactLink(ctx, id)
	if err != nil {
		return err
	}
	person, err := a.Person()
	if answer := closed.Answer; err == nil && answer != nil && person.Names()[answer.Principal] == "" {
		err = desk.RemoveContact(ctx, answer.Principal)
	}
	if err != nil {
		return err
	}
	return a.changeSecrets(func(s *secrets) {
		s.Links = slices.DeleteFunc(slices.Clone(s.Links), func(l ContactLink) bool { return l.ID == id })
	})
}

// collectContacts adds whoever has accepted one of the person's links. The person approved that when they made it.
func (a *App) collectContacts(ctx context.Context, desk deskapi.Client) error {
	key, kept := a.unlocked()
	if len(kept.Links) == 0 {
		return nil
	}
	open, err := desk.ContactLinks(ctx)
	for i := 0; i < len(kept.Links) && err == nil; i++ {
		link := kept.Links[i]
		at := slices.IndexFunc(open, func(l deskapi.ContactLink) bool { return l.ID == link.ID })
		if at >= 0 && open[at].Answer == nil {
			continue
		}
		if at >= 0 && hmac.Equal(open[at].Answer.Proof, proveIntroduction(link.Secret, *open[at].Answer)) {
			err = a.meet(key, keystore.Contact{Principal: open[at].Answer.Principal, Name: link.Name, Calendar: open[at].Answer.Calendar})
		}
		if err == nil {
			err = a.closeLink(ctx, desk, link.ID)
		}
	}
	return err
}

// meet adds a contact. One who is known already keeps their name, and their calendar if they have one.
func (a *App) meet(key *keystore.Key, contact keystore.Contact) error {
	person, err := key.Person()
	if err != nil || contact.Principal == person.Principal {
		return err
	}
	if known, found := contactOf(person, contact.Principal); found {
		if contact.Name = known.Name; known.Calendar != "" {
			return nil
		}
	}
	defer a.requests.announce()
	return key.SetContact(contact)
}

func contactOf(person keystore.Person, principal string) (keystore.Contact, bool) {
	if i := slices.IndexFunc(person.Contacts, func(c keystore.Contact) bool { return c.Principal == principal }); i >= 0 {
		return person.Contacts[i], true
	}
	return keystore.Contact{}, false
}

// AcceptLink is the deed of accepting someone's contact link. Given no name, they
// are called what their calendar is.
func (a *App) AcceptLink(ctx context.Context, link, name string) (*Deed, error) {
	u, err := url.Parse(strings.TrimSpace(link))
	if err != nil || !strings.HasPrefix(u.Path, deskapi.ContactPath) {
		return nil, errors.New("that is not a contact link; paste the whole link that your friend's key app made")
	}
	thumbprint, secret, _ := strings.Cut(strings.TrimRight(u.Fragment, ".,)>"), ".")
	friend := keystore.Contact{Principal: principalPrefix + thumbprint, Name: name}
	if !schcp.IsPerson(friend.Principal) || len(secret) != len(rand.Text()) {
		return nil, errors.New("the link has been cut short; paste all of it, also the part after #")
	}
	u.Fragment, u.RawFragment = "", ""
	calendar, err := a.Store.Client.Discover(ctx, u.String())
	if err != nil {
		return nil, err
	}
	person, err := a.Person()
	if err != nil {
		return nil, err
	}
	if friend.Principal == person.Principal {
		return nil, errors.New("that is your own link; send it to the person whom it is for")
	}
	if known, found := contactOf(person, friend.Principal); found {
		friend.Name = known.Name
	} else if name == "" {
		friend.Name = calendar.Host.Name
	}
	friend.Calendar = calendar.URL
	_, kept := a.unlocked()
	me := deskapi.Introduction{Principal: person.Principal, Calendar: kept.CalendarURL}
	me.Proof = proveIntroduction(secret, me)
	deed, err := a.saveContact(person, friend, "Add a contact", func(ctx context.Context) error {
		return deskapi.Client{HTTP: a.Store.Client.HTTP}.Introduce(ctx, u.String(), me)
	})
	if err == nil {
		deed.Warnings = []string{"Accept only if you know who sent you this link. Anyone can give a calendar any name."}
	}
	return deed, err
}

// SaveContact is the deed of adding a contact by their principal, or of changing one's name or calendar.
func (a *App) SaveContact(contact keystore.Contact) (*Deed, error) {
	person, err := a.Person()
	if err == nil && contact.Calendar != "" {
		contact.Calendar, _, err = agent.Origin(contact.Calendar)
	}
	if err != nil {
		return nil, err
	}
	return a.saveContact(person, contact, "Save a contact", func(context.Context) error { return nil })
}

func (a *App) saveContact(person keystore.Person, contact keystore.Contact, title string, first func(context.Context) error) (*Deed, error) {
	if err := a.checkName(person, contact.Principal, contact.Name); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s is my contact, who can see when I am free and invite me.\nKey: %s", contact.Name, schcp.Fingerprint(contact.Principal))
	if contact.Calendar != "" {
		text += "\nCalendar: " + contact.Calendar
	}
	known, found := contactOf(person, contact.Principal)
	if found && known.Name != contact.Name {
		text += "\nUntil now I called them " + known.Name + "."
	}
	// Anyone can write a friend's key into a link to a calendar of their own.
	if known.Calendar != "" && known.Calendar != contact.Calendar {
		text += "\nMy invitations to them no longer go to " + known.Calendar + ", their calendar until now."
	}
	deed, err := a.changing(title, "Approve", text, func(ctx context.Context, key *keystore.Key) (Result, error) {
		if err := first(ctx); err != nil {
			return Result{}, err
		}
		if err := key.SetContact(contact); err != nil {
			return Result{}, err
		}
		a.requests.announce()
		_ = a.shareContacts(ctx) // Run tries again.
		return Result{Message: contact.Name + " is your contact."}, nil
	})
	deed.subject = contact.Principal
	return deed, err
}

// RemoveContact is the deed of forgetting a contact, here and on the person's calendar.
func (a *App) RemoveContact(principal string) (*Deed, error) {
	person, err := a.Person()
	if err != nil {
		return nil, err
	}
	text := "I remove " + person.Names().Name(principal, "") + " from my contacts.\nThey can no longer see when I am free, or invite me. What we have agreed stands."
	return a.changing("Remove a contact", "Remove", text, func(ctx context.Context, key *keystore.Key) (Result, error) {
		a.syncing.Lock()
		defer a.syncing.Unlock()
		// The calendar goes first: it is what lets them in.
		desk, err := a.Desk()
		if err == nil {
			err = desk.RemoveContact(ctx, principal)
		}
		if err != nil && !errors.Is(err, ErrNoCalendar) {
			return Result{}, fmt.Errorf("nothing was changed, since your calendar did not answer: %w", err)
		}
		return Result{Message: "The contact is removed."}, key.RemoveContact(principal)
	})
}

// shareContacts gives the calendar each contact that it lacks.
func (a *App) shareContacts(ctx context.Context) error {
	_, err := a.Strangers(ctx)
	return err
}

// Strangers brings the calendar's contacts up to date, and lists those of them that are not the person's.
func (a *App) Strangers(ctx context.Context) ([]deskapi.Contact, error) {
	desk, err := a.Desk()
	if errors.Is(err, ErrNoCalendar) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	a.syncing.Lock()
	defer a.syncing.Unlock()
	person, err := a.Person()
	if err != nil {
		return nil, err
	}
	there, err := desk.Contacts(ctx)
	for i := 0; i < len(person.Contacts) && err == nil; i++ {
		if contact := (deskapi.Contact{Principal: person.Contacts[i].Principal, Name: person.Contacts[i].Name}); !slices.Contains(there, contact) {
			err = desk.AddContact(ctx, contact)
		}
	}
	names := person.Names()
	return slices.DeleteFunc(there, func(c deskapi.Contact) bool { return names[c.Principal] != "" }), err
}
