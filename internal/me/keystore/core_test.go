package keystore_test

import (
	"bytes"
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
	"github.com/pencil-scheduling/pencil/internal/me/keystore"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func init() { keystore.WorkFactor = 10 }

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

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

const hours = "timezone: UTC\nhours: {mon-sun: '09:00-18:00'}\npolicies: {retention: P30D}\n"

// owner is a person with a key, an agent and a standing mandate.
type owner struct {
	*keystore.Store
	key    *keystore.Key
	client agent.Client
	site   *sitetest.Site
}

func newOwner(t *testing.T, site *sitetest.Site) *owner {
	o := &owner{Store: &keystore.Store{Dir: t.TempDir(), Client: agent.Client{Now: site.Clock.Now, Attempts: 1}}, site: site}
	o.key = must(o.Create("correct horse"))
	must(o.key.Sign(must(o.ReviewStanding(must(o.Agent()).Key.Public()))))
	o.client = must(o.Agent())
	return o
}

func (o *owner) barber(name string) *agent.Host {
	return must(o.client.Discover(ctx, o.site.Apply(name, "name: Barber\n"+hours+"services: [{id: cut, duration: 1h}]\n")))
}

func hold(host *agent.Host, hour int) agent.Offer {
	return must(host.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: tuesday.Add(time.Duration(hour) * time.Hour)})).Offer
}

