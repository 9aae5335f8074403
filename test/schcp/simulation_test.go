package schcp_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/change"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	simSteps = flag.Int("steps", 1000, "steps of the simulation, on each database")
	simSeed  = flag.Uint64("seed", 1, "seed of the simulation")
)

// The simulated hosts have few slots, so that guests get in each other's way.
const (
	simOpens, simHours, simDays = 9, 3, 2
	simLimit                    = 2

	simHost = `
name: Simulated
timezone: UTC
hours: {mon-sun: ["09:00-12:00"]}
limits: {holds_per_guest: 99, bookings_per_guest: 99, max_active_unproven: 99, unproven_bookings_per_hour: 999}
policies: {retention: P2D, approval_timeout: 3h, confirmation: %s}
services: [{id: cut, name: Cut, duration: 1h, step: 1h, seats: %d}]
`
)

var simSeats = map[string]int{"host": 1, "other": 2}

// thing is a hold, booking or waitlist entry, with the agent that made it.
type thing struct {
	host  string
	agent *agent.Host
	id    string
}

type simulation struct {
	world
	random *rand.Rand
	app    *keyApp
	limit  sharedLimit
	agents []thing

	holds, bookings, entries []thing
	// agreed is the start of each booking, by the last change that both sides said yes to.
	agreed map[string]time.Time
	done   map[string]int
}

// TestSimulation plays guests, hosts, the clock and restarts from a seed. For a longer run:
//
//	go test ./test/schcp -run Simulation -steps 50000 -seed 7
func TestSimulation(t *testing.T) {
	t.Parallel()
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		s.Apply("host", fmt.Sprintf(simHost, "host_approval", simSeats["host"]))
		s.Apply("other", fmt.Sprintf(simHost, "instant", simSeats["other"]))
		sim := newSimulation(worldOn(t, s, ""))
		// Guests call the first node and the desks the second, so each must follow the other.
		desks := s.Node()
		steps := sim.steps(desks)
		names := slices.Sorted(maps.Keys(steps))
		for n := range *simSteps {
			name := names[sim.random.IntN(len(names))]
			err := steps[name]()
			refusal, isRefusal := errors.AsType[*schcp.Refusal](err)
			switch {
			case err == nil:
				sim.done[name]++
			case errors.Is(err, errNothingToDo):
				continue
			case !isRefusal || refusal.Code == schcp.CodeInternal:
				t.Fatalf("seed %d, step %d, %s: %v", *simSeed, n, name, err)
			}
			if err := sim.check(); err != nil {
				t.Fatalf("seed %d, step %d, after %s: %v", *simSeed, n, name, err)
			}
		}
		for _, name := range names {
			if sim.done[name] == 0 {
				t.Errorf("%s never succeeded, so the run proves little: %v", name, sim.done)
			}
		}
	})
}

func newSimulation(w world) *simulation {
	sim := &simulation{
		world: w, random: rand.New(rand.NewPCG(*simSeed, 3)), app: newKeyApp(w),
		agreed: map[string]time.Time{}, done: map[string]int{},
	}
	forever := at(3650, 0)
	for range 4 {
		g := w.guest()
		mandate := g.sign(agent.Within(g.agentKey.Public(), schcp.Constraints{Actions: everything}, w.Clock.Now(), forever))
		for _, name := range []string{"host", "other"} {
			sim.agents = append(sim.agents, thing{host: name, agent: must.Value(w.client(g.agentKey, mandate).Discover(ctx, w.URL(name)))(w.t)})
		}
	}
	sim.renewLimit()
	return sim
}

// renewLimit signs a new shared limit, since bookings that go ahead use one up.
func (sim *simulation) renewLimit() {
	sim.limit = sim.app.share(simLimit, sim.Clock.Now().Add(30*day), "host", "other")
}

var errNothingToDo = errors.New("nothing to do")

// recent runs a step on one of the latest things.
func (sim *simulation) recent(things *[]thing, step func(thing) error) func() error {
	return func() error {
		if len(*things) == 0 {
			return errNothingToDo
		}
		return step((*things)[len(*things)-1-sim.random.IntN(min(len(*things), 4))])
	}
}

