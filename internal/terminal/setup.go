package terminal

import (
	"context"
	"errors"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/internal/person"
)

// begin starts a session. Its time and mandates are fixed, so a new one follows each question.
func (t *Terminal) begin(ctx context.Context) *guest.Session {
	s := t.Guest.Begin(ctx)
	s.InPerson = true
	return s
}

// beginWithMandate starts a session that may read and hold. It asks the person for
// that on first use, and every 30 days.
func (t *Terminal) beginWithMandate(ctx context.Context) (*guest.Session, error) {
	s := t.begin(ctx)
	err := s.MayHold()
	switch {
	case err == nil:
		return s, nil
	case errors.Is(err, person.ErrNoKey):
		err = t.setUp(ctx)
	case errors.Is(err, guest.ErrNoMandate):
		err = t.renew(ctx)
	}
	if err != nil {
		return nil, err
	}
	s = t.begin(ctx)
	return s, s.MayHold()
}

func (t *Terminal) setUp(ctx context.Context) error {
	if t.MakeFolder != nil {
		made, err := t.MakeFolder(ctx)
		if err != nil {
			return err
		}
		t.Guest = made
	}
	owner := t.Guest.Person
	consent, err := owner.ReviewStanding(ctx, owner.AgentKey.Public())
	if err != nil {
		return err
	}
	t.say("You need a key to sign bookings with. It is kept in %s,", t.Dir)
	t.say("sealed with a passphrase that nobody can recover for you. The first thing that it signs is this:")
	t.show(consent)
	presence, err := t.createKey(ctx)
	if err != nil {
		return err
	}
	_, err = owner.Approve(ctx, consent, presence)
	return err
}

func (t *Terminal) renew(ctx context.Context) error {
	owner := t.Guest.Person
	consent, err := owner.ReviewStanding(ctx, owner.AgentKey.Public())
	if err != nil {
		return err
	}
	t.say("Pencil's leave to look at calendars for you has run out. Your passphrase signs this:")
	t.show(consent)
	return t.signWithPassphrase(ctx, consent)
}
