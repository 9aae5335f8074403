package standing_test

import (
	"cmp"
	"errors"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/engine/standing"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/internal/testkit/ruletest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var (
	now, at  = ruletest.Now, ruletest.At
	newcomer = model.Requester{Guest: "sam", Source: "office", Unproven: true}
	regular  = model.Requester{Guest: "sam", Source: "office"}
	trusted  = model.Requester{Guest: "sam", Source: "office", Unproven: true, Trusted: true}
	contact  = model.Requester{Guest: "sam"}
)

// counts has how many there are of each counter, for Sam, the office or the whole host.
type counts map[model.Counter]int

func terms(party, days int) model.Terms {
	return model.Terms{Service: "s", Start: at(1, 10), End: at(1+days, 11), PartySize: party}
}

// check has the default limits. Its counts last for another ten minutes.
func check(t *testing.T, who model.Requester, have counts) standing.Check {
	var ledger standing.Ledger
	for counter, n := range have {
		tally := model.Tally{Counter: counter, Weight: n, Until: timeline.Of(now.Add(10 * time.Minute))}
		switch counter {
		case model.GuestHolds, model.GuestBookings, model.GuestEntries, model.GuestEarned, model.HoldsEnded, model.HoldsLapsed:
			tally.Of = "sam"
		case model.SourceHolds, model.SourceBookings, model.SourcePeople, model.SourceDays, model.SourceEntries:
			tally.Of = "office"
		case model.WaitingSeats:
			tally.Of = model.ClassOf("office", terms(1, 0))
		default:
		}
		ledger.Add([]model.Tally{tally})
	}
	def := ruletest.Board(t, "policies: {retention: P30D}\nservices: [{id: s, duration: 1h}]").Def
	return standing.Check{Ledger: &ledger, Limits: def.Limits, Who: who, Now: now}
}

func TestAllowancesAndCeilings(t *testing.T) {
	const ceiling = schcp.ReasonUnproven
	keptTwo := standing.TrackRecord{Days: 2, Largest: model.Amount{Bookings: 1, People: 2}}
	for name, c := range map[string]struct {
		who                model.Requester
		have               counts
		party, days, seats int
		kept               standing.TrackRecord
		blocked            bool

		want    model.Admission
		refused schcp.Reason
	}{
		"an address's 15th booking":               {have: counts{model.SourceBookings: 14}, want: model.Allowed},
		"its 16th":                                {have: counts{model.SourceBookings: 15}, want: model.PastAllowance},
		"its 60th":                                {have: counts{model.SourceBookings: 59, model.SourcePeople: 59}, want: model.PastAllowance},
		"its 61st":                                {have: counts{model.SourceBookings: 60, model.SourcePeople: 60}, refused: ceiling},
		"30 people":                               {party: 30, want: model.Allowed},
		"31 people":                               {party: 31, want: model.PastAllowance},
		"121 people in all":                       {have: counts{model.SourcePeople: 1}, party: 120, refused: ceiling},
		"an only booking of any size":             {party: 500, want: model.PastAllowance},
		"15 days":                                 {days: 15, want: model.Allowed},
		"16 days":                                 {days: 16, want: model.PastAllowance},
		"the hour's 30th of all new guests":       {have: counts{model.AllowedBookings: 29}, want: model.Allowed},
		"the hour's 31st":                         {have: counts{model.AllowedBookings: 30}, want: model.PastAllowance},
		"the hour's 61st person":                  {have: counts{model.AllowedPeople: 60}, want: model.PastAllowance},
		"the hour's 300th":                        {have: counts{model.AllowedBookings: 30, model.UnprovenRecentBookings: 299}, want: model.PastAllowance},
		"the hour's 301st":                        {have: counts{model.AllowedBookings: 30, model.UnprovenRecentBookings: 300}, refused: ceiling},
		"a quarter of a class waits":              {have: counts{model.SourceBookings: 15, model.WaitingSeats: 2}, seats: 12, want: model.PastAllowance},
		"more than a quarter":                     {have: counts{model.SourceBookings: 15, model.WaitingSeats: 3}, seats: 12, refused: ceiling},
		"one seat of a small class":               {have: counts{model.SourceBookings: 15}, seats: 2, want: model.PastAllowance},
		"a party above a quarter":                 {have: counts{model.SourceBookings: 15}, party: 4, seats: 12, refused: ceiling},
		"unless it is the address's only booking": {have: counts{model.AllowedBookings: 30}, party: 4, seats: 12, want: model.PastAllowance},
		"new guests do not bind a regular":        {who: regular, have: counts{model.AllowedBookings: 30, model.UnprovenRecentBookings: 300}, want: model.Allowed},
		"each kept date earns a booking":          {who: regular, kept: keptTwo, have: counts{model.SourceBookings: 60, model.GuestEarned: 1}, party: 2, want: model.Earned},
		"and no more":                             {who: regular, kept: keptTwo, have: counts{model.SourceBookings: 15, model.GuestEarned: 2}, want: model.PastAllowance},
		"nor a larger one":                        {who: regular, kept: keptTwo, party: 3, want: model.Allowed},
		"a blocked address":                       {blocked: true, refused: model.ReasonBlocked},
		"what was earned outlasts a block":        {who: regular, kept: keptTwo, blocked: true, want: model.Earned},
		"a trusted address has no allowance":      {who: trusted, have: counts{model.SourceBookings: 60}},
		"nor has a contact":                       {who: contact, party: 500},
	} {
		t.Run(name, func(t *testing.T) {
			check := check(t, cmp.Or(c.who, newcomer), c.have)
			check.TrackRecord, check.SourceBlocked = c.kept, c.blocked
			got, err := check.Admit(terms(max(1, c.party), c.days), c.seats)
			ruletest.Refused(t, err, c.refused)
			if err == nil {
				ruletest.Equal(t, "the admission", got, c.want)
			}
		})
	}
}

