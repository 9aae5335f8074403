package person

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// uspSteps has the verb of each step's title, and the opening of its text.
var uspSteps = map[keyapi.Step]struct{ verb, opening string }{
	keyapi.StepBook:   {"Book", "I book"},
	keyapi.StepMove:   {"Change", "I move my booking of"},
	keyapi.StepCancel: {"Cancel", "I cancel my booking of"},
}

// overUSP is for a step at a business that speaks only USP, and so checks no
// signature. The names, price and fees are read from the business. The time is the
// agent's word, since nothing that the business says of it is signed.
func (r reviewer) overUSP(ctx context.Context, ask keyapi.Unsigned) (*Consent, error) {
	step, known := uspSteps[ask.Step]
	if !known || ask.Slot.Start.IsZero() || ask.PartySize < 0 {
		return nil, Malformed("an unsigned ask needs a slot, and the step book, move or cancel")
	}
	added, err := addedWords(ask.Notes)
	if err != nil {
		return nil, err
	}
	_, hostID, err := agent.Origin(ask.Host)
	if err != nil {
		return nil, err
	}
	server, err := r.USPClient().Discover(ctx, ask.Host)
	if err != nil {
		return nil, err
	}
	service, err := server.Service(ctx, ask.Service)
	if err != nil {
		return nil, err
	}
	business := cmp.Or(server.Profile.USP.Business, &usp.Business{Name: "a business", Timezone: r.profile.Timezone})
	lines := slices.Concat(
		[]string{fmt.Sprintf("%s %s at %s (%s).", step.opening, uspSubject(service, ask.Resource), quoted(business.Name), hostID)},
		askedTerms(ask, business.Timezone),
	)
	money := moneyWords(cmp.Or(service.Pricing.Currency, business.Currency))
	if ask.Step != keyapi.StepCancel {
		lines = append(lines, priceTerms(service, money)...)
	}
	lines = append(lines, feeTerms(service.Policies, money)...)
	if ask.NeedsApproval || service.Policies.ConfirmationMode == "manual" {
		lines = append(lines, "It is not final until the business says yes.")
	}
	lines = append(lines, "This business signs no offer or receipt, and does not say how long it keeps my details.")

	consent := r.profile.newConsent(KindUSP, step.verb+" "+quoted(service.Name), strings.Join(lines, "\n"))
	consent.Slot, consent.Brief = ask.Slot, uspSubject(service, ask.Resource)
	intake, err := intakeWords(ask.Intake, uspclient.Questions(service))
	if err != nil {
		return nil, err
	}
	if ask.For != "" {
		consent.nameWhomFor(ask.For)
		consent.Brief += " for " + ask.For
	}
	if ask.Step == keyapi.StepBook {
		added = append(intake, added...)
	}
	if consent.Cancellation, err = r.cancellationOverUSP(ctx, ask, service, business); err != nil {
		return nil, err
	}
	consent.Agent, consent.Unchecked = r.to.Thumbprint(), added
	if ask.Total != nil {
		consent.Unchecked = append(added, QuotedPrice+ask.Total.String()+".")
	}
	if ask.Step == keyapi.StepBook {
		consent.Shares = r.details()
	}
	noProof := "You will have no proof of these terms. The price and fees were read from the business just now."
	if !r.pairing.Own {
		noProof += " The time is that assistant's word."
	}
	consent.Warnings = append(r.ownTime(ask.Slot, business.Timezone), noProof)
	moving := func(e Entry) bool {
		url := uspclient.Address(ask.Host)
		return e.Host == url && ask.From != nil && e.Slot.Equal(*ask.From) || e.Alongside(url, ask.For)
	}
	if ask.Step != keyapi.StepCancel {
		if err := r.warnOfClashes(ctx, consent, ask.Slot, moving); err != nil {
			return nil, err
		}
	}
	return r.lapsing(consent, cmp.Or(ask.Expires, r.Now().Add(RequestLife)))
}

// QuotedPrice begins the one line of a consent's Unchecked that is Pencil's own.
const QuotedPrice = "The price quoted for this time: "

// CancellationOverUSP has only the business's own words. Its fees are in the consent text.
func CancellationOverUSP(service usp.Service) schcp.CancellationTerms {
	return schcp.CancellationTerms{Notice: uspclient.CancellationTerms(service).Notice, Terms: typing.Clip(service.Policies.Cancellation.Terms, schcp.MaxText)}
}

