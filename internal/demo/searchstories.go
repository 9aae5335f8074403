package demo

import (
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/me/find"
	"github.com/pencil-scheduling/pencil/internal/me/unsigned"
	period "github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

const registry = "directory"

// pick searches the person's registries for Friday afternoon, and returns the best hit and that afternoon's start.
func (a actor) pick(words string) (find.Hit, time.Time) {
	check(a.site.Outbox.Drain(a.ctx))
	check(a.site.Directory.Refresh(a.ctx))
	from := a.next(time.Friday).Add(4 * time.Hour)
	wish := find.Wish{Words: words, Near: "43.65, -79.41", When: period.Period{From: from, To: from.Add(3 * time.Hour)}}
	hits, _, err := find.Services(a.ctx, must(a.Agent.Profile(a.ctx)).Registries, wish)
	if check(err); len(hits) == 0 {
		check(errors.New("the registry lists no " + words))
	}
	a.say("%s wants a %s nearby on Friday afternoon. The registry has %s at %s, %s away, for %s.", a.first(), words, hits[0].Name, hits[0].Business, hits[0].Distance, hits[0].Price)
	return hits[0], from
}

func searchAndBook(s *story) *schcp.Evidence {
	kim := s.actor("Kim")
	hit, from := kim.pick("haircut")
	check(kim.Agent.Record(s.ctx, keyapi.Record{Host: hit.Host}))
	shop, ask := must(kim.client().Discover(s.ctx, hit.Host)), schcp.HoldRequest{Service: hit.Service}
	s.say("The shop speaks SchCP too, which Kim's agent prefers.")
	ask.Start = s.free(shop, ask, from)
	b := kim.book(shop, ask)
	s.say("The booking is %s, with a signed receipt.", b.Status)
	return s.evidence(b)
}

func searchAndBookUnsigned(s *story) *schcp.Evidence {
	sam := s.actor("Sam")
	hit, from := sam.pick("massage")
	_, noSchCP := sam.client().Discover(s.ctx, hit.Host)
	if noSchCP == nil {
		check(errors.New(hit.Business + " speaks SchCP"))
	}
	studio := must(unsigned.Instead(s.ctx, noSchCP, hit.Host, s.clock.now))
	slots := must(studio.Slots(s.ctx, schcp.AvailabilityRequest{Service: hit.Service, From: from, To: from.Add(7 * day), Limit: 1}))
	expect(len(slots), 1)
	step := must(studio.Hold(s.ctx, unsigned.Guest{Details: sam.details(), Key: sam.Agent.Key}, schcp.HoldRequest{Service: hit.Service, Start: slots[0].Start}))
	s.say("The studio speaks only USP. Sam's agent holds %s, and still asks.", when(slots[0].Start))
	b := must(step.Send(s.ctx, sam.signs(keyapi.Ask{Unsigned: &step.Ask}).Guest, s.clock.now))
	check(sam.Agent.Record(s.ctx, keyapi.Record{Unsigned: &b.UnsignedBooking}))
	expect(b.Status, schcp.StatusConfirmed)
	s.say("The booking is %s. There is no receipt to keep.", b.Status)
	return nil
}