func TestABookingThatChangesDoesNotCountAgainstItself(t *testing.T) {
	check := check(t, newcomer, counts{model.SourceBookings: 15})
	check.Replaces = []model.Tally{{Counter: model.SourceBookings, Of: "office", Until: timeline.Of(at(1, 0))}}
	got, err := check.Admit(terms(2, 0), 0)
	must.OK(t, err)
	ruletest.Equal(t, "the admission", got, model.Allowed)
}

func TestLimits(t *testing.T) {
	hold := func(c standing.Check) error { return c.Hold(model.Allowed) }
	book := func(c standing.Check) error { return c.Booking(schcp.Guest{}) }
	wait := func(c standing.Check) error { return c.Entry(schcp.Guest{}) }
	for name, c := range map[string]struct {
		who     model.Requester
		ask     func(standing.Check) error
		counter model.Counter
		limit   int
		// refused is empty if the limit does not bind this guest.
		refused schcp.Reason
	}{
		"holds_per_guest":                    {regular, hold, model.GuestHolds, 3, schcp.ReasonHolds},
		"holds_per_address":                  {newcomer, hold, model.SourceHolds, 10, schcp.ReasonUnproven},
		"holds_per_address, though trusted":  {trusted, hold, model.SourceHolds, 10, schcp.ReasonUnproven},
		"max_active_unproven":                {newcomer, hold, model.UnprovenHolds, 20, schcp.ReasonUnproven},
		"max_active_unproven, for a regular": {regular, hold, model.UnprovenHolds, 20, ""},
		"bookings_per_guest":                 {regular, book, model.GuestBookings, 10, schcp.ReasonBookings},
		"waitlist_per_guest":                 {regular, wait, model.GuestEntries, 5, schcp.ReasonHolds},
		"waitlist_per_address":               {newcomer, wait, model.SourceEntries, 45, schcp.ReasonUnproven},
		"waitlist_per_address, if trusted":   {trusted, wait, model.SourceEntries, 45, ""},
		"a regular's first waitlist entry":   {regular, wait, model.SourceEntries, 45, ""},
	} {
		t.Run(name, func(t *testing.T) {
			must.OK(t, c.ask(check(t, c.who, counts{c.counter: c.limit - 1})))
			full := check(t, c.who, counts{c.counter: c.limit})
			err := c.ask(full)
			ruletest.Refused(t, err, c.refused)
			if refusal, ok := errors.AsType[*schcp.Refusal](err); ok {
				ruletest.Equal(t, "the wait", time.Duration(refusal.Details.RetryAfter), 10*time.Minute)
			}
			later, owner := full, full
			later.Now, owner.Owner = now.Add(10*time.Minute), true
			must.OK(t, errors.Join(c.ask(later), c.ask(owner)))
		})
	}
}

