package client

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// MaxAliases bounds a client's other contact details, and with them their keys.
const MaxAliases = 12

// New makes a client on the desk's word.
func (r Rules) New(contact schcp.Guest, now time.Time) *model.Client {
	c := &model.Client{ID: model.NewID("cli", now), Contact: contact, Created: now}
	r.Rekey(c)
	return c
}

// Found makes the client of a booking that matches none, and links the two.
func (r Rules) Found(b *model.Booking, now time.Time) *model.Client {
	c := &model.Client{ID: model.NewID("cli", now), Contact: b.Contact, FirstPrincipal: Principal(b), Created: now}
	c.Unconfirmed = !Proves(b, c)
	r.Rekey(c)
	b.Client = model.ClientLink{ID: c.ID, Unconfirmed: c.Unconfirmed}
	return c
}

// Join links a booking to the client that it matches, and reports whether that changed
// the client. Only what the desk wrote down can.
func (r Rules) Join(b *model.Booking, c *model.Client) (changed bool) {
	b.Client = model.ClientLink{ID: c.ID, Unconfirmed: !Proves(b, c)}
	return (b.Door == model.DoorDesk || b.Door == model.DoorImport) && r.vouch(c, b.Contact)
}

// Confirm links a booking to a client on the desk's word. The client is then also known by its details and its key.
func (r Rules) Confirm(b *model.Booking, c *model.Client) {
	b.Client = model.ClientLink{ID: c.ID}
	if principal := Principal(b); principal != "" && !slices.Contains(c.Principals, principal) {
		c.Principals = append(c.Principals, principal)
	}
	if b.Contact == c.Contact {
		c.Unconfirmed = false
	}
	r.vouch(c, b.Contact)
	r.Rekey(c)
}

// vouch gives a client details on the desk's own word, which undoing an import then leaves. It reports whether that changed them.
func (r Rules) vouch(c *model.Client, contact schcp.Guest) (changed bool) {
	for i := range c.Marks {
		added := &c.Marks[i].Added
		before := *added
		added.Replaced = schcp.Guest{}
		if strings.EqualFold(added.Email, contact.Email) {
			added.Email = ""
		}
		if r.number(added.Phone) == r.number(contact.Phone) {
			added.Phone = ""
		}
		changed = changed || *added != before
	}
	return r.learn(c, contact) != model.Addition{} || changed
}

// learn takes contact details that the desk vouches for. They replace what only a guest
// has typed, since that guest may be someone else. Otherwise they replace nothing.
func (r Rules) learn(c *model.Client, contact schcp.Guest) model.Addition {
	if !c.Unconfirmed || onlyName(contact) {
		return r.complete(c, contact)
	}
	typed := c.Contact
	c.Contact, c.Unconfirmed = contact, false
	r.Rekey(c)
	return model.Addition{Replaced: typed}
}

func onlyName(contact schcp.Guest) bool { return contact.Email == "" && contact.Phone == "" }

// complete adds what is new in contact details, and returns that.
func (r Rules) complete(c *model.Client, contact schcp.Guest) (added model.Addition) {
	if contact.Name == "" || r.Knows(c, contact) {
		return added
	}
	if c.Contact.Email == "" {
		c.Contact.Email, added.Email = contact.Email, contact.Email
	}
	if c.Contact.Phone == "" {
		c.Contact.Phone, added.Phone = contact.Phone, contact.Phone
	}
	if !r.Knows(c, contact) && len(c.Aliases) < MaxAliases {
		c.Aliases, added.Alias = append(c.Aliases, contact), contact
	}
	r.Rekey(c)
	return added
}

// Knows reports whether all of some contact details are a client's.
func (r Rules) Knows(c *model.Client, contact schcp.Guest) bool {
	name, email, phone := false, contact.Email == "", contact.Phone == ""
	for _, known := range c.Contacts() {
		name = name || known.Name == contact.Name || nameWords(known.Name) == nameWords(contact.Name)
		email = email || strings.EqualFold(known.Email, contact.Email)
		phone = phone || known.Phone == contact.Phone || r.number(known.Phone) == r.number(contact.Phone)
	}
	return name && email && phone
}

