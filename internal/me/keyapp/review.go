package keyapp

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/schcp"
)

// reviewed is an ask that the store found sound, with what is shown around its text.
type reviewed struct {
	consent             *keystore.Consent
	title               string
	warnings, unchecked []string
	sharesDetails       bool
	// deliver is set where the key app uses the signature itself, and the agent gets none.
	deliver func(context.Context, keystore.Signature) error
}

// reviewer checks one agent's asks.
type reviewer struct {
	*App
	person keystore.Person
	agent  schcp.PublicKey
}

func (a *App) review(ctx context.Context, person keystore.Person, from schcp.PublicKey, ask keyapi.Ask) (reviewed, error) {
	r := reviewer{a, person, from}
	var checks []func() (reviewed, error)
	when := func(set bool, check func() (reviewed, error)) {
		if set {
			checks = append(checks, check)
		}
	}
	when(ask.Pair != nil, func() (reviewed, error) { return r.pair(*ask.Pair) })
	when(ask.Offer != nil, func() (reviewed, error) { return r.offer(ctx, *ask.Offer) })
	when(ask.Limits != nil, func() (reviewed, error) { return r.limits(ask.Limits.Constraints) })
	when(ask.Meeting != nil, func() (reviewed, error) { return r.meeting(ctx, *ask.Meeting) })
	when(ask.Cancel != nil, func() (reviewed, error) { return r.onBooking(ctx, "Cancel ", *ask.Cancel, a.Store.ReviewCancel) })
	when(ask.Reconfirm != nil, func() (reviewed, error) {
		return r.onBooking(ctx, "Reconfirm ", *ask.Reconfirm, a.Store.ReviewReconfirm)
	})
	when(ask.Participate != nil, func() (reviewed, error) { return r.participate(ctx, *ask.Participate) })
	when(ask.Unsigned != nil, func() (reviewed, error) { return r.unsigned(ctx, *ask.Unsigned) })
	if len(checks) != 1 {
		return reviewed{}, malformed("an ask has exactly one of pair, offer, limits, meeting, cancel, reconfirm, participate and unsigned")
	}
	return checks[0]()
}

func (r reviewer) pair(pair keyapi.Pair) (reviewed, error) {
	if !schcp.IsLine(pair.Name) {
		return reviewed{}, malformed("an agent's name is one line of at most %d characters", schcp.MaxLine)
	}
	known, err := r.pairing(r.agent)
	if err != nil {
		return reviewed{}, err
	}
	checked := reviewed{title: "Let " + known.Words() + " go on looking and holding"}
	if !known.Own && !known.Paired() {
		checked.title, checked.unchecked = "Pair a new agent", []string{"Its name: " + pair.Name}
		checked.warnings = []string{"A program on this computer asks for this. It could then read your details, your contacts and when you are busy. Approve only if you have just asked it to."}
	}
	checked.consent, err = r.Store.ReviewStanding(r.agent)
	return checked, err
}

// The offer's claims are used only once the store has verified that very offer.
func (r reviewer) offer(ctx context.Context, ask keyapi.Offer) (checked reviewed, err error) {
	if checked.unchecked, err = alongside(ask.Notes, ask.Participants...); err != nil {
		return checked, err
	}
	if checked.consent, err = r.Store.ReviewOffer(ctx, r.agent, keystore.Proof{Offer: ask.JWS}); err != nil {
		return checked, err
	}
	offer, err := schcp.UnverifiedOffer(ask.JWS)
	checked.title, checked.sharesDetails, checked.warnings = "Book "+offer.Service.Name, true, r.ownTime(offer.Slot, offer.Host.Timezone)
	if offer.Change != nil {
		checked.title, checked.sharesDetails = "Change "+offer.Service.Name, false
	}
	if owner := offer.Host.Owner; owner != "" && owner != r.person.Principal && r.person.Names()[owner] == "" {
		checked.warnings = append(checked.warnings, "This calendar belongs to "+r.person.Names().Name(owner, offer.Host.Name)+".")
	}
	return checked, err
}

// ownTime tells a slot again by the person's clock, if that reads differently.
func (r reviewer) ownTime(slot schcp.Slot, shownIn string) []string {
	there, err := time.LoadLocation(shownIn)
	if err != nil || r.person.Timezone == "" || slot.Start.In(there).Format(time.DateTime) == slot.Start.In(r.Zone()).Format(time.DateTime) {
		return nil
	}
	return []string{"By your clock, that is " + slot.Words(r.person.Timezone) + "."}
}

// alongside words the notes and people that an agent will add to a booking.
func alongside(notes string, participants ...schcp.ParticipantRequest) (lines []string, err error) {
	const mostParticipants = 50
	if notes != "" {
		lines = append(lines, "Note: "+notes)
	}
	for _, participant := range participants {
		lines = append(lines, "Also coming: "+participant.Name)
	}
	if notes != "" && !schcp.IsText(notes) || len(participants) > mostParticipants ||
		slices.ContainsFunc(participants, func(p schcp.ParticipantRequest) bool { return !schcp.IsLine(p.Name) }) {
		return nil, malformed("notes are plain text of at most %d characters, and up to %d participants each have a name of one line", schcp.MaxText, mostParticipants)
	}
	return lines, nil
}

