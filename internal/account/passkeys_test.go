package account_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-webauthn/webauthn/protocol"
	"github.com/go-webauthn/webauthn/protocol/webauthncbor"

	"github.com/pencil-scheduling/pencil/internal/account"
)

var (
	site          = account.Site{Origin: "http://localhost:7000", Name: "Pencil", Secret: []byte("a secret")}
	digest, other = sha256.Sum256([]byte("book a haircut")), sha256.Sum256([]byte("book ten"))
	encode        = base64.RawURLEncoding.EncodeToString
)

// device is an authenticator with one passkey, in a browser.
type device struct {
	key    ed25519.PrivateKey
	origin string
	flags  protocol.AuthenticatorFlags
	handle []byte
}

func newDevice() *device {
	_, key, _ := ed25519.GenerateKey(nil)
	return &device{key: key, origin: site.Origin, flags: protocol.FlagUserPresent | protocol.FlagUserVerified}
}

type options struct {
	Challenge protocol.URLEncodedBase64 `json:"challenge"`
	User      struct {
		ID protocol.URLEncodedBase64 `json:"id"`
	} `json:"user"`
}

func parse(encoded []byte) options {
	var outer map[string]options
	if err := json.Unmarshal(encoded, &outer); err != nil {
		panic(err)
	}
	return outer["publicKey"]
}

func (d *device) id() []byte { return d.key.Public().(ed25519.PublicKey) }

func (d *device) data(kind string, asked options, flags protocol.AuthenticatorFlags) (client, authenticator []byte) {
	name := sha256.Sum256([]byte("localhost"))
	client = fmt.Appendf(nil, `{"type":%q,"challenge":%q,"origin":%q}`, kind, encode(asked.Challenge), d.origin)
	return client, append(name[:], byte(flags), 0, 0, 0, 0)
}

func (d *device) answer(response string) string {
	return fmt.Sprintf(`{"type":"public-key","id":%[1]q,"rawId":%[1]q,"response":{%s}}`, encode(d.id()), response)
}

func (d *device) create(encoded []byte) string {
	asked := parse(encoded)
	d.handle = asked.User.ID
	client, data := d.data("webauthn.create", asked, d.flags|protocol.FlagAttestedCredentialData)
	coseKey := must(webauthncbor.Marshal(map[int]any{1: 1, 3: -8, -1: 6, -2: d.id()}))
	data = slices.Concat(data, make([]byte, 16), []byte{0, byte(len(d.id()))}, d.id(), coseKey)
	object := must(webauthncbor.Marshal(map[string]any{"fmt": "none", "attStmt": map[string]any{}, "authData": data}))
	return d.answer(fmt.Sprintf(`"clientDataJSON":%q,"attestationObject":%q`, encode(client), encode(object)))
}

func (d *device) sign(encoded []byte) string {
	client, data := d.data("webauthn.get", parse(encoded), d.flags)
	hash := sha256.Sum256(client)
	signature := ed25519.Sign(d.key, slices.Concat(data, hash[:]))
	return d.answer(fmt.Sprintf(`"clientDataJSON":%q,"authenticatorData":%q,"signature":%q,"userHandle":%q`,
		encode(client), encode(data), encode(signature), encode(d.handle)))
}

func (w *world) addPasskey(userID string) *device {
	d := newDevice()
	answer := d.create(must(w.NewPasskeyOptions(w.ctx, site, userID)))
	w.check(w.AddPasskey(w.ctx, userID, must(w.CheckNewPasskey(w.ctx, site, userID, answer))))
	return d
}