func (sim *simulation) starts() (starts []time.Time) {
	for n := range simDays * simHours {
		starts = append(starts, sim.Clock.Now().Truncate(day).Add(time.Duration(1+n/simHours)*day+time.Duration(simOpens+n%simHours)*time.Hour))
	}
	return starts
}

func (sim *simulation) start() time.Time { return sim.starts()[sim.random.IntN(simDays*simHours)] }

func (sim *simulation) someone() thing {
	who := sim.agents[sim.random.IntN(len(sim.agents))]
	if sim.random.IntN(3) == 0 {
		who.agent = sim.limit.at[who.host]
	}
	return who
}

func (sim *simulation) hold() (thing, error) {
	who := sim.someone()
	hold, err := who.agent.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: sim.start()})
	if err == nil {
		who.id = hold.ID()
		sim.holds = append(sim.holds, who)
	}
	return who, err
}

func (sim *simulation) confirm(held thing) error {
	hold, err := held.agent.ReadHold(ctx, held.id)
	if err != nil {
		return err
	}
	if hold.Status != schcp.HoldActive {
		return errNothingToDo
	}
	b, err := held.agent.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})
	if err == nil {
		sim.bookings, sim.agreed[b.ID] = append(sim.bookings, thing{held.host, held.agent, b.ID}), hold.Terms.Slot.Start
	}
	return err
}

// answerChange has a guest accept or decline what is on offer for a booking.
func (sim *simulation) answerChange(b thing, accept bool) error {
	before, err := b.agent.Booking(ctx, b.id)
	if err != nil {
		return err
	}
	if len(before.Changes) == 0 {
		return errNothingToDo
	}
	offer := before.Changes[0]
	if !accept {
		return fails(b.agent.DeclineChange(ctx, offer, ""))
	}
	_, err = b.agent.AcceptChange(ctx, offer)
	needsHost := b.host == "host" && before.Status == schcp.StatusConfirmed && before.Proposals[0].By == schcp.SideGuest
	if err == nil && !needsHost {
		sim.agreed[b.id] = offer.Terms.Slot.Start
	}
	return err
}

func (sim *simulation) steps(desks *sitetest.Site) map[string]func() error {
	desk := func(b thing) *engine.Desk { return desks.Engine.Desk(desks.Host(b.host)) }
	askChange := func(b thing) error {
		return fails(b.agent.OfferChange(ctx, b.id, schcp.ChangeOfferRequest{Start: sim.start()}))
	}
	return map[string]func() error{
		"hold": func() error { return fails(sim.hold()) },
		"book": func() error {
			held, err := sim.hold()
			if err != nil {
				return err
			}
			return sim.confirm(held)
		},
		"confirm":          sim.recent(&sim.holds, sim.confirm),
		"release":          sim.recent(&sim.holds, func(h thing) error { return h.agent.Release(ctx, h.id) }),
		"cancel":           sim.recent(&sim.bookings, func(b thing) error { return fails(b.agent.Cancel(ctx, b.id, schcp.CancelRequest{})) }),
		"ask for a change": sim.recent(&sim.bookings, askChange),
		"move": sim.recent(&sim.bookings, func(b thing) error {
			if err := askChange(b); err != nil {
				return err
			}
			return sim.answerChange(b, true)
		}),
		"accept a change":  sim.recent(&sim.bookings, func(b thing) error { return sim.answerChange(b, true) }),
		"decline a change": sim.recent(&sim.bookings, func(b thing) error { return sim.answerChange(b, false) }),
		"join the waitlist": func() error {
			who, from := sim.someone(), sim.start()
			entry, err := who.agent.JoinWaitlist(ctx, schcp.WaitlistRequest{Service: "cut", From: from, To: from.Add(3 * time.Hour)})
			if err == nil {
				sim.entries = append(sim.entries, thing{who.host, who.agent, entry.ID})
			}
			return err
		},
		"answer the waitlist": sim.recent(&sim.entries, func(e thing) error {
			entry, err := e.agent.WaitlistEntry(ctx, e.id)
			if err != nil || entry.Offered == nil {
				return errors.Join(err, e.agent.LeaveWaitlist(ctx, e.id))
			}
			return sim.confirm(thing{e.host, e.agent, entry.Offered.ID()})
		}),
		"the host approves": sim.recent(&sim.bookings, func(b thing) error {
			before, err := desk(b).Booking(ctx, b.id)
			if err == nil {
				_, err = desk(b).Approve(ctx, b.id, engine.Approval{})
			}
			if err == nil && before.Status == schcp.StatusConfirmed {
				sim.agreed[b.id] = before.Proposal.Start
			}
			return err
		}),
		"the host declines": sim.recent(&sim.bookings, func(b thing) error { return fails(desk(b).Decline(ctx, b.id, "")) }),
		"the host proposes": sim.recent(&sim.bookings, func(b thing) error {
			return fails(desk(b).Propose(ctx, b.id, change.Ask{Start: sim.start()}, ""))
		}),
		"time passes": func() error {
			sim.Clock.Advance([]time.Duration{time.Minute, 6 * time.Minute, 11 * time.Minute, 2 * time.Hour, 14 * time.Hour}[sim.random.IntN(5)])
			return nil
		},
		"something outside happens": func() error {
			switch n := sim.random.IntN(12); {
			case n == 0:
				sim.Restart()
			case n == 1:
				sim.renewLimit()
			case n < 7:
				sim.app.down.Store(n == 2)
				sim.app.mute.Store(n == 3)
			default:
				sim.Pass(0)
			}
			return nil
		},
	}
}

