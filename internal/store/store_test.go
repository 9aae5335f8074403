package store_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

const salon, clinic = "salon.localhost", "clinic.localhost"

var (
	ctx        = context.Background()
	noon       = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	errRefused = errors.New("refused")
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func withHosts(t testing.TB, database store.Options) *store.Store {
	t.Helper()
	s := storetest.Open(t, database)
	for _, host := range []string{salon, clinic} {
		check(t, s.CreateHost(ctx, host, true, model.Head{}, model.Setup{}))
	}
	return s
}

func eachStore(t *testing.T, test func(*testing.T, *store.Store)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database store.Options) { test(t, withHosts(t, database)) })
}

func booking(id string) model.Row {
	return model.Row{Index: model.Index{ID: id, Kind: model.KindBooking}, Body: []byte(id)}
}

func put(t testing.TB, s *store.Store, host string, rows ...model.Row) {
	t.Helper()
	check(t, s.Update(ctx, host, func(tx engine.Tx) error {
		for _, row := range rows {
			if err := tx.Put(ctx, row); err != nil {
				return err
			}
		}
		return nil
	}))
}

// bodies returns what a filter selects; the tests' records have their id as body.
func bodies(t testing.TB, s *store.Store, host string, filter model.Filter) (texts []string) {
	t.Helper()
	check(t, s.View(ctx, host, func(r engine.Reader) error {
		found, err := r.Records(ctx, filter)
		for _, body := range found {
			texts = append(texts, string(body))
		}
		return err
	}))
	return texts
}

var allBookings = model.Filter{Kind: model.KindBooking}

func TestHosts(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		wantError(t, s.CreateHost(ctx, salon, true, model.Head{}, model.Setup{}), engine.ErrHostExists)
		wantError(t, s.CreateHost(ctx, "example.com", false, model.Head{}, model.Setup{}), engine.ErrMixedHosts)
		same(t, "hosts", must(s.Hosts(ctx)), []string{clinic, salon})

		head := model.Head{Stamp: -1 << 63, SetupStamp: 7, LastWrite: noon.Add(123456789), NextDue: noon}
		setup := model.Setup{Definition: []byte("definition"), Keys: []byte{0, 255}, Suspended: true}
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error {
			return errors.Join(tx.SetHead(ctx, head), tx.SetSetup(ctx, setup))
		}))
		same(t, "head", must(s.Head(ctx, salon)), head)
		same(t, "the other's head", must(s.Head(ctx, clinic)), model.Head{})
		check(t, s.View(ctx, salon, func(r engine.Reader) error {
			same(t, "head in a view", r.Head(), head)
			same(t, "setup", must(r.Setup(ctx)), setup)
			return nil
		}))
		same(t, "due early", must(s.DueHosts(ctx, noon.Add(-1), 5)), nil)
		same(t, "due", must(s.DueHosts(ctx, noon, 5)), []string{salon})
	})
}

func TestRemovedHostLeavesNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		put(t, s, salon, booking("a"))
		put(t, s, clinic, booking("b"))
		check(t, s.Scope(salon).PutDocument(ctx, document.Raw{Kind: "token", Key: "k"}))
		check(t, s.RemoveHost(ctx, salon))

		_, headErr := s.Head(ctx, salon)
		for _, err := range []error{
			headErr, s.RemoveHost(ctx, salon),
			s.View(ctx, salon, func(engine.Reader) error { return nil }),
			s.Update(ctx, salon, func(engine.Tx) error { return nil }),
			s.Scope(salon).PutDocument(ctx, document.Raw{Kind: "token", Key: "k"}),
		} {
			wantError(t, err, engine.ErrNoHost)
		}
		check(t, s.CreateHost(ctx, salon, true, model.Head{}, model.Setup{}))
		same(t, "records", bodies(t, s, salon, allBookings), nil)
		same(t, "documents", must(s.HostsWith(ctx, "token")), nil)
		same(t, "the other's records", bodies(t, s, clinic, allBookings), []string{"b"})
	})
}

