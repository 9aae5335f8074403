package keystore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/clock"
	"github.com/pencil-scheduling/pencil/internal/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Record is one of the person's bookings, as last seen.
type Record struct {
	// URL is the host's.
	URL     string         `json:"url"`
	Booking *agent.Booking `json:"booking"`
	// ReceiptFile is its evidence, in the store's folder. A meeting's booking has
	// none of its own: the meeting's bundle has every member's yes.
	ReceiptFile string `json:"-"`
}

func (s *Store) recordPaths(b *agent.Booking) (record, receipt string) {
	name := fileName(strings.ReplaceAll(b.HostID, ":", "_") + "-" + b.ID)
	if b.Meeting != nil {
		return s.path("bookings", name), ""
	}
	return s.path("bookings", name), s.path("receipts", name)
}

// Keep saves a booking that the SDK or [Store.Booking] has checked, and its
// receipt file, unless a later receipt is kept already. It returns what is kept.
func (s *Store) Keep(url string, b *agent.Booking) (Record, error) {
	path, receiptFile := s.recordPaths(b)
	unlock, err := safefile.Lock(s.path("bookings.lock"))
	if err != nil {
		return Record{}, err
	}
	defer unlock()
	found, err := readFile[Record](s.decoded.cache(), path)
	if err != nil {
		return Record{}, err
	}
	kept := Record{ReceiptFile: receiptFile}
	if found != nil {
		kept.URL, kept.Booking = found.URL, found.Booking
	}
	changed := kept.Booking == nil || kept.Booking.Receipt != b.Receipt && !olderThan(b, kept.Booking, s.Now())
	if changed || kept.Booking.Receipt == b.Receipt {
		kept.URL, kept.Booking = url, b
	}
	if _, err := os.Stat(receiptFile); receiptFile != "" && (changed || err != nil) {
		signature, _, err := s.Signature(kept.Booking.Consent.Mandate)
		if err != nil {
			return Record{}, err
		}
		if err := safefile.WriteJSON(receiptFile, kept.Booking.Evidence(signature.Mandate)); err != nil {
			return Record{}, err
		}
	}
	if !changed {
		return kept, nil
	}
	return kept, safefile.WriteJSON(path, kept)
}

// olderThan is true of the stored answer to a retry, when the booking has moved on since.
func olderThan(a, b *agent.Booking, now time.Time) bool {
	first, errA := schcp.UnverifiedReceipt(a.Receipt)
	second, errB := schcp.UnverifiedReceipt(b.Receipt)
	switch {
	case errA != nil || errB != nil || a.Sequence > b.Sequence:
		return false
	// A receipt that was signed under a clock that was ahead must not outrank all later ones.
	case first.IssuedAt == second.IssuedAt || clock.Ahead(second.IssuedAt.Time(), now):
		return a.Sequence < b.Sequence
	}
	return first.IssuedAt < second.IssuedAt
}

// Records lists the bookings that are kept, by start.
func (s *Store) Records() ([]Record, error) {
	records, err := readAll[Record](s, "bookings")
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Booking == nil })
	for i := range records {
		_, records[i].ReceiptFile = s.recordPaths(records[i].Booking)
	}
	slices.SortStableFunc(records, func(a, b Record) int { return a.Booking.Start.Compare(b.Booking.Start) })
	return records, err
}

// A Pending is an offer that the person signed, on its way to the host.
type Pending struct {
	URL     string      `json:"url"`
	Offer   agent.Offer `json:"offer"`
	Mandate string      `json:"mandate"`
	// Details are for a new booking; a change has none.
	Details schcp.ConfirmRequest `json:"details,omitzero"`
}

func (s *Store) pendingPath(p Pending) string { return s.path("pending", fileName(p.Offer.Hash())) }

// Pendings lists what was sent, or about to be, and never answered.
func (s *Store) Pendings() ([]Pending, error) { return readAll[Pending](s, "pending") }

// Deliver has the person's agent confirm a signed offer or accept a signed
// change, and keeps the booking. It is noted first, and stays among the Pendings
// until the host has answered. Delivering it again books nothing twice.
func (s *Store) Deliver(ctx context.Context, p Pending) (Record, error) {
	if err := safefile.WriteJSON(s.pendingPath(p), p); err != nil {
		return Record{}, err
	}
	own, err := s.Agent()
	if err != nil {
		return Record{}, err
	}
	host, err := own.Discover(ctx, p.URL)
	if err != nil {
		return Record{}, errors.Join(agent.ErrNoAnswer, err)
	}
	b, refusal := host.Deliver(ctx, p.Mandate, p.Offer, p.Details)
	if errors.Is(refusal, agent.ErrNoAnswer) {
		return Record{}, refusal
	}
	var record Record
	if refusal == nil {
		if record, err = s.Keep(p.URL, b); err != nil {
			return Record{}, err
		}
	}
	if err := os.Remove(s.pendingPath(p)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Record{}, err
	}
	return record, refusal
}
