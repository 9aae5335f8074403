package person

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,119}$`)

// receiptPath names a file after a booking, without its extension. Hosts choose
// ids, so one that could be anything but a plain name is replaced by its hash.
func (p *Person) receiptPath(b *agent.Booking) string {
	name := strings.ReplaceAll(b.HostID, ":", "_") + "-" + b.ID
	if !plainName.MatchString(name) {
		name = "_" + schcp.Hash(name)
	}
	return filepath.Join(p.ReceiptDir, name)
}

// ReceiptFile is the path of a booking's evidence, for `pencil verify`. A meeting's
// booking has none of its own: the meeting's bundle has every member's yes.
func (p *Person) ReceiptFile(b *agent.Booking) string {
	if p.ReceiptDir == "" || b.Meeting != nil {
		return ""
	}
	return p.receiptPath(b) + ".json"
}

func (p *Person) lacksReceiptFile(b *agent.Booking) bool {
	path := p.ReceiptFile(b)
	_, err := os.Stat(path)
	return path != "" && err != nil
}

func (p *Person) writeReceiptFiles(ctx context.Context, in document.Scope, b Booking) error {
	if p.ReceiptDir == "" || b.Signed == nil {
		return nil
	}
	files := map[string]*agent.Booking{}
	for _, superseded := range b.Superseded {
		files[p.receiptPath(superseded)+"-superseded-"+schcp.Hash(superseded.Receipt)[:8]+".json"] = superseded
	}
	if path := p.ReceiptFile(b.Signed); path != "" {
		files[path] = b.Signed
	}
	for path, signed := range files {
		signature, _, err := signatures.Get(ctx, in, signed.Consent.Mandate, time.Time{})
		if err != nil {
			return err
		}
		if err := safefile.WriteJSON(path, signed.Evidence(signature.Mandate)); err != nil {
			return storageError(err)
		}
	}
	return nil
}

// Receipts lists the bookings that came of some signatures, by start.
func (p *Person) Receipts(ctx context.Context, signatureIDs ...string) ([]Booking, error) {
	return p.Bookings(ctx, func(e Entry) bool { return e.Receipt != "" && slices.Contains(signatureIDs, e.Signature) })
}

// HasReceipt reports whether there is anything for EvidenceOf to bundle.
func (b Booking) HasReceipt() bool {
	return b.Signed != nil || b.Invitation != nil && b.Invitation.Receipt != ""
}

// EvidenceOf bundles what proves one of the person's bookings, meetings or invitations, for `pencil verify`.
func (p *Person) EvidenceOf(ctx context.Context, host, id string) (schcp.Evidence, error) {
	b, _, err := p.Booking(ctx, host, id)
	if err != nil || !b.HasReceipt() {
		return schcp.Evidence{}, cmp.Or[error](err, schcp.Refuse(schcp.CodeNotFound, "", "there is no such receipt"))
	}
	if b.Signed == nil {
		return p.invitationEvidence(ctx, host, b.Invitation.Booking)
	}
	signature, _, err := p.Signature(ctx, b.Signed.Consent.Mandate)
	bundle := b.Signed.Evidence(signature.Mandate)
	if err != nil || b.Signed.Meeting == nil {
		return bundle, err
	}
	// Each member's yes is on their own calendar's receipt.
	others, err := p.Bookings(ctx, func(e Entry) bool {
		return e.Meeting == b.Signed.Meeting.MeetingID && e.Receipt != "" && e.Host != host
	})
	for _, other := range others {
		if other.Signed.Contract == bundle.Meeting {
			part := other.Signed.Evidence()
			bundle.Hosts, bundle.Offers = append(bundle.Hosts, part.Hosts...), append(bundle.Offers, part.Offers...)
			bundle.Receipts, bundle.Acceptances = append(bundle.Receipts, part.Receipts...), append(bundle.Acceptances, part.Acceptances...)
		}
	}
	return bundle, err
}

// invitationEvidence is the receipt of the person's own calendar, with every yes that it stands on.
func (p *Person) invitationEvidence(ctx context.Context, calendar string, b deskapi.Booking) (schcp.Evidence, error) {
	// What an earlier release read has neither the keys nor a meeting's acceptances.
	if desk, err := p.Desk(ctx); b.Keys == nil && err == nil && desk.URL == calendar {
		if fresh, err := desk.Booking(ctx, b.ID); err == nil {
			b = fresh
		}
	}
	_, hostID, _ := agent.Origin(calendar) // It was checked before it was kept.
	keys := schcp.HostKeys{ID: hostID, Keys: b.Keys}
	// An older calendar gives no keys with its bookings.
	if b.Keys == nil {
		ctx, cancel := context.WithTimeout(ctx, calendarPatience)
		defer cancel()
		found, err := p.Client.Discover(ctx, calendar)
		if err != nil {
			return schcp.Evidence{}, err
		}
		keys = found.HostKeys()
	}
	bundle := schcp.Evidence{Version: schcp.Version, Hosts: []schcp.HostKeys{keys}, Offers: []string{b.Offer}, Receipts: []string{b.Receipt}}
	if b.Meeting != nil {
		bundle.Meeting, bundle.Acceptances = b.Meeting.Contract, b.Meeting.Acceptances
	}
	if _, err := schcp.VerifyEvidence(bundle); err != nil {
		return schcp.Evidence{}, errors.New("your calendar has not given all that this receipt needs; its service may run an older Pencil")
	}
	return bundle, nil
}
