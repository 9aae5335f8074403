package standing

import (
	"slices"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A guest's reputation is the share of their recent holds that lapsed. A few
// lapses are ordinary, so a share counts only once there are enough of them.
const (
	poorLapses, poorPercent = 5, 50
	badLapses, badPercent   = 10, 80
	badWait                 = time.Hour
)

// Check answers, for one guest at one moment, whether they may take more.
type Check struct {
	Ledger *Ledger
	// Host is the name of whom a refused guest can turn to.
	Host   string
	Limits host.Limits
	Who    model.Requester
	// Owner is set on the guest's own calendar, which they may fill as they like.
	Owner bool
	// TrackRecord is needed only for a proven guest who has a source.
	TrackRecord TrackRecord
	// SourceBlocked is set if the host gives the guest's source no allowance.
	SourceBlocked bool
	// Replaces are the tallies of the booking that is being changed, or of a hold that the same call ends.
	Replaces []model.Tally
	// Earlier are the tallies of what the same call has made before this.
	Earlier []model.Tally
	// Batches has, for each batch of the guest's, when its last active hold expires. Only Hold needs it.
	Batches []timeline.Instant
	Now     time.Time
}

// Hold refuses a new hold that would pass a limit on holds.
func (c Check) Hold(admission model.Admission) error {
	if err := c.Reputation(); err != nil {
		return err
	}
	single := c.counting(model.GuestHolds, c.Who.Guest)
	if c.lapses(poorLapses, poorPercent) {
		if err := c.under(merged(single, c.counting(model.GuestBatchHolds, c.Who.Guest)), 1, schcp.ReasonReputation,
			"too many of this guest's holds have lapsed, so they may have %d at a time"); err != nil {
			return err
		}
	}
	if err := c.under(merged(single, c.Batches), c.Limits.HoldsPerGuest, schcp.ReasonHolds,
		"a guest may have %d holds at a time; release one, or confirm it"); err != nil {
		return err
	}
	if !c.Who.SharesHolds(admission) {
		return nil
	}
	if err := c.source(model.SourceHolds, c.Limits.HoldsPerAddress, "holds"); err != nil || !c.Who.Unproven {
		return err
	}
	return c.under(c.counting(model.UnprovenHolds, ""), c.Limits.MaxActiveUnproven, schcp.ReasonUnproven,
		"new guests may have %d holds between them, and have them all")
}

// Reputation makes a guest wait whose holds have nearly all lapsed.
func (c Check) Reputation() error {
	if c.Owner || !c.lapses(badLapses, badPercent) {
		return nil
	}
	lapses := c.Ledger.counting(model.HoldsLapsed, c.Who.Guest, c.Now)
	until := lapses[len(lapses)-1].Time().Add(badWait - model.ReputationWindow)
	if !c.Now.Before(until) {
		return nil
	}
	return limited(schcp.Refuse(schcp.CodeLimited, schcp.ReasonReputation,
		"nearly all of this guest's holds have lapsed; release a hold that is not wanted"), until.Sub(c.Now))
}

func (c Check) lapses(least, percent int) bool {
	lapsed := c.Ledger.Count(model.HoldsLapsed, c.Who.Guest, c.Now)
	return lapsed >= least && lapsed*100 >= percent*c.Ledger.Count(model.HoldsEnded, c.Who.Guest, c.Now)
}

// Booking refuses a customer one more booking than a guest may have.
func (c Check) Booking(contact schcp.Guest) error {
	return c.under(c.counting(model.GuestBookings, c.Who.Customer(contact)), c.Limits.BookingsPerGuest, schcp.ReasonBookings,
		"a guest may have %d upcoming bookings")
}

// Entry refuses a new waitlist entry that would pass a limit. A proven guest has
// their first entry whatever others at their source have done.
func (c Check) Entry(contact schcp.Guest) error {
	customer := c.Who.Customer(contact)
	err := c.under(c.counting(model.GuestEntries, customer), c.Limits.WaitlistPerGuest, schcp.ReasonHolds, "a guest may have %d places on the waitlist")
	switch {
	case err != nil:
		return err
	case !c.Who.Unproven && customer == c.Who.Guest && c.count(model.GuestEntries, customer) == 0:
		return nil
	case c.SourceBlocked:
		return c.sourceBlocked()
	case c.Who.Trusted:
		return nil
	}
	return c.source(model.SourceEntries, c.Limits.WaitlistPerAddress, "places on the waitlist")
}

func (c Check) source(counter model.Counter, limit int, what string) error {
	if c.Who.Source == "" {
		return nil
	}
	return c.under(c.counting(counter, c.Who.Source), limit, schcp.ReasonUnproven, "guests at one network address may have %d "+what)
}

// counting returns, in order, when each of a counter's tallies stops counting.
func (c Check) counting(counter model.Counter, of string) []timeline.Instant {
	var earlier []timeline.Instant
	for _, t := range c.Earlier {
		if t.Counter == counter && t.Of == of {
			earlier = append(earlier, slices.Repeat([]timeline.Instant{t.Until}, t.Count())...)
		}
	}
	return merged(c.Ledger.counting(counter, of, c.Now), earlier)
}

func merged(ordered, more []timeline.Instant) []timeline.Instant {
	if len(more) == 0 {
		return ordered
	}
	return slices.Sorted(slices.Values(slices.Concat(ordered, more)))
}

// under refuses when a counter has reached its limit, and says when it will next be below it.
func (c Check) under(counting []timeline.Instant, limit int, reason schcp.Reason, format string) error {
	if c.Owner || len(counting) < limit {
		return nil
	}
	refusal := schcp.Refuse(schcp.CodeLimited, reason, format, limit)
	if limit == 0 {
		return refusal
	}
	return limited(refusal, counting[len(counting)-limit].Time().Sub(c.Now))
}

func limited(refusal *schcp.Refusal, wait time.Duration) error {
	refusal.Details = &schcp.Details{RetryAfter: schcp.Duration(wait)}
	return refusal.WithRemedy(schcp.RemedyRetryLater, "try again later")
}
