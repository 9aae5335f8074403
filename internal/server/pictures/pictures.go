// Package pictures is the door at which anyone fetches a host's uploaded pictures.
package pictures

import (
	"log/slog"
	"net/http"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/picture"
	"github.com/pencil-scheduling/pencil/internal/server"
)

// Mount serves every host's pictures.
func Mount(s *server.Server, library *picture.Library, log *slog.Logger) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+host.PicturePath+"{name}", func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		stored, found, err := library.Get(ctx, server.From(ctx).Host.ID(), r.PathValue("name"))
		switch {
		case err != nil:
			if ctx.Err() == nil {
				log.ErrorContext(ctx, "cannot read a picture", "error", err)
			}
			http.Error(w, "The picture could not be read.", http.StatusInternalServerError)
		case !found:
			w.Header().Set("Cache-Control", "no-store")
			http.Error(w, "There is no such picture.", http.StatusNotFound)
		default:
			send(w, stored)
		}
	})
	s.Mount("pictures", server.ReadsInTurn(mux), host.PicturePath)
}

func send(w http.ResponseWriter, p picture.Picture) {
	header := w.Header()
	// Its name is the hash of its bytes.
	header.Set("Cache-Control", "public, max-age=31536000, immutable")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	// Catalogs link to it from other sites.
	header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	header.Set("Access-Control-Allow-Origin", "*")
	server.Send(w, http.StatusOK, p.Type(), p.Data)
}
