package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/sig"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
)

// A Fault is a row whose value is not as it was written. Neither database checks values.
type Fault struct {
	// What names the row, and Why says what is wrong with it.
	What string
	Why  error
	// Guest is the name and contact of a booking's guest, as the search has them.
	Guest string

	remove func(context.Context, conn) error
}

// Faults is the error for a backup that was not written because of them.
type Faults []Fault

func (faults Faults) Error() string {
	const most = 20
	text := engine.ErrDamaged.Error() + ":"
	for _, fault := range faults[:min(len(faults), most)] {
		text += fmt.Sprintf("\n  %s: %v", fault.What, fault.Why)
	}
	if len(faults) > most {
		text += fmt.Sprintf("\n  and %d more", len(faults)-most)
	}
	return text
}

func (Faults) Unwrap() error { return engine.ErrDamaged }

func removing(sql string, values ...any) func(context.Context, conn) error {
	return func(ctx context.Context, c conn) error { return c.exec(ctx, sql, values...) }
}

// findFaults reads every value that belongs to a host.
func findFaults(ctx context.Context, q querier) (Faults, error) {
	keys, setups, err := checkSetups(ctx, q)
	if err != nil {
		return nil, err
	}
	var records Faults
	err = eachRecordRow(ctx, q, func(r recordRow) error {
		if _, err := r.check(keys, true); err != nil {
			records = append(records, r.fault(err))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	bodies, err := checkBodies(ctx, q)
	return slices.Concat(setups, records, bodies), err
}

// signingKeys are the hosts' public keys, present and retired, by their ids.
type signingKeys map[string]sig.PublicKey

func checkSetups(ctx context.Context, q querier) (keys signingKeys, faults Faults, err error) {
	keys = signingKeys{}
	err = q.query(ctx, `SELECT host, keys, definition FROM setups`, nil, func(r row) error {
		var hostID string
		var storedKeys, definition []byte
		if err := errors.Join(ctx.Err(), r.Scan(&hostID, &storedKeys, &definition)); err != nil {
			return err
		}
		if err := keys.add(storedKeys); err != nil {
			faults = append(faults, Fault{
				What: "the keys of " + hostID + ", and with them the whole host", Why: err,
				remove: func(ctx context.Context, c conn) error { return deleteHost(ctx, c, hostID) },
			})
		}
		if len(definition) == 0 {
			return nil
		}
		if _, err := host.Load(definition); err != nil {
			faults = append(faults, Fault{
				What: "the definition of " + hostID, Why: err,
				remove: removing(`UPDATE setups SET definition = NULL WHERE host = $1`, hostID),
			})
		}
		return nil
	})
	return keys, faults, err
}

func (keys signingKeys) add(body []byte) error {
	stored, err := engine.ParseKeys(body)
	if err != nil {
		return err
	}
	present := stored.Signing.Public()
	keys[present.NamedJWK().Kid] = present
	for _, retired := range stored.Retired {
		key, err := retired.Signing.PublicKey()
		if err != nil {
			return err
		}
		keys[retired.Signing.Kid] = key
	}
	return nil
}

// signed reports whether a text is empty, or was signed by one of the keys. If keys
// may have been disowned, it is enough that a text under an unknown key parses.
func (keys signingKeys) signed(text string, mayBeDisowned bool) bool {
	if text == "" {
		return true
	}
	jws, err := sig.ParseJWS(text)
	if err != nil {
		return false
	}
	key, known := keys[jws.Header.Kid]
	if !known {
		return mayBeDisowned
	}
	return jws.Verify(key) == nil
}

// A recordRow is a record's body, and the columns that repeat parts of it.
type recordRow struct {
	host, id, kind, guest, status, search string
	start, end                            int64
	claim, body                           []byte
}

func eachRecordRow(ctx context.Context, q querier, visit func(recordRow) error) error {
	return q.query(ctx, `SELECT host, id, kind, guest, status, starts, ends, search, claim, body FROM records`, nil, func(from row) error {
		var r recordRow
		err := from.Scan(&r.host, &r.id, &r.kind, &r.guest, &r.status, &r.start, &r.end, &r.search, &r.claim, &r.body)
		if err = errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		return visit(r)
	})
}

var errDiffersFromIndex = errors.New("it differs from its own index")

func (r recordRow) check(keys signingKeys, mayBeDisowned bool) (model.Record, error) {
	record, err := model.Decode(model.Kind(r.kind), r.body, json.RejectUnknownMembers(true))
	if err != nil {
		return nil, err
	}
	if b, ok := record.(*model.Booking); ok && (!keys.signed(b.Offer, mayBeDisowned) || !keys.signed(b.Receipt, mayBeDisowned)) {
		return nil, errors.New("it has an offer or a receipt that its host's keys did not sign")
	}
	index := record.Index()
	if index.ID != r.id || index.Guest != r.guest || index.Status != r.status || seconds.of(index.Start) != r.start || seconds.of(index.End) != r.end {
		return nil, errDiffersFromIndex
	}
	return record, nil
}

func (r recordRow) fault(why error) Fault {
	what := fmt.Sprintf("%s %s of %s", r.kind, r.id, r.host)
	if r.start != 0 {
		what += " (" + strings.TrimSpace(r.status+" from "+seconds.at(r.start).UTC().Format(time.RFC3339)) + ")"
	}
	return Fault{
		What: what, Why: why, Guest: r.search,
		remove: func(ctx context.Context, c conn) error { return eraseRecord(ctx, c, r.host, r.id) },
	}
}

// checkBodies checks that answers, documents and messages parse. They have no columns to be compared with.
func checkBodies(ctx context.Context, q querier) (faults Faults, err error) {
	err = q.query(ctx, `SELECT 'answers', host, subject, body FROM answers UNION ALL SELECT 'documents', host, kind, body FROM documents
		UNION ALL SELECT 'outbox', host, channel, body FROM outbox`, nil, func(r row) error {
		var table, hostID, about string
		var body []byte
		if err := errors.Join(ctx.Err(), r.Scan(&table, &hostID, &about, &body)); err != nil || readable(body) {
			return err
		}
		sql := `DELETE FROM ` + table + ` WHERE host = $1 AND body = $2`
		if table == "answers" {
			// As after an erasure, the key stays, so that a late retry books nothing.
			sql = `UPDATE answers SET digest = NULL, body = NULL WHERE host = $1 AND body = $2`
		}
		faults = append(faults, Fault{
			What: fmt.Sprintf("a row of %s (%s)", table, strings.TrimSpace(hostID+" "+about)), Why: errors.New("it cannot be read"),
			remove: removing(sql, hostID, bytes.Clone(body)),
		})
		return nil
	})
	return faults, err
}

// readable is false only for broken JSON. A few bodies, such as certificates, are not JSON at all.
func readable(body []byte) bool {
	return !bytes.HasPrefix(body, []byte("{")) || jsontext.Value(body).IsValid()
}
