package assistant

import (
	"context"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// A search is what was last looked for at a service, which stands in for what the person asked.
type search struct {
	Resource     string `json:"resource,omitzero"`
	ResourceName string `json:"resource_name,omitzero"`
	Party        int    `json:"party,omitzero"`
}

const (
	searches   document.Collection[search] = "assistant_search"
	searchLife                             = time.Hour
)

func searchKey(host *guest.Host, service schcp.Service) string {
	return schcp.Hash(host.URL + " " + service.ID)
}

// lastSearch is zero if there was none, or it cannot be read.
func (s *session) lastSearch(ctx context.Context, host *guest.Host, service schcp.Service) search {
	last, _, err := searches.GetWithin(ctx, s.Person.Read(), searchKey(host, service), s.Now, searchLife)
	s.Person.LogFailure(ctx, err)
	return last
}

// keepSearch writes nothing for most searches, which name no person and no party.
func (s *session) keepSearch(ctx context.Context, host *guest.Host, chosen guest.Chosen) error {
	this := search{chosen.Resource, chosen.ResourceName(), chosen.Party}
	if this == (search{}) && s.lastSearch(ctx, host, chosen.Service) == this {
		return nil
	}
	return searches.Put(ctx, s.Person.Read(), searchKey(host, chosen.Service), this, s.Now.Add(searchLife))
}
