package keyapp

import (
	"context"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// recordBooking keeps a receipt that an agent hands back. An older one than is kept
// is late, or its host has gone back to it, and only the host can say which.
func (a *App) recordBooking(ctx context.Context, proof keyapi.Proof) (keyapi.Recorded, error) {
	record, err := a.keep(ctx, proof)
	if err != nil {
		return keyapi.Recorded{}, err
	}
	if record.Current().Receipt != proof.Receipt {
		// If the host is silent, the next handing back asks it again.
		if fresh, err := a.reread(ctx, record); err == nil {
			record = fresh
		}
	}
	return keyapi.Recorded{Differs: record.Differs()}, nil
}

func (s api) listKept(call) (any, error) {
	records, err := s.Store.Records()
	kept := make([]keyapi.KeptBooking, len(records))
	for i, record := range records {
		kept[i] = keptOf(record)
	}
	return kept, err
}

func keptOf(record keystore.Record) keyapi.KeptBooking {
	b := record.Current()
	return keyapi.KeptBooking{
		Host: record.URL, ID: b.ID, Status: b.Status, Start: b.Start, ReceiptHash: schcp.Hash(b.Receipt), Differs: record.Differs(),
	}
}
