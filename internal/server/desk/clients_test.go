package desk_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

var maria = schcp.Guest{Name: "María O’Neil", Email: "maria@example.com", Phone: "030 5550100"}

func (p *shop) bookFor(guest schcp.Guest, start deskapi.Time) deskapi.Booking {
	p.t.Helper()
	b, err := p.api.Book(p.t.Context(), deskapi.NewBooking{Service: "cut", Resource: "ben", Start: start, Guest: guest})
	check(p.t, err)
	return b
}

// bookByHand books a haircut on the booking page, and returns the page at its private link too.
func (p *shop) bookByHand(guest schcp.Guest, start time.Time) (deskapi.Booking, formtest.Page) {
	p.t.Helper()
	page := formtest.NewBrowser(*p.visitor().Client).Open(p.origin+"/book/cut?start="+url.QueryEscape(start.Format(time.RFC3339))).
		Press("Continue").Press("Agree and book", "name", guest.Name, "email", guest.Email, "phone", guest.Phone).Says("You are booked")
	return p.bookingAt(start), page
}

func (p *shop) bookingAt(start time.Time) deskapi.Booking {
	return must(p.api.Bookings(p.t.Context(), deskapi.Query{From: deskapi.At(start), To: deskapi.At(start.Add(time.Minute))})).Bookings[0]
}

func (p *shop) onClient(method, path string, in any) (deskapi.ClientFile, error) {
	return deskapi.Call[deskapi.ClientFile](p.t.Context(), p.api, method, "/clients"+path, in)
}

func (p *shop) client(id string) deskapi.ClientFile { return must(p.onClient("GET", "/"+id, nil)) }

func (p *shop) clientNames(query string) string {
	var names []string
	for _, c := range must(deskapi.Items[deskapi.ClientRecord](p.t.Context(), p.api, "/clients"+query)) {
		names = append(names, c.Name)
	}
	return strings.Join(names, ", ")
}

func (p *shop) export(id string) (deskapi.ClientExport, error) {
	return deskapi.Call[deskapi.ClientExport](p.t.Context(), p.api, "GET", "/clients/"+id+"/export", nil)
}

func those(bookings ...deskapi.Booking) (in deskapi.ClientBookings) {
	for _, b := range bookings {
		in.Bookings = append(in.Bookings, b.ID)
	}
	return in
}

func TestOneClientAcrossDoors(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", salon)
		id := p.bookFor(maria, "tue 10:00").Client.ID
		wantSame(t, deskapi.ClientLink{ID: id}, *p.bookFor(schcp.Guest{Name: "Dr ONEIL, Maria", Phone: "+49 30 555 0100"}, "tue 11:00").Client)
		byHand, _ := p.bookByHand(schcp.Guest{Name: "maria o'neil", Email: "MARIA@example.com"}, monday(11, 0))
		wantSame(t, deskapi.ClientLink{ID: id, Unconfirmed: true}, *byHand.Client)

		// Her key proves nothing until the desk has confirmed one of its bookings, and then needs no address.
		agent := p.guest(maria.Name)
		signed := func(hour int, email string) deskapi.Booking {
			agent.book(p.origin, schcp.HoldRequest{Service: "cut", Start: monday(hour, 0)}, schcp.ConfirmRequest{Guest: schcp.Guest{Email: email}})
			return p.bookingAt(monday(hour, 0))
		}
		first := signed(13, maria.Email)
		wantSame(t, deskapi.ClientLink{ID: id, Unconfirmed: true}, *first.Client)
		must(p.onClient("POST", "/"+id+"/confirm", those(first)))
		wantSame(t, deskapi.ClientLink{ID: id}, *signed(14, "").Client)

		p.bookFor(schcp.Guest{Name: "Leo O’Neil", Email: maria.Email, Phone: maria.Phone}, "tue 12:00")
		p.bookFor(schcp.Guest{Name: maria.Name, Email: "namesake@example.com"}, "tue 13:00")
		wantSame(t, true, p.bookFor(schcp.Guest{Name: maria.Name}, "tue 14:00").Client == nil)
		wantSame(t, "Leo O’Neil, María O’Neil, María O’Neil", p.clientNames(""))
		wantSame(t, "Leo O’Neil, María O’Neil", p.clientNames("?search=5550100"))
		page := must(deskapi.Call[deskapi.List[deskapi.ClientRecord]](t.Context(), p.api, "GET", "/clients?limit=1", nil))
		wantSame(t, "María O’Neil, María O’Neil", p.clientNames("?cursor="+page.Cursor))
		wantSame(t, 5, len(p.client(id).Bookings))
	})
}