func (w *world) ask() []byte { return must(w.ApprovalOptions(w.ctx, site, account.Owner, digest)) }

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
	w, d, handle := newWorld(t), newDevice(), sha256.Sum256([]byte("a principal"))
	w.check(w.PutUser(w.ctx, account.User{ID: account.Owner, Name: "Noor", Handle: handle[:]}))
	w.check(w.PutUser(w.ctx, account.User{ID: "kim"}))
	answer := d.create(must(w.NewPasskeyOptions(w.ctx, site, account.Owner)))
	if !bytes.Equal(d.handle, handle[:]) {
		t.Errorf("the user handle is %x", d.handle)
	}
	w.wantRefused("for another user", second(w.CheckNewPasskey(w.ctx, site, "kim", answer)))
	passkey := must(w.CheckNewPasskey(w.ctx, site, account.Owner, answer))
	w.wantRefused("checked twice", second(w.CheckNewPasskey(w.ctx, site, account.Owner, answer)))
	w.wantRefused("not yet added", second(w.SignInByPasskey(w.ctx, site, d.sign(must(w.SignInOptions(site))))))

	w.check(w.AddPasskey(w.ctx, account.Owner, passkey))
	if w.AddPasskey(w.ctx, account.Owner, passkey) == nil {
		t.Error("it was added twice")
	}
	w.check(w.approve(d.sign(w.ask())))
	elsewhere, user := account.Site{Origin: "http://key.localhost:7000"}, must(w.User(w.ctx, account.Owner))
	if !site.HasPasskey(user) || elsewhere.HasPasskey(user) {
		t.Error("it must be offered at the name that it was made for, and only there")
	}
}

func TestAnApprovalIsGoodOnceForItsDigest(t *testing.T) {
	w := newWorld(t)
	d := w.addPasskey(account.Owner)
	asked := w.ask()
	if challenge := parse(asked).Challenge; !bytes.HasPrefix(challenge, digest[:]) {
		t.Errorf("the challenge %x does not begin with the digest", challenge)
	}
	answer := d.sign(asked)
	w.wantRefused("for another digest", w.CheckApproval(w.ctx, site, account.Owner, other, answer))
	w.wantRefused("to sign in", second(w.SignInByPasskey(w.ctx, site, answer)))
	w.pass(5*time.Minute - time.Second)
	w.check(w.approve(answer))
	w.wantRefused("a second time", w.approve(answer))
	w.wantRefused("signed again", w.approve(d.sign(asked)))
	if sessions := must(w.sealed.Scope("").Documents(w.ctx, "desk_session", "", 1)); len(sessions) > 0 {
		t.Error("an approval started a session")
	}
}

func TestAnApprovalIsRefusedUnlessEverythingFits(t *testing.T) {
	w := newWorld(t)
	w.check(w.PutUser(w.ctx, account.User{ID: "kim"}))
	d, kims := w.addPasskey(account.Owner), w.addPasskey("kim")
	unverified, elsewhere, rekeyed := *d, *d, site
	unverified.flags, elsewhere.origin, rekeyed.Secret = protocol.FlagUserPresent, "http://localhost:7001", []byte("another")
	for what, answer := range map[string]string{
		"no answer":               "",
		"no user verification":    unverified.sign(w.ask()),
		"another origin":          elsewhere.sign(w.ask()),
		"another user's passkey":  kims.sign(w.ask()),
		"another user's question": d.sign(must(w.ApprovalOptions(w.ctx, site, "kim", digest))),
		"another secret":          d.sign(must(w.ApprovalOptions(w.ctx, rekeyed, account.Owner, digest))),
		"a sign-in's challenge":   d.sign(must(w.SignInOptions(site))),
		"the bare digest":         d.sign(fmt.Appendf(nil, `{"publicKey":{"challenge":%q}}`, encode(digest[:]))),
	} {
		w.wantRefused(what, w.approve(answer))
	}
	late := d.sign(w.ask())
	w.pass(5 * time.Minute)
	w.wantRefused("after five minutes", w.approve(late))

	answer := d.sign(w.ask())
	w.check(w.RemovePasskey(w.ctx, account.Owner, must(w.User(w.ctx, account.Owner)).Passkeys[0].ID))
	w.wantRefused("a removed passkey", w.approve(answer))
}

func TestAPasskeySignsItsOwnUserInOnce(t *testing.T) {
	w := newWorld(t)
	w.check(w.PutUser(w.ctx, account.User{ID: "kim"}))
	for _, userID := range []string{account.Owner, "kim"} {
		answer := w.addPasskey(userID).sign(must(w.SignInOptions(site)))
		if session := w.session(must(w.SignInByPasskey(w.ctx, site, answer))); session.User != userID {
			t.Errorf("%s's passkey gives %+v", userID, session)
		}
		w.wantRefused("a second time", second(w.SignInByPasskey(w.ctx, site, answer)))
	}
}
