package person

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Contact is someone whom the person knows, by the person's own name for them.
type Contact struct {
	Principal string `json:"principal"`
	Name      string `json:"name"`
	// Calendar is their calendar's URL, if they have one.
	Calendar string `json:"calendar,omitzero"`
}

// ContactsSignature is a person's signature over their contacts. Consent text names
// people from those, so a swapped principal would pass a stranger off as a friend.
type ContactsSignature struct {
	Key       schcp.JWK `json:"key"`
	Signature []byte    `json:"signature"`
}

// Names returns the contacts as consent text wants them.
func (p Profile) Names() schcp.Contacts {
	names := make(schcp.Contacts, len(p.Contacts))
	for _, contact := range p.Contacts {
		names[contact.Principal] = contact.Name
	}
	return names
}

func (p Profile) contact(principal string) (Contact, bool) {
	i := slices.IndexFunc(p.Contacts, func(c Contact) bool { return c.Principal == principal })
	if i < 0 {
		return Contact{}, false
	}
	return p.Contacts[i], true
}

// contactsMessage cannot be taken for a JWS or a request, which the same key signs.
func (p Profile) contactsMessage() []byte {
	return fmt.Appendf(nil, "pencil contacts\n%q", p.Contacts)
}

func (p Profile) checkContacts() error {
	if len(p.Contacts) == 0 {
		return nil
	}
	key, err := p.ContactsSignature.Key.PublicKey()
	if err != nil || schcp.Principal(key) != p.Principal || key.Verify(p.contactsMessage(), p.ContactsSignature.Signature) != nil {
		return ErrTampered
	}
	return nil
}

// replaceContact removes the contact with a principal, adds any others, and signs the list.
func (p *Person) replaceContact(ctx context.Context, principal string, with ...Contact) error {
	if p.Locked() {
		return ErrLocked
	}
	key := p.key.Load()
	for _, contact := range with {
		if !schcp.IsPerson(contact.Principal) || !schcp.IsLine(contact.Name) {
			return errors.New("a contact has a person's key and a name of one line")
		}
	}
	defer p.changes.ring()
	return p.updateProfile(ctx, func(profile *Profile) error {
		if err := p.checkProfile(*profile, key); err != nil {
			return err
		}
		others := slices.DeleteFunc(profile.Contacts, func(c Contact) bool { return c.Principal == principal })
		profile.Contacts = append(others, with...)
		if !p.AtHome() {
			profile.ContactsSignature = ContactsSignature{key.Public().JWK(), key.private.Sign(profile.contactsMessage())}
		}
		return nil
	})
}

// checkName keeps two people from having one name, since the name is all that consent text shows.
func (p *Person) checkName(ctx context.Context, profile Profile, principal, name string) error {
	if !schcp.IsLine(name) {
		return errors.New("give a name of one short line")
	}
	links, err := p.ContactLinks(ctx)
	if err != nil {
		return err
	}
	same := func(other string) bool { return fold.Text(other) == fold.Text(name) }
	if slices.ContainsFunc(profile.Contacts, func(c Contact) bool { return c.Principal != principal && same(c.Name) }) ||
		slices.ContainsFunc(links, func(l ContactLink) bool { return same(l.Name) }) {
		return fmt.Errorf("you already call someone %q; choose another name, or remove that contact or link first", name)
	}
	return nil
}

// ReviewContact is for adding a contact by their principal, or for changing one's name or calendar.
func (p *Person) ReviewContact(ctx context.Context, contact Contact) (*Consent, error) {
	profile, err := p.Profile(ctx)
	if err == nil && contact.Calendar != "" {
		contact.Calendar, _, err = agent.Origin(contact.Calendar)
	}
	if err != nil {
		return nil, err
	}
	return p.reviewContact(ctx, profile, "Save a contact", &saveContact{Contact: contact})
}