func TestReputation(t *testing.T) {
	for name, c := range map[string]struct {
		lapsed, ended, holds int
		after                time.Duration
		refused              schcp.Reason
	}{
		"a few lapses are ordinary":  {lapsed: 4, ended: 4, holds: 1},
		"under half lapsed":          {lapsed: 5, ended: 11, holds: 1},
		"half lapsed: a first hold":  {lapsed: 5, ended: 10},
		"half lapsed: a second hold": {lapsed: 5, ended: 10, holds: 1, refused: schcp.ReasonReputation},
		"nearly all lapsed":          {lapsed: 12, ended: 15, after: 59 * time.Minute, refused: schcp.ReasonReputation},
		"an hour after the last":     {lapsed: 12, ended: 15, after: time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			check := check(t, regular, nil)
			for i := range c.ended + c.holds {
				hold := model.Hold{Requester: contact, Status: schcp.HoldReleased, Ended: now, Expires: at(1, 0)}
				if i < c.lapsed {
					hold.Status = schcp.HoldExpired
				} else if i >= c.ended {
					hold.Status = schcp.HoldActive
				}
				check.Ledger.Add(hold.Claim().Tallies)
			}
			check.Now = now.Add(c.after)
			ruletest.Refused(t, check.Hold(model.Allowed), c.refused)
		})
	}
}

func TestATrackRecordCountsLocalDates(t *testing.T) {
	kept := func(start time.Time, length time.Duration, party int) *model.Booking {
		return &model.Booking{Deal: model.Deal{Terms: model.Terms{Start: start, End: start.Add(length), PartySize: party}}}
	}
	// The first two are on one date in this zone, and on two in UTC.
	all := []*model.Booking{kept(at(0, 20), time.Hour, 4), kept(at(1, 2), time.Hour, 1), kept(at(5, 12), 71*time.Hour, 2)}
	want := standing.TrackRecord{Days: 2, Largest: model.Amount{Bookings: 1, People: 4, Days: 3}}
	ruletest.Equal(t, "the track record", standing.TrackRecordOf(all, time.FixedZone("", -5*3600)), want)
}

func TestTheLedgerRemovesOnlyWhatItIsGiven(t *testing.T) {
	tally := func(of string, day, weight int) model.Tally {
		return model.Tally{Counter: model.SourcePeople, Of: of, Until: timeline.Of(at(day, 0)), Weight: weight}
	}
	var ledger standing.Ledger
	ledger.Add([]model.Tally{tally("office", 1, 2), tally("office", 1, 3), tally("office", 3, 4), tally("home", 1, 1)})
	ledger.Remove([]model.Tally{tally("office", 1, 3), tally("office", 2, 1), tally("cafe", 1, 1)})
	ruletest.Equal(t, "the office's count", ledger.Count(model.SourcePeople, "office", now), 6)
	ruletest.Equal(t, "its count a day later", ledger.Count(model.SourcePeople, "office", at(1, 0)), 4)
	ruletest.Equal(t, "another source's", ledger.Count(model.SourcePeople, "home", now), 1)
	ruletest.Equal(t, "another counter", ledger.Count(model.SourceDays, "office", now), 0)
}
