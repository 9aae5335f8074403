package person

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A Rekeying is all that the person's key signs on a new phone or in a new place. It ends every
// earlier passkey and permission, and signs again what they choose to keep. It is plain data.
type Rekeying struct {
	// Device is nil on the person's own computer.
	Device *NewDevice `json:"device,omitzero"`
	// Serial is the new grant's, and OfPasskeys revokes all below it.
	Serial     int64          `json:"serial"`
	OfPasskeys schcp.Prepared `json:"of_passkeys"`
	// Prepared has the standing mandate as its first part. Limits has the Choice of each part that is one.
	Prepared *Prepared         `json:"prepared"`
	Limits   map[string]string `json:"limits,omitempty"`
	Contacts []Contact         `json:"contacts,omitempty"`
	Email    string            `json:"email,omitzero"`
	// NewCalendar, if set, is the address that each contact is told.
	NewCalendar string `json:"new_calendar,omitzero"`
	// FormerHome, if set, is the origin of the home elsewhere whose passkey this ends.
	FormerHome string `json:"former_home,omitzero"`
}

// Plan is what the person has asked of a Rekeying.
type Plan struct {
	Root schcp.PublicKey
	// Records are their own, or with Moving those that they bring.
	Records *Records
	Moving  bool
	// Keep has the ids of choices.
	Keep []string
	// Passkey is a browser's answer to NewDeviceOptions. Only a home has one, and a NewCalendar.
	Passkey, NewCalendar string
}

// ErrRekeyed means that a later Rekeying has overtaken this one.
var ErrRekeyed = schcp.Refuse(schcp.CodeConflict, "", "your recovery code has been used elsewhere since this page was opened, so nothing was changed; start again")

// Serial is the highest that the records know of.
func (r *Records) Serial() (serial int64) {
	if grant, err := schcp.VerifyGrant(r.Grant); err == nil {
		serial = grant.Claims().Serial
	}
	for _, jws := range r.Revocations {
		if revocation, err := schcp.VerifyRevocation(jws); err == nil {
			serial = max(serial, revocation.Claims().LowestSerial)
		}
	}
	return serial
}

// PrepareRekeying writes what the person's key is to sign.
func (p *Person) PrepareRekeying(ctx context.Context, plan Plan) (Rekeying, error) {
	return p.prepareRekeyingFor(ctx, plan, p.ownHeir())
}

func (p *Person) prepareRekeyingFor(ctx context.Context, plan Plan, to heir) (k Rekeying, err error) {
	r, now := plan.Records, p.Now()
	if schcp.Principal(plan.Root) != r.Profile.Principal {
		return k, ErrOthersExport
	}
	// The time is above the serial of any grant that these records have not heard of.
	k = Rekeying{Serial: max(r.Serial()+1, now.Unix()), NewCalendar: plan.NewCalendar, Limits: map[string]string{}}
	if k.OfPasskeys, err = schcp.PrepareRevocation(plan.Root, schcp.RevocationClaims{IssuedAt: schcp.SecondsAt(now), LowestSerial: k.Serial}); err != nil {
		return k, err
	}
	if grant, err := schcp.VerifyGrant(r.Grant); err == nil && grant.Claims().Origin != p.link("") {
		k.FormerHome = grant.Claims().Origin
	}
	if p.AtHome() {
		device, err := p.PrepareDevice(ctx, plan.Root, k.Serial, r.Profile.Details.Name, plan.Passkey)
		if err != nil {
			return k, err
		}
		k.Device = &device
	}
	standing, err := p.reviewOpenMandateOf(r.Profile, KindStanding, to.key, agent.Standing(to.key, now))
	if err != nil {
		return k, err
	}
	choices, err := p.choicesFor(ctx, r, plan.Moving, to)
	if err != nil {
		return k, err
	}
	all := r.Profile.newConsent("", "", "")
	all.Parts = append([]*Consent{standing}, k.choose(choices, plan.Keep)...)
	for _, s := range r.History {
		if object := s.Mandate + s.Rule; object != "" && !schcp.DeviceSigned(object) && p.Sure().Before(s.Expires) {
			all.Ends = append(all.Ends, s)
		}
	}
	k.Prepared, err = p.Prepare(all, plan.Root)
	return k, err
}

