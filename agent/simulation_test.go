package agent_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

var seeds = flag.Int("seeds", 8, "how many meetings the fault simulation plays")

var (
	errLost   = errors.New("lost on the network")
	errKilled = errors.New("the organizer's process was killed")
)

// A simulation stands between a planner and everything outside its process: it
// is the planner's network and its journal.
type simulation struct {
	*world
	random *rand.Rand

	mu sync.Mutex
	// faulty is the share of calls that go wrong. Each host has its own dice, so
	// that calls made side by side fail the same way in every run of a seed.
	faulty  float64
	dice    map[string]*rand.Rand
	delayed []func() (*http.Response, error)
	// life is how many more steps the process lives for: a step is the moment before
	// or after a call or a write to the journal. It is negative if no death is planned.
	life    int
	journal []byte
	// accepted has a key for each yes: the member's name and the contract's hash.
	accepted map[string]bool
}

func newSimulation(w *world, seed uint64) *simulation {
	s := &simulation{world: w, random: rand.New(rand.NewPCG(seed, 0)), dice: map[string]*rand.Rand{}, life: -1, accepted: map[string]bool{}}
	for i, m := range w.members {
		s.dice[m.site.ID(m.label)] = rand.New(rand.NewPCG(seed, uint64(i+1)))
	}
	w.planner.Client.HTTP, w.planner.Client.Attempts, w.planner.Journal = &http.Client{Transport: s}, 2, s
	return s
}

func (s *simulation) alive() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life > 0 {
		s.life--
	}
	return s.life != 0
}

func (s *simulation) Lock(string) (func(), error) { return func() {}, nil }
func (s *simulation) List() ([]string, error)     { return []string{"coffee"}, nil }

func (s *simulation) Delete(string) error {
	s.journal = nil
	return nil
}

func (s *simulation) Load(string) (m *agent.Meeting, err error) {
	if s.journal == nil {
		return nil, agent.ErrNoMeeting
	}
	err = json.Unmarshal(s.journal, &m)
	return m, err
}

func (s *simulation) Save(m *agent.Meeting) error {
	if s.alive() {
		if s.journal = must(json.Marshal(m)); s.alive() {
			return nil
		}
	}
	return errKilled
}

func (s *simulation) RoundTrip(r *http.Request) (*http.Response, error) {
	body := must(io.ReadAll(bodyOf(r)))
	deliver := func() (*http.Response, error) {
		sent := r.Clone(ctx)
		sent.Body, sent.Close = io.NopCloser(bytes.NewReader(body)), s.faulty > 0
		resp, err := outbound.Client{Reach: outbound.Local}.Do(sent)
		if err != nil {
			return nil, err
		}
		defer resp.Body.Close()
		answer := must(io.ReadAll(resp.Body))
		s.checkConsent(answer)
		resp.Body = io.NopCloser(bytes.NewReader(answer))
		return resp, nil
	}
	if !s.alive() {
		return nil, errKilled
	}
	if dice := s.dice[r.URL.Host]; dice.Float64() < s.faulty {
		switch dice.IntN(4) {
		case 0:
			return nil, errLost
		case 1:
			_, _ = deliver()
			return nil, errLost
		case 2:
			_, _ = deliver()
		case 3:
			s.mu.Lock()
			defer s.mu.Unlock()
			s.delayed = append(s.delayed, deliver)
			return nil, errLost
		}
	}
	resp, err := deliver()
	if !s.alive() {
		return nil, errKilled
	}
	return resp, err
}

func bodyOf(r *http.Request) io.Reader {
	if r.Body == nil {
		return http.NoBody
	}
	return r.Body
}

// checkConsent sees every answer of every calendar, delivered or not.
func (s *simulation) checkConsent(answer []byte) {
	var shown schcp.BookingResponse
	if json.Unmarshal(answer, &shown) != nil || shown.Booking.Status != schcp.StatusConfirmed {
		return
	}
	for _, m := range s.members[1:] {
		if m.key != nil && !s.accepted[m.Name+shown.Booking.ContractHash] {
			s.t.Errorf("%s is confirmed on a contract that %s has not accepted", shown.Booking.HostID, m.Name)
		}
	}
}

// answer has a member say yes, if they have been asked.
func (s *simulation) answer(m *member) {
	if b := m.booking(); b != nil {
		if question, signed := b.Question(); question != "" {
			s.accepted[m.Name+schcp.Hash(signed)] = true
			m.accept()
		}
	}
}

