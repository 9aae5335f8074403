package conformance

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

// planWith finds a service that a stranger can hold, and that has something on its menu.
func (s *schcpRun) planWith(what string, has func(schcp.Service) bool) plan {
	i := slices.IndexFunc(s.plans, func(p plan) bool { return has(p.service) && !s.forReturning(p.service) })
	skipIf(i < 0, "no service that a stranger may book has %s and a free time", what)
	return s.plans[i]
}

func (s *schcpRun) planWithLevels() plan {
	return s.planWith("prices or lengths by resource", func(service schcp.Service) bool { return len(service.By) > 0 })
}

func (s *schcpRun) planWithAddon() (plan, schcp.Addon) {
	s.needsCapability(schcp.CapabilityAddons)
	p := s.planWith("add-ons", func(service schcp.Service) bool { return len(service.Addons) > 0 && !service.Duration.Open })
	return p, p.service.Addons[0]
}

// slotsFor lists the week from a plan's earliest slot, after an edit of the usual query.
func (s *schcpRun) slotsFor(p plan, edit func(*schcp.AvailabilityRequest)) []schcp.FreeSlot {
	query := s.query(p.service, p.slots[len(p.slots)-1].Start)
	edit(&query)
	slots := decoded[schcp.AvailabilityResponse](s.send(availability(query)), http.StatusOK).Slots
	skipIf(len(slots) == 0, noTime)
	return slots
}

func (s *schcpRun) slotsWith(p plan, addon schcp.Addon) []schcp.FreeSlot {
	return s.slotsFor(p, func(query *schcp.AvailabilityRequest) { query.Addons = []string{addon.ID} })
}

func (s *schcpRun) slotsWithAnyone(p plan) []schcp.FreeSlot {
	return s.slotsFor(p, func(query *schcp.AvailabilityRequest) { query.Resource = "" })
}

func (s *schcpRun) offerFor(ask schcp.HoldRequest) schcp.OfferClaims {
	offer, err := schcp.UnverifiedOffer(decoded[schcp.Hold](s.send(s.guest.post("/holds", ask)), http.StatusCreated).Offer)
	require(err)
	return offer
}

// statesPrice reports whether an offer's price is the published one, with an add-on's if there is one.
// A price for each hour or day is not compared.
func statesPrice(offer schcp.OfferClaims, service schcp.Service, extra *schcp.Money) bool {
	published := service.PriceWith(offer.Resource)
	if published == nil || service.PricePer != "" {
		return true
	}
	return offer.Price != nil && offer.Price.Minor == published.Minor+cmp.Or(extra, &schcp.Money{}).Minor
}

func (s *schcpRun) menuReadChecks() []check {
	return []check{
		{"menu.slots", "With no choice of resource, each slot has a length that discovery states for one of them.", "availability.slots", func() error {
			p := s.planWithLevels()
			for _, slot := range s.slotsWithAnyone(p) {
				fits := func(r schcp.Named) bool { return slotLength(slot.Slot, lengthWith(p.service, r.ID)) == nil }
				require(want(slices.ContainsFunc(p.service.Resources, fits), "the slot at %s lasts %v", stamp(slot.Start), slot.End.Sub(slot.Start)))
			}
			return nil
		}},
		{"addons.slots", "With an add-on, each slot is longer by the add-on's time.", "availability.slots", func() error {
			p, addon := s.planWithAddon()
			length := lengthWith(p.service, resourceFor(p.service))
			length.Min += time.Duration(addon.Duration)
			for _, slot := range s.slotsWith(p, addon) {
				require(slotLength(slot.Slot, length))
			}
			return nil
		}},
		{"addons.known", "An add-on that the service lacks is refused.", "availability.slots", func() error {
			s.needsCapability(schcp.CapabilityAddons)
			query := s.query(s.service, s.slots[0].Start)
			query.Addons = []string{noSuchID}
			return s.send(availability(query)).refused(schcp.CodeInvalidRequest)
		}},
	}
}

func (s *schcpRun) menuHoldChecks() []check {
	return []check{
		{"menu.offer", "A hold with no choice of resource ends as its slot does, at the price of the resource given.", "offer.terms", func() error {
			p := s.planWithLevels()
			slot := s.slotsWithAnyone(p)[0]
			ask := s.ask(p.service, slot)
			ask.Resource = ""
			offer := s.offerFor(ask)
			// An offer names only one resource, which with several to choose need not be the one that sets the price.
			_, setsPrice := p.service.By[offer.Resource]
			return differs("the offer", []term{{"slot", offer.Slot.Equal(slot.Slot)}, {"price", !setsPrice || statesPrice(offer, p.service, nil)}})
		}},
		{"addons.offer", "An offer shows its add-on in the service's name, its price and its end.", "offer.terms", func() error {
			p, addon := s.planWithAddon()
			slot := s.slotsWith(p, addon)[0]
			ask := s.ask(p.service, slot)
			ask.Addons = []string{addon.ID}
			offer := s.offerFor(ask)
			return differs("the offer", []term{
				{"service.name", strings.Contains(offer.Service.Name, addon.Name)},
				{"slot", offer.Slot.Equal(slot.Slot)},
				{"price", statesPrice(offer, p.service, addon.Price)},
			})
		}},
		{"questions.replies", "A reply to a question that is not asked is refused.", "hold.create", func() error {
			s.needsCapability(schcp.CapabilityQuestions)
			hold := s.newHold(s.slots[0])
			request := confirmation(hold)
			request.Replies = map[string]string{noSuchID: label}
			return s.send(s.guest.post("/bookings", request).under(s.consenting(hold.Offer, nil))).refused(schcp.CodeInvalidRequest)
		}},
	}
}

// withReplies has a confirm say whom it is for, and reply to the service's first question, where the host takes that.
func (s *schcpRun) withReplies(request schcp.ConfirmRequest) schcp.ConfirmRequest {
	if !s.discovery.Has(schcp.CapabilityQuestions) {
		return request
	}
	request.For = &schcp.BookedFor{Name: label}
	if len(s.service.Questions) > 0 {
		q := s.service.Questions[0]
		reply := cmp.Or(cmp.Or(q.Options...), label)
		if q.Type == schcp.QuestionYesNo {
			reply = "no"
		}
		request.Replies = map[string]string{q.ID: reply}
	}
	return request
}

func (s *schcpRun) repliesShown() error {
	s.needsCapability(schcp.CapabilityQuestions)
	read := s.guest.read(route("bookings", s.booked.Booking.ID))
	read.understands = schcp.CapabilityQuestions
	sent, shown := s.withReplies(schcp.ConfirmRequest{}), decoded[schcp.BookingResponse](s.send(read), http.StatusOK).Booking
	return differs("the booking", []term{
		{"for", shown.For != nil && *shown.For == *sent.For},
		{"replies", maps.Equal(shown.Replies, sent.Replies)},
	})
}

func (s *schcpRun) repliesWithheld() error {
	s.needsCapability(schcp.CapabilityQuestions)
	bare := func(b schcp.Booking) bool { return b.For == nil && b.Replies == nil }
	now := s.current()
	receipt, _ := schcp.UnverifiedReceipt(now.Receipt) // A faulty receipt is another check's to name.
	return cmp.Or(want(bare(now.Booking), "they are shown to an agent that did not name the capability"), want(bare(receipt.Booking), "they are in the receipt"))
}
