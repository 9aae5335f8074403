package desk_test

import (
	"encoding/csv"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/go-json-experiment/json"

	"github.com/pencil-scheduling/pencil/internal/base/document"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/imports"
	"github.com/pencil-scheduling/pencil/internal/mail"
	"github.com/pencil-scheduling/pencil/internal/testkit/browsertest"
	"github.com/pencil-scheduling/pencil/internal/testkit/formtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/mailtest"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/schcp"
)

const movingShop = `
name: Maison Rose
timezone: UTC
currency: EUR
hours: {mon-sat: "09:00-18:00"}
policies: {retention: P90D, reminder: 24h}
resources: [{id: rose, name: Rose, type: staff}, {id: ana, name: Ana, type: staff}]
services:
  - id: cut
    name: Haircut
    duration: 45m
    price: {amount: "70.00", surcharges: [{name: Tax, percent: 10}]}
    needs: [{any_of: [rose, ana], selectable: true}]
    addons: [{id: gloss, name: Gloss, duration: 15m, price: "25.00"}]
    questions: [{id: patch, label: "Patch test?", type: yes_no}]
  - {id: review, name: Review, duration: 30m, policies: {eligibility: returning}, needs: [{any_of: [rose, ana]}]}
`

const oldSystem = `Client,Email,Service,Staff,Start,Minutes,Price,Notes
Zoë Roy,zoe@example.com,Review,Rose,2027-03-04 19:00,50,90,Always late
Pat Kim,pat@example.com,Haircut,Ana,2027-02-02 10:00,,,
Sam Lee,sam@example.com,Haircut,Ana,2027-03-02 15:00,,,
Lee Wong,,Perm,Ana,2027-03-09 10:00,,,=1+1
`

func (p *shop) uploadImport(file string) (path string) {
	p.t.Helper()
	sender := p.visitor()
	sender.header = http.Header{"Authorization": {"Bearer " + p.api.Token}, "Content-Type": {"text/csv"}}
	var upload imports.Upload
	check(p.t, json.Unmarshal([]byte(sender.send("POST", p.origin+deskapi.Prefix+"/imports?name=old.csv", file).says(201).body), &upload))
	return "/imports/" + upload.ID
}

func (p *shop) runImport(path string) deskapi.ImportReport {
	return must(deskapi.Call[deskapi.ImportReport](p.t.Context(), p.api, "POST", path+"/run", deskapi.ImportChoices{}))
}

func TestAnImportTellsNobodyAndItsGuestsAreServedLater(t *testing.T) {
	p, smtp := newShop(t, sitetest.New(t), "rose", movingShop), mailtest.New(t, mailtest.Config{})
	check(t, p.Mail.Save(t.Context(), mail.Settings{Server: smtp.Address, From: "desk@example.com"}))
	path := p.uploadImport(oldSystem)
	wantSame(t, 2, p.runImport(path).Upcoming)
	wantSame(t, 2, p.runImport(path).Upcoming)
	p.Settle()
	wantSame(t, 0, len(smtp.Take()))
	linkFor := func(address, kind string) string {
		t.Helper()
		for _, letter := range smtp.Take() {
			if link := regexp.MustCompile(`http\S+/` + kind + `/\S+`).FindString(letter.Text); link != "" && slices.Contains(letter.To, address) {
				return link
			}
		}
		t.Fatalf("no link went to %s", address)
		return ""
	}

	guest := formtest.NewBrowser(http.Client{Transport: p.Client.Transport})
	guest.Open(p.origin+"/book/review?start=2027-03-10T10:00").Press("Continue").Press("Send me the link", "email", "pat@example.com")
	p.Settle()
	guest.Open(linkFor("pat@example.com", "proof")).Press("Continue").Says("You book as pat@example.com")

	p.Pass(8 * time.Hour)
	p.Pass(52 * time.Hour)
	link := linkFor("zoe@example.com", "booking")
	p.visitor().get(link).says(200, "You are booked", "Move", "Cancel").hides("Always late")
	guest.Open(link + "/move?day=2027-03-05").Press("11:00").Press("Agree and move").Says("Fri 5 Mar, 11:00")
	moved := p.bookings()[2]
	wantSame(t, "Zoë Roy 50m0s 90.00 Rose Always late", strings.Join([]string{
		moved.Guest.Name, moved.End.Sub(moved.Start).String(), moved.Total.Amount(), moved.Resources[0].Name, moved.Notes,
	}, " "))
	guest.Open(link + "/cancel").Press("Yes, cancel it")
	wantSame(t, schcp.StatusCancelled, p.bookings()[2].Status)

	p.Settle()
	smtp.Take()
	wantSame(t, 0, p.runImport(p.uploadImport(oldSystem)).Upcoming)
	undone := must(deskapi.Call[deskapi.Import](t.Context(), p.api, "POST", path+"/undo", nil)).Undone
	wantSame(t, deskapi.ImportUndone{Bookings: 2, Clients: 2, Reminded: 1, Kept: 1, KeptIDs: []string{moved.ID}}, *undone)
	p.Settle()
	wantSame(t, 1, len(p.bookings()))
	wantSame(t, 0, len(smtp.Take()))
}

