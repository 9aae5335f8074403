package desk_test

import (
	"strings"
	"testing"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (p *shop) importFile(file string) deskapi.ImportReport { return p.runImport(p.uploadImport(file)) }

func (p *shop) undoImport(report deskapi.ImportReport) deskapi.ImportUndone {
	return *must(deskapi.Call[deskapi.Import](p.t.Context(), p.api, "POST", "/imports/"+report.ID+"/undo", nil)).Undone
}

func (p *shop) clientCalled(word string) deskapi.ClientRecord {
	p.t.Helper()
	found := must(deskapi.Items[deskapi.ClientRecord](p.t.Context(), p.api, "/clients?search="+word))
	if len(found) != 1 {
		p.t.Fatalf("%q finds %+v", word, found)
	}
	return found[0]
}

func TestImportedClientsCanBeUndone(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, s *sitetest.Site) {
		p := newShop(t, s, "salon", salon)
		id := p.bookFor(schcp.Guest{Name: maria.Name, Email: maria.Email}, "tue 10:00").Client.ID
		before := must(p.onClient("PATCH", "/"+id, deskapi.ClientChange{AddNote: "Tea"}))
		const list = "Name,Email,Phone,Notes\nMaría O’Neil,maria@example.com,030 5550100,Colour 6N\nKim,,030 5550177,\nLee,,,Cash\nKim,,030 5550177,"
		first, again := p.importFile(list), p.importFile(list)
		wantSame(t, []int{1, 2, 1, 4}, []int{first.Completed, first.Clients, first.AlreadyThere, again.AlreadyThere})

		wantSame(t, 0, p.undoImport(first).Clients)
		wantSame(t, "Tea\nColour 6N", p.client(id).Notes)
		wantSame(t, maria, p.client(id).Guest)
		wantSame(t, "Cash", p.clientCalled("lee").Notes)

		p.bookFor(schcp.Guest{Name: "Kim", Phone: "030 5550177"}, "tue 11:00")
		wantSame(t, 1, p.undoImport(again).Clients)
		wantSame(t, "Kim, María O’Neil", p.clientNames(""))
		wantSame(t, before.Guest, p.client(id).Guest)
		wantSame(t, "Tea", p.client(id).Notes)
	})
}

func TestUndoingAppointmentsLeavesAListsClients(t *testing.T) {
	p := newSalon(t)
	booked := p.importFile(`Name,Email,Service,Start
Al,al@example.com,cut,2027-03-02 13:00
Bo,bo@example.com,cut,2027-03-02 14:00
Cy,cy@example.com,cut,2027-03-02 15:00
Di,di@example.com,cut,2027-03-02 16:00`)
	list := p.importFile("Name,Email,Phone,Notes\nAl,al@example.com,030 5550101,Tea\nBo,bo@example.com,,")
	must(p.onClient("PATCH", "/"+p.clientCalled("di@").ID, deskapi.ClientChange{AddNote: "Owes 5"}))
	wantSame(t, deskapi.ImportUndone{Bookings: 4, Clients: 1}, p.undoImport(booked))
	wantSame(t, "Al, Bo, Di", p.clientNames(""))
	al := p.clientCalled("al@")
	wantSame(t, "030 5550101 Tea", al.Phone+" "+al.Notes)
	wantSame(t, 2, p.undoImport(list).Clients)
	wantSame(t, "Di", p.clientNames(""))
}

