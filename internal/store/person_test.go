package store_test

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/storetest"
)

const noor = document.PersonPrefix + "noor"

func TestAPersonsChangesAreSerialAcrossProcesses(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const count document.Single[int] = "count"
		nodes := []*store.Store{storetest.Open(t, database), storetest.Open(t, database)}
		var writers sync.WaitGroup
		for i := range 40 {
			writers.Go(func() {
				err := nodes[i%2].Atomically(ctx, noor, func(in document.Scope) error {
					return count.Update(ctx, in, func(n *int) error { *n++; return nil })
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		same(t, "her count", must(count.Get(ctx, nodes[0].Scope(noor))), 40)
		same(t, "another person's", must(count.Get(ctx, nodes[0].Scope(document.PersonPrefix+"sam"))), 0)
	})
}

func TestAnEncryptedDocumentCannotBeMovedOrProlonged(t *testing.T) {
	storetest.Each(t, func(t *testing.T, database store.Options) {
		const notes document.Collection[string] = "note"
		s, altered := storetest.Open(t, database), errors.New("altered")
		aead := must(cipher.NewGCMWithRandomNonce(must(aes.NewCipher(make([]byte, 32)))))
		secret := document.Encrypted{Store: s, Cipher: func() (cipher.AEAD, error) { return aead, nil }, Altered: altered}.Scope(noor)
		check(t, notes.Put(ctx, secret, "a", "hello", noon.Add(time.Hour+1500*time.Nanosecond)))
		same(t, "the notes", must(notes.All(ctx, secret, noon)), []string{"hello"})

		stored := must(document.Read(ctx, s.Scope(noor), string(notes)))[0]
		moved, prolonged, plain := stored, stored, stored
		moved.Key, prolonged.Expires, plain.Body = "b", time.Time{}, []byte(`"forged"`)
		for _, doc := range []document.Raw{moved, prolonged, plain} {
			check(t, s.Scope(noor).PutDocument(ctx, doc))
			_, _, err := notes.Get(ctx, secret, doc.Key, noon)
			wantError(t, err, altered)
		}
	})
}