// check compares what is listed, from the cache, with what the rows say.
func (sim *simulation) check() error {
	underLimit := 0
	for _, name := range []string{"host", "other"} {
		starts, desk := sim.starts(), sim.Engine.Desk(sim.Host(name))
		// Listing comes first, since reading rows settles the deadlines that it must do without.
		slots, err := desk.Slots(ctx, availability.Query{Service: "cut", From: timeline.Of(starts[0]), To: timeline.Of(starts[len(starts)-1]) + 1})
		if err != nil {
			return err
		}
		listed := slices.Collect(slots)
		taken, live, err := sim.taken(desk)
		if err != nil {
			return err
		}
		for _, start := range starts {
			left, isListed := simSeats[name]-taken[start], slices.ContainsFunc(listed, func(s availability.Slot) bool { return s.Start == timeline.Of(start) })
			if left < 0 {
				return fmt.Errorf("%s gave %s away %d times", name, start, taken[start])
			}
			if isListed != (left > 0) {
				return fmt.Errorf("%s has %d seats left at %s, but listed is %v", name, left, start, isListed)
			}
		}
		for _, b := range live {
			if !b.Start.Equal(sim.agreed[b.ID]) {
				return fmt.Errorf("%s starts at %s, but %s was agreed", b.ID, b.Start, sim.agreed[b.ID])
			}
			if b.Consent.Mandate == sim.limit.id {
				underLimit++
			}
		}
	}
	if spent := simLimit - sim.limit.left(); underLimit > spent || spent > simLimit {
		return fmt.Errorf("%d bookings stand under a shared limit of %d, of which the key app counts %d", underLimit, simLimit, spent)
	}
	return nil
}

// taken counts, from the rows alone, the seats taken at each start.
func (sim *simulation) taken(desk *engine.Desk) (map[time.Time]int, []*model.Booking, error) {
	now := sim.Clock.Now()
	holds, errHolds := desk.Holds(ctx, now, now.Add(9*day))
	live, errLive := desk.Bookings(ctx, model.Filter{Statuses: engine.LiveStatuses(), From: now})
	taken := map[time.Time]int{}
	for _, hold := range holds {
		if !hold.Expires.After(now) {
			return nil, nil, fmt.Errorf("%s is held past its expiry", hold.ID)
		}
		taken[hold.Start]++
	}
	for _, b := range live {
		taken[b.Start]++
		if model.Passed(b.ExpiresAt(), now) || b.Proposal != nil && model.Passed(b.Proposal.Expires, now) {
			return nil, nil, fmt.Errorf("%s waits past its deadline", b.ID)
		}
		if b.Proposal != nil {
			taken[b.Proposal.Start]++
		}
	}
	return taken, live, errors.Join(errHolds, errLive)
}
