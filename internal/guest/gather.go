package guest

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/text/fold"
	"github.com/pencil-scheduling/pencil/schcp"
)

// What the agent refuses to do to a gathering.
var (
	ErrNotAllAnswered = errors.New("not everyone has answered their link yet")
	ErrNobodyLeft     = errors.New("nobody else would be left to meet; call it off instead")
	ErrLinksNotMade   = errors.New("the links have not been approved yet, so nobody has been asked")
	ErrTimeHeld       = errors.New("the time is held, and the meeting waits for your approval")
)

// GatheringsPath is where the key app shows gatherings, each under its key.
const GatheringsPath = "/meetings/"

// Gather begins a meeting at which some people are asked by link, and asks the person for
// those links. Asking again for the same people and start returns the same errand.
func (s *Session) Gather(ctx context.Context, invitation agent.Invitation, names []string, evenIfBusy bool) (*Errand, error) {
	if n := len(invitation.Members) + len(names); n > schcp.MaxMembers {
		return nil, fmt.Errorf("a meeting has at most %d members, not %d", schcp.MaxMembers, n)
	}
	if slices.ContainsFunc(append([]string{invitation.Title}, names...), func(text string) bool { return !schcp.IsLine(text) }) {
		return nil, fmt.Errorf("each name and the title are one line of 1 to %d characters", schcp.MaxLine)
	}
	if err := checkFits(&schcp.HoldRequest{Service: "-", Start: invitation.Slot.Start, Place: invitation.Place}); err != nil {
		return nil, err
	}
	unlock, err := s.lock(lockPlanning, "")
	if err != nil {
		return nil, err
	}
	defer unlock()
	invitation.Organizer = s.Profile.Details
	g := &Gathering{Key: s.Person.NewID(), Invitation: invitation, EvenIfBusy: evenIfBusy, Remind: remindAt(invitation.Slot.Start, s.Now)}
	for _, name := range names {
		g.Invitees = append(g.Invitees, Invitee{Name: name, Standing: Silent})
	}
	if earlier, err := s.GatheringOf(ctx, g.Others(), invitation.Slot.Start.Equal); err != nil || earlier != nil {
		return earlier, err
	}
	if err := s.completeTerms(ctx, g); err != nil {
		return nil, err
	}
	e := s.newErrand(KindGathering, StageAsking, "")
	e.Gathering, e.Until = g, agent.EndOf(g.Invitation.Slot)
	return e, s.withErrand(ctx, e, func(e *Errand) error { return s.start(ctx, e) })
}

// GatheringOf finds the open gathering of these very people at a start that suits, or returns nil.
func (s *Session) GatheringOf(ctx context.Context, names []string, suits func(time.Time) bool) (*Errand, error) {
	folded := func(names []string) []string {
		all := make([]string, len(names))
		for i, name := range names {
			all[i] = fold.Text(name)
		}
		return slices.Sorted(slices.Values(all))
	}
	errands, err := s.Errands(ctx, func(e Summary) bool { return e.Kind == KindGathering && e.Open() })
	return last(errands, func(e *Errand) bool {
		g := e.Gathering
		return g.Outcome == "" && suits(g.Invitation.Slot.Start) && slices.Equal(folded(g.Others()), folded(names))
	}), err
}

// completeTerms takes the length and the place from a business that fixes them, as the planner
// will. It refuses terms that could not be held now, so that no link is sent in vain.
func (s *Session) completeTerms(ctx context.Context, g *Gathering) error {
	invitation := &g.Invitation
	if busy := s.ConflictWith(ctx, invitation.Slot).Busy; busy != nil && !g.EvenIfBusy {
		return &BusyError{*busy}
	}
	hosts := make([]*Host, len(invitation.Members))
	var needsPlace bool
	for n, member := range invitation.Members {
		host, err := s.Look(ctx, member.URL)
		if err != nil {
			return err
		}
		service, _ := host.Service(member.Service)
		if length := service.Duration; invitation.Slot.End.IsZero() && length.Min == length.Max && !length.Open {
			invitation.Slot.End = invitation.Slot.Start.Add(length.Min)
		}
		needsPlace = needsPlace || TakesPlace(service)
		if needsPlace && invitation.Place == nil && member.Principal == "" {
			invitation.Place = &schcp.Place{Name: host.Host.Name, Address: host.Host.Address}
		}
		hosts[n] = host
	}
	if needsPlace && invitation.Place == nil {
		return errors.New("say where the meeting is")
	}
	return cmp.Or(Each(invitation.Members, func(n int, member agent.Member) error { return s.checkOffered(ctx, hosts[n], member, invitation.Slot) })...)
}

// TakesPlace reports whether the guest says where a service is.
func TakesPlace(service schcp.Service) bool {
	return service.Place == schcp.PlaceElsewhere || service.Place == schcp.PlaceGuest
}

// NotFreeError is for a meeting at a time that a member's calendar does not offer.
type NotFreeError struct{ Name string }

func (e *NotFreeError) Error() string { return "that time is not free on the calendar of " + e.Name }

func (s *Session) checkOffered(ctx context.Context, host *Host, member agent.Member, slot schcp.Slot) error {
	query := schcp.AvailabilityRequest{Service: member.Service, From: slot.Start, To: slot.Start.Add(time.Minute), PartySize: member.PartySize}
	if service, _ := host.Service(member.Service); service.Duration.Min != service.Duration.Max && !slot.End.IsZero() {
		query.Duration = schcp.Duration(slot.End.Sub(slot.Start))
	}
	free, err := s.Slots(ctx, host, query)
	if err == nil && len(free) == 0 {
		return &NotFreeError{cmp.Or(member.Name, schcp.Quoted(host.Host.Name))}
	}
	return err
}

// Gatherings lists the meetings by link that are under way, the person's own and those that they await, by start.
// One whose meeting has been approved is left out, since the agenda has that.
func (g *Guest) Gatherings(ctx context.Context) ([]*Errand, error) {
	errands, err := g.Errands(ctx, func(e Summary) bool { return e.FollowsLinks() || e.Kind == KindGathering && e.Open() })
	errands = slices.DeleteFunc(errands, func(e *Errand) bool { return e.Gathering != nil && (e.Gathering.Held || e.Gathering.Outcome != "") })
	slices.SortStableFunc(errands, func(a, b *Errand) int { return a.Until.Compare(b.Until) })
	return errands, err
}

// GatheringAt finds a gathering by its key, as it was last seen.
func (g *Guest) GatheringAt(ctx context.Context, key string) (*Errand, error) {
	errands, err := g.Errands(ctx, func(e Summary) bool { return e.Kind == KindGathering })
	e := last(errands, func(e *Errand) bool { return subtle.ConstantTimeCompare([]byte(e.Gathering.Key), []byte(key)) == 1 })
	if err == nil && e == nil {
		err = schcp.Refuse(schcp.CodeNotFound, "", "there is no such meeting, or it is long over")
	}
	return e, err
}

// ReviewLinks is for seeing again the links of those who have not answered, which also renews them.
func (s *Session) ReviewLinks(ctx context.Context, e *Errand) (*person.Consent, error) {
	if err := e.checkGathers(); err != nil {
		return nil, err
	}
	asked := e.Gathering.links(Invitee.NeedsLink)
	if len(asked.Names) == 0 {
		return nil, errors.New("everyone has used their link")
	}
	return s.Person.ReviewMeetingLinks(ctx, e.ID, asked)
}