// choose notes what is kept, and returns what must be signed and done for that.
func (k *Rekeying) choose(choices []Choice, keep []string) (parts []*Consent) {
	for _, choice := range choices {
		part := choice.drop
		if choice.Topic != TopicLostYes && slices.Contains(keep, choice.ID) {
			part = choice.keep
			switch choice.Topic {
			case TopicContact:
				k.Contacts = append(k.Contacts, choice.contact)
			case TopicEmail:
				k.Email = choice.Text
			case TopicLimit:
				k.Limits[part.ID] = choice.ID
			}
		}
		if part != nil {
			parts = append(parts, part)
		}
	}
	return parts
}

// ownMessages come before those of Prepared: the revocation, any grant, and any addresses.
func (k Rekeying) ownMessages() [][]byte {
	messages := [][]byte{[]byte(k.OfPasskeys)}
	if k.Device != nil {
		messages = append(messages, []byte(k.Device.Grant))
	}
	for _, contact := range k.Contacts {
		if k.NewCalendar != "" {
			messages = append(messages, deskapi.AddressMessage(k.NewCalendar, contact.Principal))
		}
	}
	return messages
}

// Messages returns what the person's key is to sign.
func (k Rekeying) Messages() ([][]byte, error) {
	messages, err := k.Prepared.Messages()
	return append(k.ownMessages(), messages...), err
}

// Rekeyed is a Rekeying with its signatures checked.
type Rekeyed struct {
	Rekeying
	ofPasskeys, grant string
	addresses         [][]byte
	signature         Signature
}

// Attach checks the signatures of Messages.
func (k Rekeying) Attach(signatures [][]byte) (done Rekeyed, err error) {
	root, err := k.Prepared.Key.PublicKey()
	own := k.ownMessages()
	if err != nil || len(signatures) < len(own) {
		return done, errNotSigned
	}
	for i, message := range own {
		if root.Verify(message, signatures[i]) != nil {
			return done, errNotSigned
		}
	}
	done = Rekeyed{Rekeying: k, addresses: signatures[1:len(own)]}
	var serialErr, grantErr error
	done.ofPasskeys, serialErr = k.OfPasskeys.Attach(root, signatures[0])
	if k.Device != nil {
		done.grant, grantErr = k.Device.Grant.Attach(root, signatures[1])
		done.addresses = done.addresses[1:]
	}
	done.signature, err = k.Prepared.attach(signatures[len(own):])
	return done, errors.Join(serialErr, grantErr, err)
}

// rekey writes a Rekeying, inside the caller's transaction. It ends every session.
func (p *Person) rekey(ctx context.Context, in document.Scope, k Rekeyed) error {
	if before, err := endings.Get(ctx, in); err != nil || before.Serial >= k.Serial {
		return cmp.Or[error](err, ErrRekeyed)
	}
	history, err := signatures.All(ctx, in, time.Time{})
	if err != nil {
		return err
	}
	for _, s := range history {
		lasts := slices.Contains([]Kind{KindLimits, KindRule, KindMeeting}, s.Kind) && p.Sure().Before(s.Expires)
		if s.Withdrawal == nil && s.Kind != KindStanding && !lasts {
			continue
		}
		// No host is left to tell of this one by itself, since all are told of the Rekeying.
		s.Withdrawal = &Withdrawal{At: cmp.Or(s.Withdrawal, &Withdrawal{At: p.Now()}).At}
		if err := putSignature(ctx, in, s); err != nil {
			return err
		}
	}
	if err := cmp.Or(p.record(ctx, in, k.Prepared, k.signature), addEndings(ctx, in, append(k.signature.Revocations, k.ofPasskeys)), addFormerHome(ctx, in, k.FormerHome)); err != nil {
		return err
	}
	// Someone who moves back has told their contacts of this calendar before.
	if k.NewCalendar != "" {
		if err := document.Clear(ctx, in, string(announcements)); err != nil {
			return err
		}
	}
	for i, signature := range k.addresses {
		address := deskapi.Address{Key: k.Prepared.Key, Calendar: k.NewCalendar, Signature: signature}
		if err := signedAddresses.Put(ctx, in, schcp.Hash(k.Contacts[i].Principal), address, time.Time{}); err != nil {
			return err
		}
	}
	err = profiles.Update(ctx, in, func(profile *Profile) error {
		profile.Contacts, profile.Details.Email = k.Contacts, k.Email
		return nil
	})
	if err != nil || k.Device == nil {
		return err
	}
	return cmp.Or(document.Clear(ctx, in, account.SecretKinds...), p.TrustDevice(ctx, in, *k.Device, k.grant))
}
