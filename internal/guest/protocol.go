package guest

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// A protocol is the calls that differ between SchCP and USP. Both speak in SchCP's
// terms and refusals, and both keep each booking that they read or change with the person.
type protocol interface {
	// slots lists a host's free starts.
	slots(ctx context.Context, host *Host, query schcp.AvailabilityRequest) ([]schcp.FreeSlot, error)
	// hold gives new errands the offers for their times, and sets those aside if the host
	// can. With an error, refused is the one that it is about, and others may have their offers.
	hold(ctx context.Context, host *Host, errands []*Errand) (refused int, err error)
	// offerChange gives a new errand the offer of other terms for a booking.
	offerChange(ctx context.Context, b *Booking, ask schcp.ChangeOfferRequest, e *Errand) error
	// attach gives a new errand what it takes to act on a booking as it stands.
	attach(b *Booking, e *Errand)
	// ask is what to put before the person.
	ask(e *Errand) keyapi.Ask
	// send takes the step that was approved. It may be repeated at any time to the same effect.
	send(ctx context.Context, e *Errand) (*Booking, error)
	// release frees the time of the errand's offer.
	release(ctx context.Context, e *Errand) error
	// read asks how one booking stands, and list does so for all at a host that can still change.
	read(ctx context.Context, url, id string) (*Booking, error)
	list(ctx context.Context, url string) ([]*Booking, error)
}

func (s *Session) protocol(overUSP bool) protocol {
	if overUSP {
		return uspProtocol{s}
	}
	return schcpProtocol{s}
}

// Host is a business or a calendar, as it has just described itself.
type Host struct {
	schcp.Discovery
	// URL is where it is found again, and Zone its time zone.
	URL  string
	Zone *time.Location

	// Linked is the id of the service whose own link it was found by, if any.
	Linked string
	// catalog is set at a business that speaks only USP.
	catalog *uspCatalog
}

// OverUSP reports whether the host speaks only USP, and so signs no offer or receipt.
func (h *Host) OverUSP() bool { return h.catalog != nil }

// CheckSigns refuses a business that speaks only USP, for what needs a host that signs.
func (h *Host) CheckSigns() error {
	if h.OverUSP() {
		return &USPOnlyError{h.Host.Name}
	}
	return nil
}

// Look finds the host at an address, by SchCP or else by USP. It tells the host nothing about the person.
func (s *Session) Look(ctx context.Context, address string) (*Host, error) {
	link := serviceLink.FindStringSubmatch(strings.TrimSpace(address))
	if link == nil {
		return s.look(ctx, address)
	}
	host, err := s.look(ctx, link[1])
	if err != nil {
		return nil, err
	}
	host.Linked = link[2]
	return host, s.describe(ctx, host, host.Linked)
}

// serviceLink finds the host and the id in the address of a service's own page.
var serviceLink = regexp.MustCompile(`^((?:https?://)?[^/]+)/book/([\w.-]+)(?:[/?#].*)?$`)

// describe adds the service with an id to a host that has it and does not list it.
func (s *Session) describe(ctx context.Context, host *Host, id string) error {
	if _, listed := host.Service(id); listed {
		return nil
	}
	if host.OverUSP() {
		return describeOverUSP(ctx, host, id)
	}
	found, err := s.revisit(ctx, host.URL)
	if err != nil {
		return err
	}
	if found, err = found.WithService(ctx, id); err != nil {
		return err
	}
	if service, has := found.Service(id); has {
		host.Services = append(slices.Clone(host.Services), service)
		s.known.Store(host.URL, found)
	}
	return nil
}

func (s *Session) look(ctx context.Context, address string) (*Host, error) {
	host, err := s.client.Discover(ctx, address)
	if err == nil {
		s.known.Store(host.URL, host)
		return &Host{Discovery: host.Discovery, URL: host.URL, Zone: host.Zone}, nil
	}
	if !errors.Is(err, agent.ErrNotAHost) {
		return nil, err
	}
	business, uspErr := uspProtocol{s}.discover(ctx, address)
	failed, _ := errors.AsType[*usp.Error](uspErr)
	if errors.Is(uspErr, uspclient.ErrNotUSP) || failed != nil && failed.Code == usp.ProfileMalformed {
		return nil, err
	}
	return business, uspErr
}

// Use comes before the agent acts for the person at a host. It notes the host
// first, so that a withdrawal and a backup will reach it.
func (s *Session) Use(ctx context.Context, host *Host) error {
	if err := s.MayHold(); err != nil || host.OverUSP() || slices.Contains(s.Profile.Hosts, host.URL) {
		return err
	}
	return s.Person.UseHost(ctx, host.URL)
}

// Slots lists a host's free starts.
func (s *Session) Slots(ctx context.Context, host *Host, query schcp.AvailabilityRequest) ([]schcp.FreeSlot, error) {
	slots, err := s.protocol(host.OverUSP()).slots(ctx, host, query)
	return slots, s.refusedBy(ctx, host.URL, host.Host.Timezone, err)
}

// Named lists what the person may mean by a name: their contacts' calendars, and the
// businesses that they used last. Each has its URL as its id.
func (s *Session) Named(ctx context.Context) []schcp.Named {
	const mostRecent = 40
	var contacts []schcp.Named
	for _, contact := range s.Profile.Contacts {
		if contact.Calendar != "" {
			contacts = append(contacts, schcp.Named{ID: contact.Calendar, Name: contact.Name})
		}
	}
	used := s.Profile.Hosts[max(0, len(s.Profile.Hosts)-mostRecent):]
	businesses := make([]schcp.Named, len(used))
	quick := s.client
	quick.Attempts = 1
	Each(used, func(i int, url string) error {
		host, err := quick.Discover(ctx, url)
		if err == nil && host.Host.Kind != schcp.KindPerson {
			businesses[i] = schcp.Named{ID: url, Name: host.Host.Name}
		}
		return err
	})
	return append(contacts, slices.DeleteFunc(businesses, func(b schcp.Named) bool { return b.ID == "" })...)
}

// SlotAt returns the free slot of a choice at one start, with its own end. It is nil if there is none.
func (s *Session) SlotAt(ctx context.Context, host *Host, chosen Chosen, start time.Time) (*schcp.FreeSlot, error) {
	slots, err := s.Slots(ctx, host, chosen.Query(start, start.Add(time.Minute)))
	if i := slices.IndexFunc(slots, func(slot schcp.FreeSlot) bool { return slot.Start.Equal(start) }); i >= 0 {
		return &slots[i], nil
	}
	return nil, err
}
