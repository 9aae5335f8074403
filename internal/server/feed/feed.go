// Package feed is the door at which calendar apps fetch a host's private feeds.
package feed

import (
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/server"
)

// Mount serves every host's feeds.
func Mount(s *server.Server, service *calendars.Service) {
	serve := func(w http.ResponseWriter, r *http.Request) { service.ServeFeed(w, r, server.From(r.Context()).Host) }
	s.Mount("feed", http.HandlerFunc(serve), calendars.FeedPath)
}
