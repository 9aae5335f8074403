package host

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	maxLocations = 200
	maxResources = 1000
	maxServices  = 1000
	maxContacts  = 10_000
	maxPeople    = 100_000
	maxLimit     = 1_000_000_000
)

// checker builds a Definition from a File, collecting every mistake.
type checker struct {
	file       *File
	def        *Definition
	mistakes   Mistakes
	paths      map[any]string
	knownHours map[string]*timeline.Hours
}

// mistake reports one on the part of the file to which at points.
func (c *checker) mistake(at any, format string, args ...any) {
	if c.paths == nil {
		c.paths = map[any]string{}
		findPaths(reflect.ValueOf(c.file).Elem(), "", c.paths)
	}
	if len(c.mistakes) < maxMistakes {
		c.mistakes = append(c.mistakes, Mistake{Path: c.paths[at], Cause: fmt.Sprintf(format, args...)})
	}
}

func (f *File) build() (*Definition, error) {
	d := &Definition{services: map[string]*Service{}, resources: map[string]*Resource{}}
	c := &checker{file: f, def: d, knownHours: map[string]*timeline.Hours{}}
	c.identity()
	c.people()
	c.locations()
	d.Hours = c.hours(&f.Hours, &f.Overrides)
	c.require(&f.Policies.Retention)
	d.Policies = c.policies(&f.Policies, defaultPolicies(d.Kind))
	d.Limits = c.limits(&f.Limits)
	c.connections()
	c.resources()
	c.services()
	if len(c.mistakes) > 0 {
		return nil, c.mistakes
	}
	return d, nil
}

func (c *checker) identity() {
	f, d := c.file, c.def
	if c.require(&f.URL) {
		if origin, err := ParseOrigin(f.URL); err == nil {
			d.URL, d.id, d.local = outbound.Origin(origin), origin.Host, outbound.IsLoopback(origin.Hostname())
		} else {
			c.mistake(&f.URL, "%v", err)
		}
	}
	c.require(&f.Name)
	d.Name, d.Description = c.line(&f.Name), c.text(&f.Description)
	d.Kind = oneOf(c, &f.Kind, Business, Business, Person)
	d.Zone = c.zone(&f.Timezone)
	d.Timezone = d.Zone.String()
	d.Address, d.Coordinates = c.address(&f.Address), c.coordinates(&f.Coordinates)
	d.Email, d.Phone = c.email(&f.Email), c.phone(&f.Phone)
	if code := strings.ToUpper(f.Currency); code != "" {
		if _, err := schcp.Decimals(code); err == nil {
			d.Currency = code
		} else {
			c.mistake(&f.Currency, "%s is not a currency's ISO 4217 code, like USD, EUR or CAD", quote(f.Currency))
		}
	}
}

func (c *checker) people() {
	f, d := c.file, c.def
	d.Meetings = c.flag(&f.Meetings, d.Kind == Person)
	d.DevicesRequired = c.flag(&f.DevicesRequired, false)
	d.contacts = make(map[string]bool, min(len(f.Contacts), maxContacts)+1)
	for contact := range each(c, &f.Contacts, maxContacts) {
		principal := c.principal(&contact.Principal)
		if d.contacts[principal] && principal != "" {
			c.mistake(&contact.Principal, "this contact is listed twice")
		}
		d.contacts[principal] = true
		d.Contacts = append(d.Contacts, Contact{principal, c.line(&contact.Name)})
	}
	if d.Kind != Person {
		if f.Owner != "" {
			c.mistake(&f.Owner, "only a person's calendar has an owner; add \"kind: person\" or remove this")
		}
		if d.DevicesRequired {
			c.mistake(&f.DevicesRequired, "only a person answers with a passkey; add \"kind: person\" or remove this")
		}
		return
	}
	d.Owner = c.principal(&f.Owner)
	d.contacts[d.Owner] = true
	if !d.Meetings {
		c.mistake(&f.Meetings, "a person's calendar always takes part in meetings; remove this")
	}
}

