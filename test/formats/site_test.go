package formats_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/agent"
	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/radicaletest"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

func TestTheSiteHasEverything(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		w.wantEveryRow()
		for path, before := range readJSON[map[string]any]("salon-answers.json") {
			var now any
			check(t, json.Unmarshal([]byte(w.get(salon+path, "Authorization", "Bearer "+facts.DeskToken)), &now))
			wantIncluded(t, path, now, before)
		}
		for search, name := range map[string]string{"o'neil": "Nora O’Neil", "Shaw Gus": "Gus Shaw", "555-0155": "Gus Shaw", "babbage": "Ada Lovelace"} {
			if found := must(w.desk.Bookings(t.Context(), deskapi.Query{Search: search})).Bookings; len(found) != 1 || found[0].Guest.Name != name {
				t.Errorf("a search for %q finds %+v, want %s", search, found, name)
			}
		}
		registry := must(uspclient.Client{Now: w.Clock.Now}.Discover(t.Context(), w.URL("registry")))
		for query, want := range map[string]string{"braiding": "Braiding class", "massage": "Massage"} {
			var found []string
			for hit, err := range registry.Search(t.Context(), usp.SearchServicesRequest{RegistrySearch: usp.RegistrySearch{Query: query}}) {
				check(t, err)
				found = append(found, hit.ServiceName)
			}
			if !slices.Equal(found, []string{want}) {
				t.Errorf("the registry finds %q for %s", found, query)
			}
		}
		if !w.Host("closed").Suspended {
			t.Error("the suspended host is open again")
		}
		if withheld := must(w.Mail.Withheld(t.Context(), w.ID("salon"))); len(withheld) != 1 || withheld[0].Booking != facts.DeskBooking {
			t.Errorf("the mail that was not sent is %+v", withheld)
		}

		// The ways in that people were given.
		wantText(t, w.get(facts.PrivateLink), "Nora O’Neil", "Haircut")
		wantText(t, w.get(facts.Feed), "Sam Okafor", "Gus Shaw")
		wantText(t, w.get(salon+"/desk/settings/account", "Cookie", "pencil_desk18461="+facts.DeskSession), "owner@salon.example")
		post := func(status int, address string, form url.Values) {
			t.Helper()
			w.send(status, http.MethodPost, address, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
		}
		post(http.StatusSeeOther, salon+"/desk/sign-in", url.Values{"do": {"password"}, "password": {password}})
		post(http.StatusSeeOther, facts.DeskLink, url.Values{"do": {"enter"}})
		w.send(http.StatusOK, http.MethodPost, salon+"/desk/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`,
			"Authorization", "Bearer "+facts.AssistantToken, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		must(deskapi.Client{}.Join(t.Context(), facts.Invitation,
			deskapi.JoinRequest{Name: "Kim Park", Owner: schcp.Principal(schcp.NewKey().Public()), Timezone: "UTC"}))
	})
}

// wantEveryRow looks for each record and document that the release stored, also those that no door shows.
func (w *world) wantEveryRow() {
	t, ctx := w.t, w.t.Context()
	stored := must(sql.Open("sqlite", unpack(t, "pencil.db")))
	defer stored.Close()
	rows := must(stored.Query(`SELECT host, '', id FROM records UNION ALL SELECT host, kind, key FROM documents`))
	defer rows.Close()
	kinds := map[string]bool{}
	for rows.Next() {
		var host, kind, key string
		check(t, rows.Scan(&host, &kind, &key))
		if kind != "" {
			kinds[kind] = true
			if _, found, err := w.Store.Scope(host).Document(ctx, kind, key); err != nil || !found {
				t.Errorf("the %s document %q of %q is lost: %v", kind, key, host, err)
			}
			continue
		}
		check(t, w.Store.View(ctx, host, func(r engine.Reader) error {
			kind, body, err := r.Record(ctx, key)
			if err != nil {
				return err
			}
			record, err := model.Decode(kind, body)
			if err != nil {
				return fmt.Errorf("%s of %s: %w", key, host, err)
			}
			// Nothing in a record may be dropped when it is next written.
			var before, now any
			err = errors.Join(json.Unmarshal(body, &before), json.Unmarshal(must(json.Marshal(record)), &now))
			wantIncluded(t, key, now, before)
			return err
		}))
	}
	if check(t, rows.Err()); len(kinds) != 32 {
		t.Errorf("the fixture has %d kinds of document", len(kinds))
	}
}

