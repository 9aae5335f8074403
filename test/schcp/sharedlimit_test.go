package schcp_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/keyapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/person"
	"github.com/pencil-scheduling/pencil/internal/server/keyapp"
	"github.com/pencil-scheduling/pencil/internal/site/me"
	"github.com/pencil-scheduling/pencil/internal/testkit/must"
	"github.com/pencil-scheduling/pencil/schcp"
)

func TestMain(m *testing.M) {
	person.WorkFactor = 1
	os.Exit(m.Run())
}

// keyApp is a person's real key app, behind a network that can fail.
type keyApp struct {
	world
	owner    *person.Person
	presence person.Presence
	// down loses requests, and mute their answers.
	down, mute atomic.Bool
}

func newKeyApp(w world) *keyApp {
	folder := must.Value(me.OpenFolder(ctx, me.Options{Dir: w.t.TempDir(), Client: w.client(nil, ""), Now: w.Clock.Now}))(w.t)
	w.t.Cleanup(func() { must.OK(w.t, folder.Close()) })
	app := &keyApp{world: w, owner: folder.Owner}
	app.presence = must.Value(app.owner.CreateKey(ctx, "a long passphrase"))(w.t)
	claims := keyapp.SharedLimits(app.owner)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch {
		case app.down.Load():
			out.WriteHeader(http.StatusBadGateway)
		case app.mute.Load():
			claims.ServeHTTP(httptest.NewRecorder(), r)
			out.WriteHeader(http.StatusBadGateway)
		default:
			claims.ServeHTTP(out, r)
		}
	}))
	w.t.Cleanup(server.Close)
	app.owner.URL = must.Value(url.Parse(server.URL))(w.t)
	return app
}

// sharedLimit is a signed limit, with an agent at each host that it names.
type sharedLimit struct {
	app *keyApp
	id  string
	at  map[string]*agent.Host
}

func (app *keyApp) share(bookings int, until time.Time, names ...string) sharedLimit {
	t, agentKey := app.t, schcp.NewKey()
	limits := schcp.Constraints{Actions: everything, MaxBookings: bookings, Window: &schcp.Window{From: app.Clock.Now(), To: until}}
	for _, name := range names {
		limits.Hosts = append(limits.Hosts, app.ID(name))
	}
	request := must.Value(app.owner.Ask(ctx, person.Asker{Key: agentKey.Public()}, keyapi.Ask{Limits: &keyapi.Limits{Constraints: limits}}))(t)
	must.Value(app.owner.Approve(ctx, must.Value(app.owner.ReviewRequest(ctx, request.ID))(t), app.presence))(t)
	request = must.Value(app.owner.Request(ctx, request.ID))(t)
	limit := sharedLimit{app, request.Signature, map[string]*agent.Host{}}
	for _, name := range names {
		limit.at[name] = must.Value(app.client(agentKey, request.Grant.Mandate).Discover(ctx, app.URL(name)))(t)
	}
	return limit
}

func (l sharedLimit) left() int {
	limits := must.Value(l.app.owner.Permissions(ctx))(l.app.t).Limits
	return *limits[slices.IndexFunc(limits, func(limit person.Limit) bool { return limit.ID == l.id })].Left
}

func TestASharedLimitIsCountedAcrossHosts(t *testing.T) {
	w := newWorld(t, approving)
	w.Apply("other", instant)
	limit := newKeyApp(w).share(2, at(30, 0), "host", "other")
	here, there := limit.at["host"], limit.at["other"]

	pending, kept := must.Value(bookUnder(here, at(1, 9)))(t), must.Value(bookUnder(there, at(1, 9)))(t)
	refused(t, fails(bookUnder(there, at(1, 10))), schcp.ReasonSharedLimitReached)
	w.Drain()
	equal(t, "left", limit.left(), 0)

	// A cancellation gives its unit back before it answers, and only once.
	must.Value(there.Cancel(ctx, kept.ID, schcp.CancelRequest{}))(t)
	equal(t, "left after cancelling", limit.left(), 1)
	must.Value(bookUnder(there, at(1, 10)))(t)
	w.Drain()
	equal(t, "left after booking again", limit.left(), 0)

	must.Value(w.desk().Decline(ctx, pending.ID, ""))(t)
	w.Drain()
	equal(t, "left after a no", limit.left(), 1)
	must.Value(bookUnder(here, at(1, 11)))(t)
	w.Pass(2 * day)
	equal(t, "left after one booking expired and one went ahead", limit.left(), 1)
}

func TestASharedLimitWhileTheKeyAppIsAway(t *testing.T) {
	w := newWorld(t, instant)
	w.Apply("other", instant)
	app := newKeyApp(w)
	limit := app.share(3, at(30, 0), "host", "other")
	h := limit.at["host"]
	first, second := must.Value(bookUnder(h, at(9, 9)))(t), must.Value(bookUnder(h, at(9, 10)))(t)

	// The claim arrives and its answer does not. The retry takes no second unit.
	hold := must.Value(h.Hold(ctx, schcp.HoldRequest{Service: "cut", Start: at(9, 11)}))(t)
	app.mute.Store(true)
	for range 2 {
		refused(t, fails(h.Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: sam})), schcp.ReasonKeyAppUnreachable)
	}
	app.mute.Store(false)
	equal(t, "bookings without an answer", len(must.Value(h.Bookings(ctx))(t)), 2)
	equal(t, "left", limit.left(), 0)
	w.Pass(10 * time.Minute)
	equal(t, "left once the hold has lapsed", limit.left(), 1)

	app.down.Store(true)
	equal(t, "the status", must.Value(h.Cancel(ctx, first.ID, schcp.CancelRequest{}))(t).Status, schcp.StatusCancelled)
	w.Pass(time.Hour)
	w.Restart()
	app.down.Store(false)
	w.Pass(6 * time.Hour)
	equal(t, "left once it is back within a day", limit.left(), 2)

	app.down.Store(true)
	must.Value(w.desk().Cancel(ctx, second.ID, ""))(t)
	for range 26 {
		w.Pass(time.Hour)
	}
	app.down.Store(false)
	w.Pass(day)
	equal(t, "left when it was away for longer", limit.left(), 2)
}

func TestAMoveUnderASharedLimitGivesBackWhenItIsDeclined(t *testing.T) {
	w := newWorld(t, approving)
	w.Apply("other", instant)
	app := newKeyApp(w)
	first, second := app.share(1, at(30, 0), "host", "other"), app.share(1, at(30, 0), "host", "other")
	b := must.Value(bookUnder(first.at["host"], at(5, 9)))(t)
	must.Value(w.desk().Approve(ctx, b.ID, engine.Approval{}))(t)

	h := second.at["host"]
	must.Value(h.AcceptChange(ctx, must.Value(h.OfferChange(ctx, b.ID, schcp.ChangeOfferRequest{Start: at(5, 11)}))(t)))(t)
	equal(t, "left while the move waits", second.left(), 0)
	must.Value(w.desk().Decline(ctx, b.ID, ""))(t)
	w.Drain()
	equal(t, "left of the move's limit", second.left(), 1)
	equal(t, "left of the booking's", first.left(), 0)
}