func (c *checker) locations() {
	for f := range each(c, &c.file.Locations, maxLocations) {
		id := c.id(&f.ID)
		if id != "" && c.def.Location(id) != nil {
			c.mistake(&f.ID, "another location has the id %s", quote(id))
		}
		c.def.Locations = append(c.def.Locations, Location{id, cmp.Or(c.line(&f.Name), id), c.address(&f.Address), c.coordinates(&f.Coordinates)})
	}
}

func defaultPolicies(kind Kind) Policies {
	p := Policies{
		Confirmation: Instant, Access: AccessPublic, ClosedMandate: ClosedNever, Eligibility: Anyone,
		ApprovalTimeout: 48 * time.Hour, Hold: 10 * time.Minute, ConfirmWithin: day,
		Waitlist: true, WaitlistHold: 30 * time.Minute, Reminder: day,
	}
	if kind == Person {
		p.Confirmation, p.Access = HostApproval, AccessContacts
	}
	return p
}

// policies reads the host's or a service's, on top of base.
func (c *checker) policies(f *PoliciesFile, base Policies) Policies {
	p := Policies{
		Retention: base.Retention, RetentionPeriod: base.RetentionPeriod,
		Confirmation:    oneOf(c, &f.Confirmation, base.Confirmation, Instant, HostApproval),
		Access:          oneOf(c, &f.Access, base.Access, AccessPublic, AccessContacts),
		ClosedMandate:   oneOf(c, &f.ClosedMandate, base.ClosedMandate, ClosedNever, ClosedAlways),
		Eligibility:     oneOf(c, &f.Eligibility, base.Eligibility, Anyone, Returning),
		ApprovalTimeout: c.duration(&f.ApprovalTimeout, base.ApprovalTimeout, time.Second, 30*day),
		Hold:            c.duration(&f.Hold, base.Hold, time.Second, day),
		ConfirmWithin:   c.duration(&f.ConfirmWithin, base.ConfirmWithin, time.Second, 30*day),
		Reconfirm:       c.reconfirm(&f.Reconfirm, base.Reconfirm),
		Waitlist:        c.flag(&f.Waitlist, base.Waitlist),
		WaitlistHold:    c.duration(&f.WaitlistHold, base.WaitlistHold, time.Second, 7*day),
	}
	if plain(f.Reminder) != "never" {
		p.Reminder = c.duration(&f.Reminder, base.Reminder, 0, 30*day)
	}
	if f.Retention != "" {
		p.Retention, p.RetentionPeriod = c.retention(&f.Retention)
	}
	switch person := c.def.Kind == Person; {
	case p.Access == base.Access || p.Access == AccessContacts:
	case person:
		c.mistake(&f.Access, "a person's calendar is only for their contacts; remove this")
	default:
		c.mistake(&f.Access, "a service cannot be public at a host that is only for contacts")
	}
	if c.def.Kind == Person && p.Confirmation == Instant && f.Confirmation != "" {
		c.mistake(&f.Confirmation, "a person's calendar says yes only by their signature or a rule they signed; remove this")
	}
	if p.Eligibility == Returning && p.Retention == "P0D" && f.Eligibility+f.Retention != "" {
		at := &f.Eligibility
		if *at == "" {
			at = &f.Retention
		}
		c.mistake(at, "with a retention of P0D no record is left to show that a guest is returning")
	}
	return p
}

func (c *checker) reconfirm(f *ReconfirmFile, base *Reconfirm) *Reconfirm {
	switch {
	case *f == ReconfirmFile{}:
		return base
	case plain(f.Deadline) == "never" || !c.require(&f.Deadline):
		return nil
	}
	deadline := c.duration(&f.Deadline, 0, time.Second, 30*day)
	r := Reconfirm{Opens: c.duration(&f.Opens, deadline+day, time.Second, 60*day), Deadline: deadline}
	if r.Opens <= r.Deadline {
		c.mistake(&f.Opens, "both are counted back from the start, so this must be longer than the deadline")
	}
	return &r
}

