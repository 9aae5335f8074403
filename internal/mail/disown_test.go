package mail_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
)

func TestDisowningKeysEndsPrivateLinksAndMailsNewOnes(t *testing.T) {
	w := start(t)
	status := func(address string) int {
		response, err := w.Client.Get(address)
		must(t, err)
		must(t, response.Body.Close())
		return response.StatusCode
	}
	linkIn := func(m mailtest.Message) string { return regexp.MustCompile(`http\S+/booking/\S+`).FindString(m.Text) }
	w.book("zoe", "cut", tuesday)
	old := linkIn(w.expect("ana: Booked", "hello: Booked", "zoe: Confirmed")[2])
	feed, err := w.Calendars.OpenFeed(t.Context(), w.Host("salon"), "")
	must(t, err)
	if status(old) != http.StatusOK || status(feed.URL) != http.StatusOK {
		t.Fatal("the link or the feed did not work to begin with")
	}

	_, _, err = w.DisownKeys(t.Context(), w.Host("salon"))
	must(t, err)
	told := w.expect("zoe: New link: Haircut at Salon")[0]
	if !strings.Contains(told.Text, "no longer works") || status(linkIn(told)) != http.StatusOK {
		t.Errorf("the guest was told:\n%s", told.Text)
	}
	if status(old) != http.StatusNotFound || status(feed.URL) != http.StatusNotFound {
		t.Errorf("the old link gives %d, and the old feed %d", status(old), status(feed.URL))
	}
}
