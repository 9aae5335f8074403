package schcpapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/schcp"
)

// listLife is how long the list of businesses is reused while no host comes or
// goes. Making it reads every host, which no stranger should cause at will.
const listLife = time.Minute

// peopleLife is how long a host that was a person's is taken still to be one. An operator
// has thousands of those, and each that joins would otherwise have them all read again.
const peopleLife = time.Hour

type operator struct {
	*Door
	origin string

	mu       sync.Mutex
	listed   []schcp.OperatedHost
	listedAt time.Time
	listedOf []string
	people   map[string]bool
	peopleAt time.Time
}

// MountOperator serves the operator document at an origin. It answers for the
// hosts that name that origin as their operator.
func MountOperator(s *server.Server, e *engine.Engine, origin *url.URL, log *slog.Logger) {
	o := &operator{Door: &Door{engine: e, log: log}, origin: origin.Scheme + "://" + schcp.HostID(origin)}
	s.MountOrigin(origin, "schcp", o, schcp.OperatorPath)
}

func (o *operator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setVersion(w)
	o.handler(o.serveDocument)(w, r)
}

func (o *operator) serveDocument(w http.ResponseWriter, r *http.Request) error {
	document := schcp.OperatorDocument{Version: schcp.Version, Operator: schcp.Operator{URL: o.origin}}
	var err error
	if query := r.URL.Query(); query.Has("host_domain") {
		document.Hosts, err = o.among(r.Context(), []string{query.Get("host_domain")}, func(*engine.Host) bool { return true })
	} else {
		document.Hosts, err = o.businesses(r.Context())
	}
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, document)
}

func (o *operator) businesses(ctx context.Context) ([]schcp.OperatedHost, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	ids, err := o.engine.Hosts(ctx)
	if err != nil {
		return nil, err
	}
	if now := o.engine.Now(); now.Sub(o.listedAt).Abs() > listLife || !slices.Equal(ids, o.listedOf) {
		if o.people == nil || now.Sub(o.peopleAt).Abs() > peopleLife {
			o.people, o.peopleAt = map[string]bool{}, now
		}
		others := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return o.people[id] })
		listed, err := o.among(ctx, others, func(h *engine.Host) bool {
			o.people[h.ID()] = h.Kind == host.Person
			return h.Kind != host.Person
		})
		if err != nil {
			return nil, err
		}
		o.listed, o.listedAt, o.listedOf = listed, now, ids
	}
	return o.listed, nil
}

func (o *operator) among(ctx context.Context, ids []string, lists func(*engine.Host) bool) (operated []schcp.OperatedHost, _ error) {
	for _, id := range ids {
		if !schcp.IsLine(id) {
			continue
		}
		h, err := o.engine.Host(ctx, id)
		switch {
		case errors.Is(err, engine.ErrNoHost):
		case err != nil:
			return nil, err
		case h.Operator == o.origin && lists(h):
			operated = append(operated, schcp.OperatedHost{HostDomain: id})
		}
	}
	return operated, nil
}