func (c *checker) limits(f *LimitsFile) Limits {
	l := Limits{
		HoldsPerGuest:           c.count(&f.HoldsPerGuest, 3, 1, maxLimit),
		BookingsPerGuest:        c.count(&f.BookingsPerGuest, 10, 1, maxLimit),
		WaitlistPerGuest:        c.count(&f.WaitlistPerGuest, 5, 1, maxLimit),
		MaxActiveUnproven:       c.count(&f.MaxActiveUnproven, 20, 1, maxLimit),
		UnprovenBookingsPerHour: c.count(&f.UnprovenBookingsPerHour, 30, 1, maxLimit),
		WaitlistSize:            c.count(&f.WaitlistSize, 1000, 1, maxLimit),
	}
	// By default one address can use up half of what all the unproven may have.
	l.HoldsPerAddress = c.count(&f.HoldsPerAddress, (l.MaxActiveUnproven+1)/2, 1, maxLimit)
	l.BookingsPerAddress = c.count(&f.BookingsPerAddress, (l.UnprovenBookingsPerHour+1)/2, 1, maxLimit)
	l.PeoplePerAddress = c.count(&f.PeoplePerAddress, 2*l.BookingsPerAddress, 1, maxLimit)
	l.DaysPerAddress = c.count(&f.DaysPerAddress, l.BookingsPerAddress, 1, maxLimit)
	// A waitlist entry takes no time, so an address may have as many as it may have bookings that wait.
	l.WaitlistPerAddress = c.count(&f.WaitlistPerAddress, 3*l.BookingsPerAddress, 1, maxLimit)
	return l
}

// connections reads the other servers that a host works with.
func (c *checker) connections() {
	f, d := c.file, c.def
	d.Operator, d.Registry = c.server(&f.Operator, ParseOrigin), c.server(&f.Registry, ParseRegistry)
	if d.Registry != "" && d.Kind == Person {
		c.mistake(&f.Registry, "a person's calendar is never listed in a registry")
	}
	if f.Checkout != (CheckoutFile{}) {
		c.require(&f.Checkout.URL)
		d.Checkout = &Checkout{c.link(&f.Checkout.URL), c.link(&f.Checkout.VerifyURL), c.duration(&f.Checkout.Timeout, 30*time.Minute, time.Second, 7*day)}
	}
	d.USP = c.usp(&f.USP)
}

func (c *checker) resources() {
	f, d := c.file, c.def
	var locations []string
	for _, l := range d.Locations {
		locations = append(locations, l.ID)
	}
	only := ""
	if len(locations) == 1 {
		only = locations[0]
	}
	if len(f.Resources) == 0 {
		self := &Resource{ID: SelfResource, Name: d.Name, Type: Other, Units: 1, Location: only, Calendars: c.calendars(&f.Calendars, d.Email)}
		d.Resources, d.resources[self.ID] = []*Resource{self}, self
		return
	}
	if len(f.Calendars) > 0 {
		c.mistake(&f.Calendars, "this host lists resources, so put each calendar under the resource that it makes busy")
	}
	for rf := range each(c, &f.Resources, maxResources) {
		r := c.resource(rf)
		r.Location = cmp.Or(rf.Location, only)
		if r.Location != "" && d.Location(r.Location) == nil {
			c.mistake(&rf.Location, "no location has the id %s%s", quote(r.Location), hint(r.Location, locations))
		}
		if r.ID != "" && d.resources[r.ID] != nil {
			c.mistake(&rf.ID, "another resource has the id %s", quote(r.ID))
		}
		d.Resources, d.resources[r.ID] = append(d.Resources, r), r
	}
}

func (c *checker) resource(f *ResourceFile) *Resource {
	id := c.id(&f.ID)
	r := &Resource{
		ID: id, Name: cmp.Or(c.line(&f.Name), id), Description: c.text(&f.Description),
		Type: oneOf(c, &f.Type, Other, Staff, Room, Equipment, Other), Units: 1,
		Hours: c.resourceHours(f), Email: c.email(&f.Email), Phone: c.phone(&f.Phone), Image: c.link(&f.Image),
	}
	r.Calendars = c.calendars(&f.Calendars, r.Email)
	switch capacity := c.count(&f.Capacity, 0, 1, maxPeople); {
	case r.Type == Equipment:
		r.Units = max(capacity, 1)
	case r.Type == Staff && capacity == 1:
		// This says "one booking at a time", which is so anyway, not "classes of one".
	default:
		r.People = capacity
	}
	return r
}
