// Package api serves the desk's API: JSON, by bearer token. It takes no cookie,
// so no other site can make a browser call it.
package api

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/account/role"
	"github.com/pencil-scheduling/pencil/internal/base/strictjson"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/schcp"
)

// Door serves the API for every host.
type Door struct {
	site *ops.Site
	mux  *http.ServeMux
}

// handler answers a request whose token has been checked.
type handler func(*ops.Desk, *http.Request) (answer any, err error)

// New makes the door.
func New(site *ops.Site) *Door {
	d := &Door{site: site, mux: http.NewServeMux()}
	for _, route := range routes {
		d.mux.Handle(route.method+" "+deskapi.Prefix+route.path, d.serve(route.role, route.status, route.handle))
	}
	d.mux.Handle("/", d.serve(role.Staff, 0, func(*ops.Desk, *http.Request) (any, error) {
		return nil, schcp.Refuse(schcp.CodeNotFound, "", "the desk API has no such route; check the method and the path")
	}))
	return d
}

// Routes lists every route.
func Routes() (all []ops.Route) {
	for _, route := range routes {
		all = append(all, ops.Route{Method: route.method, Path: deskapi.Prefix + route.path, Role: route.role})
	}
	return all
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) { d.mux.ServeHTTP(w, r) }

// IsUpload implements server.Uploader.
func (d *Door) IsUpload(r *http.Request) bool {
	_, pattern := d.mux.Handler(r)
	return pattern == "POST "+deskapi.Prefix+deskapi.PicturesPath || pattern == "POST "+deskapi.Prefix+deskapi.ImportsPath
}

// Refuse implements server.Refuser.
func (d *Door) Refuse(w http.ResponseWriter, _ *http.Request, refusal server.Refusal) {
	server.SendProblem(w, refusal.Status, refusal.InSchCP())
}

func (d *Door) serve(least role.Role, status int, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		desk := d.site.Desk(r.Context())
		var answer any
		err := admit(desk, w, r, least)
		if err == nil {
			desk.Records = desk.Records.Once(r.Header.Get(schcp.HeaderIdempotencyKey), append([]byte(r.URL.Path+"\n"), server.From(r.Context()).Body...))
			answer, err = handle(desk, r)
		}
		Reply(r.Context(), w, d.site, status, answer, err)
	}
}

// admit has the desk act for a request's token, whose user must have at least this role.
func admit(desk *ops.Desk, w http.ResponseWriter, r *http.Request, least role.Role) error {
	token, found, err := desk.Accounts.FullAccessToken(r.Context(), account.Bearer(r))
	if err == nil && !found && r.Pattern == "PUT "+deskapi.Prefix+deskapi.BusyPath {
		token, found, err = desk.TokenBehind(r.Context(), account.Bearer(r))
	}
	if err != nil {
		return err
	}
	if !found {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return schcp.Refuse(schcp.CodeUnauthenticated, "", "this needs one of the host's desk tokens, as a bearer token; \"pencil host token\" makes one")
	}
	if err := desk.ActAsToken(r.Context(), token); err != nil {
		return err
	}
	return desk.Require(least)
}

// Reply sends an answer or, if there is an error, its refusal.
func Reply(ctx context.Context, w http.ResponseWriter, site *ops.Site, status int, answer any, err error) {
	var body []byte
	if err == nil {
		body, err = json.Marshal(answer, jsontext.AllowInvalidUTF8(true))
	}
	if err != nil {
		refusal := site.Refusal(ctx, err)
		server.SendProblem(w, refusal.Code.Status(), refusal)
		return
	}
	server.Send(w, status, server.JSONType, body)
}

// Decode reads a request's body. An empty one leaves every member out.
func Decode[In any](r *http.Request) (in In, err error) {
	if body := server.From(r.Context()).Body; len(body) > 0 {
		if err := strictjson.Decode(body, &in); err != nil {
			return in, schcp.Refuse(schcp.CodeInvalidRequest, schcp.ReasonMalformed, "the body cannot be read: %v", err)
		}
	}
	return in, nil
}
