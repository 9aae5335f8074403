package standing

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A ceiling is this many times its allowance. By default a source's is a fifth of
// the host's, so no source can bring the host to its ceiling.
const (
	sourceCeiling = 4
	hostCeiling   = 10
)

// TrackRecord is what a guest's kept appointments have earned them.
type TrackRecord struct {
	// Days counts the dates on which they kept one. Several on one date count once.
	Days int
	// Largest has the largest party and the longest stay among them.
	Largest model.Amount
}

// TrackRecordOf sums up kept appointments.
func TrackRecordOf(kept []*model.Booking, zone *time.Location) TrackRecord {
	record := TrackRecord{Largest: model.Amount{Bookings: 1}}
	dates := map[string]bool{}
	for _, b := range kept {
		dates[b.Start.In(zone).Format(time.DateOnly)] = true
		record.Largest.People = max(record.Largest.People, b.Amount().People)
		record.Largest.Days = max(record.Largest.Days, b.Amount().Days)
	}
	record.Days = len(dates)
	return record
}

// Admit decides how the guest comes by a time: at once, after a further step, or
// not at all. Seats is the size of the class, or zero for any other service.
func (c Check) Admit(terms model.Terms, seats int) (model.Admission, error) {
	asked := terms.Amount()
	switch {
	case c.Who.Trusted, !c.Who.Unproven && c.Who.Source == "":
		return "", nil
	case c.count(model.GuestEarned, c.Who.Guest) < c.TrackRecord.Days && asked.Within(c.TrackRecord.Largest):
		return model.Earned, nil
	case c.SourceBlocked:
		return "", c.sourceBlocked()
	case c.sourceAllows(asked) && c.hostAllows(asked):
		return model.Allowed, nil
	}
	if err := c.belowCeilings(asked); err != nil {
		return "", err
	}
	// A source's only request is not refused for its size when it waits because of what others have booked.
	if c.sourceAllows(asked) && c.Who.Source != "" && c.count(model.SourcePeople, c.Who.Source) == 0 {
		return model.PastAllowance, nil
	}
	return model.PastAllowance, c.roomInClass(terms, seats)
}

func (c Check) sourceBlocked() error {
	return schcp.Refuse(schcp.CodeNotPermitted, model.ReasonBlocked, "%s takes no online bookings from this network address at present; contact them directly", c.Host)
}

func (c Check) sourceAllowance() model.Amount {
	return model.Amount{Bookings: c.Limits.BookingsPerAddress, People: c.Limits.PeoplePerAddress, Days: c.Limits.DaysPerAddress}
}

func (c Check) sourceAllows(asked model.Amount) bool {
	return c.Who.Source == "" || c.used(model.SourceMeter, c.Who.Source).Plus(asked).Within(c.sourceAllowance())
}

// hostAllows gives all new guests together at least twice one source's people and days.
func (c Check) hostAllows(asked model.Amount) bool {
	hourly, twoSources := c.Limits.UnprovenBookingsPerHour, c.sourceAllowance().Times(2)
	allowance := model.Amount{Bookings: hourly, People: max(2*hourly, twoSources.People), Days: max(hourly, twoSources.Days)}
	return !c.Who.Unproven || c.used(model.HostMeter, "").Plus(asked).Within(allowance)
}

// belowCeilings lets a source's only request wait however large it is, since the
// service's own terms allow that size.
func (c Check) belowCeilings(asked model.Amount) error {
	ceiling := c.sourceAllowance().Times(sourceCeiling)
	used := c.used(model.SourceMeter, c.Who.Source)
	if c.Who.Source != "" && used.People > 0 && !used.Plus(asked).Within(ceiling) || used.Bookings >= ceiling.Bookings {
		return c.askTheHost("too many bookings from this network address have not been approved yet")
	}
	if c.Who.Unproven && c.count(model.UnprovenRecentBookings, "") >= hostCeiling*c.Limits.UnprovenBookingsPerHour {
		return c.askTheHost("too many bookings by new guests have not been approved yet")
	}
	return nil
}

func (c Check) roomInClass(terms model.Terms, seats int) error {
	quarter := max(1, seats/4)
	switch {
	case seats == 0:
		return nil
	case terms.PartySize > quarter:
		refusal := schcp.Refuse(schcp.CodeLimited, schcp.ReasonUnproven,
			"a party of %d cannot be booked online now; ask for at most %d, or contact %s directly", terms.PartySize, quarter, c.Host)
		refusal.Details = &schcp.Details{Field: "party_size"}
		return refusal.WithRemedy(schcp.RemedyAskPerson, "ask whether a smaller party will do, or have them contact the host")
	case c.count(model.WaitingSeats, model.ClassOf(c.Who.Source, terms))+terms.PartySize > quarter:
		return c.askTheHost("a quarter of this class is kept for requests from this network address that have not been approved yet")
	}
	return nil
}

// askTheHost refuses at a ceiling. It names a short wait, since the host may make
// room at any moment by approving a booking.
func (c Check) askTheHost(why string) error {
	return limited(schcp.Refuse(schcp.CodeLimited, schcp.ReasonUnproven, "%s; try again later, or contact %s directly", why, c.Host), model.AllowancePeriod)
}

func (c Check) used(meter model.Meter, of string) model.Amount {
	return model.Amount{Bookings: c.count(meter.Bookings, of), People: c.count(meter.People, of), Days: c.count(meter.Days, of)}
}

// count leaves out what the booking that is being changed has already.
func (c Check) count(counter model.Counter, of string) int {
	n := len(c.counting(counter, of))
	for _, t := range c.Replaces {
		if t.Counter == counter && t.Of == of && t.Until > timeline.Of(c.Now) {
			n -= t.Count()
		}
	}
	return n
}
