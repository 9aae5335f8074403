package desk_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pencil-scheduling/pencil/agent/uspclient"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/webhook"
	"github.com/pencil-scheduling/pencil/schcp"
	"github.com/pencil-scheduling/pencil/usp"
)

// otherTool is an owner's receiver.
type otherTool struct {
	*httptest.Server
	mu     sync.Mutex
	status int
	heard  []heard
}

type heard struct {
	webhook.Payload
	header http.Header
	body   []byte
}

func newOtherTool(t *testing.T) *otherTool {
	tool := &otherTool{status: http.StatusOK}
	tool.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		message := heard{header: r.Header, body: must(io.ReadAll(r.Body))}
		if err := json.Unmarshal(message.body, &message.Payload); err != nil {
			t.Error(err)
		}
		tool.mu.Lock()
		defer tool.mu.Unlock()
		tool.heard = append(tool.heard, message)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(tool.status)
		_, _ = io.WriteString(w, "<b>noted</b>")
	}))
	t.Cleanup(tool.Close)
	return tool
}

func (o *otherTool) answer(status int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.status = status
}

// hears checks the types of what has come since it was last asked.
func (o *otherTool) hears(p *shop, want ...string) []heard {
	p.t.Helper()
	p.Drain()
	o.mu.Lock()
	defer o.mu.Unlock()
	all := o.heard
	o.heard = nil
	var types []string
	for _, message := range all {
		types = append(types, strings.TrimPrefix(string(message.Type), "booking."))
	}
	wantSame(p.t, want, types)
	return all
}

// signedBy leaves the timestamp to its caller, since the site's clock is not this machine's.
func (h heard) signedBy(secret string) bool {
	return must(standardwebhooks.NewWebhook(secret)).VerifyIgnoringTimestamp(h.body, h.header) == nil
}

const hookedSalon = `
name: Fern & Finch
timezone: Europe/Berlin
currency: EUR
languages: [en, fr]
hours: {mon-sat: ["09:00-17:00"]}
policies: {retention: P0D, reminder: 2h, cancellation: {notice: 24h}}
resources: [{id: ana, name: Ana, type: staff}]
services:
  - {id: cut, name: Haircut, duration: 1h, price: 55, translations: {fr: {name: Coupe}}, questions: [{id: allergy, label: Allergies}]}
  - {id: colour, name: Colour, duration: 1h, policies: {confirmation: host_approval}}
`

func newHookedSalon(t *testing.T, s *sitetest.Site, events string) (*shop, *otherTool, deskapi.Webhook) {
	tool := newOtherTool(t)
	p := newShop(t, s, "salon", hookedSalon+"webhooks: [{url: '"+tool.URL+"/hook', events: ["+events+"]}]")
	return p, tool, p.webhooks()[0]
}

func (p *shop) webhooks() []deskapi.Webhook {
	return must(deskapi.Call[deskapi.List[deskapi.Webhook]](p.t.Context(), p.api, "GET", "/webhooks", nil)).Items
}

func (p *shop) bookOverUSP(service string, start time.Time) {
	ctx := p.t.Context()
	client := uspclient.Client{Key: schcp.NewKey(), Profile: p.origin + usp.GuestProfilePath, HTTP: p.Client, Now: p.Clock.Now}
	server := must(client.Discover(ctx, p.origin))
	query := usp.AvailabilityRequest{ServiceID: service, StartDate: start.Format(time.RFC3339), EndDate: start.Add(time.Minute).Format(time.RFC3339)}
	var free usp.AvailabilityResponse
	check(p.t, server.Call(ctx, usp.QueryAvailability, query, &free))
	must(server.Book(ctx, usp.CreateBookingRequest{ServiceID: service, SlotID: free.Slots[0].ID, Buyer: usp.Buyer{FirstName: "Uma", LastName: "Roy", Email: "uma@example.org"}}))
}