// cancellationOverUSP goes by the terms under which the booking was made, if those are kept.
func (r reviewer) cancellationOverUSP(ctx context.Context, ask keyapi.Unsigned, service usp.Service, business *usp.Business) ([]Cancellation, error) {
	url, terms, excused := uspclient.Address(ask.Host), CancellationOverUSP(service), false
	entries, err := r.Entries(ctx)
	for _, e := range entries {
		if ask.Step != keyapi.StepBook && e.Host == url && e.Status.Live() && e.Slot.Equal(*cmp.Or(ask.From, &ask.Slot)) && SameName(e.For, ask.For) {
			terms, excused = cmp.Or(e.Cancellation, terms), e.Status == schcp.StatusPendingHost
		}
	}
	shown := CancellationAt(url, schcp.OfferClaims{Host: schcp.OfferHost{Name: line(business.Name), Timezone: business.Timezone}, Slot: ask.Slot}, terms)
	if ask.Step == keyapi.StepCancel {
		markCancelling(shown, excused)
	}
	return shown, err
}

// USPClient calls USP businesses and registries, as Client calls hosts. It has no key.
func (p *Person) USPClient() uspclient.Client {
	return uspclient.Client{Now: p.Client.Now, Attempts: p.Client.Attempts, PublicOnly: p.Client.PublicOnly, HTTP: p.Client.HTTP}
}

// line keeps a business's text from adding lines of its own to the terms.
func line(text string) string { return typing.Clip(text, schcp.MaxLine) }

func quoted(text string) string { return schcp.Quoted(line(text)) }

func uspSubject(service usp.Service, resource string) string {
	for _, need := range service.Resources {
		if i := slices.IndexFunc(need.Options, func(o usp.ResourceOption) bool { return o.ID == resource }); i >= 0 {
			return quoted(service.Name) + " with " + quoted(need.Options[i].Name)
		}
	}
	return quoted(service.Name)
}

func askedTerms(ask keyapi.Unsigned, zone string) []string {
	slotWords := func(slot schcp.Slot) string {
		slot.OpenEnd = slot.End.IsZero()
		return slot.Words(zone)
	}
	when := slotWords(ask.Slot)
	if ask.From != nil {
		when += ", instead of " + slotWords(*ask.From)
	}
	lines := []string{"When: " + when + "."}
	if ask.Place != nil {
		lines = append(lines, "Where: "+quoted(ask.Place.String())+".")
	}
	if ask.PartySize > 1 {
		lines = append(lines, fmt.Sprintf("For %d people.", ask.PartySize))
	}
	return lines
}

func moneyWords(currency string) func(minor int64) string {
	if len(currency) > len("CAD") {
		currency = quoted(currency)
	}
	return func(minor int64) string { return schcp.Money{Minor: minor, Currency: line(currency)}.String() }
}

func priceTerms(service usp.Service, money func(int64) string) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	pricing, policies := service.Pricing, service.Policies
	switch {
	case pricing.Model == "free":
		add("Price: free.")
	case pricing.Range != nil && (pricing.Model == "variable" || pricing.Amount == 0):
		add("Price: from %s to %s.", money(pricing.Range.Min), money(pricing.Range.Max))
	case pricing.Amount == 0:
		add("Price: not stated.")
	default:
		add("Price: %s%s.", money(pricing.Amount), map[string]string{"hourly": " an hour", "per_person": " for each person", "variable": ", which may vary"}[pricing.Model])
	}
	if deposit := pricing.Deposit; deposit != nil {
		amount := money(int64(deposit.Value))
		if deposit.Type == "percentage" {
			amount = fmt.Sprintf("%g%% of the price", deposit.Value)
		}
		add("Deposit: %s, %s.", amount, map[bool]string{true: "refundable", false: "not refundable"}[deposit.Refundable])
	}
	if policies.PaymentTiming == usp.PayAtBooking || policies.PaymentTiming == usp.PayDeposit {
		add("It is not final until I pay on the business's own page. My assistant never pays.")
	}
	return lines
}

func feeTerms(policies usp.Policies, money func(int64) string) (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	fee := func(label string, allowed bool, amount int64, freeUntil string) {
		switch {
		case !allowed:
			add("%s: not allowed.", label)
		case amount > 0 && freeUntil != "":
			add("%s: a fee of %s, if less than %s before the start.", label, money(amount), durationWords(freeUntil))
		case amount > 0:
			add("%s: a fee of %s.", label, money(amount))
		}
	}
	fee("Cancelling", policies.Cancellation.Allowed, policies.Cancellation.LateFee, policies.Cancellation.FreeUntil)
	if cutoff := policies.Cancellation.NotAfter; cutoff != "" {
		add("It cannot be cancelled less than %s before the start.", durationWords(cutoff))
	}
	fee("Moving", policies.Rescheduling.Allowed, policies.Rescheduling.Fee, policies.Rescheduling.FreeUntil)
	if missed := policies.NoShow; missed != nil && missed.Fee > 0 {
		add("Not coming: a fee of %s.", money(missed.Fee))
	} else if missed != nil && missed.FeePercentage > 0 {
		add("Not coming: a fee of %d%% of the price.", missed.FeePercentage)
	}
	return lines
}

func durationWords(iso string) string {
	if d, err := schcp.ParseDuration(iso); err == nil {
		return d.Words()
	}
	return quoted(iso)
}
