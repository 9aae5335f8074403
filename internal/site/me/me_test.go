package me_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/site/me"
)

func serve(t *testing.T, dir, address string) (origin string, stop func()) {
	t.Helper()
	listener, u, err := me.Listen(dir, address)
	if err != nil {
		t.Fatal(err)
	}
	person, err := me.Open(t.Context(), me.Options{Dir: dir, URL: u})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- person.Serve(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Error(err)
		}
		if err := person.Close(); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return u.String(), stop
}

func TestAFolderHasOneProcessAndKeepsItsAddress(t *testing.T) {
	dir := t.TempDir()
	origin, stop := serve(t, dir, "0")
	if found, running := me.Find(t.Context(), dir); !running || found != origin {
		t.Fatalf("found %q, want %s", found, origin)
	}
	listener, other, err := me.Listen(dir, "")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, err = me.Open(t.Context(), me.Options{Dir: dir, URL: other})
	if running, ok := errors.AsType[*me.RunningError](err); !ok || running.URL != origin {
		t.Fatalf("a second process got %v", err)
	}

	port := origin[len("http://localhost:"):]
	response, err := http.Get("http://127.0.0.1:" + port + "/restore")
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if got := response.Request.URL.String(); got != origin+"/restore" {
		t.Errorf("127.0.0.1 leads to %s", got)
	}

	stop()
	_, stopOther := serve(t, t.TempDir(), port)
	if _, running := me.Find(t.Context(), dir); running {
		t.Error("another person's key app on the same port was taken for this folder's")
	}
	stopOther()
	if again, _ := serve(t, dir, ""); again != origin {
		t.Errorf("after a restart the address is %s, not %s", again, origin)
	}
}

func TestOnlyLoopbackIsListenedOn(t *testing.T) {
	for _, address := range []string{":7365", "0.0.0.0:7365", "localhost"} {
		if listener, _, err := me.Listen(t.TempDir(), address); err == nil {
			listener.Close()
			t.Errorf("%s was listened on", address)
		}
	}
}
