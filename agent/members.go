package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// A calendar is a member whose host has been discovered.
type calendar struct {
	Member
	host    *Host
	service schcp.Service
}

func (c calendar) business() bool { return c.host.Host.Kind != schcp.KindPerson }

// calendars discovers the members' hosts and checks that they can meet, before
// anything is held or anyone is asked.
func (c Client) calendars(ctx context.Context, members []Member) ([]calendar, error) {
	if len(members) < schcp.MinMembers || len(members) > schcp.MaxMembers {
		return nil, fmt.Errorf("a meeting has %d to %d members, the organizer included, not %d", schcp.MinMembers, schcp.MaxMembers, len(members))
	}
	calendars := make([]calendar, len(members))
	err := errors.Join(atOnce(len(members), func(i int) (err error) {
		calendars[i], err = c.calendar(ctx, members[i])
		return err
	})...)
	if err != nil {
		return nil, err
	}
	people := 0
	hosts := make([]*Host, len(calendars))
	for i, one := range calendars {
		if slices.ContainsFunc(calendars[:i], func(other calendar) bool { return other.URL == one.URL }) {
			return nil, fmt.Errorf("%s's calendar is in the meeting twice", one.Name)
		}
		if !one.business() {
			people++
		}
		hosts[i] = one.host
	}
	if people < schcp.MinMembers {
		return nil, errors.New("a meeting needs the organizer's own calendar and at least one other person's")
	}
	if err := c.checkMeetingDevices(hosts, func(i int) string { return calendars[i].Name }); err != nil {
		return nil, err
	}
	return calendars, nil
}

func (c Client) calendar(ctx context.Context, member Member) (calendar, error) {
	host, err := c.Discover(ctx, member.URL)
	if err != nil {
		return calendar{}, fmt.Errorf("%s: %w", cmp.Or(member.Name, member.URL), err)
	}
	found := calendar{Member: member, host: host}
	found.URL = host.URL
	if found.Name == "" || found.business() {
		found.Name = host.Host.Name
	}
	var offered bool
	switch found.service, offered = host.Service(member.Service); {
	case !schcp.IsLine(found.Name):
		return found, fmt.Errorf("the name for %s must be one line of up to %d characters", host.Host.ID, schcp.MaxLine)
	case !host.Has(schcp.CapabilityMeetings):
		return found, fmt.Errorf("%s (%s) does not take part in meetings", found.Name, host.Host.ID)
	case !offered:
		var ids []string
		for _, service := range host.Services {
			ids = append(ids, service.ID)
		}
		return found, fmt.Errorf("%s's calendar has no service %q, only %s", found.Name, member.Service, listed(ids))
	}
	return found, nil
}

// commonLength decides how long a meeting is: as wanted, or else as a member's
// service fixes it. Zero means that it has no agreed end.
func commonLength(calendars []calendar, wanted time.Duration, open bool) (time.Duration, error) {
	for _, c := range calendars {
		if length := c.service.Duration; wanted == 0 && !open && length.Min == length.Max {
			wanted, open = length.Min, length.Open
		}
	}
	if wanted == 0 && !open {
		return 0, errors.New("say how long the meeting is: none of the calendars fixes that")
	}
	for _, c := range calendars {
		length, has := c.service.Duration, ""
		switch {
		case open && length.Open, !open && length.Min <= wanted && wanted <= length.Max:
			continue
		case length.Open:
			has = "has no agreed end"
		case length.Min == length.Max:
			has = "takes " + schcp.Duration(length.Min).Words()
		default:
			has = "takes " + schcp.Duration(length.Min).Words() + " to " + schcp.Duration(length.Max).Words()
		}
		meeting := "of " + schcp.Duration(wanted).Words()
		if open {
			meeting = "with no agreed end"
		}
		return 0, fmt.Errorf("%s on %s's calendar %s, so it cannot be a meeting %s", c.service.Name, c.Name, has, meeting)
	}
	return wanted, nil
}

func takesPlace(service schcp.Service) bool {
	return service.Place == schcp.PlaceGuest || service.Place == schcp.PlaceElsewhere
}

// commonPlace is where the invitation says or, failing that, at the business that is a member.
func commonPlace(calendars []calendar, place *schcp.Place) (*schcp.Place, error) {
	for _, c := range calendars {
		if place == nil && c.business() && !takesPlace(c.service) && slices.ContainsFunc(calendars, func(c calendar) bool { return takesPlace(c.service) }) {
			place = &schcp.Place{Name: c.host.Host.Name, Address: c.host.Host.Address}
		}
	}
	for _, c := range calendars {
		switch {
		case place == nil && takesPlace(c.service):
			return nil, fmt.Errorf("say where the meeting is: %s on %s's calendar needs a place", c.service.Name, c.Name)
		case place != nil && !takesPlace(c.service) && !c.business():
			return nil, fmt.Errorf("%s on %s's calendar takes no place: leave the place out, or choose another service", c.service.Name, c.Name)
		}
	}
	return place, nil
}

// begin checks an invitation, and makes the meeting that the journal starts with.
func (r *run) begin(ctx context.Context, invitation Invitation) error {
	calendars, err := r.Client.calendars(ctx, invitation.Members)
	if err != nil {
		return err
	}
	slot := invitation.Slot
	var wanted time.Duration
	if !slot.End.IsZero() {
		wanted = slot.End.Sub(slot.Start)
		if wanted <= 0 || slot.OpenEnd {
			return errors.New("a meeting ends after it starts, or has no agreed end")
		}
	}
	length, err := commonLength(calendars, wanted, slot.OpenEnd)
	if err != nil {
		return err
	}
	slot.OpenEnd = length == 0
	if !slot.OpenEnd {
		slot.End = slot.Start.Add(length)
	}
	place, err := commonPlace(calendars, invitation.Place)
	if err != nil {
		return err
	}
	// What the calendars would refuse only after the organizer has signed is refused now.
	details := invitation.details()
	details.HoldID, details.OfferHash = invitation.ID, schcp.Hash("")
	if _, err := schcp.Encode(&details); err != nil {
		return err
	}
	first := &Revision{Title: invitation.Title, Slot: slot, Place: place, AnswerBy: invitation.AnswerBy}
	r.m = &Meeting{ID: invitation.ID, Invitation: invitation, Stage: StageOffers, Proposed: first}
	for _, c := range calendars {
		r.m.Seats = append(r.m.Seats, Seat{Member: c.Member, HostID: c.host.Host.ID, Business: c.business(), TakesPlace: takesPlace(c.service)})
		r.hosts = append(r.hosts, c.host)
	}
	return first.open(len(calendars), r.Client.now())
}

// details are what each calendar is told beside the contract.
func (i Invitation) details() schcp.ConfirmRequest {
	details := schcp.ConfirmRequest{Guest: i.Organizer, Notes: i.Notes, WebhookURL: i.WebhookURL}
	for _, name := range i.Attendees {
		details.Participants = append(details.Participants, schcp.ParticipantRequest{Name: name, Role: schcp.RoleAttendee})
	}
	return details
}