func TestTransactionSeesItsOwnWrites(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error {
			late, early, free := booking("late"), booking("early"), booking("free")
			late.Due, late.Claim, late.ClaimUntil = noon.Add(time.Hour), []byte("L"), noon.Add(time.Second)
			early.Due, early.Claim, early.ClaimUntil = noon, []byte("E"), noon
			check(t, errors.Join(tx.Put(ctx, booking("late")), tx.Put(ctx, late), tx.Put(ctx, early), tx.Put(ctx, free)))

			same(t, "earliest", must(tx.Earliest(ctx, 5)), []model.Index{
				{ID: "early", Kind: model.KindBooking, Due: noon}, {ID: "late", Kind: model.KindBooking, Due: late.Due},
			})
			claims := ""
			check(t, tx.Claims(ctx, noon, func(claim []byte) error { claims += string(claim); return nil }))
			same(t, "claims", claims, "L")
			same(t, "what others see", bodies(t, s, salon, allBookings), nil)
			return nil
		}))
	})
}

func TestEraseLeavesATombstone(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		answer := model.StoredAnswer{Key: []byte("k"), Digest: []byte("d"), Body: []byte("b"), Subject: "a", Expires: noon}
		put(t, s, salon, booking("a"), booking("b"))
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error {
			check(t, tx.PutAnswer(ctx, answer))
			got, _, err := tx.Answer(ctx, answer.Key)
			check(t, err)
			same(t, "answer", got, answer)

			check(t, tx.Erase(ctx, "a"))
			got, _, err = tx.Answer(ctx, answer.Key)
			same(t, "tombstone", got, model.StoredAnswer{Key: answer.Key, Subject: "a", Expires: noon})
			return err
		}))
		same(t, "records", bodies(t, s, salon, allBookings), []string{"b"})
	})
}

func TestExpiry(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		const many = 2300 // Every other one expires, which is more than one batch.
		expiry := func(i int) time.Time { return noon.Add(time.Duration(i%2) * time.Second) }
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error {
			for i := range many {
				key := fmt.Append(nil, i)
				must(tx.UseNonce(ctx, key, expiry(i)))
				check(t, tx.PutAnswer(ctx, model.StoredAnswer{Key: key, Expires: expiry(i)}))
			}
			check(t, tx.PutDocument(ctx, document.Raw{Kind: "d", Key: "old", Expires: noon}))
			return tx.PutDocument(ctx, document.Raw{Kind: "d", Key: "kept"})
		}))
		same(t, "a used nonce", must(s.UseNonce(ctx, salon, []byte("0"), noon)), false)
		same(t, "at another host", must(s.UseNonce(ctx, clinic, []byte("0"), noon)), true)

		check(t, s.Expire(ctx, noon))
		same(t, "documents", must(s.Scope(salon).Documents(ctx, "d", "", 5)), []document.Raw{{Kind: "d", Key: "kept"}})
		check(t, s.Update(ctx, salon, func(tx engine.Tx) error {
			for i := range many {
				key := fmt.Append(nil, i)
				_, kept, err := tx.Answer(ctx, key)
				if fresh := must(tx.UseNonce(ctx, key, noon)); err != nil || kept != (i%2 == 1) || fresh == kept {
					return fmt.Errorf("key %d: answer kept %v, nonce fresh %v: %w", i, kept, fresh, err)
				}
			}
			return nil
		}))
	})
}

func TestDocuments(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		const words = document.Collection[string]("word")
		for _, scope := range []string{document.Site, salon} {
			for _, key := range []string{"b", "B", "a", "gone"} {
				check(t, words.Put(ctx, s.Scope(scope), key, key+scope, time.Time{}))
			}
			check(t, words.Delete(ctx, s.Scope(scope), "gone"))
			wantError(t, s.Atomically(ctx, scope, func(in document.Scope) error {
				return errors.Join(words.Delete(ctx, in, "a"), errRefused)
			}), errRefused)
			same(t, "words", must(words.All(ctx, s.Scope(scope), noon)), []string{"B" + scope, "a" + scope, "b" + scope})
		}
		same(t, "hosts", must(s.HostsWith(ctx, "word")), []string{salon})
	})
}

func TestAnyStringIsAKey(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		for i, key := range []string{"a\x00b", "a\x00c", "\xff\xfe", "\uffff61", `'; --\`, "a"} {
			kind := fmt.Sprint("kind", i)
			doc := document.Raw{Kind: kind, Key: key, Body: []byte("body")}
			check(t, s.Scope(salon).PutDocument(ctx, doc))
			same(t, "documents", must(s.Scope(salon).Documents(ctx, kind, "", 5)), []document.Raw{doc})
			_, err := s.Head(ctx, key)
			wantError(t, err, engine.ErrNoHost)
			put(t, s, salon, booking(key))
		}
		same(t, "records", len(bodies(t, s, salon, allBookings)), 6)
	})
}
