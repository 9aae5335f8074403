package person

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
)

// MovedError means that the person has handed this computer's agenda to a home.
type MovedError struct {
	// To is the origin of that home's pages.
	To string `json:"to"`
	// Unsure says that its operator has not answered that all has arrived.
	Unsure bool `json:"unsure,omitzero"`
}

func (e *MovedError) Error() string {
	if e.Unsure {
		return "your move to " + e.To + " is not finished, and this computer books nothing meanwhile; open your key app to finish it"
	}
	return "your Pencil has moved to " + e.To + ", and this computer books no more"
}

// departures can be read while the key is locked.
const departures document.Single[MovedError] = "person_moved"

// Moved returns where the person has gone, or nil.
func (p *Person) Moved(ctx context.Context) (*MovedError, error) { return p.moved(ctx, p.Read()) }

func (p *Person) moved(ctx context.Context, in document.Scope) (*MovedError, error) {
	if p.AtHome() {
		return nil, nil
	}
	moved, err := departures.Get(ctx, in)
	if err != nil || moved.To == "" {
		return nil, err
	}
	return &moved, nil
}

// CheckHere fails with a *MovedError if the person has gone.
func (p *Person) CheckHere(ctx context.Context) error { return p.checkHere(ctx, p.Read()) }

func (p *Person) checkHere(ctx context.Context, in document.Scope) error {
	moved, err := p.moved(ctx, in)
	if moved != nil {
		return moved
	}
	return err
}

// SendHandover delivers what the person has approved. After a failure, the same call finishes the work.
func (p *Person) SendHandover(ctx context.Context) (Result, error) {
	h, err := p.handing(ctx)
	if err != nil || h.Signed == nil {
		return Result{}, cmp.Or(err, ErrNoHandover)
	}
	call := h.call()
	call.Grant = h.Signed.Grant
	state, err := callOperator[HandoverState](ctx, p, h.To, HandoverStatus, call)
	if err == nil && !state.Done {
		state, err = p.upload(ctx, h)
	}
	if err != nil {
		return Result{}, err
	}
	p.LogFailure(ctx, p.shutAssistantOut(outbound.WithPatience(ctx, calendarPatience)))
	err = p.Update(ctx, func(in document.Scope) error {
		return cmp.Or(departures.Put(ctx, in, MovedError{To: h.To}), p.Outside.RevokeFeedIn(ctx, in))
	})
	return Result{Message: strings.TrimSpace("Everything has arrived. Sign in on your phone. " + state.Notes)}, err
}

func (p *Person) upload(ctx context.Context, h handing) (state HandoverState, err error) {
	r, err := p.Records(ctx)
	if err != nil {
		return state, err
	}
	if h.Offer.Calendar != r.Profile.Calendar {
		settings, _ := p.CalendarSettings(ctx) // Without an answer, the new calendar has the usual hours.
		r.Hours = settings.Hours
	}
	whole := *h.Signed
	if whole.Export, err = r.File(); err != nil {
		return state, err
	}
	file, err := json.Marshal(whole)
	if err != nil {
		return state, err
	}
	pieces := slices.Collect(slices.Chunk(file, PieceSize))
	call := h.call()
	call.Pieces = len(pieces)
	for number, piece := range pieces {
		one := call
		one.Number, one.Piece = number, piece
		if _, err := callOperator[HandoverState](ctx, p, h.To, HandoverPiece, one); err != nil {
			return state, err
		}
	}
	return callOperator[HandoverState](ctx, p, h.To, HandoverFinish, call)
}

// shutAssistantOut ends the token that an assistant on this computer has for the calendar's tools.
func (p *Person) shutAssistantOut(ctx context.Context) error {
	access, err := p.calendarAccess(ctx)
	if err != nil || access.AssistantToken == "" {
		return err
	}
	return p.withCalendar(ctx, func(ctx context.Context, desk deskapi.Client) error {
		return desk.RevokeAssistantToken(ctx, access.AssistantToken)
	})
}

// ReviewStaying is for giving up a handover whose operator has not said that it arrived.
func (p *Person) ReviewStaying(ctx context.Context) (*Consent, error) {
	h, err := p.unsureHanding(ctx)
	if err != nil {
		return nil, err
	}
	text := "I go on using this computer, with my limits, rules and meetings as they were.\n" +
		"My phone's passkey ends, and so does all that I signed for " + h.To + ". Other assistants on this computer must pair again."
	return p.consentTo(ctx, "Stay on this computer", "Stay", text, Action{Stay: &stay{}})
}

func (p *Person) unsureHanding(ctx context.Context) (handing, error) {
	moved, err := p.Moved(ctx)
	if err != nil || moved == nil {
		return handing{}, cmp.Or(err, ErrNoHandover)
	}
	if !moved.Unsure {
		return handing{}, moved
	}
	h, err := p.handing(ctx)
	if err == nil && h.Signed == nil {
		err = errors.New("nothing was signed for that move")
	}
	return h, err
}

type stay struct{}

// do is a Rekeying of this computer, since the operator may have delivered the handover's revocations.
func (*stay) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	h, handingErr := p.unsureHanding(ctx)
	key, keyErr := p.unlockedKey()
	r, err := p.Records(ctx)
	if err := cmp.Or(handingErr, keyErr, err); err != nil {
		return Result{}, err
	}
	r.Grant, r.History = h.Signed.Grant, append(r.History, h.Signed.Signed...)
	choices, err := p.Choices(ctx, r, false)
	if err != nil {
		return Result{}, err
	}
	k, err := p.signRekeying(ctx, key, Plan{Root: key.Public(), Records: r, Keep: idsOf(choices)}, p.ownHeir())
	if err != nil {
		return Result{}, err
	}
	err = p.Update(ctx, func(in document.Scope) error {
		return cmp.Or(p.rekey(ctx, in, k), departures.Put(ctx, in, MovedError{}), handings.Put(ctx, p.vault().Over(in), handing{}))
	})
	if err != nil {
		return Result{}, err
	}
	p.LogFailure(ctx, p.shareWayOfSigning(ctx))
	return Result{Message: strings.Join(append([]string{"Pencil is on this computer again."}, p.followRekeying(ctx, k)...), " ")}, nil
}
