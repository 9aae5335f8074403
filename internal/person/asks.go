package person

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Malformed is the refusal for what an agent sent in the wrong shape.
func Malformed(format string, args ...any) error {
	return schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, format, args...)
}

// Asker is the agent that asks for something.
type Asker struct {
	Key schcp.PublicKey
	// Stranger marks a key that is not paired.
	Stranger bool
	// Details, if set, are what a host is to be told in place of the person's own.
	Details schcp.Guest
	// OnPage says that the person has asked for it on a page, which now shows it to them.
	OnPage bool
	// HoldsAgainUntil is set by an agent that can hold the time again. The request may then outlast its hold.
	HoldsAgainUntil time.Time
}

// Ask checks what an agent asks for, and puts it before the person.
func (p *Person) Ask(ctx context.Context, from Asker, ask keyapi.Ask) (Request, error) {
	encoded, err := json.Marshal(ask)
	if err != nil || len(ask.Key) > schcp.MaxLine {
		return Request{}, Malformed("an ask's key has at most %d bytes, and its times and amounts are valid", schcp.MaxLine)
	}
	request := Request{Ask: ask, AgentKey: from.Key.JWK(), Details: from.Details, OnPage: from.OnPage, RequestSummary: RequestSummary{
		ID: p.NewID(), AskKey: ask.Key, AskHash: schcp.Hash(string(encoded)), Pairs: ask.Pair != nil,
		Agent: from.Key.Thumbprint(), Stranger: from.Stranger, Status: keyapi.Waiting, Expires: p.Now().Add(RequestLife),
	}}
	// A repeat is answered even if its offer has lapsed since.
	earlier, err := p.Requests(ctx, func(r RequestSummary) bool { return r.repeatedBy(request.RequestSummary) })
	if err != nil {
		return Request{}, err
	}
	if len(earlier) > 0 {
		return earlier[0], nil
	}
	consent, err := p.reviewAsk(ctx, request)
	if err != nil {
		return Request{}, err
	}
	request.describe(consent)
	switch {
	case !from.HoldsAgainUntil.IsZero():
		request.FirstTerms = consent.lines()
		request.holdUntil(p.lastMoment(consent), from.HoldsAgainUntil)
	case !consent.Lapses.IsZero() && (consent.Lapses.Before(request.Expires) || ask.Reconfirm != nil):
		request.Expires = consent.Lapses
	}
	return p.addRequest(ctx, request)
}

func (r *Request) describe(consent *Consent) {
	r.Title, r.Text, r.Slot, r.SharesDetails = consent.Title, consent.Text, consent.Slot, consent.Shares != nil
	r.Cancellation = consent.Cancellations()
}

// ReviewRequest is for approving a request. The ask is checked afresh, so nothing
// that was stored about it is shown or signed.
func (p *Person) ReviewRequest(ctx context.Context, id string) (*Consent, error) {
	request, err := p.Request(ctx, id)
	if err != nil {
		return nil, err
	}
	if request.Holding.Released {
		return nil, ErrLapsed
	}
	consent, err := p.reviewAsk(ctx, request)
	if err != nil {
		return nil, err
	}
	consent.Request, consent.AskHash, consent.AnswerBy = id, request.AskHash, request.Expires
	consent.HeldUntil, consent.Earlier = request.Holding.Until, request.earlierTerms(consent)
	return consent, nil
}

// reviewer checks one request.
type reviewer struct {
	*Person
	profile Profile
	request Request
	// to is the key that asked, and pairing how the person knows it.
	to      schcp.PublicKey
	pairing Pairing
}

func (p *Person) reviewAsk(ctx context.Context, request Request) (consent *Consent, err error) {
	r := reviewer{Person: p, request: request}
	if r.to, err = request.AgentKey.PublicKey(); err != nil {
		return nil, err
	}
	if r.profile, err = p.Profile(ctx); err != nil {
		return nil, err
	}
	if r.pairing, err = p.Pairing(ctx, r.to); err != nil {
		return nil, err
	}
	if consent, err = r.review(ctx, request.Ask); err != nil {
		return nil, err
	}
	// A mandate is for the key that asked, which need not be the agent that the person has in mind.
	if request.Ask.Pair == nil && !r.pairing.Own {
		consent.Warnings = append(consent.Warnings, "This is asked by "+r.pairing.Words()+", not by the one that you connected to Pencil.")
	}
	return consent, nil
}

func (r reviewer) review(ctx context.Context, ask keyapi.Ask) (*Consent, error) {
	given := []bool{
		ask.Pair != nil, ask.Offer != nil, ask.Limits != nil, ask.Meeting != nil,
		ask.Cancel != nil, ask.Reconfirm != nil, ask.Participate != nil, ask.Unsigned != nil, ask.Several != nil, ask.Links != nil,
	}
	switch {
	case len(slices.DeleteFunc(given, func(set bool) bool { return !set })) != 1:
		return nil, Malformed("an ask has exactly one of pair, offer, limits, meeting, cancel, reconfirm, participate, unsigned and several")
	case ask.Pair != nil:
		return r.pair(ctx, *ask.Pair)
	case ask.Offer != nil:
		return r.offer(ctx, *ask.Offer)
	case ask.Limits != nil:
		return r.limits(ctx, ask.Limits.Constraints)
	case ask.Meeting != nil:
		return r.meeting(ctx, *ask.Meeting)
	case ask.Cancel != nil:
		return r.cancel(ctx, *ask.Cancel)
	case ask.Reconfirm != nil:
		return r.reconfirm(ctx, *ask.Reconfirm)
	case ask.Participate != nil:
		return r.participate(ctx, *ask.Participate)
	case ask.Links != nil:
		return r.links(ctx, *ask.Links)
	case ask.Several != nil:
		return r.several(ctx, ask.Several)
	default:
		return r.overUSP(ctx, *ask.Unsigned)
	}
}