// organize does what an organizer would do next, from the journal alone: arrange,
// approve, revise once when it is confirmed, or just finish.
func (s *simulation) organize(revise bool) {
	m, err := s.Load("")
	switch {
	case err != nil:
		_, err = s.planner.Arrange(ctx, s.invitation())
	case m.Draft() != nil:
		_, err = s.planner.Approve(ctx, m.ID, s.sign(m))
	case revise && m.Signed == 1 && m.Proposed == nil && (m.Stage == agent.StageWatching || m.Stage == agent.StageAnswers && s.faulty > 0 && s.random.IntN(4) == 0):
		_, err = s.planner.Revise(ctx, m.ID, agent.Change{Start: s.start.Add(2 * time.Hour)})
	default:
		_, err = s.planner.Finish(ctx, m.ID)
	}
	if _, failed := errors.AsType[*agent.Failure](err); err != nil && !failed && !errors.Is(err, errKilled) && !errors.Is(err, agent.ErrNoAnswer) {
		s.t.Fatal(err)
	}
	if s.life == 0 {
		s.life = -1
	}
}

func (s *simulation) deliverDelayed() {
	for _, deliver := range s.delayed {
		_, _ = deliver()
	}
	s.delayed = nil
}

// runToEnd stops the faults, lets everyone say yes, and checks how things end.
func (s *simulation) runToEnd(revise bool) *agent.Meeting {
	s.faulty = 0
	for round := 0; ; round++ {
		s.organize(revise)
		m, err := s.Load("")
		if err == nil && (m.Done() || m.Stage == agent.StageWatching && (!revise || m.Signed > 1)) {
			break
		}
		if round == 10 {
			s.t.Fatalf("the meeting does not end: %+v", m.Verdict)
		}
		for _, m := range s.members {
			s.answer(m)
		}
	}
	s.life = -1
	s.deliverDelayed()
	m := s.finish()
	switch m.Verdict.State {
	case agent.StateConfirmed:
		s.wantConfirmed(m, m.Standing.Slot.Start)
	case agent.StateSplit:
		if s.wantNothingHeld(); !m.Final || m.Signed < 2 || m.Verdict.Failure.Refusal == nil {
			s.t.Fatalf("split without cause: %+v", m.Verdict)
		}
	default:
		s.want(m, agent.StateOff, "")
		s.wantOff()
	}
	return m
}

func TestUnderFaultsAllCalendarsAgreeOrNoneIsConfirmed(t *testing.T) {
	t.Parallel()
	sites := newSites(t, 3)
	outcomes := map[string]int{}
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := newSimulation(newWorld(t, sites, seed, "Priya", "Ellis", "Bistro"), uint64(seed))
			s.faulty = []float64{0.1, 0.15, 0.3}[seed%3]
			for range 16 {
				if s.random.IntN(3) == 0 {
					s.life = 1 + s.random.IntN(50)
				}
				s.organize(seed%2 == 1)
				s.life = -1
				s.disturb()
			}
			m := s.runToEnd(false)
			outcomes[fmt.Sprint(m.Verdict.State, " after revision ", min(m.Signed, 2))]++
			if why := m.Verdict.Failure; why != nil && why.Cause == agent.CauseDeclined && !strings.Contains(why.Text, "Cannot") {
				t.Errorf("the member is not quoted: %s", why.Text)
			}
		})
	}
	t.Log(outcomes)
}

// disturb is what happens in the world between two runs of the planner.
func (s *simulation) disturb() {
	for _, m := range s.members[1:] {
		switch b, roll := m.booking(), s.random.IntN(100); {
		case b == nil || !b.Status.Live():
		case roll < 60:
			s.answer(m)
		case roll < 62 && (b.Status != schcp.StatusConfirmed || b.PendingRevision() != nil):
			m.decline("Cannot")
		case roll < 72 && b.PendingRevision() != nil:
			m.block(s.start.Add(2*time.Hour), time.Hour)
		}
	}
	switch roll := s.random.IntN(100); {
	case roll < 30:
		s.deliverDelayed()
	case roll < 35:
		s.sites[s.random.IntN(len(s.sites))].Restart()
	case roll < 38:
		s.clock.Advance(11 * time.Minute)
	case roll < 39:
		s.clock.Advance(8 * time.Hour)
	}
}

func TestKilledAtAnyStepTheOrganizerStillGetsTheMeeting(t *testing.T) {
	t.Parallel()
	sites := newSites(t, 1)
	// A longer run tries every step; a quick one, steps spread over the whole.
	stride := max(1, 136 / *seeds)
	for step, killed := 1, true; killed; step += stride {
		t.Run(fmt.Sprint("step ", step), func(t *testing.T) {
			s := newSimulation(newWorld(t, sites, step, "Priya"), 0)
			s.life = step
			for round := 0; s.life > 0 && round < 6; round++ {
				s.organize(true)
				s.answer(s.members[1])
			}
			killed, s.life = s.life < 0, -1
			if m := s.want(s.runToEnd(true), agent.StateConfirmed, ""); !m.Standing.Slot.Start.Equal(s.start.Add(2 * time.Hour)) {
				t.Errorf("the meeting did not move: %s", m.Verdict.Text)
			}
		})
	}
}
