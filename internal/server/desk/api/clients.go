package api

import (
	"context"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
)

func clients(d *ops.Desk, r *http.Request) (any, error) {
	values := r.URL.Query()
	limit, err := numberIn(values, "limit")
	if err != nil {
		return nil, err
	}
	return d.Clients(r.Context(), values.Get("search"), values.Get("cursor"), limit)
}

// onClient is for a route that takes only a client's id.
func onClient[Out any](do func(*ops.Desk, context.Context, string) (Out, error)) handler {
	return func(d *ops.Desk, r *http.Request) (any, error) { return do(d, r.Context(), r.PathValue("id")) }
}
