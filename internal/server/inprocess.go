package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
)

// inProcess is in the context of a request that Call made.
type inProcess struct {
	client netip.Addr
	secure bool
}

type inProcessKey struct{}

// Call serves a request that this process makes of its own site, and is an
// outbound.Shortcut in all but client: it returns nil if the site does not answer at that
// address. The request counts against the client's limits, or against nobody's if that is zero.
func (s *Server) Call(call *http.Request, client netip.Addr) (*http.Response, error) {
	secure := call.URL.Scheme == "https"
	if served, err := s.serves(call.Context(), authority(call.URL.Host, secure)); !served {
		return nil, err
	}
	// The caller may be serving a request itself, of which this one must inherit nothing but its end.
	ctx, cancel := context.WithCancel(context.WithValue(context.Background(), inProcessKey{}, inProcess{client, secure}))
	defer cancel()
	defer context.AfterFunc(call.Context(), cancel)()

	r := call.Clone(ctx)
	r.Host, r.RequestURI = call.URL.Host, call.URL.RequestURI()
	r.URL = &url.URL{Path: cmp.Or(call.URL.Path, "/"), RawPath: call.URL.RawPath, RawQuery: call.URL.RawQuery}
	r.Body = cmp.Or[io.ReadCloser](r.Body, http.NoBody)
	defer r.Body.Close()
	if r.ContentLength == 0 && r.Body != http.NoBody {
		r.ContentLength = -1
	}

	answer := &keptAnswer{header: http.Header{}}
	if err := cmp.Or(s.serveWhole(answer, r), context.Cause(call.Context())); err != nil {
		return nil, err
	}
	status := cmp.Or(answer.status, http.StatusOK)
	return &http.Response{
		Status: http.StatusText(status), StatusCode: status, Header: answer.header,
		Body: io.NopCloser(&answer.body), ContentLength: int64(answer.body.Len()), Request: call,
	}, nil
}

// serveWhole fails where a connection would have been cut. No other panic leaves ServeHTTP.
func (s *Server) serveWhole(w http.ResponseWriter, r *http.Request) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the answer broke off")
		}
	}()
	s.ServeHTTP(w, r)
	return nil
}

// beginInProcess fills in what a connection would have shown. The caller has checked
// that it may reach the address, so a local host answers.
func (x *exchange) beginInProcess(call inProcess) {
	x.nested, x.fromLoopback, x.vouched = true, true, true
	x.Client, x.Secure = call.client, call.secure
}

// keptAnswer is an http.ResponseWriter in memory.
type keptAnswer struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (a *keptAnswer) Header() http.Header         { return a.header }
func (a *keptAnswer) Write(p []byte) (int, error) { return a.body.Write(p) }

func (a *keptAnswer) WriteHeader(status int) {
	if a.status == 0 && status >= http.StatusOK {
		a.status = status
	}
}
