package main

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// household is one person's folder. They have signed for each of their haircuts
// at the salon, and signed limits within which their agent may book at the clinic.
type household struct {
	store *keystore.Store
	// own is their agent, under its standing mandate.
	own agent.Client
	// haircuts are in order of start.
	haircuts []haircut
	// keyApp is their `pencil me` once it runs, and signedIn their browser once it is.
	keyApp   *process
	signedIn *browser
}

type haircut struct {
	id, receiptFile string
	start           time.Time
}

func (h haircut) name() string { return h.id }

// person is a scene with its clinic and its household.
type person struct {
	visit
	*household
}

func asPerson(measure func(person) time.Duration) func(*scene) time.Duration {
	return func(s *scene) time.Duration {
		v := s.visit()
		if s.household == nil {
			s.household = v.seedHousehold()
		}
		return measure(person{v, s.household})
	}
}

var personalDetails = schcp.Guest{Name: "Sam Lee", Email: "sam@example.org"}

func (v visit) seedHousehold() *household {
	h := &household{store: &keystore.Store{Dir: v.newFolder().Dir}, haircuts: make([]haircut, v.signed)}
	key := must(h.store.Create(passphrase))
	check(h.store.UpdatePerson(func(p *keystore.Person) error {
		p.Details, p.Timezone = personalDetails, zoneName
		return nil
	}))
	agentKey := must(h.store.Agent()).Key.Public()
	must(key.Sign(must(h.store.ReviewStanding(agentKey))))
	h.own = must(h.store.Agent())
	must(key.Sign(must(h.store.ReviewLimits(agentKey, schcp.Constraints{
		Actions: guestActions, Hosts: []string{v.agent().Host.ID}, MaxBookings: someTimes,
		Window: &schcp.Window{From: localTime(bookedDays, 0), To: localTime(360, 0)},
	}, ""))))

	// One is always in the first week, and the rest are anywhere.
	starts := startsOn(1, horizonDays-1, length)
	starts = append(starts[:1], shuffled(v.bench, starts[1:])...)[:v.signed]
	slices.SortFunc(starts, time.Time.Compare)
	salon := must(h.own.Discover(v.ctx, v.url("salon")))
	share(len(starts), func(n int) {
		hold := must(salon.Hold(v.ctx, schcp.HoldRequest{Service: "cut", Start: starts[n]}))
		yes := must(key.Sign(must(h.store.ReviewOffer(v.ctx, agentKey, keystore.Proof{Offer: hold.JWS}))))
		record := must(h.store.Deliver(v.ctx, keystore.Pending{URL: salon.URL, Offer: hold.Offer, Mandate: yes.Mandate, Details: schcp.ConfirmRequest{Guest: personalDetails}}))
		h.haircuts[n] = haircut{record.Booking.ID, record.ReceiptFile, starts[n]}
	})
	return h
}

// me returns the origin of the person's key app, which it starts if need be.
func (p person) me() string {
	port := p.nextPort(1)
	if p.keyApp == nil {
		p.keyApp = p.start(port, p.program, "me", "--data", p.store.Dir, "--listen", "127.0.0.1:"+port)
		p.later(p.keyApp.stop)
		// After a start it reads every booking again. This waits for as much.
		p.overHTTP()("list_bookings", nil)
	}
	return "http://localhost:" + port
}