func TestTheKeyIsMadeOnceAndOpensOnlyWithItsPassphrase(t *testing.T) {
	store := &keystore.Store{Dir: filepath.Join(t.TempDir(), "me")}
	if _, err := store.Create("short"); !errors.Is(err, keystore.ErrShortPassphrase) {
		t.Errorf("a short passphrase gave %v", err)
	}
	var made atomic.Int32
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := store.Create("caf\u00e9 au lait"); err == nil {
				made.Add(1)
			}
		})
	}
	group.Wait()
	key := must(store.Unlock("cafe\u0301 au lait"))
	if made.Load() != 1 || key.Principal() != must(store.Person()).Principal {
		t.Errorf("%d keys were made; the one kept is %s", made.Load(), key.Principal())
	}
	if err := key.SetPassphrase("another phrase"); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []string{"", "caf\u00e9 au lait"} {
		if _, err := store.Unlock(wrong); !errors.Is(err, keystore.ErrWrongPassphrase) {
			t.Errorf("%q gave %v", wrong, err)
		}
	}
	must(store.Unlock("another phrase"))
	err := filepath.Walk(store.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && os.PathSeparator == '/' {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyWhatTheStoreCheckedIsSigned(t *testing.T) {
	t.Parallel()
	site := sitetest.New(t)
	o := newOwner(t, site)
	host, to := o.barber("barber"), o.client.Key.Public()
	shown, other := hold(host, 0), hold(host, 1)

	_, err := o.ReviewOffer(ctx, to, keystore.Proof{Offer: must(schcp.SignOffer(o.client.Key, shown.Terms))})
	wantError(t, err, "names no Ed25519 key")
	_, err = newOwner(t, site).ReviewOffer(ctx, to, keystore.Proof{Offer: shown.JWS})
	wantError(t, err, "made to someone else")
	_, err = o.ReviewParticipation(ctx, to, keystore.Proof{Offer: shown.JWS})
	wantError(t, err, "person's own")
	_, err = o.ReviewAcceptance(ctx, keystore.Proof{Offer: shown.JWS}, "")
	wantError(t, err, "not from the person's own calendar")
	_, err = o.ReviewLimits(to, schcp.Constraints{Actions: []schcp.Action{schcp.ActionBook}}, "")
	wantError(t, err, "must name the hosts")

	consent := must(o.ReviewOffer(ctx, to, keystore.Proof{Offer: shown.JWS}))
	signature := must(o.key.Sign(consent))
	_, err = host.Under(signature.Mandate).Confirm(ctx, other, sam)
	wantError(t, err, "only one offer")
	record := must(o.Deliver(ctx, keystore.Pending{URL: host.URL, Offer: shown, Mandate: signature.Mandate, Details: sam}))
	if kept, _, _ := o.Signature(record.Booking.Consent.Mandate); kept.Text != shown.Text() || len(must(o.History())) != 2 {
		t.Errorf("the history has %q", kept.Text)
	}

	site.Pass(11 * time.Minute)
	if _, err := o.key.Sign(consent); !errors.Is(err, keystore.ErrLapsed) {
		t.Errorf("signing late gave %v", err)
	}
}

func TestAMeetingIsApprovedAndAcceptedInTheOwnersWords(t *testing.T) {
	t.Parallel()
	site := sitetest.New(t)
	noor, priya := newOwner(t, site), newOwner(t, site)
	var members []agent.Member
	for i, o := range []*owner{noor, priya} {
		file := fmt.Sprintf("name: Calendar\nkind: person\nowner: %s\ncontacts: [%s]\n%s", o.key.Principal(), noor.key.Principal(), hours)
		members = append(members, agent.Member{URL: site.Apply(fmt.Sprint("p", i), file), Service: "meet", Name: "The Queen"})
	}
	if err := noor.key.SetContact(keystore.Contact{Principal: priya.key.Principal(), Name: "Priya"}); err != nil {
		t.Fatal(err)
	}
	planner := agent.Planner{Client: noor.client, Journal: agent.FileJournal{Dir: t.TempDir()}}
	m := must(planner.Arrange(ctx, agent.Invitation{
		Title: "Tea", Slot: schcp.Slot{Start: tuesday, End: tuesday.Add(time.Hour)}, Place: &schcp.Place{Name: "Park"}, Members: members, Organizer: sam.Guest,
	}))
	to, altered := noor.client.Key.Public(), *m.Draft()
	altered.Contract.Place = &schcp.Place{Name: "Pub"}
	_, err := noor.ReviewMeeting(ctx, to, altered)
	wantError(t, err, "has another place")

	consent := must(noor.ReviewMeeting(ctx, to, *m.Draft()))
	if text := consent.Text(); !strings.Contains(text, "Priya (") || strings.Contains(text, "Queen") {
		t.Errorf("Noor is shown:\n%s", text)
	}
	signature := must(noor.key.Sign(consent))
	m = must(planner.Approve(ctx, m.ID, agent.Approval{Contract: signature.Contract, Mandate: signature.Mandate}))

	consent = must(priya.ReviewAcceptance(ctx, keystore.ProofOf(members[1].URL, m.Seats[1].Booking), ""))
	acceptance := must(schcp.VerifyAcceptance(must(priya.key.Sign(consent)).Acceptance))
	if !strings.Contains(consent.Text(), `someone you don't know, named "The Queen"`) || acceptance.Claims().ContractHash != m.Standing.Hash() {
		t.Errorf("Priya is shown:\n%s", consent.Text())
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
	host, standing := o.barber("barber"), must(o.History())[0]
	if err := o.UseHost(host.URL); err != nil {
		t.Fatal(err)
	}
	site.Stop()
	if untold := must(o.key.Withdraw(ctx, standing.ID)).Untold; len(untold) != 1 || untold[0].Words() != "there was no answer from "+host.URL || must(o.Agent()).Mandate != "" {
		t.Errorf("with the host down, %v are untold", untold)
	}
	site.Start()
	for _, reason := range []schcp.Reason{schcp.ReasonRate, schcp.ReasonUnproven} {
		o.Client.HTTP = &http.Client{Transport: limited{site.Client.Transport, reason}}
		if untold := must(o.key.Withdraw(ctx, standing.ID)).Untold; len(untold) != 1 || !strings.Contains(untold[0].Words(), "at one of its limits") {
			t.Errorf("after a 429 for %s, %v are untold", reason, untold)
		}
	}
	o.Client.HTTP = nil
	untold := must(o.key.Withdraw(ctx, standing.ID)).Untold
	if _, err := host.Bookings(ctx); len(untold) > 0 || schcp.ReasonOf(err) != schcp.ReasonMandateRevoked {
		t.Errorf("%v are untold, and the host says %v", untold, err)
	}
}

// sharing is two bookings' worth of limit, over two barbers.
type sharing struct {
	*owner
	limit keystore.Signature
	a, b  *agent.Host
	down  atomic.Bool
}

func newSharing(t *testing.T) *sharing {
	t.Parallel()
	s := &sharing{owner: newOwner(t, sitetest.New(t))}
	// Each request gets a store of its own, as after a restart.
	app := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		(&keystore.Store{Dir: s.Dir, Client: s.Client}).Claims().ServeHTTP(w, r)
	}))
	t.Cleanup(app.Close)
	a, b := s.barber("a"), s.barber("b")
	s.limit = must(s.key.Sign(must(s.ReviewLimits(s.client.Key.Public(), schcp.Constraints{
		Actions: []schcp.Action{schcp.ActionRead, schcp.ActionHold, schcp.ActionBook, schcp.ActionCancel},
		Hosts:   []string{a.Host.ID, b.Host.ID}, Window: &schcp.Window{From: tuesday, To: tuesday.AddDate(0, 0, 1)}, MaxBookings: 2,
	}, app.URL))))
	s.a, s.b = a.Under(s.limit.Mandate), b.Under(s.limit.Mandate)
	return s
}