func TestTheOwnersDetailsReplaceAGuestsUncheckedOnes(t *testing.T) {
	p := newSalon(t)
	typed := schcp.Guest{Name: maria.Name, Email: maria.Email, Phone: "030 5550999"}
	byHand, _ := p.bookByHand(typed, monday(11, 0))
	id := byHand.Client.ID
	const list = "Name,Email,Phone\nMaría O’Neil,maria@example.com,030 5550100"
	imported := p.importFile(list)
	wantSame(t, maria, p.client(id).Guest)
	p.undoImport(imported)
	wantSame(t, typed, p.client(id).Guest)
	wantSame(t, true, p.client(id).Unconfirmed)

	p.importFile(list)
	wantSame(t, typed, must(p.onClient("POST", "/"+id+"/split", those(byHand))).Guest)
	wantSame(t, maria, p.client(id).Guest)
	wantSame(t, 0, len(p.client(id).AlsoKnownAs))

	byHand, _ = p.bookByHand(schcp.Guest{Name: "Gus", Email: "gus@example.com", Phone: "030 5550888"}, monday(13, 0))
	gus := schcp.Guest{Name: "Gus", Email: "gus@example.com", Phone: "030 5550102"}
	wantSame(t, byHand.Client.ID, p.bookFor(gus, "tue 10:00").Client.ID)
	wantSame(t, gus, p.client(byHand.Client.ID).Guest)
	wantSame(t, []string{byHand.ID}, p.client(byHand.Client.ID).ToConfirm)
}

func TestAnImportedBookingGetsItsClientsAddress(t *testing.T) {
	p := newSalon(t)
	p.bookByHand(schcp.Guest{Name: "Gus", Email: "stranger@example.com", Phone: "030 5550102"}, monday(11, 0))
	p.importFile("Name,Email,Phone\nAl,al@example.com,030 5550101\nBo,bo@example.com,\nCy,cy@example.com,\nCy,other@example.com,\nDi,,")
	path := p.uploadImport(`Name,Phone,Service,Start
Al,030 5550101,trim,2027-03-02 10:00
Bo,,trim,2027-03-02 11:00
Cy,,trim,2027-03-02 12:00
Di,,trim,2027-03-02 13:00
Gus,030 5550102,trim,2027-03-02 14:00`)
	wantSame(t, 3, must(deskapi.Call[deskapi.ImportReport](t.Context(), p.api, "POST", path+"/preview", nil)).NoAddress)
	wantSame(t, 3, p.runImport(path).NoAddress)
	var emails []string
	var tied []bool
	for _, b := range p.bookings()[1:] {
		emails, tied = append(emails, b.Guest.Email), append(tied, b.Client != nil)
	}
	wantSame(t, []string{"al@example.com", "bo@example.com", "", "", ""}, emails)
	wantSame(t, []bool{true, true, false, true, true}, tied)
	p.owner().get(p.origin+"/desk/bookings/"+p.bookings()[1].ID+"/correct").says(200, "The guest is not shown").hides("The guest can see")
}

func TestErasingAClientReachesAnImportsFiles(t *testing.T) {
	p := newShop(t, sitetest.New(t), "rose", movingShop)
	done, waiting := p.importFile(oldSystem), p.uploadImport("Last name,First name\nKim,Pat")
	unrelated := p.uploadImport("Name,Phone\nPat Lee,030 5550101")
	must(deskapi.Call[deskapi.ErasedClient](t.Context(), p.api, "DELETE", "/clients/"+p.clientCalled("pat").ID, nil))

	owner, page := p.owner(), p.origin+"/desk/settings/import/"+done.ID
	owner.get(page).says(200, "named a client who has been erased").hides("Pat")
	owner.get(page + "/rejected.csv").says(404)
	refused(t, second(deskapi.Call[deskapi.ImportReport](t.Context(), p.api, "POST", waiting+"/preview", nil)), string(schcp.CodeNotFound))
	wantSame(t, 1, p.runImport(unrelated).Clients)
	wantSame(t, 2, p.undoImport(done).Bookings)
}

func TestAPreviewsMatchesSurviveGoingBack(t *testing.T) {
	p := newShop(t, sitetest.New(t), "rose", movingShop)
	address := p.origin + "/desk/settings/import" + strings.TrimPrefix(p.uploadImport(oldSystem), "/imports")
	owner := p.owner()
	owner.get(address).says(200, "Import all but 1 row")
	owner.post(address, "do", "preview", "service.text", "Perm", "service", "cut").says(200, "3 upcoming bookings")
	owner.get(address).says(200, "3 upcoming bookings").hides("Import all but")
}
