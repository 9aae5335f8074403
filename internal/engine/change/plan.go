package change

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine/availability"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Ask says what should change. What it leaves out stays: a new start without an
// end keeps the booking's length and price, even if its service has been edited.
// Those are the menu's again only with other add-ons, or a resource that is named and has other ones.
type Ask struct {
	Start, End time.Time
	Place      *schcp.Place
	Resource   string
	// Location is a branch to move to.
	Location string
	// Assign is the id of a resource that the host wants used, selectable or not.
	Assign string
	Keep   Keep
	// Addons, unless it is nil, replaces the booking's.
	Addons *[]string
	// ByHost lets the change exceed caps, and have any length and the Price, if that is set.
	ByHost bool
	Price  *schcp.Money
	// OutsideHours lets the host's own change ignore hours, notice and horizon.
	OutsideHours bool
	// Held says that the guest holds the start already, so notice no longer binds it.
	Held bool
}

// Keep says which of a booking's resources a change must keep. It keeps the
// others too, where they are free.
type Keep int

// What can be kept.
const (
	// KeepChoice keeps the resource that was asked for by name, if one was.
	KeepChoice Keep = iota
	// KeepStaff keeps the booking's staff as well.
	KeepStaff
	// KeepNone lets any of them be replaced.
	KeepNone
)

// Plan works out the deal that a booking would move to. The owners in ignore,
// like the booking itself, do not stand in the way.
func Plan(board booking.Board, b *model.Booking, ask Ask, ignore ...string) (model.Deal, error) {
	ask.Start = cmp.Or(ask.Start, b.Start)
	if err := movable(b, ask, board.Now); err != nil {
		return model.Deal{}, err
	}
	if err := keepsClassWhole(board, b, ask); err != nil {
		return model.Deal{}, err
	}
	request, err := requestFor(board.Def, b, ask)
	if err != nil {
		return model.Deal{}, err
	}
	request.Ignore = append(request.Ignore, ignore...)
	place := cmp.Or(ask.Place, b.Place)
	dealFor := board.Deal
	if ask.ByHost {
		dealFor = board.HostsDeal
	}
	deal, err := dealFor(b.Door, request, place)
	if err != nil {
		return model.Deal{}, namingWhoIsBusy(board, b, ask, err)
	}
	deal.OpenEnd, deal.Retention, deal.Cancellation = b.OpenEnd, b.Retention, b.Cancellation
	// Whom the host names is not the guest's own choice.
	if ask.ByHost && madeByGuest(b) {
		deal.Chosen = deal.Chosen && GuestChose(b, deal.Resource)
	}
	// Otherwise a guest could cut time that they have had, and its price with it.
	if model.Passed(deal.End, board.Now) && !ask.OutsideHours {
		return model.Deal{}, tooSoon("that end has passed")
	}
	if deal, err = priced(board.Def, b, ask, deal); err != nil {
		return model.Deal{}, err
	}
	// A meeting's revision may change nothing here: only elsewhere, or in its title.
	if b.Meeting == nil && SameDeal(deal, b.Deal) {
		return model.Deal{}, booking.Invalid("start", unchanged)
	}
	return deal, nil
}

const unchanged = "the booking has that time and place already"

// ChangesNothing reports whether Plan refused an ask only because the booking is so already.
func ChangesNothing(err error) bool {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	return ok && strings.HasSuffix(refusal.Detail, unchanged)
}

// SameDeal reports whether two deals are for the same time, place, resources, add-ons and price.
func SameDeal(a, b model.Deal) bool {
	return a.Slot().Equal(b.Slot()) && schcp.SamePlace(a.Place, b.Place) && slices.Equal(a.Resources(), b.Resources()) &&
		slices.Equal(a.Addons, b.Addons) && booking.SamePrice(a.Terms, b.Terms)
}

// priced gives a deal the booking's own price, unless its length, level or add-ons change.
func priced(def *host.Definition, b *model.Booking, ask Ask, deal model.Deal) (model.Deal, error) {
	if !reorders(def, b, ask) {
		deal.Addons = b.Addons
		if len(b.Addons) > 0 {
			deal.ServiceName = b.ServiceName
		}
		if ask.End.IsZero() || booking.LengthOf(def, deal.Terms, nil) == booking.LengthOf(def, b.Terms, nil) {
			deal.Pricing = b.Pricing
		}
	}
	if !ask.ByHost {
		return deal, nil
	}
	return booking.WithOwnPrice(def, deal, ask.Price)
}

// reorders reports whether an ask changes the add-ons, or names a resource with another price or length.
func reorders(def *host.Definition, b *model.Booking, ask Ask) bool {
	otherAddons := ask.Addons != nil && !slices.Equal(slices.Compact(slices.Sorted(slices.Values(*ask.Addons))), slices.Sorted(slices.Values(b.Addons)))
	return otherAddons || changesLevel(def, b, ask)
}

func changesLevel(def *host.Definition, b *model.Booking, ask Ask) bool {
	service := def.Service(b.Service)
	has := service.Levels[def.Resource(booking.LevelOf(def, b.Deal))]
	differs := func(r *host.Resource) bool { return service.SetsLevel(r) && service.Levels[r] != has }
	return differs(def.Resource(ask.Resource)) || differs(def.Resource(ask.Assign))
}

