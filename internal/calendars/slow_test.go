package calendars_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/calendars"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
)

func TestCalendarsThatHangDelayNoOther(t *testing.T) {
	t.Parallel()
	var hanging atomic.Bool
	var gaveUp atomic.Int32
	asked := make(chan string, 2)
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !hanging.Load():
		case strings.HasPrefix(r.URL.Path, "/hangs"):
			<-r.Context().Done()
			gaveUp.Add(1)
		default:
			asked <- r.URL.Path
		}
		_, _ = io.WriteString(w, busyAt())
	}))
	defer provider.Close()
	s := sitetest.New(t)
	for i := range 20 {
		s.Apply(fmt.Sprint("host", i), studio(link(provider.URL+"/hangs")))
	}
	// Ana's calendars come before Bo's.
	var anas []string
	for i := range 5 {
		anas = append(anas, link(fmt.Sprint(provider.URL, "/hangs", i)))
	}
	s.Apply("shared", strings.Replace(studio(strings.Join(anas, ", ")), "name: Bo", "name: Bo, calendars: ["+link(provider.URL+"/colleague")+"]", 1))
	s.Apply("studio", studio(link(provider.URL+"/neighbour")))

	hanging.Store(true)
	s.Clock.Advance(calendars.RefreshEvery)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { s.Calendars.Run(ctx) })
	for range 2 {
		select {
		case path := <-asked:
			if gaveUp.Load() > 0 {
				t.Fatalf("%s was read only after a calendar that hangs had timed out", path)
			}
		case <-time.After(2 * time.Minute):
			t.Fatal("a healthy calendar was not read")
		}
	}
}
