package guest

import (
	"context"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/outbound"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A host sends a home an event when a booking there changes. That says only that the
// host is worth reading now, and that it need not be asked often.

// eventCounts has how many each host has sent, by its URL.
const eventCounts document.Single[map[string]int] = "guest_events"

// NoteEvent takes the word of one of the person's hosts that something there has changed.
func (g *Guest) NoteEvent(ctx context.Context, hostURL string) error {
	return g.Person.Update(ctx, func(in document.Scope) error {
		return eventCounts.Update(ctx, in, func(counts *map[string]int) error {
			if *counts == nil {
				*counts = map[string]int{}
			}
			(*counts)[hostURL]++
			return nil
		})
	})
}

// webhookFor is where some hosts are to send their events. It is empty if one of them could not.
func (s *Session) webhookFor(ctx context.Context, hostURLs ...string) string {
	address := s.Person.EventsURL()
	if address == "" {
		return ""
	}
	for _, url := range hostURLs {
		_, refused := outbound.ReachOf(url).Parse(address)
		host, err := s.revisit(ctx, url)
		if refused != nil || err != nil || !host.Has(schcp.CapabilityWebhooks) {
			return ""
		}
	}
	return address
}

func urlsOf(members []agent.Member) (urls []string) {
	for _, member := range members {
		urls = append(urls, member.URL)
	}
	return urls
}