func TestAnUnprovenMatchShowsAndChangesNothing(t *testing.T) {
	p := newSalon(t)
	own := p.bookFor(maria, "tue 10:00")
	id := own.Client.ID
	before := must(p.onClient("PATCH", "/"+id, deskapi.ClientChange{AddNote: "Allergic to henna"}))
	strangers, page := p.bookByHand(schcp.Guest{Name: maria.Name, Email: "stranger@example.com", Phone: maria.Phone}, monday(11, 0))
	p.visitor().get(page.URL.String()).says(200).hides("henna", maria.Email, id, own.ID)
	wantSame(t, before.ClientRecord, p.client(id).ClientRecord)
	refused(t, second(p.export(id)), "CONFLICT unconfirmed")

	// Correcting the stranger's booking is no way to change her record either.
	refused(t, second(p.correct(strangers.ID, deskapi.Correction{ContactChange: email("other@example.com"), AlsoClient: true})), "INVALID")
	must(p.correct(strangers.ID, deskapi.Correction{ContactChange: email("other@example.com")}))
	wantSame(t, before.ClientRecord, p.client(id).ClientRecord)

	owner, address := p.owner(), p.origin+"/desk/clients/"+id
	owner.post(address, "do", "export").says(409, "1 booking is matched only by what a guest typed", "Match not checked")
	owner.post(address, "do", "split", "booking", strangers.ID).says(200, "other@example.com").hides("henna")
	owner.post(address, "do", "export").says(200, own.ID, "henna", maria.Email).hides(strangers.ID, "other@example.com", "Test")
	wantSame(t, maria, p.client(id).Guest)
}

func TestMergingAndSplitting(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", salon)
		mia := schcp.Guest{Name: "Mia Brandt", Email: "mia@example.com"}
		hers, other := p.bookFor(maria, "tue 10:00"), p.bookFor(mia, "tue 11:00")
		id := hers.Client.ID
		must(p.onClient("PATCH", "/"+id, deskapi.ClientChange{AddNote: "Tea"}))
		must(p.onClient("PATCH", "/"+other.Client.ID, deskapi.ClientChange{AddNote: "No sugar"}))
		refused(t, second(p.onClient("POST", "/"+id+"/merge", deskapi.Merge{ClientID: id})), "INVALID")
		merged := must(p.onClient("POST", "/"+id+"/merge", deskapi.Merge{ClientID: other.Client.ID}))
		wantSame(t, "Tea\nNo sugar", merged.Notes)
		wantSame(t, maria.Name, p.clientNames("?search=brandt"))
		refused(t, second(p.onClient("GET", "/"+other.Client.ID, nil)), "NOT_FOUND")
		refused(t, second(p.onClient("PATCH", "/"+id, deskapi.ClientChange{Seen: deskapi.Seen{Revision: merged.Revision - 1}, AddNote: "Stale"})), "CONFLICT changed")
		later := p.bookFor(mia, "tue 12:00")
		wantSame(t, id, later.Client.ID)

		split := must(p.onClient("POST", "/"+id+"/split", those(other, later)))
		wantSame(t, mia, split.Guest)
		wantSame(t, split.ID, p.bookFor(mia, "tue 13:00").Client.ID)
		wantSame(t, id, p.bookFor(maria, "tue 14:00").Client.ID)
		wantSame(t, mia.Name, p.clientNames("?search=brandt"))
		refused(t, second(p.onClient("POST", "/"+id+"/split", those(other))), "INVALID")
	})
}

func TestHerUsual(t *testing.T) {
	p, ctx := newSalon(t), t.Context()
	book := func(service, with string, hour int) deskapi.Booking {
		return must(p.api.Book(ctx, deskapi.NewBooking{Service: service, Resource: with, Start: deskapi.At(monday(hour, 0)), Guest: maria}))
	}
	id := book("cut", "ben", 10).Client.ID
	book("cut", "ben", 11)
	book("trim", "ana", 12)
	missed := book("trim", "ana", 13)
	p.Pass(6 * time.Hour)
	must(p.api.Act(ctx, missed.ID, "attendance", deskapi.Attendance{Status: schcp.StatusNoShow}))

	_, call := p.assistant()
	call("update_client", fmt.Sprintf(`{"client_id": %q, "add_note": "Likes it quiet"}`, id), "Done")
	call("find_client", `{"search": "maria"}`, id, "Likes it quiet", `"visits":3`, `"no_shows":1`, `"usual":{"service":{"id":"cut"`)
	usual := fmt.Sprintf(`{"request_id": "1", "client_id": %q, "usual": true, "start": "wed 11am"}`, id)
	call("book_for_guest", usual, "Haircut", "Ben", maria.Email)
	call("book_for_guest", usual, "Haircut")
	wantSame(t, 1, p.client(id).Upcoming)
	call("book_for_guest", fmt.Sprintf(`{"request_id": "2", "client_id": %q, "service": "cut", "start": "wed 2pm", "guest": {"name": "Kim"}}`, id), "ERROR", "not the name")

	owner := p.owner()
	owner.post(p.origin+"/desk/new", "show", "", "name", "nei").says(200, maria.Email, "Their usual: Haircut with Ben")
	owner.get(p.origin+"/desk/new?usual=yes&client="+id).says(200, `value="`+maria.Email, `value="ben" selected`, "Likes it quiet")
	owner.get(p.origin+"/desk/bookings/"+missed.ID).says(200, "3 visits, 1 no-show, 1 to come", "Likes it quiet")
}

func TestAPersonsCalendarKeepsNoClients(t *testing.T) {
	p := ownCalendar(t, sitetest.New(t))
	wantSame(t, true, must(p.api.Book(t.Context(), deskapi.NewBooking{Service: "call", Start: "tue 10:00", Guest: maria})).Client == nil)
	refused(t, second(p.onClient("GET", "", nil)), "CONFLICT")
	p.owner().get(p.origin + "/desk").hides("/desk/clients")
}
