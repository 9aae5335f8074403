package person

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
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

// Evidence bundles what proves a booking that came of a signature. For a meeting
// that is every calendar's receipt, since each yes is on its own calendar's.
func (p *Person) Evidence(ctx context.Context, signatureID, bookingID string) (schcp.Evidence, error) {
	signature, _, err := p.Signature(ctx, signatureID)
	if err != nil {
		return schcp.Evidence{}, err
	}
	all, err := p.Receipts(ctx, signatureID)
	i := slices.IndexFunc(all, func(b Booking) bool { return b.ID == bookingID })
	if err != nil || i < 0 {
		return schcp.Evidence{}, cmp.Or[error](err, schcp.Refuse(schcp.CodeNotFound, "", "there is no such receipt"))
	}
	bundle := all[i].Signed.Evidence(signature.Mandate)
	for j, other := range all {
		if j != i && other.Signed.Contract == bundle.Meeting {
			part := other.Signed.Evidence()
			bundle.Hosts, bundle.Offers = append(bundle.Hosts, part.Hosts...), append(bundle.Offers, part.Offers...)
			bundle.Receipts, bundle.Acceptances = append(bundle.Receipts, part.Receipts...), append(bundle.Acceptances, part.Acceptances...)
		}
	}
	return bundle, nil
}