// AddNotes appends notes that a client does not have yet, and reports whether there were any.
func AddNotes(c *model.Client, notes string) bool {
	if notes == "" || strings.Contains("\n"+c.Notes+"\n", "\n"+notes+"\n") {
		return false
	}
	c.Notes = strings.TrimSpace(c.Notes + "\n" + notes)
	return true
}

// Merge gives one client all that is known of another.
func (r Rules) Merge(into, from *model.Client) {
	for _, contact := range from.Contacts() {
		r.complete(into, contact)
	}
	for _, principal := range from.Principals {
		if !slices.Contains(into.Principals, principal) {
			into.Principals = append(into.Principals, principal)
		}
	}
	AddNotes(into, from.Notes)
	into.FirstPrincipal = cmp.Or(into.FirstPrincipal, from.FirstPrincipal)
	into.Created = model.Earliest(into.Created, from.Created)
	into.KeepUntil = model.Latest(into.KeepUntil, from.KeepUntil)
	r.Rekey(into)
}

// Correct gives a client what was corrected on one of their bookings, and leaves the rest of their details.
func (r Rules) Correct(c *model.Client, was, is schcp.Guest) {
	if is.Name != was.Name {
		c.Contact.Name = is.Name
	}
	if is.Email != was.Email {
		c.Contact.Email = is.Email
	}
	if is.Phone != was.Phone {
		c.Contact.Phone = is.Phone
	}
	c.Aliases = slices.DeleteFunc(c.Aliases, func(alias schcp.Guest) bool { return alias == was || alias == c.Contact })
	r.Rekey(c)
}

// Forget takes from a client what they were known by only through some bookings, which have
// turned out to be someone else's. The file has the bookings that stay.
func (r Rules) Forget(f File, left []*model.Booking) {
	for _, b := range left {
		if principal := Principal(b); !slices.ContainsFunc(f.Bookings, func(kept *model.Booking) bool { return Principal(kept) == principal }) {
			f.Principals = slices.DeleteFunc(f.Principals, func(known string) bool { return known == principal })
			if f.FirstPrincipal == principal {
				f.FirstPrincipal = ""
			}
		}
		if !slices.ContainsFunc(f.Bookings, func(kept *model.Booking) bool { return kept.Contact == b.Contact }) {
			r.forgetContact(f, b)
		}
	}
	r.Rekey(f.Client)
}

func (r Rules) forgetContact(f File, b *model.Booking) {
	// An unconfirmed booking added nothing to a client, unless it made them.
	if len(f.Bookings) == 0 || b.Client.Unconfirmed && !f.Unconfirmed {
		return
	}
	latest := f.Bookings[0].Contact
	if f.Contact.Name == b.Contact.Name && nameWords(latest.Name) != nameWords(b.Contact.Name) || f.Contact == b.Contact && f.Unconfirmed {
		f.Contact = latest
	}
	has := func(wanted func(schcp.Guest) bool) bool {
		return slices.ContainsFunc(f.Bookings, func(kept *model.Booking) bool { return wanted(kept.Contact) })
	}
	if f.Contact.Email == b.Contact.Email && !has(func(kept schcp.Guest) bool { return strings.EqualFold(kept.Email, b.Contact.Email) }) {
		f.Contact.Email = latest.Email
	}
	if f.Contact.Phone == b.Contact.Phone && !has(func(kept schcp.Guest) bool { return r.number(kept.Phone) == r.number(b.Contact.Phone) }) {
		f.Contact.Phone = latest.Phone
	}
	f.Aliases = slices.DeleteFunc(f.Aliases, func(alias schcp.Guest) bool { return alias == b.Contact || alias == f.Contact })
}

// IsCalled reports whether a name is one of a client's.
func IsCalled(c *model.Client, name string) bool {
	return slices.ContainsFunc(c.Contacts(), func(known schcp.Guest) bool { return nameWords(known.Name) == nameWords(name) })
}
