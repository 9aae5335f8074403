package home

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A handover is a move whose key is on the person's own computer. That calls Challenge, BeginHandover, HandoverState,
// KeepHandoverPiece and FinishHandover. Meanwhile their phone calls RekeyingOptions and OfferPasskey.
type handover struct {
	// OwnCalendar says that they keep the calendar that they have.
	OwnCalendar bool              `json:"own_calendar,omitzero"`
	Device      *person.NewDevice `json:"device,omitzero"`
	Done        bool              `json:"done,omitzero"`
	Notes       string            `json:"notes,omitzero"`
}

var (
	errHandoverStale = schcp.Refuse(schcp.CodeNotFound, "", "this move was begun over an hour ago, or not here. Start again on your computer")
	// ErrOtherPhone means that a handover has a passkey already.
	ErrOtherPhone = schcp.Refuse(schcp.CodeConflict, "", "a passkey has been made with this QR code already. If you do not see its code on this phone, choose “Start again” on your computer")
)

// BeginHandover offers a home to whoever has answered a Challenge.
func (hs *Homes) BeginHandover(ctx context.Context, opening person.HandoverOpening) (offer person.HandoverOffer, err error) {
	root, err := opening.Root.PublicKey()
	if err != nil {
		return offer, person.Malformed("that is no key")
	}
	proof := Proof{Root: root, Challenge: opening.Challenge, Signature: opening.Signature}
	k, h, brought, err := hs.beginMove(ctx, proof, Upload{Pass: opening.Pass}, func() ([]byte, error) { return opening.Export, nil })
	if err != nil {
		return offer, err
	}
	k.Handover = new(handover)
	if own := brought.Profile.Calendar; own != "" {
		if calendar, err := hs.Client.Discover(ctx, own); err == nil && calendar.Has(schcp.CapabilityDevices) {
			k.Handover.OwnCalendar, k.Move.Calendar = true, own
		}
	}
	offer = person.HandoverOffer{Ticket: h.Person.NewID(), Agent: h.Person.AgentKey.Public().JWK(), Calendar: k.Move.Calendar}
	return offer, hs.keepRekeying(ctx, offer.Ticket, k)
}

func (hs *Homes) findHandover(ctx context.Context, ticket string) (rekeying, *Home, error) {
	k, h, err := hs.findRekeying(ctx, ticket)
	if errors.Is(err, errRekeyingStale) || err == nil && k.Handover == nil {
		err = errHandoverStale
	}
	return k, h, err
}

// findCall is findHandover for the computer, which alone has the pass.
func (hs *Homes) findCall(ctx context.Context, call person.HandoverCall) (rekeying, *Home, error) {
	k, h, err := hs.findHandover(ctx, call.Ticket)
	if err == nil && subtle.ConstantTimeCompare([]byte(call.Pass.Secret), []byte(k.Move.Pass.Secret)) != 1 {
		err = errHandoverStale
	}
	return k, h, err
}

func (k rekeying) handoverState() (person.HandoverState, error) {
	state := person.HandoverState{Done: k.Handover.Done, Notes: k.Handover.Notes}
	if k.Handover.Device == nil {
		return state, nil
	}
	key, err := k.Handover.Device.Passkey.DeviceKey()
	if err == nil {
		state.Passkey = new(key.JWK())
	}
	return state, err
}

// HandoverState tells the computer how far its handover is.
func (hs *Homes) HandoverState(ctx context.Context, call person.HandoverCall) (person.HandoverState, error) {
	k, _, err := hs.findCall(ctx, call)
	if err == nil {
		return k.handoverState()
	}
	if !errors.Is(err, errHandoverStale) || call.Grant == "" {
		return person.HandoverState{}, err
	}
	h, err := hs.Owning(ctx, call.Ticket)
	if errors.Is(err, ErrNoHome) {
		err = errHandoverStale
	}
	if err != nil {
		return person.HandoverState{}, err
	}
	here, err := h.Person.Records(ctx)
	if err != nil || here.Grant != call.Grant {
		return person.HandoverState{}, cmp.Or[error](err, errHandoverStale)
	}
	return person.HandoverState{Done: true}, nil
}

