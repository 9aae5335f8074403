package account_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/passkeytest"
)

var (
	site          = account.Site{Origin: "http://localhost:7000", Name: "Pencil", Secret: []byte("a secret")}
	digest, other = sha256.Sum256([]byte("book a haircut")), sha256.Sum256([]byte("book ten"))
	encode        = base64.RawURLEncoding.EncodeToString
)

func (w *world) addPasskey(userID string) *passkeytest.Device {
	d := passkeytest.New(site.Origin)
	answer := d.Create(must.Get(w.NewPasskeyOptions(w.ctx, site, userID)))
	must.OK(w.t, w.AddPasskey(w.ctx, userID, must.Get(w.CheckNewPasskey(w.ctx, site, userID, answer))))
	return d
}

func (w *world) ask() []byte { return must.Get(w.ApprovalOptions(w.ctx, site, account.Owner, digest)) }

func (w *world) approve(answer string) error {
	return w.CheckApproval(w.ctx, site, account.Owner, digest, answer)
}

func (w *world) wantRefused(what string, err error) {
	w.t.Helper()
	if !errors.Is(err, account.ErrPasskeyRefused) {
		w.t.Errorf("%s: got %v, want it refused", what, err)
	}
}

func second[T any](_ T, err error) error { return err }

func TestANewPasskeyCountsOnlyOnceItIsAdded(t *testing.T) {
	w, d, handle := newWorld(t), passkeytest.New(site.Origin), sha256.Sum256([]byte("a principal"))
	must.OK(w.t, w.PutUser(w.ctx, account.User{ID: account.Owner, Name: "Noor", Handle: handle[:]}))
	must.OK(w.t, w.PutUser(w.ctx, account.User{ID: "kim"}))
	answer := d.Create(must.Get(w.NewPasskeyOptions(w.ctx, site, account.Owner)))
	if !bytes.Equal(d.Handle, handle[:]) {
		t.Errorf("the user handle is %x", d.Handle)
	}
	w.wantRefused("for another user", second(w.CheckNewPasskey(w.ctx, site, "kim", answer)))
	passkey := must.Get(w.CheckNewPasskey(w.ctx, site, account.Owner, answer))
	w.wantRefused("checked twice", second(w.CheckNewPasskey(w.ctx, site, account.Owner, answer)))
	w.wantRefused("not yet added", second(w.SignInByPasskey(w.ctx, site, d.Sign(must.Get(w.SignInOptions(site))))))

	must.OK(w.t, w.AddPasskey(w.ctx, account.Owner, passkey))
	if w.AddPasskey(w.ctx, account.Owner, passkey) == nil {
		t.Error("it was added twice")
	}
	must.OK(w.t, w.approve(d.Sign(w.ask())))
	elsewhere, user := account.Site{Origin: "http://key.localhost:7000"}, must.Get(w.User(w.ctx, account.Owner))
	if !site.HasPasskey(user) || elsewhere.HasPasskey(user) {
		t.Error("it must be offered at the name that it was made for, and only there")
	}
}

func TestAnApprovalIsGoodOnceForItsDigest(t *testing.T) {
	w := newWorld(t)
	d := w.addPasskey(account.Owner)
	asked := w.ask()
	if challenge := passkeytest.Challenge(asked); !bytes.HasPrefix(challenge, digest[:]) {
		t.Errorf("the challenge %x does not begin with the digest", challenge)
	}
	answer := d.Sign(asked)
	w.wantRefused("for another digest", w.CheckApproval(w.ctx, site, account.Owner, other, answer))
	w.wantRefused("to sign in", second(w.SignInByPasskey(w.ctx, site, answer)))
	w.pass(5*time.Minute - time.Second)
	must.OK(w.t, w.approve(answer))
	w.wantRefused("a second time", w.approve(answer))
	w.wantRefused("signed again", w.approve(d.Sign(asked)))
	if sessions := must.Get(w.sealed.Scope("").Documents(w.ctx, "desk_session", "", 1)); len(sessions) > 0 {
		t.Error("an approval started a session")
	}
}

func TestAnApprovalIsRefusedUnlessEverythingFits(t *testing.T) {
	w := newWorld(t)
	must.OK(w.t, w.PutUser(w.ctx, account.User{ID: "kim"}))
	d, kims := w.addPasskey(account.Owner), w.addPasskey("kim")
	unverified, elsewhere, rekeyed := *d, *d, site
	unverified.Unverified, elsewhere.Origin, rekeyed.Secret = true, "http://localhost:7001", []byte("another")
	for what, answer := range map[string]string{
		"no answer":               "",
		"no user verification":    unverified.Sign(w.ask()),
		"another origin":          elsewhere.Sign(w.ask()),
		"another user's passkey":  kims.Sign(w.ask()),
		"another user's question": d.Sign(must.Get(w.ApprovalOptions(w.ctx, site, "kim", digest))),
		"another secret":          d.Sign(must.Get(w.ApprovalOptions(w.ctx, rekeyed, account.Owner, digest))),
		"a sign-in's challenge":   d.Sign(must.Get(w.SignInOptions(site))),
		"the bare digest":         d.Sign(fmt.Appendf(nil, `{"publicKey":{"challenge":%q}}`, encode(digest[:]))),
	} {
		w.wantRefused(what, w.approve(answer))
	}
	late := d.Sign(w.ask())
	w.pass(5 * time.Minute)
	w.wantRefused("after five minutes", w.approve(late))

	answer := d.Sign(w.ask())
	must.OK(w.t, w.RemovePasskey(w.ctx, account.Owner, must.Get(w.User(w.ctx, account.Owner)).Passkeys[0].ID))
	w.wantRefused("a removed passkey", w.approve(answer))
}

func TestAPasskeySignsItsOwnUserInOnce(t *testing.T) {
	w := newWorld(t)
	must.OK(w.t, w.PutUser(w.ctx, account.User{ID: "kim"}))
	for _, userID := range []string{account.Owner, "kim"} {
		answer := w.addPasskey(userID).Sign(must.Get(w.SignInOptions(site)))
		if session := w.session(must.Get(w.SignInByPasskey(w.ctx, site, answer))); session.User != userID {
			t.Errorf("%s's passkey gives %+v", userID, session)
		}
		w.wantRefused("a second time", second(w.SignInByPasskey(w.ctx, site, answer)))
	}
}
