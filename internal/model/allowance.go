package model

import (
	"strconv"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Admission says how a guest whom the host does not know came by a time, and so
// what it counts against. It is empty for a time that the host vouches for: it
// gave or approved the time itself, or it knows the guest or trusts their source.
type Admission string

// The admissions.
const (
	// Earned is a time that the guest's kept appointments cover.
	Earned Admission = "earned"
	// Allowed is a time within the allowances for new guests.
	Allowed Admission = "allowed"
	// PastAllowance is a time past an allowance. It needs one more step: the host's
	// approval, or a link in the guest's e-mail.
	PastAllowance Admission = "stepped_up"
)

// AllowancePeriod is how long a new guest's booking counts against the host's
// allowance, and the least that it counts against its source's.
const AllowancePeriod = time.Hour

// Amount is how much of a calendar some bookings take.
type Amount struct{ Bookings, People, Days int }

// Plus adds two amounts.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.Bookings + b.Bookings, a.People + b.People, a.Days + b.Days}
}

// Times multiplies an amount.
func (a Amount) Times(n int) Amount { return Amount{a.Bookings * n, a.People * n, a.Days * n} }

// Within reports whether no part of the amount is above the limit's.
func (a Amount) Within(limit Amount) bool {
	return a.Bookings <= limit.Bookings && a.People <= limit.People && a.Days <= limit.Days
}

// Amount is what one booking on these terms takes. Its length is rounded to whole
// days, so an appointment counts none, and a change of the clocks adds none.
func (t Terms) Amount() Amount {
	const day = 24 * time.Hour
	return Amount{Bookings: 1, People: t.PartySize, Days: int(t.End.Sub(t.Start).Round(day) / day)}
}

// Meter names the counters that add up to an Amount.
type Meter struct{ Bookings, People, Days Counter }

// SourceMeter adds up what one source has that the host has not vouched for.
// HostMeter adds up what new guests were lately given without a further step.
var (
	SourceMeter = Meter{SourceBookings, SourcePeople, SourceDays}
	HostMeter   = Meter{AllowedBookings, AllowedPeople, AllowedDays}
)

func (m Meter) tallies(of string, a Amount, until time.Time) (tallies []Tally) {
	for _, t := range []Tally{{Counter: m.Bookings, Weight: a.Bookings}, {Counter: m.People, Weight: a.People}, {Counter: m.Days, Weight: a.Days}} {
		if t.Weight > 0 {
			t.Of, t.Until = of, timeline.Of(until)
			tallies = append(tallies, t)
		}
	}
	return tallies
}

// ClassOf names what WaitingSeats counts: one source's seats in one class.
func ClassOf(source string, t Terms) string {
	return source + " " + t.Service + " " + strconv.FormatInt(t.Start.Unix(), 10)
}

func (d Deal) usesAllowance() bool { return d.Admission == Allowed || d.Admission == PastAllowance }

// sourceTallies count an amount against the source of a deal, if it uses an allowance.
func (r Requester) sourceTallies(d Deal, amount Amount, until time.Time) []Tally {
	if r.Source == "" || !d.usesAllowance() {
		return nil
	}
	return SourceMeter.tallies(r.Source, amount, until)
}

// hostTallies count a deal against what all new guests may take between them.
func (r Requester) hostTallies(d Deal, until time.Time) []Tally {
	if !r.Unproven || !d.usesAllowance() {
		return nil
	}
	tallies := []Tally{{Counter: UnprovenRecentBookings, Until: timeline.Of(until)}}
	if d.Admission == Allowed {
		tallies = append(tallies, HostMeter.tallies("", d.Amount(), until)...)
	}
	return tallies
}

// waitingTallies count some seats of a deal that is past an allowance.
func (r Requester) waitingTallies(d Deal, seats int, until time.Time) []Tally {
	if r.Source == "" || d.Admission != PastAllowance || seats == 0 {
		return nil
	}
	return []Tally{{Counter: WaitingSeats, Of: ClassOf(r.Source, d.Terms), Until: timeline.Of(until), Weight: seats}}
}

func (r Requester) earnedTallies(d Deal, until time.Time) []Tally {
	if d.Admission != Earned {
		return nil
	}
	return []Tally{{Counter: GuestEarned, Of: r.Guest, Until: timeline.Of(until)}}
}

// offerTallies count a deal that is only on offer. It uses its share already, so
// that its terms can still be kept when it is accepted.
func (r Requester) offerTallies(d Deal, expires time.Time) []Tally {
	tallies := r.sourceTallies(d, d.Amount(), expires)
	tallies = append(tallies, r.hostTallies(d, expires)...)
	tallies = append(tallies, r.waitingTallies(d, d.PartySize, expires)...)
	return append(tallies, r.earnedTallies(d, expires)...)
}

// SharesHolds reports whether a hold counts against its source's share. A new guest's
// does even at a trusted source, which could otherwise take all the holds that new guests have.
func (r Requester) SharesHolds(admission Admission) bool {
	return r.Unproven || admission != Earned && !r.Trusted
}

// Customer is whom the limits per guest count. A USP guest is a platform, which
// may book for many people.
func (r Requester) Customer(contact schcp.Guest) string {
	if r.Door == DoorUSP {
		return r.Guest + " " + strings.ToLower(contact.Email)
	}
	return r.Guest
}

// WaitsPastAllowance reports whether the booking is past an allowance, and has not had its further step.
func (b *Booking) WaitsPastAllowance() bool {
	return b.Admission == PastAllowance && b.Status == schcp.StatusPendingHost
}

// liveTallies are those of a booking that is still to come.
func (b *Booking) liveTallies() []Tally {
	// Limits bind nobody whom the host itself has booked.
	if b.Guest == "" || b.Door == DoorImport {
		return nil
	}
	recent := b.Created.Add(AllowancePeriod)
	tallies := []Tally{{Counter: GuestBookings, Of: b.Customer(b.Contact), Until: timeline.Of(b.End)}}
	tallies = append(tallies, b.sourceTallies(b.Deal, b.Amount(), Latest(b.End, recent))...)
	tallies = append(tallies, b.hostTallies(b.Deal, recent)...)
	tallies = append(tallies, b.earnedTallies(b.Deal, b.End)...)
	unvouched := b.PartySize
	if !b.WaitsPastAllowance() {
		unvouched-- // A link in an e-mail shows that one person is real, and not their whole party.
	}
	tallies = append(tallies, b.waitingTallies(b.Deal, unvouched, b.End)...)
	if p := b.Proposal; p != nil && b.Readmits(p.Terms) {
		tallies = append(tallies, b.offerTallies(p.Deal, p.Expires)...)
	}
	return tallies
}

// endedTallies keep a source from booking and cancelling without end. They count only
// against that source, and not against the guest or all new guests.
func (b *Booking) endedTallies() []Tally {
	return b.sourceTallies(b.Deal, Amount{Bookings: 1}, b.Created.Add(AllowancePeriod))
}

// Readmits reports whether a guest's change to these terms must pass the allowances
// again. A booking that stands may move freely for as long as it does not grow.
func (b *Booking) Readmits(to Terms) bool {
	return b.WaitsPastAllowance() || !to.Amount().Within(b.Amount())
}