// wantIncluded compares two JSON values, of which the newer may have more members.
func wantIncluded(t *testing.T, path string, now, before any) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		members, _ := now.(map[string]any)
		for name, value := range before {
			wantIncluded(t, path+"."+name, members[name], value)
		}
	case []any:
		items, _ := now.([]any)
		if strings.HasSuffix(path, "/schcp.capabilities") {
			// An agent ignores a capability that it does not know, so there may be new ones.
			items = slices.DeleteFunc(items, func(item any) bool { return !slices.Contains(before, item) })
		}
		if len(items) != len(before) {
			t.Errorf("%s has %d items, and had %d", path, len(items), len(before))
			return
		}
		for i := range before {
			wantIncluded(t, fmt.Sprint(path, ".", i), items[i], before[i])
		}
	default:
		if now != before {
			t.Errorf("%s is %v, and was %v", path, now, before)
		}
	}
}

// booker is a person with an agent, at one host.
type booker struct {
	*agent.Host
	w                *world
	person, agentKey *schcp.PrivateKey
}

func (w *world) booker(origin string, person, agentKey *schcp.PrivateKey) booker {
	standing := must(schcp.SignMandate(person, agent.Standing(agentKey.Public(), w.Clock.Now())))
	return booker{must(agent.Client{Key: agentKey, Mandate: standing, Now: w.Clock.Now}.Discover(w.t.Context(), origin)), w, person, agentKey}
}

func (g booker) signing(offer agent.Offer) *agent.Host {
	return g.Under(must(schcp.SignMandate(g.person, agent.ForOffer(g.agentKey.Public(), offer, g.w.Clock.Now()))))
}

func wantRefusal(t *testing.T, what string, err error, code schcp.Code) {
	t.Helper()
	if refusal, ok := errors.AsType[*schcp.Refusal](err); !ok || refusal.Code != code {
		t.Errorf("%s gave %v, want %s", what, err, code)
	}
}

func TestTheSiteCarriesOn(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		w.carryOnOverSchCP()
		w.carryOnOverUSP()
		if again := must(w.desk.Once("desk-booking").Book(t.Context(), facts.DeskRequest)); again.ID != facts.DeskBooking {
			t.Errorf("the desk's retry made %s", again.ID)
		}
		approved := must(w.desk.Approve(t.Context(), facts.Pending, deskapi.Approval{}))
		if approved.Status != schcp.StatusConfirmed {
			t.Errorf("the approved booking is %s", approved.Status)
		}
		if history := approved.History; history[0].By.Kind != "" || history[len(history)-1].By.ID != schcp.Hash(facts.DeskToken) {
			t.Errorf("only the new step should say who made it: %+v", history)
		}
	})
}

func (w *world) carryOnOverSchCP() {
	t, ctx := w.t, w.t.Context()
	stranger := w.booker(salon, schcp.NewKey(), schcp.NewKey())
	for what, taken := range map[string]schcp.HoldRequest{
		"a booking's time":            {Service: "cut", Start: march(2, 10)},
		"a waitlist's offer":          {Service: "cut", Start: march(2, 15)},
		"time off":                    {Service: "cut", Start: march(2, 16)},
		"a proposed time":             {Service: "cut", Start: march(3, 11)},
		"a held time":                 {Service: "cut", Start: march(4, 11)},
		"an outside calendar's time":  {Service: "colour", Start: march(4, 9)},
		"more seats than a class has": {Service: "braids", Start: march(6, 10), PartySize: 2},
	} {
		_, err := stranger.Hold(ctx, taken)
		wantRefusal(t, "holding "+what, err, schcp.CodeSlotUnavailable)
	}
	_, err := w.booker(w.URL("cafe"), schcp.NewKey(), schcp.NewKey()).Hold(ctx, schcp.HoldRequest{Service: "table", Start: march(1, 13)})
	wantRefusal(t, "holding an erased booking's buffer", err, schcp.CodeSlotUnavailable)
	free := schcp.HoldRequest{Service: "cut", Start: march(4, 12)}
	_, err = w.booker(salon, must(schcp.ParsePrivateKey(facts.BlockedKey)), schcp.NewKey()).Hold(ctx, free)
	wantRefusal(t, "the blocked guest's hold", err, schcp.CodeNotPermitted)

	sam := w.booker(salon, must(schcp.ParsePrivateKey(facts.SamKey)), must(schcp.ParsePrivateKey(facts.SamAgentKey)))
	_, err = sam.Under(facts.RevokedMandate).Hold(ctx, free)
	wantText(t, fmt.Sprint(err), string(schcp.ReasonMandateRevoked))
	must(stranger.Hold(ctx, free))
	if again := must(sam.Under(facts.Mandate).Once("schcp-booking").Confirm(ctx, facts.Offer, facts.Request)); again.ID != facts.Booking {
		t.Errorf("the retry made %s", again.ID)
	}
	// Reading checks each receipt, one of them by a key that has since been retired.
	if all := must(sam.Bookings(ctx)); len(all) != 5 {
		t.Errorf("Sam has %d bookings", len(all))
	}
	proposal := must(sam.Booking(ctx, facts.WithProposal)).HostProposal()
	if moved := must(sam.signing(*proposal).AcceptChange(ctx, *proposal)); !moved.Slot.Start.Equal(march(3, 11)) {
		t.Errorf("the moved booking is at %v", moved.Slot)
	}

	// Gus's time is what the waiting entry wants.
	must(w.desk.Cancel(ctx, facts.DeskBooking, deskapi.Words{}))
	for _, hold := range []*agent.Hold{
		must(sam.ReadHold(ctx, facts.Hold)), must(sam.WaitlistEntry(ctx, facts.OfferedEntry)).Offered, must(sam.WaitlistEntry(ctx, facts.WaitingEntry)).Offered,
	} {
		must(sam.signing(hold.Offer).Confirm(ctx, hold.Offer, schcp.ConfirmRequest{Guest: facts.Request.Guest}))
	}
}

