package keyapp

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/keyed"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A double click sends a form twice, and the browser shows only the second answer.
// So the second waits for the first, and is answered with what came of that.

var turns keyed.Values[*sync.Mutex]

// takeTurn waits for any other request to the same address. This one then runs to
// its end even if the browser drops it, as it does the first of a double click.
func (v *visit) takeTurn() (done func()) {
	v.Ctx = context.WithoutCancel(v.Ctx)
	address := v.R.Host + " " + v.owner.Scope + " " + v.R.URL.Path
	turn := turns.Join(address, func() *sync.Mutex { return new(sync.Mutex) })
	turn.Lock()
	return func() {
		turn.Unlock()
		turns.Leave(address)
	}
}

func inTurn(serve func(*visit) error) func(*visit) error {
	return func(v *visit) error {
		defer v.takeTurn()()
		return serve(v)
	}
}

// An answer is what came of an approval. It is shown again only on a new proof of
// presence, or to the very form that brought the passkey's.
type answer struct {
	Result  person.Result `json:"result"`
	Failure string        `json:"failure,omitzero"`
	// Credential is the hash of the passkey's answer, which cannot be checked twice.
	Credential string `json:"credential,omitzero"`
}

// repeatedBy reports whether a form has the very passkey's answer on which this was carried out.
func (a approval) repeatedBy(form url.Values) bool {
	return a.Answer != nil && a.Answer.Credential == schcp.Hash(form.Get("credential"))
}

// carryOut proves presence and, unless that has been done already, carries the consent out.
// An error means that the approval is as it was.
func (v *visit) carryOut(a approval) (*answer, error) {
	presence, credential := v.passphrase(), ""
	if v.Form.Has("credential") {
		presence, credential = person.Passkey(v.Form.Get("credential")), schcp.Hash(v.Form.Get("credential"))
	}
	switch {
	case a.signsIn():
		return nil, v.owner.Confirm(v.Ctx, a.Consent, presence)
	case a.repeatedBy(v.Form):
		return a.Answer, nil
	case a.Answer != nil:
		return a.Answer, v.owner.Confirm(v.Ctx, a.Consent, presence)
	}
	result, err := v.owner.Approve(v.Ctx, a.Consent, presence)
	if _, unproven := errors.AsType[*person.PresenceError](err); unproven || errors.Is(err, person.ErrTampered) || errors.Is(err, person.ErrStorage) {
		return nil, err
	}
	a.Answer = &answer{Result: result, Credential: credential}
	if err != nil {
		a.Answer.Failure = v.Explain(err).Text
	}
	if result.Deleted {
		return a.Answer, nil
	}
	v.logFailure("cannot keep what came of an approval", approvals.Put(v.Ctx, v.transient(), schcp.Hash(a.Token), a, v.Now.Add(person.ShownFor)))
	return a.Answer, nil
}

// logFailure is for what must not keep the person from learning what came of their form.
func (v *visit) logFailure(what string, err error) {
	if err != nil {
		v.owner.Log.ErrorContext(v.Ctx, what, "error", err)
	}
}

// A success is the last form that worked at one address. Sent stands for what it held.
type success struct {
	Sent    string `json:"sent"`
	Message string `json:"message,omitzero"`
}

const successes document.Collection[success] = "keyapp_success"

func (v *visit) noteSuccess(done success, life time.Duration) {
	v.logFailure("cannot note that a form worked", successes.Put(v.Ctx, v.transient(), schcp.Hash(v.R.URL.Path), done, v.Now.Add(life)))
}

// earlierSuccess finds that the same was sent to this address a moment ago, and worked.
func (v *visit) earlierSuccess(sent string) (done success, found bool) {
	done, found, err := successes.Get(v.Ctx, v.transient(), schcp.Hash(v.R.URL.Path), v.Now)
	return done, err == nil && found && done.Sent == sent
}

// actOnce keeps an action from failing only because its form's twin has just done it.
func (v *visit) actOnce(act func(*visit) (string, error)) (string, error) {
	const moments = 20 * time.Second
	defer v.takeTurn()()
	sent := schcp.Hash(v.session.ID + v.Form.Encode())
	message, err := act(v)
	if err == nil {
		v.noteSuccess(success{sent, message}, moments)
	} else if done, found := v.earlierSuccess(sent); found {
		return done.Message, nil
	}
	return message, err
}

// beginOnce makes or restores the key. If the same form has just done so, its passphrase is checked instead.
func (v *visit) beginOnce(sent string, begin func() (person.Presence, error)) (person.Presence, error) {
	sent = schcp.Hash(sent)
	if _, found := v.earlierSuccess(sent); found {
		return v.owner.Prove(v.Ctx, v.passphrase())
	}
	presence, err := begin()
	if err == nil {
		v.noteSuccess(success{Sent: sent}, person.ShownFor)
	}
	return presence, err
}
