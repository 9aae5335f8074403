package person

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Founding is all that a new home needs of the person's key, which is in their
// browser just then. It is plain data.
type Founding struct {
	Details  Details   `json:"details"`
	Device   NewDevice `json:"device"`
	Standing *Prepared `json:"standing"`
}

// PrepareFounding checks a browser's answer to NewDeviceOptions, and writes what the person's key is to sign.
func (p *Person) PrepareFounding(ctx context.Context, root schcp.PublicKey, details Details, answer string) (f Founding, err error) {
	f.Details = details
	if f.Device, err = p.PrepareDevice(ctx, root, 1, details.Name, answer); err != nil {
		return f, err
	}
	standing, err := p.reviewOpenMandateOf(Profile{Timezone: details.Timezone}, KindStanding, p.AgentKey.Public(), p.ownStanding())
	if err != nil {
		return f, err
	}
	f.Standing, err = p.Prepare(standing, root)
	return f, err
}

// Messages returns what the person's key is to sign.
func (f Founding) Messages() ([][]byte, error) {
	messages, err := f.Standing.Messages()
	return append([][]byte{[]byte(f.Device.Grant)}, messages...), err
}

// Founded is a Founding with its signatures checked.
type Founded struct {
	Founding
	Principal string

	grant    string
	standing Signature
}

// Attach checks the signatures of Messages.
func (f Founding) Attach(signatures [][]byte) (Founded, error) {
	root, err := f.Standing.Key.PublicKey()
	if err != nil || len(signatures) == 0 {
		return Founded{}, errors.Join(err, errNotSigned)
	}
	founded := Founded{Founding: f, Principal: schcp.Principal(root)}
	if founded.grant, err = f.Device.Grant.Attach(root, signatures[0]); err != nil {
		return Founded{}, errNotSigned
	}
	founded.standing, err = f.Standing.attach(signatures[1:])
	return founded, err
}

// Belongings are what an operator gives a new home.
type Belongings struct {
	// Calendar is the URL of their calendar, and Token opens its desk.
	Calendar, Token string
	Registries      []string
}

// Found writes a new home's records, inside the caller's transaction.
func (p *Person) Found(ctx context.Context, in document.Scope, f Founded, given Belongings) error {
	profile := Profile{Principal: f.Principal, Details: f.Details.Guest, Timezone: f.Details.Timezone, Registries: given.Registries}
	if err := profiles.Put(ctx, in, profile); err != nil {
		return err
	}
	if err := p.TrustDevice(ctx, in, f.Device, f.grant); err != nil {
		return err
	}
	if err := p.keepCalendar(ctx, in, given.Calendar, given.Token); err != nil {
		return err
	}
	return putSignature(ctx, in, f.standing)
}
