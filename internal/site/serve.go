package site

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/pencil-scheduling/pencil/internal/base/https"
)

// Listeners are where a site answers. Only Main is required.
type Listeners struct {
	// Main serves the doors, over HTTPS if that is enabled.
	Main  net.Listener
	HTTPS https.Options
	// Redirect sends plain HTTP on to Main, which must then be HTTPS.
	Redirect net.Listener
	// Metrics serves /metrics, /healthz and /readyz.
	Metrics net.Listener
}

// Close closes the listeners, for when they will not be served after all.
func (l Listeners) Close() {
	for _, listener := range []net.Listener{l.Main, l.Redirect, l.Metrics} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// Serve answers requests and runs the background jobs until ctx ends. Then it
// lets the requests under way finish, stops the jobs and closes the listeners.
func (s *Site) Serve(ctx context.Context, on Listeners) error {
	answer, err := s.Prepare(on)
	if err != nil {
		return err
	}
	return s.RunBeside(ctx, answer)
}

// RunBeside runs the background jobs for as long as answer runs. They outlast
// ctx, since the last requests may still leave messages.
func (s *Site) RunBeside(ctx context.Context, answer func(context.Context) error) error {
	jobs, stop := context.WithCancel(context.WithoutCancel(ctx))
	var both errgroup.Group
	both.Go(func() error { s.Run(jobs); return nil })
	both.Go(func() error { defer stop(); return answer(ctx) })
	return both.Wait()
}

// Prepare does all of Serve that can fail at the start, and returns the function
// that answers requests until its context ends.
func (s *Site) Prepare(on Listeners) (answer func(context.Context) error, err error) {
	var config *tls.Config
	others := map[net.Listener]http.Handler{}
	if on.HTTPS.Enabled() {
		certificates, err := https.New(on.HTTPS, s.certified(), on.Main.Addr())
		if err != nil {
			on.Close()
			return nil, err
		}
		config = certificates.Config()
		if on.Redirect != nil {
			others[on.Redirect] = certificates.PlainHandler()
		}
	} else if on.Redirect != nil || on.HTTPS.ClientCerts {
		on.Close()
		return nil, errors.New("--redirect-listen and --client-certs need HTTPS: give --acme-email, or --tls-cert and --tls-key")
	}
	if on.Metrics != nil {
		others[on.Metrics] = s.measure()
	}
	return func(ctx context.Context) error {
		listening, ctx := errgroup.WithContext(ctx)
		listening.Go(func() error { return s.Server.Serve(ctx, on.Main, config) })
		for listener, handler := range others {
			listening.Go(func() error { return s.Server.ServeOther(ctx, listener, nil, handler) })
		}
		return listening.Wait()
	}, nil
}
