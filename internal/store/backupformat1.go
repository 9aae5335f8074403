package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/fold"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/sig"
)

// checkFormat1 looks for damage in a backup that has no checksum. SQLite checks
// only the structure of its pages, not the values in them, and reads the missing
// end of a file as zeros. So this also compares whatever format 1 wrote twice or signed.
func checkFormat1(ctx context.Context, path string) error {
	c, err := connectSQLite(ctx, path, readerPragmas)
	if err != nil {
		return err
	}
	defer func() { _ = c.close() }() // It has only read.
	if err := checkFormat1File(ctx, c, path); err != nil {
		return err
	}
	keys, err := checkFormat1Setups(ctx, c)
	if err != nil {
		return err
	}
	if err := checkFormat1Records(ctx, c, keys); err != nil {
		return err
	}
	return checkFormat1Bodies(ctx, c)
}

func checkFormat1File(ctx context.Context, q querier, path string) error {
	const lastMigration = 2
	var version, size int64
	var verdict string
	_, err := queryRow(ctx, q, `SELECT (SELECT max(version_id) FROM `+versionTable+`), page_count * page_size, integrity_check
		FROM pragma_page_count, pragma_page_size, pragma_integrity_check LIMIT 1`, nil, &version, &size, &verdict)
	if err != nil {
		return err
	}
	file, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case file.Size() != size:
		return fmt.Errorf("it has %d bytes, and should have %d", file.Size(), size)
	case verdict != "ok":
		return errors.New(verdict)
	case version != lastMigration:
		return errors.New("it is a database that pencil backup did not write")
	}
	return nil
}

// signingKeys are the hosts' public keys, present and retired, by their ids.
type signingKeys map[string]sig.PublicKey

func checkFormat1Setups(ctx context.Context, q querier) (signingKeys, error) {
	keys := signingKeys{}
	return keys, q.query(ctx, `SELECT host, keys, definition FROM setups WHERE length(definition) > 0`, nil, func(r row) error {
		var hostID string
		var storedKeys, definition []byte
		if err := r.Scan(&hostID, &storedKeys, &definition); err != nil {
			return err
		}
		if _, err := host.Load(definition); err != nil {
			return fmt.Errorf("the definition of %s: %w", hostID, err)
		}
		if err := keys.add(storedKeys); err != nil {
			return fmt.Errorf("the keys of %s: %w", hostID, err)
		}
		return nil
	})
}

func (keys signingKeys) add(body []byte) error {
	var stored struct {
		Signing []byte `json:"signing"`
		Retired []struct {
			Signing sig.JWK `json:"signing"`
		} `json:"retired"`
	}
	if err := json.Unmarshal(body, &stored); err != nil {
		return err
	}
	present, err := sig.ParsePrivateKey(stored.Signing)
	if err != nil {
		return err
	}
	keys[present.Public().NamedJWK().Kid] = present.Public()
	for _, retired := range stored.Retired {
		if keys[retired.Signing.Kid], err = retired.Signing.PublicKey(); err != nil {
			return err
		}
	}
	return nil
}

// signed reports whether a text is empty, or was signed by one of the keys.
func (keys signingKeys) signed(text string) bool {
	if text == "" {
		return true
	}
	jws, err := sig.ParseJWS(text)
	key, known := keys[jws.Header.Kid]
	return err == nil && known && jws.Verify(key) == nil
}

// checkFormat1Records must come before the migration, which makes the columns agree with the body.
func checkFormat1Records(ctx context.Context, q querier, keys signingKeys) error {
	var claims model.ClaimReader
	return q.query(ctx, `SELECT host, id, kind, guest, status, starts, ends, search, claim, body FROM records`, nil, func(r row) error {
		var hostID, id, kind, guest, status, search string
		var start, end int64
		var claim, body []byte
		if err := errors.Join(ctx.Err(), r.Scan(&hostID, &id, &kind, &guest, &status, &start, &end, &search, &claim, &body)); err != nil {
			return err
		}
		record, err := model.Decode(model.Kind(kind), body, json.RejectUnknownMembers(true))
		if err != nil {
			return fmt.Errorf("%s %s of %s: %w", kind, id, hostID, err)
		}
		index := record.Index()
		agrees := index.ID == id && index.Guest == guest && index.Status == status && seconds.of(index.Start) == start && seconds.of(index.End) == end
		if b, ok := record.(*model.Booking); ok {
			if !keys.signed(b.Offer) || !keys.signed(b.Receipt) {
				return fmt.Errorf("booking %s of %s has an offer or a receipt that its host's keys did not sign", id, hostID)
			}
			agrees = agrees && strings.HasPrefix(search, fold.Text(b.Contact.Name+"\n"+b.Contact.Email+"\n"+b.Contact.Phone+"\n"))
		}
		if claim != nil {
			stored, err := claims.Read(claim)
			agrees = agrees && err == nil && slices.EqualFunc(stored.Uses, record.Claim().Uses, sameTimeTaken)
		}
		if !agrees {
			return fmt.Errorf("%s %s of %s differs from its own index", kind, id, hostID)
		}
		return nil
	})
}

// sameTimeTaken leaves out the rest of a use, which today's rules may derive otherwise.
func sameTimeTaken(a, b availability.Use) bool { return model.TakingOf(a) == model.TakingOf(b) }

// checkFormat1Bodies reads what has no second copy to compare with.
func checkFormat1Bodies(ctx context.Context, q querier) error {
	return q.query(ctx, `SELECT 'answers', body FROM answers UNION ALL SELECT 'documents', body FROM documents
		UNION ALL SELECT 'outbox', body FROM outbox UNION ALL SELECT 'listings', body FROM listings
		UNION ALL SELECT 'entry_contents', facts FROM entry_contents UNION ALL SELECT 'entry_contents', body FROM entry_contents`,
		nil, func(r row) error {
			var table string
			var body []byte
			if err := errors.Join(ctx.Err(), r.Scan(&table, &body)); err != nil {
				return err
			}
			// A few bodies, such as certificates, are not JSON.
			if bytes.HasPrefix(body, []byte("{")) && !jsontext.Value(body).IsValid() {
				return fmt.Errorf("a row of %s cannot be read", table)
			}
			return nil
		})
}