func TestPencilsOwnExportGoesInWhole(t *testing.T) {
	s, ctx := sitetest.New(t), t.Context()
	from, to := newShop(t, s, "old", movingShop), newShop(t, s, "new", movingShop)
	paid := must(from.api.Book(ctx, deskapi.NewBooking{
		Service: "cut", Resource: "ana", Start: "tue 11am", Addons: []string{"gloss"}, Replies: map[string]string{"patch": "yes"}, For: "Kit",
		Guest: schcp.Guest{Name: "Roy, Zoë", Email: "zoe@example.com", Phone: "+44 20 7946 0958"}, Notes: "=1+1; -2\n\"quoted\"",
	}))
	must(from.api.Act(ctx, paid.ID, "paid", nil))
	must(from.api.Cancel(ctx, from.writeDown("Sam", "review", "rose", monday(14, 0)).ID, deskapi.Words{}))
	export := func(p *shop) string { return p.owner().get(p.origin + "/desk/bookings.csv").says(200).body }
	comparable := func(file string) (rows [][]string) {
		for _, row := range must(csv.NewReader(strings.NewReader(file)).ReadAll()) {
			door := slices.IndexFunc(row, func(cell string) bool { return cell == "desk" || cell == "import" || cell == "booked_through" })
			rows = append(rows, slices.Delete(row, door, door+1)[1:])
		}
		return rows
	}
	file := export(from)
	wantSame(t, 2, from.runImport(from.uploadImport(file)).AlreadyThere)
	wantSame(t, 0, to.runImport(to.uploadImport(file)).Rejected)
	wantSame(t, comparable(file), comparable(export(to)))
}

func TestImportFilesAreErasedOnTime(t *testing.T) {
	p, ctx := newShop(t, sitetest.New(t), "rose", movingShop), t.Context()
	stored := func() (kinds []string) {
		for _, kind := range []string{"import_upload", "import_table", "import_report", "import_rejected", "import", "imported_ids"} {
			for range must(document.Read(ctx, p.Engine.Documents().Scope(p.ID("rose")), kind)) {
				kinds = append(kinds, kind)
			}
		}
		return kinds
	}
	done := p.uploadImport(oldSystem)
	p.runImport(done)
	waiting := p.uploadImport(oldSystem)
	p.Pass(imports.FileLife - time.Minute)
	wantSame(t, []string{"import_upload", "import_table", "import_report", "import_rejected", "import", "imported_ids"}, stored())
	p.owner().get(p.origin+"/desk/settings/import"+strings.TrimPrefix(done, "/imports")+"/rejected.csv").says(200, "5,you have no service called “Perm”,Lee Wong", "'=1+1")

	p.Pass(time.Minute)
	wantSame(t, []string{"import", "imported_ids"}, stored())
	refused(t, second(deskapi.Call[deskapi.RejectedRows](ctx, p.api, "GET", done+"/rejected", nil)), string(schcp.CodeNotFound))
	refused(t, second(deskapi.Call[deskapi.ImportReport](ctx, p.api, "POST", waiting+"/preview", nil)), string(schcp.CodeNotFound))
	p.Pass(29 * 24 * time.Hour)
	wantSame(t, 0, len(stored()))
}

func TestImportingInABrowser(t *testing.T) {
	p := newShop(t, sitetest.New(t), "rose", movingShop)
	file := filepath.Join(t.TempDir(), "old system.csv")
	check(t, os.WriteFile(file, []byte(strings.NewReplacer("Client,", "Who,", "2027-03-04", "04/03/2027", "Sam Lee,sam@example.com,Haircut,Ana", "Sam Lee,,Haircut,Jo").Replace(oldSystem)), 0o600))
	b := p.signedIn(browsertest.Ways[0])
	b.Open(p.origin + "/desk/settings/import")
	b.Look("import")
	b.Do(chromedp.SetUploadFiles(`[name="file"]`, []string{file}))
	b.Click("Preview")
	b.See("No column has the clients' names")
	b.Choose("Who", "Name")
	b.Click("Update the preview")
	b.See("could be read both ways")
	b.Choose("A date like", "3 April: the day first")
	b.Click("Update the preview")
	b.See("1 upcoming booking, 1 past visit and 2 new clients", "Line 5: you have no service called “Perm”")
	b.Look("import-preview")
	b.Audit()
	b.Choose("Perm", "Haircut")
	b.Click("Import all but 2 rows")
	b.See("nothing has been imported yet")
	b.Click("Import all but 1 row")
	b.See("Imported 2 upcoming bookings", "Download the rows left out")
	b.Look("import-done")
	b.Audit()
	wantSame(t, 3, len(p.bookings()))
	b.Click("Undo this import")
	b.See("Removed 3 bookings and 2 clients")
}
