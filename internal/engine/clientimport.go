package engine

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/engine/client"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ClientDetails are what the desk writes down of a client.
type ClientDetails struct {
	Contact schcp.Guest
	Notes   string
}

// MaxClientNotes is how many characters a client's notes may be given at once.
const MaxClientNotes = 20000

// Check refuses details that no client can have.
func (d ClientDetails) Check() error {
	isControl := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	switch {
	case strings.TrimSpace(d.Contact.Name) == "":
		return booking.Invalid("name", "a client needs a name")
	case utf8.RuneCountInString(d.Notes) > MaxClientNotes:
		return booking.Invalid("notes", "a client's notes may have %d characters", MaxClientNotes)
	case !utf8.ValidString(d.Notes) || strings.ContainsFunc(d.Notes, isControl):
		return booking.Invalid("notes", "the notes have control characters")
	case schcp.HasPaymentData(d.Notes):
		return paymentData("notes")
	}
	_, err := schcp.Encode(&d.Contact)
	return err
}

// ClientOutcome is what became of one row of a list of clients.
type ClientOutcome int

// The outcomes.
const (
	// ClientKnown is for a row that had nothing new.
	ClientKnown ClientOutcome = iota
	ClientAdded
	// ClientCompleted is for a row that added notes or contact details to a client.
	ClientCompleted
)

// importClients adds a batch of a list of clients. Each row must have passed Check.
func (w *work) importClients(importID string, rows []ClientDetails) ([]ClientOutcome, error) {
	if !client.KeptBy(w.host.Definition) {
		return nil, noClients()
	}
	m := w.clients()
	keys := make([][]string, len(rows))
	for i, row := range rows {
		keys[i] = m.RowKeys(row.Contact)
	}
	if err := m.lookUp(slices.Concat(keys...)); err != nil {
		return nil, err
	}
	outcomes := make([]ClientOutcome, len(rows))
	for i, row := range rows {
		mark := w.importMark(importID, row)
		mark.KeepUntil = w.now.Add(w.host.Policies.RetentionPeriod)
		var err error
		if _, outcomes[i], err = m.importClient(keys[i], mark); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// linkImported gives a batch of imported bookings their clients, making those that are new. It must come before their flush.
func (w *work) linkImported(importID string, bookings []*model.Booking) error {
	if !client.KeptBy(w.host.Definition) {
		return nil
	}
	m := w.clients()
	keys := make([][]string, len(bookings))
	for i, b := range bookings {
		keys[i] = m.Keys(b.Contact, "")
		// A name alone has no key, but the directory may have found its client.
		if len(keys[i]) == 0 && b.Client.ID != "" {
			c, err := w.client(b.Client.ID)
			if err != nil {
				return err
			}
			if b.Client.ID = ""; c != nil {
				keys[i] = c.Keys
			}
		}
	}
	if err := m.lookUp(slices.Concat(keys...)); err != nil {
		return err
	}
	for i, b := range bookings {
		if len(keys[i]) == 0 {
			continue
		}
		c, _, err := m.importClient(keys[i], w.importMark(importID, ClientDetails{Contact: b.Contact}))
		if err != nil {
			return err
		}
		b.Client = model.ClientLink{ID: c.ID}
	}
	return nil
}

func (w *work) importMark(importID string, row ClientDetails) model.ImportMark {
	return model.ImportMark{Import: importID, Expires: w.now.Add(ImportLife), Contact: row.Contact, Notes: strings.TrimSpace(row.Notes)}
}

func (m *matcher) importClient(keys []string, row model.ImportMark) (*model.Client, ClientOutcome, error) {
	c, err := m.find(keys)
	if err != nil {
		return nil, ClientKnown, err
	}
	if c == nil {
		c = m.NewImported(row, m.w.now)
		return c, ClientAdded, m.save(c)
	}
	added, changed := m.Import(c, row, m.w.now)
	if changed {
		err = m.save(c)
	}
	if added {
		return c, ClientCompleted, err
	}
	return c, ClientKnown, err
}

// undoClients takes back what an import added to clients, and erases those whom nothing else
// keeps: a booking, the desk or another list. It returns how many it erased, and can be run again.
func (d *Desk) undoClients(ctx context.Context, importID string) (erased int, err error) {
	var ids []string
	err = Walk(ctx, d, model.Filter{Kind: model.KindClient}, func(c *model.Client) bool {
		if c.MarkedBy(importID) {
			ids = append(ids, c.ID)
		}
		return true
	})
	if err != nil {
		return 0, err
	}
	const batch = 250
	for some := range slices.Chunk(ids, batch) {
		count, err := act(ctx, d, func(w *work) (int, error) { return w.unimportClients(importID, some) })
		if err != nil {
			return erased, err
		}
		erased += count
	}
	return erased, nil
}

func (w *work) unimportClients(importID string, ids []string) (erased int, err error) {
	for _, id := range ids {
		c, err := w.client(id)
		if err != nil {
			return 0, err
		}
		if c == nil || !c.MarkedBy(importID) {
			continue
		}
		used, err := w.hasBookings(id)
		if err != nil {
			return 0, err
		}
		w.clients().Unimport(c, importID, used)
		if t := w.save(c); !used && !c.KeepUntil.After(w.sure) {
			t.erase = true
			erased++
		}
	}
	return erased, nil
}

func noClients() error {
	return booking.WrongState("a person's calendar has contacts, and keeps no clients")
}
