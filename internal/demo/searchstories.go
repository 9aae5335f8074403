package demo

import (
	"errors"
	"time"

	"github.com/pencil-scheduling/pencil/internal/guest"
	period "github.com/pencil-scheduling/pencil/internal/text/when"
	"github.com/pencil-scheduling/pencil/schcp"
)

const registry = "directory"

// pick searches the person's registries for Friday afternoon, and returns the best hit and that afternoon's start.
func (a actor) pick(words string) (guest.Hit, time.Time) {
	check(a.site.Outbox.Drain(a.ctx))
	check(a.site.Directory.Refresh(a.ctx))
	from := a.next(time.Friday).Add(4 * time.Hour)
	query := guest.Query{Words: words, Near: "43.65, -79.41", When: period.Period{From: from, To: from.Add(3 * time.Hour)}}
	s := a.session()
	hits, _, err := s.Search(a.ctx, s.Profile.Registries, query)
	check(err)
	if len(hits) == 0 {
		check(errors.New("the registry lists no " + words))
	}
	a.say("%s wants a %s nearby on Friday afternoon. The registry has %s at %s, %s away, for %s.", a.first(), words, hits[0].Name, hits[0].Business, hits[0].Distance, hits[0].Price)
	return hits[0], from
}

func searchAndBook(s *story) *schcp.Evidence {
	kim := s.actor("Kim")
	hit, from := kim.pick("haircut")
	s.say("The shop speaks SchCP too, which Kim's agent prefers.")
	b := kim.order(hit.Host, schcp.HoldRequest{Service: hit.Service}, from)
	expect(b.Signed != nil, true)
	s.say("The booking is %s, with a signed receipt.", b.Status)
	return s.evidence(b.Signed)
}

func searchAndBookOverUSP(s *story) *schcp.Evidence {
	sam := s.actor("Sam")
	hit, from := sam.pick("massage")
	s.say("The studio speaks only USP. Sam's agent holds a time, and still asks.")
	b := sam.order(hit.Host, schcp.HoldRequest{Service: hit.Service}, from)
	expect(b.Signed, nil)
	expect(b.Status, schcp.StatusConfirmed)
	s.say("The booking is %s. There is no receipt to keep.", b.Status)
	return nil
}