func TestAWebhookHearsOfEveryDoorAndOfRemindersWithMailOff(t *testing.T) {
	p, tool, hook := newHookedSalon(t, sitetest.New(t), "")
	browser := formtest.NewBrowser(http.Client{Transport: p.Client.Transport})
	browser.Open(p.origin+"/book/cut?lang=fr&start=2027-03-01T12:00").Press("Continuer").
		Press("Accepter", "name", "Zoé Petit", "phone", "0151 2345 6789", "replies.allergy", "Ammonia")
	onPage := tool.hears(p, "confirmed")[0]
	wantSame(t, webhook.Text{Service: "Coupe", When: "lun. 1 mars, 12:00", Date: "lundi 1 mars", Time: "12:00"}, onPage.Data.Text)
	wantSame(t, []string{"+4915123456789", "fr"}, []string{onPage.Data.Guest.Phone, onPage.Data.Guest.Language})
	if body := string(onPage.body); strings.Contains(body, "Ammonia") || !strings.Contains(body, `"start":"2027-03-01T12:00:00+01:00"`) || !onPage.signedBy(hook.Secret) {
		t.Errorf("it has a reply, lacks the local time or is not signed: %s", body)
	}
	p.visitor().get(onPage.Data.Guest.Link).says(200, "Coupe")

	p.guest("Sam").book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(13, 0)}, schcp.ConfirmRequest{})
	signed := tool.hears(p, "confirmed")[0].Data
	p.bookOverUSP("cut", monday(14, 0))
	overUSP := tool.hears(p, "confirmed")[0].Data
	p.writeDown("Dee", "cut", "", monday(15, 0))
	atDesk := tool.hears(p, "confirmed")[0].Data
	wantSame(t, []model.Door{"page", "schcp", "usp", "desk"}, []model.Door{onPage.Data.Booking.Door, signed.Booking.Door, overUSP.Booking.Door, atDesk.Booking.Door})
	wantSame(t, []bool{false, true, true}, []bool{signed.Guest.Link != "", overUSP.Guest.Link != "", atDesk.Guest.Link != ""})

	p.Pass(time.Hour)
	reminder := tool.hears(p, "reminder")[0].Data
	wantSame(t, onPage.Data.Guest, reminder.Guest)
	wantSame(t, 120, reminder.MinutesAhead)
	p.Pass(3 * time.Hour)
	tool.hears(p, "reminder", "reminder")
}

func TestAWebhookFollowsABookingsLife(t *testing.T) {
	p, tool, _ := newHookedSalon(t, sitetest.New(t), "")
	ctx, guest := t.Context(), p.guest("Sam")
	asked := guest.book(p.origin, schcp.HoldRequest{Service: "colour", Start: monday(10, 0)}, schcp.ConfirmRequest{})
	must(p.api.Approve(ctx, asked.ID, deskapi.Approval{}))
	tool.hears(p, "requested", "confirmed")
	call := func(id, action, body string) {
		t.Helper()
		must(deskapi.Call[deskapi.Booking](ctx, p.api, "POST", "/bookings/"+id+"/"+action, jsontext.Value(body)))
	}
	call(asked.ID, "propose", `{"start":"2027-03-01 11:00"}`)
	wantSame(t, "Mon 1 Mar, 11:00", tool.hears(p, "change_proposed")[0].Data.Text.ProposedWhen)
	call(asked.ID, "retract", `{}`)
	tool.hears(p, "change_declined")
	call(asked.ID, "cancel", `{}`)
	wantSame(t, schcp.SideHost, tool.hears(p, "cancelled")[0].Data.Booking.CancelledBy)

	id := p.writeDown("Dee", "cut", "", monday(15, 0)).ID
	call(id, "propose", `{"start":"2027-03-01 10:00"}`)
	call(id, "paid", `{}`)
	all := tool.hears(p, "confirmed", "changed", "updated")
	if !all[1].Data.Booking.PreviousStart.Equal(monday(15, 0)) || !all[2].Data.Booking.Paid {
		t.Errorf("the move or the payment is missing: %s %s", all[1].body, all[2].body)
	}
	p.Pass(90 * time.Minute)
	must(p.Engine.Desk(p.Host("salon")).Attend(ctx, id, false))
	wantSame(t, "", tool.hears(p, "no_show")[0].Data.Guest.Link)
}

