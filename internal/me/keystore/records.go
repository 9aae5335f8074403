package keystore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/clock"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Record is one of the person's bookings, as last seen.
type Record struct {
	// URL is the host's.
	URL string `json:"url"`
	// Booking has the latest receipt, which is the person's evidence.
	Booking *agent.Booking `json:"booking"`
	// AtHost is set while the host has an earlier state than that, as after it restored a backup.
	AtHost *agent.Booking `json:"at_host,omitzero"`
	// ReceiptFile is its evidence, in the store's folder. A meeting's booking has
	// none of its own: the meeting's bundle has every member's yes.
	ReceiptFile string `json:"-"`
}

// Current is the booking as its host was last seen to have it.
func (r Record) Current() *agent.Booking { return cmp.Or(r.AtHost, r.Booking) }

// Differs tells the person how the host's record differs from their receipt, or is empty.
func (r Record) Differs() string {
	has, signed := stateWords(r.Current()), stateWords(r.Booking)
	if has == signed {
		return ""
	}
	return fmt.Sprintf("The host's record differs from your receipt. The host has: %s. Your receipt, which is kept, says: %s. "+
		"They may have restored a backup: ask them, or make the change again.", has, signed)
}

func stateWords(b *agent.Booking) string {
	words := strings.ReplaceAll(string(b.Status), "_", " ") + ", " + b.Words(b.Offer.Terms.Host.Timezone)
	if b.ResourceName != "" {
		words += ", with " + b.ResourceName
	}
	if b.Place != nil {
		words += ", at " + b.Place.String()
	}
	return words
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
func (s *Store) Keep(url string, b *agent.Booking) (Record, error) { return s.keep(url, b, false) }

// KeepRead is Keep for a booking that has just come from its host. That is
// what the host has, even if a later receipt is kept.
func (s *Store) KeepRead(url string, b *agent.Booking) (Record, error) { return s.keep(url, b, true) }

func (s *Store) keep(url string, b *agent.Booking, justRead bool) (Record, error) {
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
	var before Record
	if found != nil {
		before = *found
	}
	kept := before.with(url, b, justRead, s.Now())
	kept.ReceiptFile = receiptFile
	replaced := receiptOf(kept.Booking) != receiptOf(before.Booking)
	if replaced && before.contradictedBy(b) {
		name := strings.TrimSuffix(filepath.Base(path), ".json") + "-superseded-" + schcp.Hash(before.Booking.Receipt)[:8] + ".json"
		if err := s.writeReceipt(s.path("receipts", name), before.Booking); err != nil {
			return Record{}, err
		}
	}
	if _, err := os.Stat(receiptFile); receiptFile != "" && (replaced || err != nil) {
		if err := s.writeReceipt(receiptFile, kept.Booking); err != nil {
			return Record{}, err
		}
	}
	if before.Booking != nil && !replaced && receiptOf(kept.AtHost) == receiptOf(before.AtHost) {
		return kept, nil
	}
	return kept, safefile.WriteJSON(path, kept)
}

// with returns the record as it is once b has been seen.
func (r Record) with(url string, b *agent.Booking, justRead bool, now time.Time) Record {
	switch {
	case r.Booking == nil:
		return Record{URL: url, Booking: b}
	case b.Receipt == r.Booking.Receipt:
		r.URL, r.Booking = url, b
		if justRead {
			r.AtHost = nil
		}
	// A restored host signs an earlier state anew when it disowns its keys, so the date alone does not decide.
	case b.Sequence >= r.Booking.Sequence && !olderThan(b, r.Booking, now):
		return Record{URL: url, Booking: b}
	case justRead || !olderThan(b, r.Current(), now):
		r.AtHost = b
	}
	return r
}

// contradictedBy reports whether a later receipt comes from a host that has forgotten the kept one.
func (r Record) contradictedBy(b *agent.Booking) bool {
	if r.Booking == nil {
		return false
	}
	// A sequence number stands for one contract, and is not shared by a live state and an ended one.
	forked := b.Sequence == r.Booking.Sequence && (b.ContractHash != r.Booking.ContractHash || b.Status.Live() != r.Booking.Status.Live())
	return forked || r.AtHost != nil
}

func receiptOf(b *agent.Booking) string {
	if b == nil {
		return ""
	}
	return b.Receipt
}

func (s *Store) writeReceipt(path string, b *agent.Booking) error {
	signature, _, err := s.Signature(b.Consent.Mandate)
	if err != nil {
		return err
	}
	return safefile.WriteJSON(path, b.Evidence(signature.Mandate))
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
	slices.SortStableFunc(records, func(a, b Record) int { return a.Current().Start.Compare(b.Current().Start) })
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
