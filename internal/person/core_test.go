package person_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/base/safefile"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/store"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { person.WorkFactor = 10 }

var (
	ctx     = context.Background()
	tuesday = sitetest.Monday.Add(26 * time.Hour)
	sam     = schcp.ConfirmRequest{Guest: schcp.Guest{Name: "Sam"}}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const passphrase = "tidy otter lantern"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

const hours = "timezone: UTC\nhours: {mon-sun: '09:00-18:00'}\npolicies: {retention: P30D}\n"

// owner is a person with a key, an agent and a standing mandate.
type owner struct {
	*person.Person
	presence person.Presence
	client   agent.Client
	site     *sitetest.Site
}

func newPerson(t *testing.T, dir string, client agent.Client) *person.Person {
	documents := must(store.Open(ctx, store.Options{Dir: dir}))
	t.Cleanup(func() { check(t, documents.Close()) })
	return person.New(person.Options{
		Documents: documents, Scope: document.PersonPrefix + "test", KeyFile: filepath.Join(dir, "key.age"), AgentKey: schcp.NewKey(), Client: client,
		Lock: func(class, _ string) (func(), error) { return safefile.Lock(filepath.Join(dir, class)) },
	})
}

func newOwner(t *testing.T, site *sitetest.Site) *owner {
	o := &owner{Person: newPerson(t, t.TempDir(), agent.Client{Now: site.Clock.Now, Attempts: 1}), site: site}
	o.presence = must(o.SetUp(ctx, person.Details{Guest: sam.Guest, Timezone: "UTC"}, passphrase))
	o.client = o.Client
	o.client.Key, o.client.Mandate = o.AgentKey, must(o.Mandates(ctx, o.AgentKey.Public())).Standing
	return o
}

func (o *owner) principal() string { return must(o.Profile(ctx)).Principal }

// review has the person's own agent ask, and returns what the person is then shown.
func (o *owner) review(ask keyapi.Ask) (*person.Consent, error) {
	request, err := o.Ask(ctx, person.Asker{Key: o.AgentKey.Public()}, ask)
	if err != nil {
		return nil, err
	}
	return o.ReviewRequest(ctx, request.ID)
}

func (o *owner) approve(consent *person.Consent, err error) person.Result {
	return must(o.Approve(ctx, must(consent, err), o.presence))
}

func offerAsk(jws string) keyapi.Ask { return keyapi.Ask{Offer: &keyapi.Offer{JWS: jws}} }

func (o *owner) barber(name string) *agent.Host {
	return must(o.client.Discover(ctx, o.site.Apply(name, "name: Barber\n"+hours+"services: [{id: cut, duration: 1h}]\n")))
}

func hold(host *agent.Host, hour int) agent.Offer {
	return must(host.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(time.Duration(hour) * time.Hour)})).Offer
}