func TestAFailedWebhookKeepsItsIDAndIsErasedWithItsBooking(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p, tool, hook := newHookedSalon(t, s, "booking.confirmed")
		owner, page := p.owner(), p.origin+"/desk/settings/webhooks"
		tool.answer(http.StatusServiceUnavailable)
		p.writeDown("Dee", "cut", "", monday(10, 0))
		first := tool.hears(p, "confirmed")[0]
		owner.get(p.origin+"/desk").says(200, "could not be delivered")
		owner.get(page).says(200, "1 message could not be delivered", "503 Service Unavailable")
		stored := string(must(p.Outbox.Failures(t.Context(), p.ID("salon"), 1))[0].Body)
		if strings.Contains(stored, first.Data.Guest.Link) {
			t.Error("the private link is stored")
		}

		p.Pass(time.Minute)
		again := tool.hears(p, "confirmed")[0]
		wantSame(t, first.header.Get("webhook-id"), again.header.Get("webhook-id"))
		wantSame(t, first.body, again.body)
		wantSame(t, strconv.FormatInt(p.Clock.Now().Unix(), 10), again.header.Get("webhook-timestamp"))
		tool.answer(http.StatusOK)
		owner.post(page, "do", "retry", "id", hook.ID).says(200)
		tool.hears(p, "confirmed")
		owner.get(page).says(200).hides("could not be delivered")

		tool.answer(http.StatusServiceUnavailable)
		p.writeDown("Eve", "cut", "", monday(11, 0))
		tool.hears(p, "confirmed")
		p.Pass(4 * time.Hour)
		tool.hears(p)
		wantSame(t, 0, p.webhooks()[0].Failed)
	})
}

func TestAReminderThatIsNoLongerTrueIsNotSent(t *testing.T) {
	p, tool, _ := newHookedSalon(t, sitetest.New(t), "reminder")
	id := p.writeDown("Dee", "cut", "", monday(12, 0)).ID
	tool.answer(http.StatusInternalServerError)
	p.Pass(time.Hour)
	tool.hears(p, "reminder")
	must(deskapi.Call[deskapi.Booking](t.Context(), p.api, "POST", "/bookings/"+id+"/propose", jsontext.Value(`{"start":"2027-03-01 16:00"}`)))
	tool.answer(http.StatusOK)
	p.Pass(time.Minute)
	tool.hears(p)
	p.Pass(4 * time.Hour)
	wantSame(t, "16:00", tool.hears(p, "reminder")[0].Data.Text.Time)
}

func TestAnOldBookingWithoutEmailIsRemindedOnceThereIsAWebhook(t *testing.T) {
	p, tool := newShop(t, sitetest.New(t), "salon", hookedSalon), newOtherTool(t)
	ctx := t.Context()
	b := must(p.Engine.Desk(p.Host("salon")).Booking(ctx, p.writeDown("Dee", "cut", "", monday(12, 0)).ID))
	b.RemindAt = time.Time{} // Format 1 stored it so.
	check(t, p.Store.Update(ctx, p.ID("salon"), func(tx engine.Tx) error {
		return tx.Put(ctx, model.Row{Index: b.Index(), Body: must(json.Marshal(b)), Figures: b.StoredFigures(), Claim: b.Claim().Stored(), ClaimUntil: b.Claim().Until()})
	}))
	must(deskapi.Call[deskapi.Webhook](ctx, p.api, "POST", "/webhooks", deskapi.WebhookSettings{URL: tool.URL}))
	p.Pass(time.Hour)
	tool.hears(p, "reminder")
}

