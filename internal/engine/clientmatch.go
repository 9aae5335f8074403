package engine

import (
	"slices"

	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// matcher finds clients by their keys, among those stored and those that wait for the next flush.
type matcher struct {
	client.Rules
	w *work
	// holders has, for each key that was looked up, the ids of its clients, the oldest first.
	holders map[string][]string
}

func (w *work) clients() *matcher {
	if w.matcher == nil {
		w.matcher = &matcher{Rules: client.For(w.host.Definition), w: w, holders: map[string][]string{}}
	}
	return w.matcher
}

// lookUp reads the clients of many keys at once.
func (m *matcher) lookUp(keys []string) error {
	var unknown []string
	for _, key := range keys {
		if _, known := m.holders[key]; !known {
			m.holders[key] = nil
			unknown = append(unknown, key)
		}
	}
	return m.w.tx.ClientsWithKeys(m.w.ctx, unknown, func(key, id string) {
		m.holders[key] = append(m.holders[key], id)
	})
}

// find returns the client of the first key that has one, or nil.
func (m *matcher) find(keys []string) (*model.Client, error) {
	if err := m.lookUp(keys); err != nil {
		return nil, err
	}
	for _, key := range keys {
		for _, id := range m.holders[key] {
			c, err := m.w.client(id)
			if err != nil || c != nil && slices.Contains(c.Keys, key) {
				return c, err
			}
		}
	}
	return nil, nil
}

// save marks a client to be written, and has it found by its keys from now on.
func (m *matcher) save(c *model.Client) error {
	m.w.save(c)
	if err := m.lookUp(c.Keys); err != nil {
		return err
	}
	for _, key := range c.Keys {
		if !slices.Contains(m.holders[key], c.ID) {
			m.holders[key] = append(m.holders[key], c.ID)
		}
	}
	return nil
}

// client returns the client with an id, or nil if they are gone or about to be.
func (w *work) client(id string) (*model.Client, error) {
	record, err := w.record(id)
	c, found := record.(*model.Client)
	if err != nil || !found || w.records[id].erase {
		return nil, err
	}
	return c, nil
}

// matchNewBookings gives each new booking that waits for the flush its client, by whichever door it came.
func (w *work) matchNewBookings() error {
	for _, t := range w.unsaved {
		if b, ok := t.record.(*model.Booking); ok && t.body == nil && b.Client.ID == "" && client.KeptBy(w.host.Definition) {
			if err := w.clients().match(b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *matcher) match(b *model.Booking) error {
	keys := m.Keys(b.Contact, client.Principal(b))
	c, err := m.find(keys)
	switch {
	case err != nil || len(keys) == 0:
		return err
	case c == nil:
		return m.save(m.Found(b, m.w.now))
	case m.Join(b, c):
		return m.save(c)
	}
	return nil
}

// putClient goes with the writing of a client's row.
func (w *work) putClient(t *tracked, c *model.Client) error {
	c.Revision++
	return w.replaceKeys(t, c.Keys)
}

func (w *work) replaceKeys(t *tracked, keys []string) error {
	without := func(all, some []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(key string) bool { return slices.Contains(some, key) })
	}
	added, dropped := without(keys, t.keys), without(t.keys, keys)
	t.keys = keys
	return w.tx.ChangeClientKeys(w.ctx, t.record.RecordID(), added, dropped)
}