func (r reviewer) limits(limits schcp.Constraints) (checked reviewed, err error) {
	actions := append([]schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook}, limits.Actions...)
	limits.Actions, limits.Hosts = slices.Compact(slices.Sorted(slices.Values(actions))), slices.Clone(limits.Hosts)
	status := r.URL.String()
	for i, address := range limits.Hosts {
		var origin string
		if origin, limits.Hosts[i], err = agent.Origin(address); err != nil {
			return checked, err
		}
		if outbound.ReachOf(origin) != outbound.Local {
			status = ""
		}
	}
	if status == "" && r.PublicURL != nil {
		status = r.PublicURL.String()
	}
	checked = reviewed{title: "Let your agent book within limits", sharesDetails: true, warnings: []string{
		"You will not see these offers before they are booked, nor how long each host keeps its records.",
	}}
	if len(limits.Hosts) > 1 && status != "" {
		checked.warnings = append(checked.warnings, "This computer keeps the count, so a booking can be made only while the key app runs.")
	}
	checked.consent, err = r.Store.ReviewLimits(r.agent, limits, status)
	return checked, err
}

func (r reviewer) meeting(ctx context.Context, draft agent.Draft) (checked reviewed, err error) {
	checked = reviewed{title: "Propose a meeting", sharesDetails: true, warnings: strangers(draft.Contract, r.person)}
	if draft.Contract.Revision > 1 {
		checked.title, checked.sharesDetails = "Change a meeting", false
	}
	checked.consent, err = r.Store.ReviewMeeting(ctx, r.agent, draft)
	return checked, err
}

func strangers(contract schcp.MeetingClaims, person keystore.Person) []string {
	names := person.Names()
	if slices.ContainsFunc(contract.Members, func(m schcp.MeetingMember) bool {
		return !m.Business && m.Principal != person.Principal && names[m.Principal] == ""
	}) {
		return []string{"Not everyone here is among your contacts. A name in quotation marks is only what someone else calls them."}
	}
	return nil
}

func proofOf(proof keyapi.Proof) keystore.Proof {
	return keystore.Proof{Offer: proof.Offer, Receipt: proof.Receipt, Contract: proof.Contract}
}

// keep checks a receipt, and returns the latest that is known of its booking.
func (a *App) keep(ctx context.Context, proof keyapi.Proof) (keystore.Record, error) {
	record, err := a.Store.Booking(ctx, proofOf(proof))
	if err == nil {
		err = a.Store.UseHost(record.URL)
	}
	if err != nil {
		return record, err
	}
	return a.Store.Keep(record.URL, record.Booking)
}

// reread asks the host how a booking stands, if the folder's own agent may.
func (a *App) reread(ctx context.Context, kept keystore.Record) (keystore.Record, error) {
	own, err := a.Store.Agent()
	if err != nil || own.Mandate == "" {
		return kept, err
	}
	host, err := own.Discover(ctx, kept.URL)
	if err != nil {
		return kept, err
	}
	b, err := host.Booking(ctx, kept.Booking.ID)
	if err != nil {
		return kept, err
	}
	return a.Store.KeepRead(kept.URL, b)
}

type bookingReview func(context.Context, schcp.PublicKey, keystore.Proof) (*keystore.Consent, error)

func (r reviewer) onBooking(ctx context.Context, verb string, proof keyapi.Proof, review bookingReview) (checked reviewed, err error) {
	latest, err := r.keep(ctx, proof)
	if err == nil {
		latest, err = r.reread(ctx, latest)
	}
	switch {
	case err != nil:
		return checked, err
	case latest.Current().Offer.JWS != proof.Offer:
		// A mandate closed on a booking's former offer still covers it, but would be shown with the old time.
		return checked, schcp.Refuse(schcp.CodeConflict, schcp.ReasonReceiptInvalid, "the booking has changed since this receipt; read it again")
	case !latest.Current().Status.Live():
		return checked, schcp.Refuse(schcp.CodeConflict, schcp.ReasonInvalidState, "the booking is %s", latest.Current().Status)
	}
	checked.title, checked.warnings = verb+latest.Current().Service.Name, r.ownTime(latest.Current().Slot, latest.Current().Offer.Terms.Host.Timezone)
	checked.consent, err = review(ctx, r.agent, proofOf(proof))
	return checked, err
}

func (r reviewer) participate(ctx context.Context, ask keyapi.Participate) (checked reviewed, err error) {
	if checked.unchecked, err = alongside(strings.TrimSpace(ask.Message)); err != nil {
		return checked, err
	}
	offer, err := schcp.UnverifiedOffer(ask.Offer)
	if err != nil {
		return checked, err
	}
	checked.warnings = r.ownTime(offer.Slot, offer.Host.Timezone)
	if ask.Accept {
		checked.title = "Come to " + offer.Service.Name
		checked.consent, err = r.Store.ReviewParticipation(ctx, r.agent, keystore.Proof{Offer: ask.Offer})
		return checked, err
	}
	messenger := r.Store.Client
	messenger.Key = schcp.NewKey()
	checked.title = "Say no to " + offer.Service.Name
	checked.deliver = func(ctx context.Context, signature keystore.Signature) error {
		host, err := messenger.Discover(ctx, offer.Host.ID)
		if err == nil {
			_, err = host.Under(signature.Mandate).AnswerAsParticipant(ctx, ask.BookingID, ask.ParticipantAnswer)
		}
		return err
	}
	checked.consent, err = r.Store.ReviewAbsence(ctx, messenger.Key.Public(), keystore.Proof{Offer: ask.Offer})
	return checked, err
}