// addonsAfter returns the ask's add-ons, or else those of the booking's that are still on the menu.
func addonsAfter(service *host.Service, b *model.Booking, ask Ask) (ids []string) {
	if ask.Addons != nil {
		return *ask.Addons
	}
	offered, _ := service.AddonsNamed(b.Addons)
	for _, addon := range offered {
		ids = append(ids, addon.ID)
	}
	return ids
}

// Query asks for the starts to which Plan could move a booking. It disregards the
// ask's times, and the caller sets the range.
func Query(def *host.Definition, b *model.Booking, ask Ask) availability.Query {
	ask.Start, ask.End = time.Time{}, time.Time{}
	request, _ := requestFor(def, b, ask) // Only a time can be refused.
	return request.Query(def)
}

func movable(b *model.Booking, ask Ask, now time.Time) error {
	if err := booking.CheckLive(b); err != nil {
		return err
	}
	switch {
	case model.Passed(b.End, now):
		return booking.WrongState("the booking is over")
	case !ask.Start.Equal(b.Start) && model.Passed(b.Start, now) && !ask.OutsideHours:
		return booking.WrongState("the booking has begun, so its start cannot change")
	case b.OpenEnd && !ask.End.IsZero():
		return booking.Invalid("end", "an open-ended booking cannot be extended: its host ends it")
	case booking.HasRequired(b) && model.Passed(ask.Start, now):
		return tooSoon("the required participants would have no time to answer")
	}
	return nil
}

func requestFor(def *host.Definition, b *model.Booking, ask Ask) (availability.Request, error) {
	request, err := booking.Ask{Service: b.Service, Start: ask.Start, End: ask.End, Resource: ask.Resource, Location: ask.Location, PartySize: b.PartySize}.Request()
	service := def.Service(b.Service)
	if err != nil || service == nil {
		return request, err
	}
	sameStart := ask.Start.Equal(b.Start)
	request.Assign, request.Ignore, request.Prefer = ask.Assign, b.UseOwners(), b.Resources()
	request.SameStart, request.OutsideHours = ask.Held || sameStart, ask.OutsideHours
	request.Agreed.PartySize, request.Addons = b.PartySize, addonsAfter(service, b, ask)
	request.PastHorizon = ask.ByHost && len(b.Series) > 0
	otherLevel := changesLevel(def, b, ask)
	if !otherLevel {
		request.Agreed.LevelOf = booking.LevelOf(def, b.Deal)
	}
	// An open booking has no length of its own, and a seat takes that of the class which it joins.
	joinsClass := service.Seats > 0 && !service.Length.Variable() && !sameStart
	takesMenus := otherLevel && !service.Length.Variable()
	if stillOpen := b.OpenEnd && service.Length.Open; !stillOpen && !joinsClass && !takesMenus {
		request.Agreed.Length = max(0, booking.LengthOf(def, b.Terms, addonsAfter(service, b, Ask{})))
	}
	if ask.Resource == "" && ask.Assign == "" && ask.Location == "" && def.Location(b.Location) != nil {
		request.Location = b.Location
	}
	for _, r := range Kept(def, b, ask) {
		if b.Chosen && r.ID == b.Resource && ask.Resource == "" && slices.Contains(service.Choices(), r) {
			request.Resource = r.ID
		} else {
			request.Keep = append(request.Keep, r.ID)
		}
	}
	return request, nil
}

// Kept lists the resources that a booking must keep under an ask. It leaves out
// those that the ask replaces, and those that its service no longer takes.
func Kept(def *host.Definition, b *model.Booking, ask Ask) (kept []*host.Resource) {
	service := def.Service(b.Service)
	if service == nil || ask.Keep == KeepNone || ask.Location != "" {
		return nil
	}
	named := def.Resource(cmp.Or(ask.Resource, ask.Assign))
	for _, id := range b.Resources() {
		r := def.Resource(id)
		if !shareNeed(service, r, r) || shareNeed(service, r, named) {
			continue
		}
		chosen := b.Chosen && id == b.Resource && ask.Resource == ""
		// A seat that moves to another class gets that class's teacher.
		staff := ask.Keep == KeepStaff && r.Type == host.Staff && service.Seats == 0
		if chosen || staff {
			kept = append(kept, r)
		}
	}
	return kept
}

// shareNeed reports whether one of the service's needs lists both resources.
func shareNeed(service *host.Service, a, b *host.Resource) bool {
	return slices.ContainsFunc(service.Needs, func(n host.Need) bool { return slices.Contains(n.AnyOf, a) && slices.Contains(n.AnyOf, b) })
}

// namingWhoIsBusy rewords the refusal of a time that could be had with other staff.
func namingWhoIsBusy(board booking.Board, b *model.Booking, ask Ask, err error) error {
	refusal, ok := errors.AsType[*schcp.Refusal](err)
	if !ok || refusal.Code != schcp.CodeSlotUnavailable || ask.Keep != KeepStaff {
		return err
	}
	kept := Kept(board.Def, b, ask)
	ask.Keep = KeepNone
	other, otherErr := Plan(board, b, ask)
	if otherErr != nil {
		return err
	}
	var busy []string
	for _, r := range kept {
		if !slices.Contains(other.Resources(), r.ID) {
			busy = append(busy, r.Name)
		}
	}
	refusal.Reword("%s is not free at that time", strings.Join(busy, " or "))
	return refusal.WithRemedy(schcp.RemedySearchAgain, "choose another time, name another resource, or set any_resource")
}
