package conformance

import (
	"fmt"
	"slices"
	"sync"
)

// ledger lists what a run has made at the host and not yet seen ended. It is
// fed from every answer, so it also has what a faulty host should have refused.
type ledger struct {
	mu   sync.Mutex
	open []*made
	used bool
}

type made struct {
	// key is the owner's and the host's id, and what names it for a person.
	key, what string
	// undo calls the host; its answer closes the entry if it shows the end.
	undo func() fmt.Stringer
	// kept lets it outlast its check, for later ones.
	kept bool
	// refusal is the host's last answer to undo.
	refusal string
}

func (l *ledger) add(key, what string, undo func() fmt.Stringer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.used = true
	if !slices.ContainsFunc(l.open, func(m *made) bool { return m.key == key }) {
		l.open = append(l.open, &made{key: key, what: what, undo: undo})
	}
}

func (l *ledger) close(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open = slices.DeleteFunc(l.open, func(m *made) bool { return m.key == key })
}

func (l *ledger) keep(key string) {
	for _, m := range l.open {
		m.kept = m.kept || m.key == key
	}
}

func (l *ledger) left() (left []string) {
	for _, m := range l.open {
		left = append(left, m.what+" ("+m.refusal+")")
	}
	return left
}

// passing is what one check made for itself.
func passing(m *made) bool { return !m.kept && m.refusal == "" }

func everything(*made) bool { return true }

// tidy undoes things, the latest first. Repeating a call whose answer was lost
// may bring more to light, which is then undone too.
func (r *run) tidy(due func(*made) bool) {
	r.tidying = true
	defer func() { r.tidying = false }()
	tried := map[string]bool{}
	for {
		var latest *made
		for _, m := range r.ledger.open {
			if due(m) && !tried[m.key] {
				latest = m
			}
		}
		if latest == nil {
			return
		}
		tried[latest.key] = true
		latest.refusal = latest.undo().String()
	}
}
