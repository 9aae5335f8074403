package keyapp

import (
	"errors"
	"io"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/guest"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Events is a home's webhook. It believes of an event only who signed it, and has that host read.
func Events(g *guest.Guest) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(schcp.HeaderVersion, schcp.Version)
		err := noteEvent(g, r)
		switch refusal, refused := errors.AsType[*schcp.Refusal](err); {
		case refused:
			sendRefusal(w, refusal)
		case err != nil:
			g.Person.LogFailure(r.Context(), err)
			sendRefusal(w, schcp.Refuse(schcp.CodeUnavailable, "", "the event could not be taken just now"))
		default:
			w.WriteHeader(http.StatusNoContent)
		}
	})
}

// errUnknownSender is the same whether or not the person uses the host that a request names.
var errUnknownSender = schcp.Refuse(schcp.CodeUnauthenticated, "", "an event must be signed by one of the person's hosts")

func noteEvent(g *guest.Guest, r *http.Request) error {
	ctx, p := r.Context(), g.Person
	profile, err := p.Profile(ctx)
	if err != nil {
		return err
	}
	// Checked first, so that nobody can make the home call an address of their choosing.
	url := profile.HostURL(r.Header.Get(schcp.HeaderHost))
	if url == "" || r.Method != http.MethodPost {
		return errUnknownSender
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	host, err := p.Client.Discover(ctx, url)
	if err != nil {
		return schcp.Refuse(schcp.CodeUnavailable, "", "the home could not read the host's keys")
	}
	if _, err := schcp.VerifyHostRequest(r, body, host.HostKeys(), p.Now()); err != nil {
		return errUnknownSender
	}
	return g.NoteEvent(ctx, url)
}