// Phone is what a handover's phone is shown.
type Phone struct {
	Name string
	// Code is set once the passkey is made, and Done once it is granted.
	Code string
	Done bool
}

// Phone reads it.
func (hs *Homes) Phone(ctx context.Context, ticket string) (Phone, error) {
	k, _, err := hs.findHandover(ctx, ticket)
	if err != nil {
		return Phone{}, err
	}
	phone := Phone{Name: k.Move.Details.Name, Done: k.Handover.Done}
	state, stateErr := k.handoverState()
	root, err := k.Root.PublicKey()
	if err := cmp.Or(stateErr, err); err != nil || state.Passkey == nil {
		return phone, err
	}
	phone.Code = person.MatchingCode(hs.URL.String(), schcp.Principal(root), *state.Passkey)
	return phone, nil
}

// OfferPasskey takes a phone's answer to RekeyingOptions. A handover takes only one, so its code never changes.
func (hs *Homes) OfferPasskey(ctx context.Context, ticket, answer string) error {
	k, h, err := hs.findHandover(ctx, ticket)
	if err != nil {
		return err
	}
	device, err := h.Person.CheckDevice(ctx, k.Move.Details.Name, answer)
	if err != nil {
		return err
	}
	return hs.Engine.Documents().Atomically(ctx, Scope(h.ID), func(in document.Scope) error {
		now := hs.Engine.Now()
		k, found, err := rekeyings.Get(ctx, in, schcp.Hash(ticket), now)
		switch {
		case err != nil || !found:
			return cmp.Or[error](err, errHandoverStale)
		case k.Handover.Device != nil:
			return ErrOtherPhone
		}
		k.Handover.Device = &device
		return rekeyings.Put(ctx, in, schcp.Hash(ticket), k, now.Add(joiningLife))
	})
}

// KeepHandoverPiece is KeepPiece for a person.Handover. Its pass may have been spent by an earlier try.
func (hs *Homes) KeepHandoverPiece(ctx context.Context, call person.HandoverCall) error {
	k, _, err := hs.findCall(ctx, call)
	if err != nil {
		return err
	}
	return hs.keepPiece(ctx, Upload{k.Move.Pass, call.Pieces}, call.Number, call.Piece)
}

// FinishHandover makes the home from those pieces. After a failure, the same call finishes the work.
func (hs *Homes) FinishHandover(ctx context.Context, call person.HandoverCall) (state person.HandoverState, err error) {
	k, h, err := hs.findCall(ctx, call)
	switch {
	case err != nil:
		return state, err
	case k.Handover.Done:
		return k.handoverState()
	case k.Handover.Device == nil:
		return state, schcp.Refuse(schcp.CodeConflict, "", "the phone has not made its passkey yet")
	}
	file, err := hs.uploaded(ctx, Upload{k.Move.Pass, call.Pieces})
	if err != nil {
		return state, err
	}
	var sent person.Handover
	if json.Unmarshal(file, &sent) != nil {
		return state, person.ErrExportDamaged
	}
	brought, err := person.ReadExport(sent.Export)
	if err != nil {
		return state, err
	}
	if root, err := k.Root.PublicKey(); err != nil || schcp.Principal(root) != brought.Profile.Principal {
		return state, person.ErrOthersExport
	}
	signed, err := h.Person.Receive(sent, brought, *k.Handover.Device, k.Move.Calendar)
	if err != nil {
		return state, err
	}
	var own person.Belongings
	if k.Handover.OwnCalendar {
		own = person.Belongings{Calendar: k.Move.Calendar, Token: sent.CalendarToken, Registries: hs.registries()}
	}
	ctx = context.WithoutCancel(ctx)
	arrival, err := hs.admit(ctx, h, *k.Move, brought, own)
	if err != nil {
		return state, err
	}
	result, err := hs.carryOut(ctx, h, k, signed, arrival)
	if err != nil {
		return state, err
	}
	k.Handover.Done, k.Handover.Notes = true, result.Message
	if brought.Skipped > 0 {
		k.Handover.Notes += fmt.Sprintf(" Records that failed their checks, and were left out: %d.", brought.Skipped)
	}
	if err := hs.keepRekeying(ctx, call.Ticket, k); err != nil {
		return state, err
	}
	return k.handoverState()
}
