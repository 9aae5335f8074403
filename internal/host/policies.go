package host

import (
	"slices"
	"time"
)

func defaultPolicies(kind Kind) Policies {
	p := Policies{
		Confirmation: Instant, Access: AccessPublic, ClosedMandate: ClosedNever, Eligibility: Anyone,
		ApprovalTimeout: 48 * time.Hour, Hold: 10 * time.Minute, ConfirmWithin: day,
		Waitlist: true, WaitlistHold: 30 * time.Minute, Reminders: []time.Duration{day},
	}
	if kind == Person {
		p.Confirmation, p.Access = HostApproval, AccessContacts
	}
	return p
}

// policies reads the host's or a service's, on top of base.
func (c *checker) policies(f *PoliciesFile, base Policies) Policies {
	p := Policies{
		Retention: base.Retention, RetentionPeriod: base.RetentionPeriod,
		Confirmation:    oneOf(c, &f.Confirmation, base.Confirmation, Instant, HostApproval),
		Access:          oneOf(c, &f.Access, base.Access, AccessPublic, AccessContacts),
		ClosedMandate:   oneOf(c, &f.ClosedMandate, base.ClosedMandate, ClosedNever, ClosedAlways),
		Eligibility:     oneOf(c, &f.Eligibility, base.Eligibility, Anyone, Returning),
		ApprovalTimeout: c.duration(&f.ApprovalTimeout, base.ApprovalTimeout, time.Second, 30*day),
		Hold:            c.duration(&f.Hold, base.Hold, time.Second, day),
		ConfirmWithin:   c.duration(&f.ConfirmWithin, base.ConfirmWithin, time.Second, 30*day),
		Reconfirm:       c.reconfirm(&f.Reconfirm, base.Reconfirm),
		Waitlist:        c.flag(&f.Waitlist, base.Waitlist),
		WaitlistHold:    c.duration(&f.WaitlistHold, base.WaitlistHold, time.Second, 7*day),
		Reminders:       c.reminders(&f.Reminder, base.Reminders),
		Cancellation:    c.cancellation(&f.Cancellation, base.Cancellation),
	}
	if f.Retention != "" {
		p.Retention, p.RetentionPeriod = c.retention(&f.Retention)
	}
	switch person := c.def.Kind == Person; {
	case p.Access == base.Access || p.Access == AccessContacts:
	case person:
		c.mistake(&f.Access, "a person's calendar is only for their contacts; remove this")
	default:
		c.mistake(&f.Access, "a service cannot be public at a host that is only for contacts")
	}
	if c.def.Kind == Person && p.Confirmation == Instant && f.Confirmation != "" {
		c.mistake(&f.Confirmation, "a person's calendar says yes only by their signature or a rule they signed; remove this")
	}
	if p.Eligibility == Returning && p.Retention == "P0D" && f.Eligibility+f.Retention != "" {
		at := &f.Eligibility
		if *at == "" {
			at = &f.Retention
		}
		c.mistake(at, "with a retention of P0D no record is left to show that a guest is returning")
	}
	return p
}

func (c *checker) reconfirm(f *ReconfirmFile, base *Reconfirm) *Reconfirm {
	switch {
	case *f == ReconfirmFile{}:
		return base
	case plain(f.Deadline) == "never" || !c.require(&f.Deadline):
		return nil
	}
	deadline := c.duration(&f.Deadline, 0, time.Second, 30*day)
	r := Reconfirm{Opens: c.duration(&f.Opens, deadline+day, time.Second, 60*day), Deadline: deadline}
	if r.Opens <= r.Deadline {
		c.mistake(&f.Opens, "both are counted back from the start, so this must be longer than the deadline")
	}
	return &r
}

func (c *checker) reminders(text *string, base []time.Duration) []time.Duration {
	const most = 5
	switch plain(*text) {
	case "":
		return base
	case "never":
		return nil
	}
	var ahead []time.Duration
	for _, item := range c.items(text, most) {
		if d := c.durationIn(text, item, 0, 0, 30*day); d > 0 {
			ahead = append(ahead, d)
		}
	}
	slices.Sort(ahead)
	slices.Reverse(ahead)
	return slices.Compact(ahead)
}

func (c *checker) cancellation(f *CancellationFile, base Cancellation) Cancellation {
	switch {
	case f.Empty():
		return base
	case plain(f.Terms) == "none" && f.Notice == "":
		return Cancellation{}
	}
	if _, isLength := ParseDuration(f.Terms); isLength || slices.Contains([]string{"no", "never", "false", "off"}, plain(f.Terms)) {
		c.mistake(&f.Terms, "guests would be shown %s as your terms; write a sentence, or \"none\", and give a length of time as the notice", quote(f.Terms))
	}
	if f.Terms == "" && len(f.Translations) > 0 {
		c.mistake(&f.Translations, "give the terms in your own language too")
	}
	return Cancellation{Notice: c.duration(&f.Notice, 0, 0, maxHorizon), Terms: c.text(&f.Terms), Translations: translations(c, &f.Translations, c.text)}
}
