package assistant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/choice"
	"github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

// handleOf names a booking with its host, so that it needs no record here to be found.
func handleOf(b *agent.Booking) string { return b.ID + "@" + b.HostID }

// locate takes a handle, the id of an errand that has a booking, or the host's own id for one.
func (s *session) locate(ctx context.Context, typed string) (url, id string, err error) {
	if err := s.mandated(ctx); err != nil {
		return "", "", err
	}
	if e := s.errands.get(typed); e != nil {
		if e.BookingID == "" {
			return "", "", refuse(fmt.Sprintf("%s has not become a booking.", typed), "Call get_booking to see where it stands. For another time, free it with cancel_booking and call hold_slot again.")
		}
		return e.Host, e.BookingID, nil
	}
	if _, err := s.meetings.Load(typed); err == nil {
		return "", "", isMeeting(typed)
	}
	id, hostID := typed, ""
	if at := strings.LastIndexByte(typed, '@'); at > 0 {
		id, hostID = typed[:at], typed[at+1:]
	}
	// Only hosts that the person has used, since asking tells a host who they are.
	hosts := slices.DeleteFunc(slices.Clone(s.person.Hosts), func(url string) bool {
		_, usedID, _ := agent.Origin(url)
		return hostID != "" && hostID != usedID
	})
	if hostID == "" {
		errs := each(hosts, func(_ int, url string) error {
			_, _, err := s.readBooking(ctx, url, id)
			return err
		})
		var having []string
		for i, err := range errs {
			if err == nil {
				having = append(having, hosts[i])
			}
		}
		hosts = having
	}
	if len(hosts) != 1 {
		return "", "", refuse(fmt.Sprintf("No booking or hold was found with the id %q.", clip(typed)), "Call list_bookings, and copy the whole id from there.")
	}
	return hosts[0], id, nil
}

func isMeeting(id string) error {
	return refuse("Nothing was done: this is a meeting, which changes for everyone at once.", "Use meeting_status, revise_meeting or cancel_meeting, with meeting_id "+id+".")
}

func (s *session) readBooking(ctx context.Context, url, id string) (*agent.Host, *agent.Booking, error) {
	host, err := s.revisit(ctx, url)
	if err != nil {
		return nil, nil, err
	}
	b, err := host.Booking(ctx, id)
	return host, b, err
}

// withBooking lets decide begin an errand about a booking, given the one that is
// still open, and reports on the booking as that leaves it.
func (s *session) withBooking(ctx context.Context, typed string, decide func(host *agent.Host, b *agent.Booking, open *errand) (*errand, error)) (*report, error) {
	url, id, err := s.locate(ctx, typed)
	if err != nil {
		return nil, err
	}
	defer s.hostTurns.take(url)()
	open := s.errands.last(about(url, id))
	if open != nil {
		if err := s.advance(ctx, open); err != nil {
			return nil, err
		}
		if !open.open() {
			open = nil
		}
	}
	host, b, err := s.readBooking(ctx, url, id)
	if err != nil {
		return nil, err
	}
	e, err := decide(host, b, open)
	if e != nil && err == nil {
		err = s.start(ctx, e)
	}
	if err != nil {
		return nil, err
	}
	// What was done is reported, even if the host has gone quiet since.
	if fresh, err := host.Booking(ctx, id); err == nil {
		b = fresh
	} else if e != nil && e.Stage == stageDone {
		return s.reportUnread(e), nil
	}
	return s.reportBooking(ctx, url, b), nil
}

// makeWay drops the errand that another replaces, if the person has not approved it meanwhile.
func (s *session) makeWay(ctx context.Context, open *errand) error {
	if open == nil {
		return nil
	}
	if err := s.drop(ctx, open); err != nil {
		return err
	}
	if open.open() || open.Stage == stageDone {
		return refuse("Nothing new was done: the user has just approved an earlier request about this booking.", "Call get_booking to see how it stands now.")
	}
	return nil
}

type bookingArguments struct {
	BookingID string `json:"booking_id" jsonschema:"A booking_id, hold_id, waitlist_id or request_id from an earlier result."`
}

func (s *session) getBooking(ctx context.Context, in bookingArguments) (*report, error) {
	if e := s.errands.get(in.BookingID); e != nil {
		if s.unknown != nil {
			return nil, s.mandated(ctx)
		}
		if err := s.refresh(ctx, e); err != nil {
			return nil, err
		}
		return s.reportErrand(ctx, e)
	}
	if out, err := s.withUnsigned(ctx, in.BookingID, nil); out != nil || err != nil {
		return out, err
	}
	return s.withBooking(ctx, in.BookingID, func(*agent.Host, *agent.Booking, *errand) (*errand, error) { return nil, nil })
}

type changeArguments struct {
	BookingID string `json:"booking_id" jsonschema:"From list_bookings or get_booking."`
	Start     string `json:"start,omitzero" jsonschema:"The new start on the host's clock, like 2027-03-05 14:00. A time alone keeps the day."`
	Duration  string `json:"duration,omitzero" jsonschema:"A new length, like 2h. Leave out to keep it."`
	PlaceArguments
	Answer string `json:"answer,omitzero" jsonschema:"Instead of new terms: accept or decline the host_proposal. decline also takes back a move that is not final."`
}

