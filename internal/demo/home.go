package demo

//go:generate go tool templ generate

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/base/inbound"
	"github.com/pencil-scheduling/pencil/internal/checkout"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// handler sends each name to whoever lives there. The hosts' own server does the rest.
func (w *world) handler(ctx context.Context) http.Handler {
	w.site.Server.MountOrigin(w.origin(exampleCheckout), "checkout", checkout.Example(w.clock.now, w.url("lakeside")), "/")
	keyApps := map[string]http.Handler{}
	for _, p := range w.people {
		keyApps[p.URL.Host] = p.Me
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", w.showHome)
	mux.HandleFunc("POST /desks/{name}", w.openDesk)
	mux.HandleFunc("POST /join", w.inviteVisitor)
	mux.HandleFunc("GET /api/dns", w.listNames)
	mux.Handle("/", w.site.Server)
	home := web.Guard(mux)

	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		atHome := slices.Contains([]string{"localhost", "127.0.0.1", "[::1]"}, strings.TrimSuffix(r.Host, ":"+w.port))
		if keyApp := keyApps[r.Host]; keyApp != nil {
			// A call that waits for a change must not hold up the shutdown.
			call, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			keyApp.ServeHTTP(out, r.WithContext(call))
			return
		}
		// Whoever waits for the demo to be up finds the whole world there.
		if atHome || r.URL.Path == "/healthz" {
			select {
			case <-w.ready:
			case <-ctx.Done():
			}
		}
		if atHome && inbound.FromThisMachine(r) {
			home.ServeHTTP(out, r)
		} else {
			w.site.Server.ServeHTTP(out, r)
		}
	})
}

// listNames gives the port of each name, for a client that cannot resolve *.localhost.
func (w *world) listNames(out http.ResponseWriter, r *http.Request) {
	ids, err := w.site.Engine.Hosts(r.Context())
	if err != nil {
		w.fail(out, r, err)
		return
	}
	ids = append(ids, w.id(daybook), w.site.Homes.URL.Host, w.id(registry), w.id(exampleCheckout))
	for _, p := range w.people {
		ids = append(ids, p.URL.Host)
	}
	port, _ := strconv.Atoi(w.port)
	ports := map[string]int{}
	for _, id := range ids {
		ports[strings.TrimSuffix(id, ":"+w.port)] = port
	}
	out.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(out, ports, json.Deterministic(true), jsontext.Multiline(true)) // The caller has gone.
}

func (w *world) showHome(out http.ResponseWriter, r *http.Request) {
	page := web.Page{Title: "Pencil's sample world", FormTargets: []string{w.site.Homes.URL.String()}}
	var hosts []*engine.Host
	for _, name := range businesses {
		h, err := w.site.Engine.Host(r.Context(), w.id(name))
		if err != nil {
			w.fail(out, r, err)
			return
		}
		hosts, page.FormTargets = append(hosts, h), append(page.FormTargets, h.URL)
	}
	program, err := os.Executable()
	if err != nil {
		w.fail(out, r, err)
		return
	}
	reader := locale.Choose(nil, "", r.Header.Get("Accept-Language"))
	web.Render(out, r, http.StatusOK, page, homePage(w, hosts, program, reader))
}

func booksOnPage(h *engine.Host) bool {
	return slices.ContainsFunc(h.Services, func(s *host.Service) bool { return booking.OpenTo(model.DoorPage, h.Definition, s) })
}

func (w *world) openDesk(out http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	if !slices.Contains(businesses, name) {
		http.NotFound(out, r)
		return
	}
	path, err := ops.NewSignInLink(r.Context(), ops.Accounts(w.site.Engine, w.id(name)), false)
	if err != nil {
		w.fail(out, r, err)
		return
	}
	http.Redirect(out, r, w.url(name)+path, http.StatusSeeOther)
}

func (w *world) fail(out http.ResponseWriter, r *http.Request, err error) {
	w.Log.ErrorContext(r.Context(), "the demo's page failed", "error", err)
	web.Say(out, r, http.StatusInternalServerError, "Something went wrong", "The terminal that runs the demo says what.")
}

// command writes a line that a POSIX shell reads back as these words.
func command(words ...string) string {
	for i, word := range words {
		if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:") != "" {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