func TestTheOwnerAddsTestsAndRemovesAWebhook(t *testing.T) {
	p, tool := newShop(t, sitetest.New(t), "salon", hookedSalon), newOtherTool(t)
	owner, page := p.owner(), p.origin+"/desk/settings/webhooks"
	owner.post(page, "do", "add", "url", "ftp://example.com/x", "events", "booking.reminder").says(400, "must begin with https://", `value="ftp://example.com/x"`, `value="booking.reminder" checked`)
	owner.post(page, "do", "add", "url", tool.URL).says(400, "at least one")
	for range 2 {
		owner.post(page, "do", "add", "url", tool.URL, "events", "booking.confirmed").says(200, "Added", "whsec_")
	}
	hook := p.webhooks()[0]
	test := func(want ...string) heard {
		t.Helper()
		owner.post(page, "do", "test", "id", hook.ID).says(200, want...)
		return tool.hears(p, "webhook.test")[0]
	}
	wantSame(t, true, test("The test arrived", "200 OK", "&lt;b&gt;noted").signedBy(hook.Secret))
	tool.answer(http.StatusTemporaryRedirect)
	test("307", "points to another address")

	owner.post(page, "do", "replace-secret", "id", hook.ID).says(200, "The one before it works until")
	replaced := p.webhooks()[0].Secret
	during := test()
	p.Pass(25 * time.Hour)
	after := test()
	wantSame(t, []bool{true, true, false, true}, []bool{during.signedBy(hook.Secret), during.signedBy(replaced), after.signedBy(hook.Secret), after.signedBy(replaced)})

	exported := must(deskapi.Call[deskapi.Definition](t.Context(), p.api, "GET", "/definition", nil)).Text
	if strings.Contains(exported, "whsec_") || !strings.Contains(exported, "events: booking.confirmed") {
		t.Errorf("the export has the secret, or lacks the webhook:\n%s", exported)
	}
	p.Apply("salon", exported)
	wantSame(t, replaced, p.webhooks()[0].Secret)

	tool.answer(http.StatusGone)
	p.writeDown("Dee", "cut", "", monday(24+12, 0))
	tool.hears(p, "confirmed")
	p.writeDown("Eve", "cut", "", monday(24+13, 0))
	tool.hears(p)
	owner.get(page).says(200, "It has been stopped")
	tool.answer(http.StatusOK)
	test("The test arrived")
	p.writeDown("Fay", "cut", "", monday(24+14, 0))
	tool.hears(p, "confirmed")

	p.writeDown("Gil", "cut", "", monday(24+15, 0))
	owner.post(page, "do", "remove", "id", hook.ID).says(200, "Removed")
	tool.hears(p)
	owner.get(p.origin + "/desk").says(200).hides("could not be delivered")
}

func TestATestWithoutAnAnswerSaysSoAndTestsAreBounded(t *testing.T) {
	p := newShop(t, sitetest.New(t), "salon", hookedSalon)
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	hook := must(deskapi.Call[deskapi.Webhook](t.Context(), p.api, "POST", "/webhooks", deskapi.WebhookSettings{URL: hangsUp.URL}))
	test := func() (deskapi.WebhookTest, error) {
		return deskapi.Call[deskapi.WebhookTest](t.Context(), p.api, "POST", "/webhooks/"+hook.ID+"/test", nil)
	}
	for range 10 {
		if tested := must(test()); tested.Delivered || tested.Error == "" {
			t.Fatalf("got %+v", tested)
		}
	}
	refused(t, second(test()), "LIMITED")
}

// Checking a file calls nothing.
func TestAHostFileRefusesABadWebhook(t *testing.T) {
	for webhooks, want := range map[string]string{
		`[{url: "http://hooks.example.com"}]`:                            "must use https",
		`[{url: "https://localhost/x"}]`:                                 "cannot use an address on this machine",
		`[{url: "https://192.0.2.1/x"}]`:                                 "not on the public internet",
		`[{url: "https://a:b@hooks.example.com"}]`:                       "not a web address",
		`[{events: [reminder]}]`:                                         "required",
		`[{url: "https://hooks.example.com", events: booking.canceled}]`: "booking.cancelled",
		`["https://hooks.example.com", "https://hooks.example.com"]`:     "already",
	} {
		_, err := host.Parse([]byte(hookedSalon + "url: https://book.example.com\nwebhooks: " + webhooks))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", webhooks, err, want)
		}
	}
}

func TestAnImportSendsNoWebhookButItsRemindersDo(t *testing.T) {
	p, tool, _ := newHookedSalon(t, sitetest.New(t), "")
	file := "Name,Phone,Service,Date,Time\nIda Berg,0151 2345 6789,Haircut,2027-03-01,12:00\n"
	wantSame(t, 1, p.runImport(p.uploadImport(file)).Upcoming)
	tool.hears(p)
	p.owner().get(p.origin+"/desk/numbers").says(200, "An import")

	p.Pass(time.Hour)
	reminder := tool.hears(p, "reminder")[0].Data
	wantSame(t, []string{"import", "+4915123456789"}, []string{string(reminder.Booking.Door), reminder.Guest.Phone})
	p.visitor().get(reminder.Guest.Link).says(200, "Haircut")
}
