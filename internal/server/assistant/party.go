package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A party is who is to meet.
type party struct {
	// members begin with the person's own calendar, and hosts are theirs.
	members []agent.Member
	hosts   []*guest.Host
	// attendees are not asked, and byLink are asked by a link, since they have no Pencil.
	attendees, byLink []string
	length            time.Duration
}

// alone means that there is nobody to ask, so only the person's own time can be kept.
func (p *party) alone() bool { return len(p.members) < schcp.MinMembers }

// contacts names the members who are other people.
func (p *party) contacts() (names []string) {
	for _, member := range p.members[1:] {
		if member.Principal != "" {
			names = append(names, member.Name)
		}
	}
	return names
}

// others names everyone whose answer is needed.
func (p *party) others() []string {
	if len(p.members) == 0 {
		return nil
	}
	return slices.Concat(p.byLink, p.contacts())
}

func (s *session) isUser(typed string) bool {
	return slices.Contains([]string{"me", "user", "the user", "myself"}, strings.ToLower(typed)) || fold.Text(typed) == fold.Text(s.Profile.Details.Name)
}

// gather finds each person's calendar, and what the meeting is booked as there.
func (s *session) gather(ctx context.Context, in arrangeArguments) (p party, err error) {
	p.members = []agent.Member{{URL: s.Profile.Calendar, Name: s.Profile.Details.Name, Principal: s.Profile.Principal}}
	for _, typed := range in.People {
		if s.isUser(typed) || hasName(in.Attendees, typed) {
			continue
		}
		contact, err := s.contactNamed(typed)
		s.noteContact(typed, contact)
		switch {
		case err != nil:
			return p, err
		case contact == nil && in.ByLink && s.Profile.Calendar != "":
			if !hasName(p.byLink, typed) {
				p.byLink = append(p.byLink, typing.Line(typed))
			}
		case contact == nil:
			p.attendees = append(p.attendees, typed)
		case contact.Calendar == "":
			p.attendees = append(p.attendees, contact.Name)
		case !slices.ContainsFunc(p.members, func(m agent.Member) bool { return m.Principal == contact.Principal }):
			p.members = append(p.members, agent.Member{URL: contact.Calendar, Name: contact.Name, Principal: contact.Principal})
		}
	}
	p.attendees = append(p.attendees, in.Attendees...)
	switch {
	case len(p.members) > schcp.MaxMembers:
		return p, fmt.Errorf("a meeting has at most %d calendars", schcp.MaxMembers)
	case len(p.byLink) > 0:
	case p.alone() && len(p.attendees) == 0:
		return p, refuse("Nothing was done: people names nobody but the user.", "Call again with the others' names.")
	case p.alone() && in.Business != "":
		return p, refuse("Nothing was done: none of these people has a calendar to ask, so this is an ordinary booking.",
			"Call book at the business, with party_size, and these people as attendees.")
	case s.Profile.Calendar == "" && p.alone():
		p.members = nil
		return p, nil
	case s.Profile.Calendar == "":
		return p, refuse("Nothing was done: a meeting needs the user's own calendar, and they have none yet.",
			"The user can get one in their key app, "+s.keyApp()+". Until then, book with a contact's name as host books time with that one person.")
	}
	for _, typed := range in.InPerson {
		contact, err := s.contactNamed(typed)
		i := slices.IndexFunc(p.members, func(m agent.Member) bool { return contact != nil && m.Principal == contact.Principal })
		if i < 0 {
			return p, cmp.Or(err, fmt.Errorf("in_person names %q, who is not among the people with a calendar", clip(typed)))
		}
		p.members[i].Answers = schcp.AnswersPerson
	}
	guests := len(p.members) + len(p.attendees) + len(p.byLink)
	if in.Business != "" {
		p.members = append(p.members, agent.Member{URL: in.Business})
	}
	p.hosts = make([]*guest.Host, len(p.members))
	if err := cmp.Or(guest.Each(p.members, func(i int, member agent.Member) (err error) {
		if p.hosts[i], err = s.lookForSigned(ctx, member.URL); err != nil {
			return s.explain(err).after(cmp.Or(member.Name, clip(member.URL)) + ":")
		}
		return s.Use(ctx, p.hosts[i])
	})...); err != nil {
		return p, err
	}
	err = p.chooseServices(in, guests)
	return p, err
}

func (p *party) chooseServices(in arrangeArguments, guests int) (err error) {
	const usualLength = time.Hour
	if p.length, err = guest.Duration(withUnit(in.Duration)); err != nil {
		return err
	}
	fixed, named := false, in.Service == ""
	for i, host := range p.hosts {
		member := &p.members[i]
		var service schcp.Service
		member.URL = host.URL
		if member.Principal == "" {
			if service, err = host.FindService(cmp.Or(in.BusinessService, host.Linked)); err != nil {
				return fmt.Errorf("business_service: %w", err)
			}
			if service.PartySize != nil && service.PartySize.Max > 1 {
				member.PartySize = guests
			}
		} else if service, err = host.FindService(in.Service); err == nil && in.Service != "" {
			named = true
		} else {
			service = usualService(host.Services, in)
		}
		member.Service, fixed = service.ID, fixed || service.Duration.Min == service.Duration.Max
	}
	if !named {
		return fmt.Errorf("nobody's calendar has a service %q: leave service out", clip(in.Service))
	}
	if p.length == 0 && !fixed {
		p.length = usualLength
	}
	return nil
}

// usualService is the one that the title names, or else the first that has a place.
func usualService(services []schcp.Service, in arrangeArguments) schcp.Service {
	hasPlace := guest.TakesPlace
	for _, fits := range []func(schcp.Service) bool{
		func(s schcp.Service) bool {
			return hasWords(in.Title, s.Name) && (hasPlace(s) || in.Place+in.Business == "")
		},
		func(s schcp.Service) bool { return hasPlace(s) && s.Duration.Min != s.Duration.Max },
		hasPlace,
		func(schcp.Service) bool { return true },
	} {
		if i := slices.IndexFunc(services, fits); i >= 0 {
			return services[i]
		}
	}
	return schcp.Service{}
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return fold.Text(typing.Line(other)) == fold.Text(typing.Line(name)) })
}