func (p *Person) reviewContact(ctx context.Context, profile Profile, title string, save *saveContact) (*Consent, error) {
	contact := save.Contact
	if err := p.checkName(ctx, profile, contact.Principal, contact.Name); err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s is my contact, who can see when I am free and invite me.\nKey: %s", contact.Name, schcp.Fingerprint(contact.Principal))
	if contact.Calendar != "" {
		text += "\nCalendar: " + contact.Calendar
	}
	known, found := profile.contact(contact.Principal)
	if found && known.Name != contact.Name {
		text += "\nUntil now I called them " + known.Name + "."
	}
	// Anyone can write a friend's key into a link to a calendar of their own.
	if known.Calendar != "" && known.Calendar != contact.Calendar {
		text += "\nMy invitations to them no longer go to " + known.Calendar + ", their calendar until now."
	}
	return p.consentTo(ctx, title, "Approve", text, Action{SaveContact: save})
}

type saveContact struct {
	Contact Contact
	// Link, if set, is the contact link to answer first, with Introduction.
	Link         string
	Introduction deskapi.Introduction
	// Meeting is what that link proposes, if anything.
	Meeting *deskapi.LinkMeeting `json:",omitzero"`
}

func (a *saveContact) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	if a.Link != "" {
		if err := p.deskAt("", "").Introduce(ctx, a.Link, a.Introduction); err != nil {
			return Result{}, err
		}
	}
	if err := p.noteCleared(ctx, a.Contact); err != nil {
		return Result{}, err
	}
	if err := p.replaceContact(ctx, a.Contact.Principal, a.Contact); err != nil {
		return Result{}, err
	}
	_ = p.shareContacts(ctx) // CatchUp tries again.
	if a.Meeting != nil {
		return a.awaitMeeting(ctx, p)
	}
	return Result{Message: a.Contact.Name + " is your contact."}, nil
}

// ReviewRemoveContact is for forgetting a contact, here and on the person's calendar.
func (p *Person) ReviewRemoveContact(ctx context.Context, principal string) (*Consent, error) {
	profile, err := p.Profile(ctx)
	if err != nil {
		return nil, err
	}
	text := "I remove " + profile.Names().Name(principal, "") + " from my contacts.\nThey can no longer see when I am free, or invite me. What we have agreed stands."
	return p.consentTo(ctx, "Remove a contact", "Remove", text, Action{RemoveContact: &removeContact{principal}})
}

type removeContact struct{ Principal string }

func (a *removeContact) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	unlock, err := p.Lock(lockSyncing, "")
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	// The calendar goes first: it is what lets them in.
	desk, err := p.Desk(ctx)
	if err == nil {
		err = desk.RemoveContact(ctx, a.Principal)
	}
	if err != nil && !errors.Is(err, ErrNoCalendar) {
		return Result{}, fmt.Errorf("nothing was changed, since your calendar did not answer: %w", err)
	}
	return Result{Message: "The contact is removed."}, p.replaceContact(ctx, a.Principal)
}

// shareContacts gives the calendar each contact that it lacks.
func (p *Person) shareContacts(ctx context.Context) error {
	_, err := p.Strangers(ctx)
	return err
}

// Strangers brings the calendar's contacts up to date, and lists those of them that are not the person's.
func (p *Person) Strangers(ctx context.Context) (strangers []deskapi.Contact, err error) {
	err = p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error {
		profile, err := p.Profile(ctx)
		if err != nil {
			return err
		}
		there, err := desk.Contacts(ctx)
		if err != nil {
			return err
		}
		for _, own := range profile.Contacts {
			contact := deskapi.Contact{Principal: own.Principal, Name: own.Name}
			if slices.Contains(there, contact) {
				continue
			}
			if err := desk.AddContact(ctx, contact); err != nil {
				return err
			}
		}
		names := profile.Names()
		strangers = slices.DeleteFunc(there, func(c deskapi.Contact) bool { return names[c.Principal] != "" })
		return nil
	})
	return strangers, err
}