func (w *world) carryOnOverUSP() {
	t, ctx := w.t, w.t.Context()
	client := uspclient.Client{Key: must(schcp.ParsePrivateKey(facts.USPKey)), Profile: "http://" + outsideAddress + "/profile", Now: w.Clock.Now}
	business := must(client.Discover(ctx, salon))
	if again := must(business.Once("usp-booking").Book(ctx, facts.USPRequest)); again.Booking.ID != facts.USPBooking {
		t.Errorf("the retry over USP made %s", again.Booking.ID)
	}
	paid := must(business.Under(facts.USPCredential).Booking(ctx, facts.USPBooking))
	wantText(t, string(must(json.Marshal(paid))), `"status":"confirmed"`, "txn_1", "Babbage")
	if unpaid := must(business.Under(facts.UnpaidCredential).Booking(ctx, facts.UnpaidBooking)); unpaid.Booking.Status != usp.RequiresAction {
		t.Errorf("the unpaid booking is %s", unpaid.Booking.Status)
	}
	if _, err := w.desk.Act(ctx, facts.UnpaidBooking, "paid", deskapi.Paid{TransactionID: "txn_1"}); err == nil {
		t.Error("one transaction paid for two bookings")
	}
	var subscribed usp.SubscriptionResponse
	request := usp.SubscribeRequest{CallbackURL: "http://" + outsideAddress + "/hook/catalog"}
	if check(t, business.Once("usp-subscription").Call(ctx, usp.Subscribe, request, &subscribed)); subscribed.Subscription.ID != facts.Subscription {
		t.Errorf("the retry subscribed again, as %s", subscribed.Subscription.ID)
	}
	items := 0
	for _, err := range business.Feed(ctx, usp.FeedRequest{}) {
		check(t, err)
		items++
	}
	if items != 4 {
		t.Errorf("the catalog's feed has %d items", items)
	}
}

func TestQueuedMessagesGoOutAndDeadlinesAreMet(t *testing.T) {
	eachWay(t, func(t *testing.T, w *world) {
		noor := w.person("noor", noorAddress)
		left := func() int { return *must(noor.Owner.Permissions(t.Context())).Limits[0].Left }
		mailed := func() string {
			var lines []string
			for _, m := range w.smtp.Take() {
				lines = append(lines, m.To[0]+" "+m.Subject)
			}
			return strings.Join(lines, "\n")
		}
		w.Pass(time.Minute)
		wantText(t, mailed(), "quinn@example.org", "ada@example.org", "noor@example.org", "hello@salon.example")
		wantText(t, w.heardOutside(), "/hook/schcp", facts.Booking, "/hook/usp", "booking.canceled", "/hook/catalog", "service.updated",
			radicaletest.User+":"+radicaletest.Password)
		// Only the calendar server is down.
		if failures := must(w.Store.Failures(t.Context(), w.ID("salon"), 10)); len(failures) != 1 || must(w.Store.QueuedMessages(t.Context())) != 1 {
			t.Errorf("messages are left, and these failed: %+v", failures)
		}

		before := left()
		wantText(t, noor.call("cancel_booking", `"booking_id": "bkg_01nrb9dmfhs7x5y4p3w99c6a@cafe.localhost:18461"`), `"status":"cancelled"`)
		w.Pass(3 * time.Hour)
		if before != 2 || left() != 3 {
			t.Errorf("cancelling her table took Noor's shared limit from %d to %d, want from 2 to 3", before, left())
		}
		if unpaid := must(w.desk.Booking(t.Context(), facts.UnpaidBooking)); unpaid.Status != schcp.StatusExpired {
			t.Errorf("the unpaid booking is %s", unpaid.Status)
		}
		w.Pass(7 * 24 * time.Hour)
		w.Pass(2 * 366 * 24 * time.Hour)
		if kept := must(w.desk.Bookings(t.Context(), deskapi.Query{From: deskapi.At(march(1, 0))})).Bookings; len(kept) > 0 {
			t.Errorf("%d bookings outlast their retention", len(kept))
		}
	})
}
