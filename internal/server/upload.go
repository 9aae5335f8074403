package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/pencil-scheduling/pencil/schcp"
)

const (
	// uploadsAtOnce bounds the memory that uploads take, and uploadsPerHost leaves some of it to others.
	uploadsAtOnce, uploadsPerHost = 6, 2
	// An upload waits for its turn for uploadWait at most. It then has uploadTimeout to arrive, which is enough for a phone's slow line.
	uploadWait    = 20 * time.Second
	uploadTimeout = 5 * time.Minute
)

// Uploader is a door with routes whose bodies may be larger than MaxBody. The server reads
// none of such a body, and the request seems to have none. The door calls [OpenUpload] once
// it knows who is sending, so that a stranger's upload costs nothing.
type Uploader interface {
	// IsUpload goes by the method, the path and the headers. The request's host is not yet known.
	IsUpload(r *http.Request) bool
}

func (x *exchange) isUpload() bool {
	if x.door == nil {
		return false
	}
	uploader, ok := x.door.handler.(Uploader)
	return ok && uploader.IsUpload(x.request)
}

// OpenUpload returns the body of a request that its door called an upload. Reading more
// than limit bytes fails with an *http.MaxBytesError. It waits for a turn, which lasts
// until the answer begins, and may be called once for a request.
func OpenUpload(ctx context.Context, limit int64) (io.Reader, error) {
	x := ctx.Value(exchangeKey{}).(*exchange)
	waiting, cancel := context.WithTimeout(ctx, uploadWait)
	defer cancel()
	done, err := x.response.limits.uploads.Take(waiting, x.HostID)
	if err != nil {
		return nil, schcp.Refuse(schcp.CodeUnavailable, "", "too many files are being uploaded just now; try again shortly")
	}
	x.endUpload = done

	// These fail only for a request that has no connection, and so no deadline.
	connection := http.NewResponseController(&x.response)
	_ = connection.SetReadDeadline(time.Now().Add(uploadTimeout))
	_ = connection.SetWriteDeadline(time.Now().Add(uploadTimeout + writeTimeout))
	return http.MaxBytesReader(x.response.ResponseWriter, x.upload, limit), nil
}
