package keyapp

import (
	"errors"
	"net/url"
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
		calendar, err := desk.Host(v.Ctx)
		for _, service := range calendar.Services {
			rules.services = append(rules.services, service.Named)
		}
		if err == nil {
			rules.unlisted, err = v.owner.UnlistedRules(v.Ctx)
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

const historyPageSize = 30

func (v *visit) history() error {
	from, _ := strconv.Atoi(v.Query.Get("from")) // Anything else starts at the newest.
	var calendarErr error
	if from <= 0 {
		from, calendarErr = 0, v.owner.Sync(v.Ctx)
	}
	yeses, more, err := v.owner.Yeses(v.Ctx, from, historyPageSize)
	if err != nil {
		return err
	}
	next := 0
	if more {
		next = from + historyPageSize
	}
	return v.Render("History", historyPage(v, yeses, next, v.calendarProblem(calendarErr)))
}

var kindWords = map[person.Kind]string{
	person.KindStanding: "An assistant's permission", person.KindLimits: "Limits", person.KindOffer: "A booking or a change",
	person.KindCancel: "A cancellation", person.KindReconfirm: "A reconfirmation", person.KindParticipate: "An answer as a participant",
	person.KindMeeting: "A meeting", person.KindAcceptance: "A yes on your calendar", person.KindRule: "A rule",
	person.KindUSP: "A yes at a business that gives no receipt",
}

// receiptRow is a booking as a list of receipts shows it.
type receiptRow struct {
	title  string
	slot   schcp.Slot
	status schcp.Status
}

func receiptRowOf(b person.Booking) receiptRow {
	if b.Signed != nil && b.Signed.Meeting != nil {
		return receiptRow{schcp.Quoted(b.Entry().Title) + ", on the calendar of " + schcp.Quoted(b.Signed.Offer.Terms.Host.Name), b.Signed.Slot, b.Signed.Status}
	}
	if b.Signed != nil {
		return receiptRow{schcp.Quoted(b.Signed.Service.Name) + " at " + schcp.Quoted(b.Signed.Offer.Terms.Host.Name), b.Signed.Slot, b.Signed.Status}
	}
	invitation := b.Invitation
	what := invitation.Service.Name
	if invitation.Meeting != nil {
		what = schcp.Quoted(invitation.Meeting.Title)
	}
	return receiptRow{what + ", asked by " + invitation.From, invitation.Slot, invitation.Status}
}

// receiptURL downloads a booking's evidence.
func receiptURL(host, id string) string {
	return "/history/" + url.PathEscape(host) + "/" + url.PathEscape(id)
}

func (v *visit) evidence() error {
	bundle, err := v.owner.EvidenceOf(v.Ctx, v.R.PathValue("host"), v.R.PathValue("booking"))
	if err != nil {
		return err
	}
	file, err := json.Marshal(bundle, jsontext.Multiline(true))
	if err != nil {
		return err
	}
	return v.Download("pencil-receipt.json", "application/json", file)
}