func (s *sharing) status() string { return must(schcp.VerifyLink(s.limit.Mandate)).Claims.Status }

func (s *sharing) wantLeft(t *testing.T, want int) {
	t.Helper()
	if left := must(s.Left(s.limit.ID)); left != want {
		t.Fatalf("%d bookings are left, want %d", left, want)
	}
}

func TestASharedLimitIsNeverExceeded(t *testing.T) {
	s := newSharing(t)
	booked := make(chan func(), 6)
	var group sync.WaitGroup
	for i := range 6 {
		host := []*agent.Host{s.a, s.b}[i%2]
		offer := hold(host, i)
		group.Go(func() {
			if b, err := host.Confirm(ctx, offer, sam); err == nil {
				booked <- func() { must(host.Cancel(ctx, b.ID, schcp.CancelRequest{})) }
			}
		})
	}
	group.Wait()
	if s.site.Pass(11 * time.Minute); len(booked) != 2 {
		t.Fatalf("%d bookings were made under a limit of 2", len(booked))
	}
	s.wantLeft(t, 0)
	(<-booked)()
	s.wantLeft(t, 1)

	s.down.Store(true)
	(<-booked)()
	if _, err := s.a.Confirm(ctx, hold(s.a, 7), sam); schcp.ReasonOf(err) != schcp.ReasonKeyAppUnreachable {
		t.Errorf("with the key app down: %v", err)
	}
	s.wantLeft(t, 1)
	s.down.Store(false)
	s.site.Pass(time.Hour)
	s.wantLeft(t, 2)
}

func TestOnlyTheClaimingHostGivesBack(t *testing.T) {
	s := newSharing(t)
	s.barber("unnamed")
	call := func(as string, key *schcp.PrivateKey, method, claimID string) int {
		url, body := schcp.ClaimURL(s.status(), claimID), []byte(nil)
		if method == http.MethodPost {
			url = schcp.ClaimsURL(s.status())
			body = must(json.Marshal(schcp.ClaimRequest{ClaimID: claimID, HostID: s.site.ID(as), Mandate: s.limit.Mandate}))
		}
		if key == nil {
			key = s.site.Host(as).Keys.Signing
		}
		r := must(http.NewRequest(method, url, bytes.NewReader(body)))
		if err := schcp.SignHostRequest(r, body, s.site.ID(as), key, s.Now()); err != nil {
			t.Fatal(err)
		}
		resp := must(http.DefaultClient.Do(r))
		defer resp.Body.Close()
		return resp.StatusCode
	}
	for _, step := range []struct {
		what, as      string
		key           *schcp.PrivateKey
		method, claim string
		status, left  int
	}{
		{"a claim", "a", nil, "POST", "one", 200, 1},
		{"its retry", "a", nil, "POST", "one", 200, 1},
		{"a host that is not named", "unnamed", nil, "POST", "two", 403, 1},
		{"the agent in a host's name", "a", s.client.Key, "DELETE", "one", 401, 1},
		{"another host", "b", nil, "DELETE", "one", 204, 1},
		{"a give-back that overtakes", "a", nil, "DELETE", "late", 204, 1},
		{"the claim that it overtook", "a", nil, "POST", "late", 409, 1},
		{"the host that claimed", "a", nil, "DELETE", "one", 204, 2},
	} {
		if status, left := call(step.as, step.key, step.method, step.claim), must(s.Left(s.limit.ID)); status != step.status || left != step.left {
			t.Errorf("%s: status %d with %d left, want %d with %d", step.what, status, left, step.status, step.left)
		}
	}
}

func TestAnAgentCannotRefillItsLimitThroughALinkOfItsOwn(t *testing.T) {
	s := newSharing(t)
	root := must(schcp.VerifyMandate(s.limit.Mandate))
	decoy := root.Root().Claims
	decoy.ID = ""
	offer := hold(s.a, 0)
	if _, err := s.a.Under(must(schcp.Delegate(root, s.client.Key, decoy))).Confirm(ctx, offer, sam); err == nil {
		t.Fatal("the key app counted a link that the person did not sign")
	}
	must(s.a.Confirm(ctx, offer, sam))
	s.site.Drain()
	s.wantLeft(t, 1)
}
