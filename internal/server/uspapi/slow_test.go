package uspapi_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestProfilesThatHangAtOneHostKeepNobodyFromAnother(t *testing.T) {
	w := newWorld(t, sitetest.Config{})
	other, slot := w.Apply("other", studio(t)), w.slot("cut", 2, 0)
	called, release := make(chan struct{}), make(chan struct{})
	w.routes.HandleFunc("GET /hangs/", func(http.ResponseWriter, *http.Request) {
		called <- struct{}{}
		<-release
	})
	var callers sync.WaitGroup
	defer callers.Wait()
	defer close(release)
	for i := range 64 {
		r := w.request(http.MethodPost, other+"/usp/services/list", []byte("{}"))
		r.Header.Set(usp.HeaderAgent, usp.AgentHeader(fmt.Sprint(w.platform.URL, "/hangs/", i)))
		callers.Go(func() {
			if response, err := w.Client.Do(r); err == nil {
				_ = response.Body.Close()
			}
		})
		<-called
	}
	w.agent().book(slot, nil).ok("booking.status", "confirmed")
}
