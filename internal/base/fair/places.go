// Package fair shares out bounded resources so that one party, such as a host
// whose calendars hang, cannot keep the others waiting.
package fair

import "sync"

// Places bounds work that is refused, or left for later, when there is no room.
// Anyone may take the first Shared places. Those from there up to Most are only
// for parties that have fewer than Each. It must not be copied after first use.
type Places struct {
	Shared, Each, Most int

	mu      sync.Mutex
	taken   int
	byParty map[string]int
}

// Take reports whether the party got a place. If so, it must call Leave.
func (p *Places) Take(party string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.taken >= p.Most || p.taken >= p.Shared && p.byParty[party] >= p.Each {
		return false
	}
	if p.byParty == nil {
		p.byParty = map[string]int{}
	}
	p.taken++
	p.byParty[party]++
	return true
}

// Leave gives back one of the party's places.
func (p *Places) Leave(party string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.taken--
	p.byParty[party]--
	if p.byParty[party] == 0 {
		delete(p.byParty, party)
	}
}

// Taken returns how many places are in use.
func (p *Places) Taken() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}
