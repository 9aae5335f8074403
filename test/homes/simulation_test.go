package homes

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/site"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/hometest"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var seeds = flag.Int("seeds", 4, "how many meetings the simulation plays on each database")

// A simulation has Ana arrange meetings with Ben, at her own operator, and with Cleo, at
// another. Their phones only sign. The rest is done by nodes that are killed as they work.
type simulation struct {
	*world
	database store.Options
	abroad   *sitetest.Site
	ana      *hometest.Person
	members  []*hometest.Person
	nodes    []*node
	random   *rand.Rand
	kills    int
}

// A node does a site's background work. Each reading of the clock is a step of its life.
type node struct {
	*site.Site
	ctx  context.Context
	life atomic.Int64
	kill func()
}

func newSimulation(t *testing.T, database store.Options, nodes int) *simulation {
	database.LeaseLife = 500 * time.Millisecond
	s := &simulation{world: worldOn(t, database), database: database}
	s.abroad = sitetest.NewWith(t, sitetest.Config{Operator: hometest.Operator, Clock: s.Clock})
	s.ana = s.join("Ana Lopez")
	s.members = []*hometest.Person{s.join("Ben Okafor"), hometest.Join(t, s.abroad, "Cleo Marsh")}
	for _, member := range s.members {
		s.ana.Befriend(member)
	}
	for range nodes {
		s.nodes = append(s.nodes, s.startNode())
	}
	return s
}

// startNode returns one that, once killed, writes nothing more and gives no lock back.
func (s *simulation) startNode() *node {
	n := new(node)
	now := func() time.Time {
		if n.life.Add(-1) == 0 {
			go n.kill() // This may be inside a transaction, which closing waits for.
		}
		return s.Clock.Now()
	}
	n.Site = must.Get(site.Open(s.t.Context(), site.Options{
		Database: s.database, Operator: s.Operator, NoRateLimit: true, Now: now, Running: s.Clock.Running, Log: slog.New(slog.DiscardHandler),
	}))
	ctx, cancel := context.WithCancel(context.Background())
	n.ctx, n.kill = ctx, sync.OnceFunc(func() {
		must.Do(n.Close())
		cancel()
	})
	s.t.Cleanup(n.kill)
	return n
}

// onNodes has all the nodes act at once, and replaces those that die of it.
func (s *simulation) onNodes(deadly bool, act func(i int, n *node) error) {
	const longestLife = 150
	errs, doomed := make([]error, len(s.nodes)), make([]bool, len(s.nodes))
	var acting sync.WaitGroup
	for i, n := range s.nodes {
		if doomed[i] = deadly && s.random.IntN(2) == 0; doomed[i] {
			n.life.Store(1 + s.random.Int64N(longestLife))
		}
		acting.Go(func() { errs[i] = act(i, n) })
	}
	acting.Wait()
	for i, n := range s.nodes {
		if left := n.life.Swap(0); !doomed[i] || left > 0 {
			must.OK(s.t, errs[i])
			continue
		}
		n.kill()
		s.nodes[i] = s.startNode()
		s.kills++
	}
}

// work lets a minute pass, and has what is due done.
func (s *simulation) work(deadly bool) {
	s.Clock.Advance(time.Minute)
	s.Sweep()
	s.abroad.Pass(0)
	s.onNodes(deadly, func(_ int, n *node) error {
		for {
			if err := n.Outbox.Drain(n.ctx); err != nil {
				return err
			}
			if rounds, err := n.Homes.CatchUp(n.ctx); err != nil || rounds == 0 {
				return err
			}
		}
	})
	s.abroad.Settle()
}

// asAssistant makes a call of Ana's assistant. If its node dies, the assistant does not come back to it.
func (s *simulation) asAssistant(deadly bool, call func(context.Context, *guest.Session) error) {
	s.onNodes(deadly, func(i int, n *node) error {
		if i > 0 {
			return nil
		}
		h, err := n.Homes.Open(n.ctx, s.ana.ID)
		if err != nil {
			return err
		}
		return call(n.ctx, h.Guest.Begin(n.ctx))
	})
}

func (s *simulation) meeting(title string) *agent.Meeting {
	for _, m := range must.Get(s.ana.Home().Guest.Begin(s.t.Context()).Meetings(s.t.Context())) {
		if m.Invitation.Title == title {
			return m.Meeting
		}
	}
	return nil
}

// sign has each phone say yes to what its home has put in its inbox. The one that refuses says no.
func (s *simulation) sign(refuses *hometest.Person) {
	ctx := s.t.Context()
	for _, request := range must.Get(s.ana.Home().Guest.Inbox(ctx)).Requests {
		s.ana.Do(s.ana.Home().Person.ReviewRequest(ctx, request.ID))
	}
	for _, member := range s.members {
		for _, invitation := range must.Get(member.Home().Guest.Inbox(ctx)).Invitations {
			_, consent, err := member.Home().Person.ReviewInvitation(ctx, invitation.ID)
			switch {
			case s.random.IntN(4) == 0 || consent == nil && err == nil:
			case member == refuses:
				must.OK(s.t, member.Home().Person.DeclineInvitation(ctx, invitation.ID, "Cannot"))
			default:
				member.Do(consent, err)
			}
		}
	}
}

