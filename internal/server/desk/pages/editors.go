package pages

import (
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func aboutEditor(_ *visit, f *host.File) (*fileForm, error) {
	return &fileForm{title: "About you", groups: []group{{about: "Guests and their assistants see all of this.", fields: []field{
		{name: "name", label: "Name", required: true, value: &f.Name},
		{name: "timezone", label: "Time zone", hint: "Your hours are in it.", example: "America/Toronto", value: &f.Timezone},
		{name: "description", label: "Description", kind: "lines", value: &f.Description},
		{name: "address", label: "Address", kind: "lines", value: &f.Address},
		{name: "email", label: "E-mail", kind: "email", hint: "Also told of every booking, when mail is on.", value: &f.Email},
		{name: "phone", label: "Phone", kind: "tel", value: &f.Phone},
		{name: "currency", label: "Currency", hint: "Such as USD, EUR or CAD.", value: &f.Currency},
	}}}}, nil
}

const returningHint = "On your booking page, guests show that they have been here by a link in their e-mail, so mail must be on."

func policiesEditor(v *visit, f *host.File) (*fileForm, error) {
	p, l := &f.Policies, &f.Limits
	inForce, limits := v.Host.Policies, v.Host.Limits
	length := func(key, label, hint string, value *string, now time.Duration) field {
		return field{name: "policies." + key, label: label, hint: hint, value: value, example: timeline.FormatDuration(now)}
	}
	limit := func(key, label string, value *host.Bare, now int) field {
		return field{name: "limits." + key, label: label, value: asString(value), example: strconv.Itoa(now)}
	}
	// The same length, as people write it.
	p.Retention = strings.ToLower(strings.TrimPrefix(inForce.Retention, "P"))
	terms := []field{
		{name: "policies.closed_mandate", label: "An assistant may book", value: &p.ClosedMandate, hint: "What its person must have signed. “Only on a signed offer” takes every service off your booking page.",
			options: web.OptionList("", "Within signed limits", "always", "Only on a signed offer")},
		{name: "policies.eligibility", label: "New guests", value: &p.Eligibility, hint: returningHint,
			options: web.OptionList("", "May book", "returning", "Must first have been here")},
		{name: "policies.waitlist", label: "Waitlist", value: asString(&p.Waitlist), options: web.OptionList("", "On", "false", "Off")},
		{name: "policies.retention", label: "Keep a guest's details for", value: &p.Retention,
			hint: "Such as 30d or 52w, from the booking's end. Guests see this before they agree."},
	}
	if v.Host.Kind == host.Business {
		terms = append([]field{
			{name: "policies.confirmation", label: "A booking is confirmed", value: &p.Confirmation,
				options: web.OptionList("", "At once", "host_approval", "When I approve it")},
			{name: "policies.access", label: "Who may see and book", value: &p.Access, hint: "“Only contacts” closes your booking page.",
				options: web.OptionList("", "Anyone", "contacts", "Only contacts, listed in the host file")},
		}, terms...)
	}
	return &fileForm{title: "Policies", cautions: v.cautions("", caution.OffThePage), groups: []group{
		{about: "A change applies to new bookings. Those that you have keep their terms.", fields: terms},
		cancellationGroup(v, &p.Cancellation),
		{title: "Timing", fields: []field{
			length("approval_timeout", "Time that you have to answer", "", &p.ApprovalTimeout, inForce.ApprovalTimeout),
			length("hold", "A time is held for", "While a guest decides.", &p.Hold, inForce.Hold),
			length("waitlist_hold", "A waitlist offer is held for", "", &p.WaitlistHold, inForce.WaitlistHold),
			{name: "policies.reminder", label: "Remind guests ahead by", hint: "Several are fine, like 48h, 2h. Or: never.", value: &p.Reminder, example: "1d"},
			{name: "policies.reconfirm", label: "Guests must reconfirm ahead by", hint: "Or their booking is released.", example: "never", value: &p.Reconfirm.Deadline},
		}},
		{title: "Limits", about: "These keep a script from filling your calendar. A guest is new until they have kept an appointment. Past the last four, a booking waits for your yes, or for a link in its guest's e-mail.", fields: []field{
			limit("holds_per_guest", "Holds for each guest", &l.HoldsPerGuest, limits.HoldsPerGuest),
			limit("bookings_per_guest", "Bookings to come, for each guest", &l.BookingsPerGuest, limits.BookingsPerGuest),
			limit("max_active_unproven", "Holds for all new guests together", &l.MaxActiveUnproven, limits.MaxActiveUnproven),
			limit("unproven_bookings_per_hour", "Bookings by new guests in an hour", &l.UnprovenBookingsPerHour, limits.UnprovenBookingsPerHour),
			limit("bookings_per_address", "Bookings to come from one network address", &l.BookingsPerAddress, limits.BookingsPerAddress),
			limit("people_per_address", "People in those bookings", &l.PeoplePerAddress, limits.PeoplePerAddress),
			limit("days_per_address", "Whole days in those bookings", &l.DaysPerAddress, limits.DaysPerAddress),
		}},
	}}, nil
}

func cancellationGroup(v *visit, c *host.CancellationFile) group {
	g := group{title: "Cancelling", about: "Guests can always cancel. They see your terms before they book, and before they cancel.", fields: []field{
		{name: "policies.cancellation.notice", label: "Late if less notice than", hint: "Such as 24h. Your desk shows which were late.", value: &c.Notice},
		{name: "policies.cancellation", label: "Your terms", kind: "lines", value: &c.Terms},
	}}
	g.fields = append(g.fields, translationFields(v.otherLanguages(), "policies.cancellation.translations", &c.Translations, func(terms *string) []field {
		return []field{{label: "Your terms", kind: "lines", value: terms}}
	})...)
	hadTerms := c.Terms != ""
	g.filled = func() {
		// Terms that are taken away go in every language.
		if hadTerms && c.Terms == "" {
			c.Translations = nil
		}
	}
	return g
}
