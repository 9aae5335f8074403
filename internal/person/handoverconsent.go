package person

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ReviewHandover is for granting the passkey whose code the person has compared, and moving to its home.
func (p *Person) ReviewHandover(ctx context.Context, code string) (*Consent, error) {
	h, err := p.handing(ctx)
	if err != nil {
		return nil, err
	}
	state, err := callOperator[HandoverState](ctx, p, h.To, HandoverStatus, h.call())
	if err != nil {
		return nil, err
	}
	p.LogFailure(ctx, p.Sync(ctx))
	r, to, choices, err := p.toHandOver(ctx, h)
	if err != nil {
		return nil, err
	}
	if state.Passkey == nil || MatchingCode(h.To, r.Profile.Principal, *state.Passkey) != code {
		return nil, errors.New("the code has changed, so that may not be your phone's passkey; start again")
	}
	lines := []string{
		"The phone that shows " + code + " may sign for me, at " + to.url.Host + ".",
		"That service is given my details, contacts, bookings and history, and can read them. My key stays on this computer.",
		"Pencil there may look and hold for 30 days. This computer books no more, and its assistants lose their permissions.",
	}
	if to.otherCalendar {
		lines = append(lines, "I get a calendar there, "+h.Offer.Calendar+", and my contacts are asked to use it.")
	} else {
		lines = append(lines, "I keep my calendar, "+h.Offer.Calendar+", and that service manages it for me.")
	}
	for _, choice := range choices {
		if heading := goesOn[choice.Topic]; heading != "" {
			lines = append(lines, "", heading, choice.Text)
		}
	}
	action := &handOver{Ticket: h.Offer.Ticket, Passkey: *state.Passkey, Keep: idsOf(choices)}
	consent, err := p.consentTo(ctx, "Move to your phone", "Move", strings.Join(lines, "\n"), Action{HandOver: action})
	if err != nil {
		return nil, err
	}
	consent.Warnings = append(p.passkeyWarnings(ctx, r), "Requests that wait for you, waitlists, open links, connected calendars and your feed do not come along.")
	if to.otherCalendar && r.Profile.Calendar != "" {
		consent.Warnings = append(consent.Warnings, "That service cannot use "+r.Profile.Calendar+" just now. Your rules end. "+
			"Invitations that you accepted there stand, but Pencil can no longer call them off, or tell you if they change.")
	}
	return consent, nil
}

var goesOn = map[Topic]string{TopicLimit: "This limit goes on there:", TopicRule: "This rule goes on:", TopicMeeting: "This meeting goes on there:"}

func idsOf(choices []Choice) (ids []string) {
	for _, choice := range choices {
		ids = append(ids, choice.ID)
	}
	return ids
}

func (p *Person) toHandOver(ctx context.Context, h handing) (r *Records, to heir, choices []Choice, err error) {
	if r, err = p.Records(ctx); err != nil {
		return nil, to, nil, err
	}
	if to, err = h.heir(r.Profile); err != nil {
		return nil, to, nil, err
	}
	choices, err = p.choicesFor(ctx, r, false, to)
	return r, to, choices, err
}

// passkeyWarnings names the hosts of bookings to come that take no passkey's signature.
func (p *Person) passkeyWarnings(ctx context.Context, r *Records) (warnings []string) {
	var asked []string
	for _, b := range r.Bookings {
		if e := b.Entry(); b.Signed == nil || !e.Status.Live() || !e.End().After(p.Now()) || slices.Contains(asked, b.Host) {
			continue
		}
		asked = append(asked, b.Host)
		if host, err := p.Client.Discover(ctx, b.Host); err == nil && !host.Has(schcp.CapabilityDevices) {
			warnings = append(warnings, b.Host+" takes no passkey. To change or cancel your booking there, you will have to ask them yourself.")
		}
	}
	return warnings
}

type handOver struct {
	Ticket  string
	Passkey schcp.JWK
	// Keep has the id of every choice that there was.
	Keep []string
}

func (a *handOver) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	h, err := p.handing(ctx)
	if err != nil || h.Offer.Ticket != a.Ticket {
		return Result{}, cmp.Or(err, ErrStale)
	}
	if h.Signed, err = a.sign(ctx, p, h); err != nil {
		return Result{}, err
	}
	// This computer stops before anything is sent, so that there are never two agendas.
	err = p.Update(ctx, func(in document.Scope) error {
		if err := p.checkHere(ctx, in); err != nil {
			return err
		}
		return cmp.Or(handings.Put(ctx, p.vault().Over(in), h), departures.Put(ctx, in, MovedError{To: h.To, Unsure: true}))
	})
	if err != nil {
		return Result{}, err
	}
	result, err := p.SendHandover(ctx)
	if refusal, refused := errors.AsType[*schcp.Refusal](err); refused && refusal.Code.Status() < 500 && !errors.Is(err, ErrStorage) {
		h.Signed = nil
		undone := p.Update(ctx, func(in document.Scope) error {
			return cmp.Or(handings.Put(ctx, p.vault().Over(in), h), departures.Put(ctx, in, MovedError{}))
		})
		return Result{}, cmp.Or(undone, fmt.Errorf("nothing has moved: %s", ErrorWords(err)))
	}
	return result, err
}

func (a *handOver) sign(ctx context.Context, p *Person, h handing) (*Handover, error) {
	key, err := p.unlockedKey()
	if err != nil {
		return nil, err
	}
	r, to, choices, err := p.toHandOver(ctx, h)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(idsOf(choices), a.Keep) {
		return nil, errors.New("a limit, rule, meeting or contact changed while you were reading, so nothing has moved; look again")
	}
	k, err := p.signRekeying(ctx, key, Plan{Root: key.Public(), Records: r, Keep: a.Keep, NewCalendar: h.Offer.Calendar}, to)
	if err != nil {
		return nil, err
	}
	grant, err := p.prepareGrant(key.Public(), k.Serial, a.Passkey, to.url)
	if err != nil {
		return nil, err
	}
	if k.grant, err = grant.Attach(key.Public(), key.private.Sign([]byte(grant))); err != nil {
		return nil, err
	}
	signed := handoverOf(k)
	access, err := p.calendarAccess(ctx)
	if !to.otherCalendar {
		signed.CalendarToken = access.Token
	}
	return &signed, err
}
