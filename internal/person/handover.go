package person

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// handing is a handover that this computer has begun.
type handing struct {
	// To is the origin of the operator's homes.
	To    string        `json:"to"`
	Pass  Pass          `json:"pass"`
	Offer HandoverOffer `json:"offer"`
	// Signed is set once the person has said yes. It lacks the export.
	Signed *Handover `json:"signed,omitzero"`
}

// handings is in the vault, since it says where the person's records are sent.
const handings document.Single[handing] = "person_handover"

// ErrNoHandover means that none is under way.
var ErrNoHandover = errors.New("no move to a phone is under way; start again under Settings")

func (p *Person) handing(ctx context.Context) (handing, error) {
	h, err := handings.Get(ctx, p.vault().Scope(p.Scope))
	if err == nil && h.To == "" {
		err = ErrNoHandover
	}
	return h, err
}

func callOperator[Out any](ctx context.Context, p *Person, homes, path string, in any) (Out, error) {
	client := p.deskAt(homes, "")
	if path == HandoverPiece || path == HandoverFinish {
		client.Patience = 30 * time.Second
	}
	// Many pieces on a slow line take longer than a page otherwise waits for all its calls.
	ctx = outbound.WithPatience(ctx, 2*client.Patience)
	return deskapi.Call[Out](ctx, client, http.MethodPost, path, in)
}

func (h handing) call() HandoverCall { return HandoverCall{Ticket: h.Offer.Ticket, Pass: h.Pass} }

// BeginHandover asks an operator's homes for a page that the person's phone can open. It
// tells them the person's name, key, zone and calendar. Nothing changes until ReviewHandover is approved.
func (p *Person) BeginHandover(ctx context.Context, homes *url.URL, pass Pass) error {
	key, err := p.unlockedKey()
	if err != nil {
		return err
	}
	r, err := p.Records(ctx)
	if err := cmp.Or(err, p.CheckHere(ctx)); err != nil {
		return err
	}
	profile := r.Profile
	if (Details{profile.Details, profile.Timezone}).Check() != nil {
		return errors.New("give your name and time zone under Settings first")
	}
	bare := Records{Saved: r.Saved, Revocations: r.Revocations, Profile: Profile{
		Principal: profile.Principal, Details: schcp.Guest{Name: profile.Details.Name}, Timezone: profile.Timezone, Calendar: profile.Calendar,
	}}
	h, opening := handing{To: homes.String(), Pass: pass}, HandoverOpening{Pass: pass, Root: key.Public().JWK()}
	if opening.Export, err = bare.File(); err != nil {
		return err
	}
	if opening.Challenge, err = callOperator[string](ctx, p, h.To, HandoverChallenge, struct{}{}); err != nil {
		return err
	}
	opening.Signature = key.private.Sign(ChallengeMessage(homes, opening.Challenge))
	if h.Offer, err = callOperator[HandoverOffer](ctx, p, h.To, HandoverBegin, opening); err != nil {
		return err
	}
	if _, err := h.heir(profile); err != nil {
		return err
	}
	return handings.Put(ctx, p.vault().Scope(p.Scope), h)
}

func (h handing) heir(profile Profile) (heir, error) {
	key, keyErr := h.Offer.Agent.PublicKey()
	homes, urlErr := url.Parse(h.To)
	id, named := HomeIn(h.Offer.Ticket)
	if keyErr != nil || urlErr != nil || !named || !schcp.IsLine(h.Offer.Ticket) || !isOrigin(h.Offer.Calendar) {
		return heir{}, errors.New("that calendar service gave an answer that cannot be used")
	}
	return heir{key: key, url: homes, idPrefix: id + afterHomeID, otherCalendar: h.Offer.Calendar != profile.Calendar}, nil
}

// Phone is how a handover stands before the person's yes.
type Phone struct {
	// Link is for the phone to open.
	Link string
	// Code is set once a passkey has been made there.
	Code string
}

// Phone asks the operator. It returns the link even if that fails.
func (p *Person) Phone(ctx context.Context) (Phone, error) {
	h, err := p.handing(ctx)
	if err != nil {
		return Phone{}, err
	}
	phone := Phone{Link: h.To + PhonePath + url.PathEscape(h.Offer.Ticket)}
	state, err := callOperator[HandoverState](ctx, p, h.To, HandoverStatus, h.call())
	if err != nil || state.Passkey == nil {
		return phone, err
	}
	profile, err := p.Profile(ctx)
	phone.Code = MatchingCode(h.To, profile.Principal, *state.Passkey)
	return phone, err
}

// DropHandover forgets one that has not been approved.
func (p *Person) DropHandover(ctx context.Context) error {
	return p.Update(ctx, func(in document.Scope) error {
		if err := p.checkHere(ctx, in); err != nil {
			return err
		}
		return handings.Put(ctx, p.vault().Over(in), handing{})
	})
}
