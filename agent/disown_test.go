package agent_test

import (
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/schcp"
)

// disown has the salon disown its keys, and the guest read its discovery document again.
func (s *salon) disown() {
	must(s.Engine.DisownKeys(ctx, s.ID("salon")))
	s.host = must(s.Discover(ctx, s.host.URL))
}

func TestADisownedKeySignsNothingThatCounts(t *testing.T) {
	s := newSalon(t)
	stolen := s.Host("salon").Keys.Signing
	b := s.book("cut", tuesday, sam)
	check(s.Engine.RotateKeys(ctx, s.ID("salon")))
	s.disown()

	if len(s.host.Keys) != 1 {
		t.Errorf("%d keys are published", len(s.host.Keys))
	}
	if _, err := schcp.VerifyReceipt(b.Receipt, s.host.HostKeys()); err == nil {
		t.Error("the old receipt verifies under the published keys")
	}
	terms := b.Offer.Terms
	terms.Slot.Start = terms.Slot.Start.Add(-time.Hour)
	forged := must(schcp.SignOffer(stolen, terms))
	// The thief may have the new receipt of a real booking, but it names another offer.
	for name, receipt := range map[string]string{"no": "", "the old": b.Receipt, "the new": must(s.host.Booking(ctx, b.ID)).Receipt} {
		if _, err := s.host.VerifyBookedOffer(ctx, forged, receipt, forged); err == nil {
			t.Errorf("a forged offer verifies with %s receipt", name)
		}
	}
	if _, err := s.host.VerifyBookedOffer(ctx, b.Offer.JWS, b.Receipt, ""); err == nil {
		t.Error("the disowned key vouched for its own offer")
	}
}

func TestBookingsAndOpenOffersOutliveADisownedKey(t *testing.T) {
	s := newSalon(t)
	at := func(hours int) time.Time { return tuesday.Add(time.Duration(hours) * time.Hour) }
	friend, withFriend := newGuest(s.Clock), sam
	withFriend.Participants = []schcp.ParticipantRequest{{Name: "Kim", Principal: friend.principal(), Required: true}}
	kept, over, countered := s.book("cut", at(0), withFriend), s.cancel(s.book("cut", at(1), sam)), s.book("colour", at(2), sam)
	must(s.desk().Propose(ctx, countered.ID, change.Ask{Start: at(3)}, ""))
	moving := s.book("colour", at(4), sam)
	must(s.desk().Approve(ctx, moving.ID, engine.Approval{}))
	move := must(s.host.OfferChange(ctx, moving.ID, schcp.ChangeOfferRequest{Start: at(5)}))
	if moving = must(s.host.Under(s.yes(move)).AcceptChange(ctx, move)); len(moving.Changes) != 1 {
		t.Fatal("the move does not wait for the host")
	}
	held := s.hold("cut", at(6))
	s.disown()

	listed := must(s.host.Bookings(ctx))
	if len(listed) != 4 {
		t.Fatalf("%d of 4 bookings are listed", len(listed))
	}
	for _, b := range listed {
		if _, err := schcp.VerifyEvidence(b.Evidence()); err != nil {
			t.Errorf("the new evidence of a %s booking: %v", b.Status, err)
		}
	}
	if now := must(s.host.Booking(ctx, over.ID)); now.Contract != over.Contract || now.Sequence != over.Sequence || now.Status != over.Status {
		t.Errorf("the booking became %+v", now.Booking)
	}
	if theirs := must(must(friend.Discover(ctx, s.host.URL)).Bookings(ctx)); len(theirs) != 0 {
		t.Error("a participant was given a booking that nothing vouches for")
	}

	// A key app checks these two offers with no receipt beside them.
	offer := must(s.host.ReadHold(ctx, held.ID())).Offer
	counter := *must(s.host.Booking(ctx, countered.ID)).HostProposal()
	must(s.host.VerifyOffer(ctx, counter.JWS))
	must(s.host.Under(s.yes(offer)).Confirm(ctx, offer, sam))
	must(s.host.Under(s.yes(counter)).AcceptChange(ctx, counter))
	s.cancel(kept)
}

func TestDisowningReachesEveryBooking(t *testing.T) {
	s := newSalon(t)
	const bookings = 120
	for n := range bookings {
		s.guest = newGuest(s.Clock)
		s.host = must(s.Discover(ctx, s.host.URL))
		s.Clock.Advance(5 * time.Minute)
		s.book("trim", tuesday.Add(time.Duration(n)*5*time.Minute), sam)
	}
	if done := must(s.Engine.DisownKeys(ctx, s.ID("salon"))); done.Receipts != bookings {
		t.Errorf("%d of %d receipts were signed again", done.Receipts, bookings)
	}
}

func TestAMeetingOutlivesItsCalendarsKeys(t *testing.T) {
	w := meetingOf(t, "priya")
	w.confirmed()
	priya := w.members[1]
	priya.addRule()
	answering := priya.site.Host(priya.label).Keys.Answering.Public().Thumbprint()
	for _, m := range w.members {
		must(m.site.Engine.DisownKeys(ctx, m.site.ID(m.label)))
	}
	if len(must(priya.desk().Rules(ctx))) != 0 || priya.site.Host(priya.label).Keys.Answering.Public().Thumbprint() == answering {
		t.Error("the stolen answering key is still in use")
	}
	w.wantConfirmed(w.want(w.finish(), agent.StateConfirmed, ""), w.start)
	must(w.planner.Cancel(ctx, "coffee", ""))
	w.wantOff()
}