func (s *session) changeBooking(ctx context.Context, in changeArguments) (*report, error) {
	answer := strings.ToLower(in.Answer)
	if asks := in.Start != "" || in.Duration != "" || in.place() != (schcp.Place{}); asks == (answer != "") || !asks && answer != "accept" && answer != "decline" {
		return nil, errors.New(`give either a new start, duration or place; or answer "accept" or "decline"`)
	}
	if out, err := s.changeUnsigned(ctx, in); out != nil || err != nil {
		return out, err
	}
	return s.withBooking(ctx, in.BookingID, func(host *agent.Host, b *agent.Booking, open *errand) (*errand, error) {
		switch proposal := b.HostProposal(); {
		case b.Meeting != nil:
			return nil, isMeeting(b.Meeting.MeetingID)
		case !b.Status.Live():
			return nil, refuse(fmt.Sprintf("The booking is %s, so it cannot be changed.", b.Status), "To book anew, call find_slots.")
		case answer == "":
			return s.move(ctx, host, b, open, in)
		case answer == "decline":
			return nil, s.declineChange(ctx, host, b, open)
		case proposal == nil || open != nil && open.Offer.JWS == proposal.JWS:
			return nil, nil
		default:
			return s.changeErrand(ctx, host, b, *proposal), s.makeWay(ctx, open)
		}
	})
}

func (s *session) changeErrand(ctx context.Context, host *agent.Host, b *agent.Booking, offer agent.Offer) *errand {
	e := s.newErrand(kindChange, stageBegun, host.URL)
	clash, doubt := s.clashWords(ctx, offer.Terms.Slot, b)
	e.BookingID, e.Offer, e.Differences = b.ID, offer, unlessEmpty(changeDifferences(b.Offer.Terms, offer.Terms), clash, doubt)
	return e
}

func (s *session) move(ctx context.Context, host *agent.Host, b *agent.Booking, open *errand, in changeArguments) (_ *errand, err error) {
	ask := schcp.ChangeOfferRequest{Start: b.Start.In(host.Zone), Place: choice.Place(in.place())}
	if in.Start != "" {
		if ask.Start, err = when.Instead(in.Start, s.now, ask.Start); err != nil {
			return nil, err
		}
	}
	duration, err := choice.Duration(withUnit(in.Duration))
	if err != nil {
		return nil, err
	}
	ask.End = choice.End(ask.Start, duration)
	if _, err := schcp.Encode(&ask); err != nil {
		return nil, badArgument(err)
	}
	same := func(slot schcp.Slot, place *schcp.Place) bool {
		return slot.Start.Equal(ask.Start) && (ask.End.IsZero() || slot.End.Equal(ask.End)) && (ask.Place == nil || schcp.SamePlace(place, ask.Place))
	}
	if open != nil && open.Kind == kindChange && same(open.Offer.Terms.Slot, open.Offer.Terms.Place) {
		return nil, nil
	}
	for _, p := range b.Proposals {
		if p.AwaitingHost && same(p.Slot, p.Place) {
			return nil, nil
		} else if p.AwaitingHost {
			return nil, refuse("Nothing was done: an earlier move still waits for the host's answer.", `To take that move back, call change_booking with answer "decline". Then call again.`)
		}
	}
	if err := s.makeWay(ctx, open); err != nil || same(b.Slot, b.Place) {
		return nil, err
	}
	if proposal := b.HostProposal(); proposal != nil && same(proposal.Terms.Slot, proposal.Terms.Place) {
		return s.changeErrand(ctx, host, b, *proposal), nil
	}
	offer, err := host.OfferChange(ctx, b.ID, ask)
	if err != nil {
		failed := explain(s.withNearest(ctx, err, host.Host.Timezone, b))
		failed.What = "Not moved: the booking stays as it was. " + failed.What
		return nil, failed
	}
	return s.changeErrand(ctx, host, b, offer), nil
}

func (s *session) declineChange(ctx context.Context, host *agent.Host, b *agent.Booking, open *errand) error {
	if err := s.makeWay(ctx, open); err != nil || len(b.Changes) == 0 {
		return err
	}
	offer := cmp.Or(b.HostProposal(), &b.Changes[0])
	if open != nil && open.Offer.JWS == offer.JWS && b.HostProposal() == nil {
		return nil // Dropping the errand has freed its time.
	}
	_, err := host.DeclineChange(ctx, *offer, "")
	return err
}

type cancelArguments struct {
	BookingID string `json:"booking_id" jsonschema:"A booking_id, hold_id, waitlist_id or request_id from an earlier result."`
	Message   string `json:"message,omitzero" jsonschema:"The user's own words to the host, if they gave any."`
}

func (s *session) cancelBooking(ctx context.Context, in cancelArguments) (*report, error) {
	if err := cmp.Or(checkWords(in.Message), s.mandated(ctx)); err != nil {
		return nil, err
	}
	if e := s.errands.get(in.BookingID); e != nil {
		giveBack := s.hostTurns.take(e.Host)
		s.reload(e)
		err := s.drop(ctx, e)
		giveBack()
		switch {
		case err != nil:
			return nil, err
		case e.Kind == kindLimits && e.Stage == stageDone:
			return nil, &problem{What: "These limits are signed, and only the user can withdraw them.", Link: s.app.URL, Next: "Give the user approval_link: they can do it there."}
		case e.open():
			return nil, refuse("Not cancelled: the user approved this, and the host has not answered yet.", "Call cancel_booking again in a minute.")
		case e.BookingID == "":
			return s.reportErrand(ctx, e)
		}
	}
	if out, err := s.cancelUnsigned(ctx, in); out != nil || err != nil {
		return out, err
	}
	return s.withBooking(ctx, in.BookingID, func(host *agent.Host, b *agent.Booking, open *errand) (*errand, error) {
		if !b.Status.Live() || open != nil && open.Kind == kindCancel {
			return nil, nil
		}
		if b.Meeting != nil && s.organizes(b.Meeting.MeetingID) {
			return nil, isMeeting(b.Meeting.MeetingID)
		}
		e := s.errandOn(kindCancel, stageBegun, host.URL, b)
		e.Message = in.Message
		return e, s.makeWay(ctx, open)
	})
}