func TestTheKeyIsMadeOnceAndOpensOnlyWithItsPassphrase(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "me")
	options := newPerson(t, dir, agent.Client{}).Options
	// Each is another process on the folder.
	open := func() *person.Person { return person.New(options) }
	if _, err := open().CreateKey(ctx, "short"); !errors.Is(err, person.ErrShortPassphrase) {
		t.Errorf("a short passphrase gave %v", err)
	}
	var made atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := open().CreateKey(ctx, "caf\u00e9 au lait"); err == nil {
				made.Add(1)
			}
		})
	}
	group.Wait()
	// Unlocking fails unless the key that was kept is the profile's.
	must(open().Prove(ctx, person.PassphraseAtTerminal("cafe\u0301 au lait")))
	if made.Load() != 1 {
		t.Errorf("%d keys were made", made.Load())
	}
	check(t, open().ChangePassphrase(ctx, account.Visitor{}, "caf\u00e9 au lait", "another phrase"))
	for _, wrong := range []string{"", "caf\u00e9 au lait"} {
		if _, err := open().Prove(ctx, person.PassphraseAtTerminal(wrong)); !errors.Is(err, person.ErrWrongPassphrase) {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
	must(open().Prove(ctx, person.PassphraseAtTerminal("another phrase")))
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && os.PathSeparator == '/' {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyWhatWasCheckedIsSigned(t *testing.T) {
	t.Parallel()
	site := sitetest.New(t)
	o := newOwner(t, site)
	host := o.barber("barber")
	shown, other := hold(host, 0), hold(host, 1)

	_, err := o.review(offerAsk(must(schcp.SignOffer(o.client.Key, shown.Terms))))
	wantError(t, err, "names no Ed25519 key")
	_, err = newOwner(t, site).review(offerAsk(shown.JWS))
	wantError(t, err, "made to someone else")
	_, err = o.review(keyapi.Ask{Participate: &keyapi.Participate{BookingID: "b", Offer: shown.JWS}})
	wantError(t, err, "person's own")
	_, err = o.ReviewAcceptance(ctx, "", keyapi.Proof{Offer: shown.JWS})
	wantError(t, err, "not from the person's own calendar")
	_, err = o.review(keyapi.Ask{Limits: &keyapi.Limits{Constraints: schcp.Constraints{Actions: []schcp.Action{schcp.ActionBook}}}})
	wantError(t, err, "must name the hosts")

	consent := must(o.review(offerAsk(shown.JWS)))
	signature := o.approve(consent, nil).Signature
	_, err = host.Under(signature.Mandate).Confirm(ctx, other, sam)
	wantError(t, err, "only one offer")
	b := must(host.Under(signature.Mandate).Confirm(ctx, shown, sam))
	if kept, _, _ := o.Signature(ctx, b.Consent.Mandate); kept.Text != shown.Text() || len(must(o.History(ctx))) != 2 {
		t.Errorf("the history has %q", kept.Text)
	}

	site.Pass(11 * time.Minute)
	if _, err := o.Approve(ctx, consent, o.presence); !errors.Is(err, person.ErrLapsed) {
		t.Errorf("signing late gave %v", err)
	}
}

func TestAMeetingIsApprovedAndAcceptedInTheOwnersWords(t *testing.T) {
	t.Parallel()
	site := sitetest.New(t)
	noor, priya := newOwner(t, site), newOwner(t, site)
	var members []agent.Member
	for i, o := range []*owner{noor, priya} {
		file := fmt.Sprintf("name: Calendar\nkind: person\nowner: %s\ncontacts: [%s]\n%s", o.principal(), noor.principal(), hours)
		members = append(members, agent.Member{URL: site.Apply(fmt.Sprint("p", i), file), Service: "meet", Name: "The Queen"})
	}
	noor.approve(noor.ReviewContact(ctx, person.Contact{Principal: priya.principal(), Name: "Priya"}))
	planner := agent.Planner{Client: noor.client, Journal: agent.FileJournal{Dir: t.TempDir()}}
	m := must(planner.Arrange(ctx, agent.Invitation{
		Title: "Tea", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Place: &schcp.Place{Name: "Park"}, Members: members, Organizer: sam.Guest,
	}))
	altered := *m.Draft()
	altered.Contract.Place = &schcp.Place{Name: "Pub"}
	_, err := noor.review(keyapi.Ask{Meeting: &altered})
	wantError(t, err, "has another place")

	consent := must(noor.review(keyapi.Ask{Meeting: m.Draft()}))
	if text := consent.Text; !strings.Contains(text, "Priya (") || strings.Contains(text, "Queen") {
		t.Errorf("Noor is shown:\n%s", text)
	}
	signature := noor.approve(consent, nil).Signature
	m = must(planner.Approve(ctx, m.ID, agent.Approval{Contract: signature.Contract, Mandate: signature.Mandate}))

	consent = must(priya.ReviewAcceptance(ctx, members[1].URL, *keyapi.ProofOf(m.Seats[1].Booking)))
	acceptance := must(schcp.VerifyAcceptance(priya.approve(consent, nil).Signature.Acceptance))
	if !strings.Contains(consent.Text, `someone you don't know, named "The Queen"`) || acceptance.Claims().ContractHash != m.Standing.Hash() {
		t.Errorf("Priya is shown:\n%s", consent.Text)
	}
}

// limited answers each revocation with a 429.
type limited struct {
	http.RoundTripper
	reason schcp.Reason
}

func (l limited) RoundTrip(r *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(r.URL.Path, "/revocations") {
		return l.RoundTripper.RoundTrip(r)
	}
	w := httptest.NewRecorder()
	w.WriteHeader(http.StatusTooManyRequests)
	err := json.MarshalWrite(w, schcp.Refuse(schcp.CodeLimited, l.reason, "not now"))
	return w.Result(), err
}

func TestAWithdrawalIsCompleteOnlyWhenEveryHostHasAnswered(t *testing.T) {
	t.Parallel()
	site := sitetest.New(t)
	o := newOwner(t, site)
	host, standing := o.barber("barber"), must(o.History(ctx))[0]
	check(t, o.UseHost(ctx, host.URL))
	withdraw := func() []person.PendingHost {
		o.approve(o.ReviewWithdrawal(ctx, standing.ID))
		return must(o.History(ctx))[0].Withdrawal.Pending
	}
	stillPaired := func() bool { return must(o.Pairing(ctx, o.AgentKey.Public())).Paired() }
	site.Stop()
	if pending := withdraw(); len(pending) != 1 || pending[0].Words() != "there was no answer from "+host.URL || stillPaired() {
		t.Errorf("with the host down, %v are left to tell", pending)
	}
	site.Start()
	for _, reason := range []schcp.Reason{schcp.ReasonRate, schcp.ReasonUnproven} {
		o.Client.HTTP = &http.Client{Transport: limited{site.Client.Transport, reason}}
		if pending := withdraw(); len(pending) != 1 || !strings.Contains(pending[0].Words(), "at one of its limits") {
			t.Errorf("after a 429 for %s, %v are left to tell", reason, pending)
		}
	}
	o.Client.HTTP = nil
	pending := withdraw()
	if _, err := host.Bookings(ctx); len(pending) > 0 || schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
		t.Errorf("%v are left to tell, and the host says %v", pending, err)
	}
}
