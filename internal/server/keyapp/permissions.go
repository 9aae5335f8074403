package keyapp

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) permissions() error {
	permissions, err := v.owner.Permissions(v.Ctx)
	if err != nil {
		return err
	}
	var rules rulesView
	if desk, err := v.owner.Desk(v.Ctx); err == nil {
		ctx, cancel := context.WithTimeout(v.Ctx, 5*time.Second)
		defer cancel()
		calendar, err := desk.Host(ctx)
		rules.services = calendar.Services
		if err == nil {
			rules.unlisted, err = v.owner.UnlistedRules(ctx)
		}
		rules.problem = v.calendarProblem(err)
	} else if !errors.Is(err, person.ErrNoCalendar) {
		return err
	}
	return v.Render("What you have allowed", permissionsPage(v, permissions, rules))
}

// rulesView is what only the calendar knows.
type rulesView struct {
	services []schcp.Named
	unlisted []person.CalendarRule
	problem  string
}

func (v *visit) addRule() (*person.Consent, error) {
	days, _ := strconv.Atoi(v.Line("days")) // A rule of no length is refused.
	rule := person.Rule{Label: v.Line("label"), Services: v.Form["service"], Organizers: v.Form["organizer"], For: time.Duration(days) * 24 * time.Hour}
	for _, day := range v.Form["weekday"] {
		rule.Weekdays = append(rule.Weekdays, schcp.Weekday(day))
	}
	return v.owner.ReviewRule(v.Ctx, rule)
}

func (v *visit) withdraw() (*person.Consent, error) {
	if v.Form.Has("hash") {
		return v.owner.ReviewRemoveRule(v.Ctx, v.Line("hash"))
	}
	return v.owner.ReviewWithdrawal(v.Ctx, v.Line("id"))
}

func (v *visit) unpair() (*person.Consent, error) {
	return v.owner.ReviewUnpairing(v.Ctx, v.Line("agent"))
}

func (v *visit) pairOwnAgent() error {
	request, err := v.owner.AskToPair(v.Ctx, v.owner.AgentKey.Public())
	if err != nil {
		return err
	}
	return v.Redirect(person.RequestsPath + request.ID)
}

// signed is an entry of the history.
type signed struct {
	person.Signature
	receipts []person.Booking
}

const historyPageSize = 30

func (v *visit) history() error {
	history, err := v.owner.History(v.Ctx)
	if err != nil {
		return err
	}
	from, _ := strconv.Atoi(v.Query.Get("from")) // Anything else starts at the newest.
	from = min(max(from, 0), len(history))
	to := min(from+historyPageSize, len(history))
	var ids []string
	for _, signature := range history[from:to] {
		ids = append(ids, signature.ID)
	}
	bookings, err := v.owner.Receipts(v.Ctx, ids...)
	if err != nil {
		return err
	}
	receipts := map[string][]person.Booking{}
	for _, b := range bookings {
		receipts[b.Signed.Consent.Mandate] = append(receipts[b.Signed.Consent.Mandate], b)
	}
	var entries []signed
	for _, signature := range history[from:to] {
		entries = append(entries, signed{signature, receipts[signature.ID]})
	}
	if to == len(history) {
		to = 0
	}
	return v.Render("History", historyPage(v, entries, to))
}

var kindWords = map[person.Kind]string{
	person.KindStanding: "An agent's mandate", person.KindLimits: "Limits", person.KindOffer: "An offer",
	person.KindCancel: "A cancellation", person.KindReconfirm: "A reconfirmation", person.KindParticipate: "An answer as a participant",
	person.KindMeeting: "A meeting", person.KindAcceptance: "A yes on your calendar", person.KindRule: "A rule",
	person.KindUSP: "An approval without receipt",
}

func (v *visit) evidence() error {
	bundle, err := v.owner.Evidence(v.Ctx, v.R.PathValue("id"), v.R.PathValue("booking"))
	if err != nil {
		return err
	}
	file, err := json.Marshal(bundle, jsontext.Multiline(true))
	if err != nil {
		return err
	}
	return v.Download("pencil-receipt.json", "application/json", file)
}