// details are what a host would be told.
func (r reviewer) details() *schcp.Guest { return new(cmp.Or(r.request.Details, r.profile.Details)) }

func (r reviewer) pair(ctx context.Context, pair keyapi.Pair) (*Consent, error) {
	if !schcp.IsLine(pair.Name) {
		return nil, Malformed("an agent's name is one line of at most %d characters", schcp.MaxLine)
	}
	consent, err := r.ReviewStanding(ctx, r.to)
	if err != nil {
		return nil, err
	}
	consent.Title, consent.Action = "Let "+r.pairing.Words()+" go on looking and holding", Action{NameAgent: &nameAgent{pair.Name}}
	if !r.pairing.Own && !r.pairing.Paired() {
		consent.Title, consent.Unchecked = "Let a new assistant in", []string{"Its name: " + pair.Name}
		consent.Warnings = []string{"A program on this computer asks for this. It could then read your details, your contacts and when you are busy. Approve only if you have just asked it to."}
	}
	return consent, nil
}

// limits is for letting an agent book unasked, until the window ends. Several
// hosts share the number of bookings if they can all reach the key app; otherwise
// it is counted at each, and the text says so.
func (r reviewer) limits(ctx context.Context, limits schcp.Constraints) (*Consent, error) {
	switch {
	case len(limits.Hosts) == 0 || limits.Window == nil || limits.MaxBookings < 1:
		return nil, errors.New("limits must name the hosts, a window of time and the most bookings")
	case slices.Contains(limits.Actions, schcp.ActionMeet):
		return nil, errors.New("a meeting is approved by its own contract, not in advance")
	}
	counter := r.URL
	var origins, ids []string
	for _, address := range limits.Hosts {
		origin, id, err := agent.Origin(address)
		if err != nil {
			return nil, err
		}
		origins, ids = append(origins, origin), append(ids, id)
		if !isLoopback(origin) {
			counter = r.PublicURL
		}
	}
	limits.Actions = distinctSorted(append([]schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook}, limits.Actions...))
	limits.Hosts = distinctSorted(ids)
	limits.SharedLimit = len(limits.Hosts) > 1 && counter != nil
	claims := agent.Within(r.to, limits, r.Now(), limits.Window.To)
	claims.ID = r.NewID()
	if limits.SharedLimit {
		claims.Status = counter.String() + LimitsPath + claims.ID
	}
	consent, err := r.reviewOpenMandate(ctx, KindLimits, r.to, claims)
	if err != nil {
		return nil, err
	}
	consent.Title, consent.Shares, consent.Hosts = "Let your assistant book within limits", r.details(), distinctSorted(origins)
	consent.Warnings = []string{"You will not see these offers before they are booked, nor how long each business keeps its records."}
	if limits.SharedLimit && !r.AtHome() {
		consent.Warnings = append(consent.Warnings, "This computer keeps the count, so a booking can be made only while the key app runs.")
	}
	return consent, nil
}

func distinctSorted[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// ByYourClock begins a line that tells a time again, as the person reads it.
const ByYourClock = "By your clock"

// ownTime tells a slot again by the person's clock, if that reads differently.
func (r reviewer) ownTime(slot schcp.Slot, shownIn string) []string {
	there, err := time.LoadLocation(shownIn)
	if err != nil || r.profile.Timezone == "" || slot.Start.In(there).Format(time.DateTime) == slot.Start.In(r.profile.Zone()).Format(time.DateTime) {
		return nil
	}
	return []string{ByYourClock + ", that is " + slot.Words(r.profile.Timezone) + "."}
}

// addedWords lists the notes and people that an agent will add to a booking.
func addedWords(notes string, participants ...schcp.ParticipantRequest) ([]string, error) {
	const mostParticipants = 50
	if notes != "" && !schcp.IsText(notes) || len(participants) > mostParticipants ||
		slices.ContainsFunc(participants, func(p schcp.ParticipantRequest) bool { return !schcp.IsLine(p.Name) }) {
		return nil, Malformed("notes are plain text of at most %d characters, and up to %d participants each have a name of one line", schcp.MaxText, mostParticipants)
	}
	var lines []string
	if notes != "" {
		lines = append(lines, "Note: "+notes)
	}
	for _, participant := range participants {
		label := "Also coming: "
		if participant.Required {
			label = "Not final without the yes of: "
		}
		lines = append(lines, label+participant.Name)
	}
	return lines, nil
}