// until goes on, at first with deaths, until Ana's home has brought the meeting to a state.
func (s *simulation) until(title string, refuses *hometest.Person, reached func(*agent.Meeting) bool) {
	const deadlySteps, mostSteps = 4, 20
	for step := 0; !reached(s.meeting(title)); step++ {
		if step == mostSteps {
			s.t.Fatalf("the meeting is stuck: %+v", s.meeting(title).Verdict)
		}
		s.sign(refuses)
		s.work(step < deadlySteps)
	}
	// What a node was sending as it died is sent again within a minute.
	s.work(false)
}

// wantEverywhere checks each calendar, and what each home has learned of it. A zero start stands for no meeting.
func (s *simulation) wantEverywhere(id string, start time.Time) {
	s.t.Helper()
	ctx, want := s.t.Context(), []string{"confirmed " + start.UTC().String()}
	if start.IsZero() {
		want = nil
	}
	for _, p := range append([]*hometest.Person{s.ana}, s.members...) {
		var there, known []string
		for _, b := range must.Get(must.Get(p.Home().Person.Desk(ctx)).Bookings(ctx, deskapi.Query{From: deskapi.At(sitetest.Monday)})).Bookings {
			if b.Meeting != nil && b.Meeting.ID == id && b.Status.Live() {
				there = append(there, fmt.Sprint(b.Status, " ", b.Slot.Start.UTC()))
			}
		}
		for _, e := range p.Agenda() {
			if e.Meeting == id && e.Status.Live() {
				known = append(known, fmt.Sprint(e.Status, " ", e.Slot.Start.UTC()))
			}
		}
		if !slices.Equal(there, want) || !slices.Equal(known, want) {
			s.t.Fatalf("home %s: its calendar has %v and its agenda %v, want %v", p.ID, there, known, want)
		}
	}
}

// play arranges one meeting, which by its seed then stands, moves, is declined or is left.
func (s *simulation) play(seed int) {
	s.random = rand.New(rand.NewPCG(uint64(seed), 0))
	title, start := fmt.Sprint("Meeting ", seed), tuesday.AddDate(0, 0, seed%4)
	other := s.members[s.random.IntN(len(s.members))]
	invitation := agent.Invitation{
		Title: title, Slot: schcp.Slot{Start: start, End: start.Add(time.Hour)},
		Members: []agent.Member{seat(s.t, s.ana), seat(s.t, s.members[0]), seat(s.t, s.members[1])},
	}
	for s.meeting(title) == nil {
		s.asAssistant(true, func(ctx context.Context, session *guest.Session) error {
			_, err := session.Arrange(ctx, invitation, false)
			return err
		})
	}
	id := s.meeting(title).ID
	isOff := func(m *agent.Meeting) bool { return m.Done() && m.Verdict.State == agent.StateOff }
	standsAt := func(start time.Time) func(*agent.Meeting) bool {
		return func(m *agent.Meeting) bool {
			return m.Stage == agent.StageWatching && m.Standing.Slot.Start.Equal(start)
		}
	}
	if seed%4 == 2 {
		s.until(title, other, isOff)
		s.wantEverywhere(id, time.Time{})
		return
	}
	s.until(title, nil, standsAt(start))
	s.wantEverywhere(id, start)

	switch later := start.Add(2 * time.Hour); seed % 4 {
	case 1:
		for s.meeting(title).Proposed == nil {
			s.asAssistant(true, func(ctx context.Context, session *guest.Session) error {
				_, err := session.Revise(ctx, id, false, func(*agent.Meeting) (*agent.Change, error) {
					return &agent.Change{Start: later, End: later.Add(time.Hour)}, nil
				})
				return err
			})
		}
		s.until(title, nil, standsAt(later))
		s.wantEverywhere(id, later)
	case 3:
		entries := other.Agenda()
		part := entries[slices.IndexFunc(entries, func(e person.Entry) bool { return e.Meeting == id })]
		other.Do(other.Home().Person.ReviewBackingOut(s.t.Context(), part.ID, ""))
		s.until(title, nil, isOff)
		s.wantEverywhere(id, time.Time{})
	}
}

func TestHomesBringEveryCalendarToAgreeWhileNodesAreKilled(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) {
		t.Parallel()
		nodes := 1
		if database.URL != "" {
			nodes = 3
		}
		// A calendar takes only so many meetings from one guest, so each four have people of their own.
		for first := 0; first < *seeds; first += 4 {
			t.Run(fmt.Sprint("from seed ", first), func(t *testing.T) {
				s := newSimulation(t, database, nodes)
				for seed := first; seed < first+4; seed++ {
					t.Log("seed", seed)
					s.play(seed)
				}
				if t.Log(s.kills, "nodes were killed"); s.kills == 0 {
					t.Error("no node was killed")
				}
			})
		}
	})
}
