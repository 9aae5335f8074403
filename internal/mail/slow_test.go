package mail_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
)

func TestRecipientsThatHangDelayNoOtherMail(t *testing.T) {
	w := start(t)
	w.Apply("other", salon)
	called, release := make(chan string, 100), make(chan struct{})
	defer close(release)
	smtp := mailtest.New(t, mailtest.Config{OnRecipient: func(address string) {
		called <- address
		if strings.HasPrefix(address, "hangs") {
			<-release
		}
	}})
	must(t, w.Mail.Save(t.Context(), mail.Settings{Server: smtp.Address, From: from}))
	send := func(host, to string) {
		must(t, w.Mail.Queue(t.Context(), w.ID(host), mail.Message{To: to, Subject: "Hello", Text: "Hello"}))
	}
	await := func(prefix string) {
		for {
			select {
			case address := <-called:
				if strings.HasPrefix(address, prefix) {
					return
				}
			case <-time.After(time.Minute):
				t.Fatalf("the server was not given %s", prefix)
			}
		}
	}
	for i := range 8 {
		send("salon", fmt.Sprintf("hangs%d@example.com", i))
	}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { w.Outbox.Run(ctx) })
	for range 3 {
		await("hangs")
	}
	send("other", "zoe@example.com")
	await("zoe")
	// Had it waited for one of them to time out, that one would have failed by now.
	if failures, err := w.Outbox.Failures(t.Context(), w.ID("salon"), 10); err != nil || len(failures) > 0 {
		t.Errorf("it was sent only after %d others had timed out: %v", len(failures), err)
	}
}
