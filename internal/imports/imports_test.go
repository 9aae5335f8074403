package imports_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine"
	"github.com/pencil-scheduling/pencil/internal/imports"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/testkit/sitetest"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

// salon is in Toronto, on Monday 1 March 2027.
type salon struct {
	*sitetest.Site
	t testing.TB
}

func newSalon(t testing.TB, s *sitetest.Site) salon {
	s.Apply("hair", sample("hair.yaml"))
	return salon{s, t}
}

func (s salon) desk() *engine.Desk { return s.Engine.Desk(s.Host("hair")) }

func (s salon) run(file string, choices deskapi.ImportChoices, dryRun bool) (*imports.Result, error) {
	table, err := imports.Read([]byte(file), "")
	if err != nil {
		return nil, err
	}
	return imports.Run(s.t.Context(), s.desk(), engine.ImportJob{ID: model.NewID("imp", s.Engine.Now()), DryRun: dryRun}, table, choices)
}

// reads words all that a dry run makes of a file.
func (s salon) reads(file string, choices deskapi.ImportChoices) string {
	result, err := s.run(file, choices, true)
	if err != nil {
		return "refused: " + err.Error()
	}
	var lines []string
	for _, e := range result.Report.Examples {
		parts := []string{e.Name, e.Email, e.Phone}
		if !e.Start.IsZero() {
			parts = append(parts, e.Service, e.With, e.Start.Format("2006-01-02 15:04")+e.End.Format("-15:04"), e.Total.Amount(), string(e.Status))
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(parts, " ")), " "))
	}
	for _, l := range append(result.Report.Rejections, result.Report.Remarks...) {
		lines = append(lines, fmt.Sprintf("line %d: %s", l.Line, l.Text))
	}
	return strings.Join(lines, "\n")
}

func (s salon) wantRead(file, want string) {
	s.t.Helper()
	if got := s.reads(file, deskapi.ImportChoices{}); !strings.Contains(got, want) {
		s.t.Errorf("%.300q\ngave: %s\nwant: %s", file, got, want)
	}
}

func workbook(from1904 bool, rows ...[]any) string {
	book := excelize.NewFile()
	_ = book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904})
	_ = book.SetCellValue("Sheet1", "A1", "Read me")
	must(book.NewSheet("March"))
	for i, row := range rows {
		_ = book.SetSheetRow("March", fmt.Sprint("B", i+3), &row)
	}
	return must(book.WriteToBuffer()).String()
}

func TestEachSystemsFileGivesTheSameBooking(t *testing.T) {
	s := newSalon(t, sitetest.New(t))
	const plain = "Name,Service,Staff,Date,Time,Duration,Price\nZoë Roy,Haircut,Rose,2028-03-14,14:00,50,90\n"
	header, day := []any{"Client", "Service", "Stylist", "Date", "Time", "Length", "Price"}, time.Date(2028, 3, 14, 0, 0, 0, 0, time.UTC)
	for _, file := range []string{
		plain,
		"sep=;\r\n" + strings.NewReplacer(",", ";", "\n", "\r\n").Replace(plain) + "Total;;;;;50;90\r\n",
		strings.ReplaceAll(plain, "\n", "\r"),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(plain, ",", "\t"))),
		workbook(false, header, []any{"Zoë Roy", "Haircut", "Rose", day, 14.0 / 24, 50.0 / 24 / 60, 89.999999999}),
		workbook(true, header, []any{"Zoë Roy", "Haircut", "Rose", day.Add(14 * time.Hour), nil, 50, 90}),
		// Fresha, Acuity, Square, Vagaro, Calendly and Mindbody.
		"Appt. ref.,Client,Team member,Status,Created date,Scheduled date,Service,Duration (mins),Appt. slot,Net sales\n" +
			`A1,Zoë Roy,Rose Tran,New,"04 Jan 2027, 5:43pm","14 Mar 2028, 2:00pm",Haircut,50min,14:00:00-14:50:00,90`,
		"Start Time,End Time,Timezone,First Name,Last Name,Type,Calendar,Appointment Price,Paid?,Date Scheduled\n" +
			`"March 14, 2028 11:00 am","March 14, 2028 11:50 am",America/Vancouver,Zoë,Roy,Haircut (45 min),Rose,90.00,no,2027-01-04`,
		"client_name,status,service,start,end,staff,price\nZoë Roy,accepted,Haircut,2028-03-14T18:00:00Z,2028-03-14 14:50:00 -0400,Rose,CA$90",
		"Appointment Date,Customer Name,Service Name,Employee,Status,Amount,Duration\n\"Mar 14, 2028 - 2:00 PM\",Zoë Roy,Haircut,Rose,Accepted,$90.00,0:50",
		"User Name,Invitee Name,Invitee First Name,Invitee Last Name,Invitee Time Zone,Event Type Name,Start Date & Time,End Date & Time,Canceled,Event Price,Marked as No-Show\n" +
			"Rose,Zoë Roy,Zoë,Roy,Pacific Time - US & Canada,Haircut,2028-03-14 02:00 pm,2028-03-14 02:50 pm,false,90,No",
		"Date,Start time,End time,Description,Staff,Client,Status,Fee\n3/14/2028,2:00 PM,2:50 PM,Haircut,\"Tran, Rose\",\"Roy, Zoë\",Booked,90",
		"Nom;Prénom;Prestation;Coiffeuse;Date;Heure;Durée;Prix;Statut\nRoy;Zoë;Haircut;Rose;mar. 14 mars 2028;14h;0h50;90,00 $;Confirmé",
		"Nombre;Apellidos;Servicio;Profesional;Fecha y hora;Duración;Precio\nZoë;Roy;Haircut;Rose;martes, 14 de marzo de 2028 a las 2:00 p. m.;50 minutos;90",
		"Kunde;Leistung;Mitarbeiter;Datum;Uhrzeit;Preis (CAD)\nZoë Roy;Haircut;Rose;Di., 14.03.28;14.00 – 14.50 Uhr;90,-",
		"Client,Service,With,When,Cost\nZoë Roy,cut,rose,Tuesday 14th March 2028 2-2:50pm,90",
	} {
		s.wantRead(file, "Zoë Roy Haircut Rose 2028-03-14 14:00-14:50 90.00 confirmed")
	}
	s.wantRead(sample("clients-fr.csv"), "Éloïse Bélanger eloise@example.com 514 555-0122\nFrançois Côté 514 555-0133")
}

func TestARowIsReadAsItIsMeantOrNamesItsCause(t *testing.T) {
	s := newSalon(t, sitetest.New(t))
	for row, want := range map[string]string{
		"Al,,Haircut + Gloss,Ana,2028-03-14,03:00 am,,,":       "Haircut + Gloss Ana 2028-03-14 03:00-04:00 95.00",
		"Al,,Haircut,,2028-03-14,23:30-00:30,,\"$1,250.00\",":  "23:30-00:30 1250.00",
		"Al,,Haircut,Ben,2027-02-02,10:00,,,":                  "10:00-11:00 45.00 completed",
		"Al,,Haircut,Ben,2027-02-02,10:00,,,No-show":           "no_show",
		`Al 5" tall,,Haircut,Ben,2028-03-14,10:00,1h30,,`:      `Al 5" tall Haircut Ben 2028-03-14 10:00-11:30`,
		"Al,al@example,Haircut,Ben,2028-03-14,10:00,,,":        "line 2: “al@example” is kept in the notes",
		"Al,,Haircut,Ben,2028-03-14,10:00,,,No-show":           "line 2: it has not begun",
		"Al,,Haircut,Ben,2024-03-14,10:00,,,":                  "past the retention of Haircut, which is 730 days",
		"Al,,Colour,Ben,2028-03-14,10:00,,,":                   "Ben is not among those that Colour takes",
		"Al,,Perm,Jo,2028-03-14,10:00,,,Waitlisted":            "no service called “Perm”; you have no staff or room called “Jo”; the status “Waitlisted”",
		"Al,,Haircut,Ben,2028-02-30,10:00,,,":                  "“2028-02-30” under “Date” is not a date",
		"Al,,Haircut,Ben,2028-03-12,2:30 am,,,":                "when the clocks go forward",
		"Al,,Haircut,Ben,2028-03-14,2:30,,,":                   "could be morning or afternoon",
		"Al,,Haircut,Ben,2028-03-14,10:00 PST,,,":              "not a time zone",
		"Al,,Haircut,Ben,2028-03-14 00:00,,,,":                 "no time of day",
		"Al,,Haircut,Ben,2028-03-14,10:00,1.5,,":               "could be minutes or hours",
		"Al,,Haircut,Ben,2028-03-14,10:00,,1.234,":             "before decimals or between thousands",
		"Al,,Haircut,Ben,2028-03-14,10:00,,45 €,":              "its price is in EUR",
		"Roy, Al,,Haircut,Ben,2028-03-14,10:00,45,45,Booked":   "10 cells under 9 headers",
		"\"Al,,Haircut,Ben,2028-03-14,10:00,,,\nBo,,Haircut,,": "line 2 opens a quote",
	} {
		s.wantRead("Name,Email,Service,Staff,Date,Time,Duration,Price,Status\n"+row, want)
	}
}

func TestTheOrderOfDatesIsNeverGuessed(t *testing.T) {
	s := newSalon(t, sitetest.New(t))
	for _, c := range []struct{ second, created, chosen, want string }{
		{"05/04/2028", "", "", "“03/04/2028” on line 2 could be read both ways"},
		{"05/04/2028", "", "dmy", "2028-04-03"},
		{"05/04/2028", "", "mdy", "2028-03-04"},
		{"25/04/2028", "", "", "2028-04-03"},
		{"04/25/2028", "", "", "2028-03-04"},
		{"05/04/2028", "1/31/2027", "", "2028-03-04"},
		{"04/25/2028", "", "dmy", "cannot have the day first"},
		{"04/25/2028,\nCy,cut,10:00,26/04/2028", "", "", "the file has both"},
	} {
		file := "Name,Service,Time,Date,Created\nAl,cut,10:00,03/04/2028,\nBo,cut,10:00," + c.second + "," + c.created
		if got := s.reads(file, deskapi.ImportChoices{Dates: c.chosen}); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave: %s", c, got)
		}
	}
}

func TestAFileThatCannotBeReadIsRefusedWhole(t *testing.T) {
	s := newSalon(t, sitetest.New(t))
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	must(archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 30}))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"":                      "empty",
		"Name,Phone\n":          "no rows",
		"Chi,Cosa\nAl,Taglio":   "no column has the clients' names",
		"\x89PNG\x00\x00":       "neither CSV nor XLSX",
		"\xd0\xcf\x11\xe0 more": "old Excel workbook",
		"PK\x03\x04 cut short":  "damaged",
		bomb.String():           "128 MB once it is unzipped",
		"Name\n" + strings.Repeat("Al\n", sheet.MaxRows+1): "more than 150000 rows",
	} {
		s.wantRead(file, want)
	}
}

func TestImportingAgainAddsOnlyWhatWasMended(t *testing.T) {
	sitetest.Each(t, func(t *testing.T, site *sitetest.Site) {
		s, none := newSalon(t, site), deskapi.ImportChoices{}
		want := func(file string, choices deskapi.ImportChoices, added string, already, rejected int) (result *imports.Result) {
			t.Helper()
			for _, dryRun := range []bool{true, false} {
				result = must(s.run(file, choices, dryRun))
				if r := result.Report; imports.Additions(r) != added || r.AlreadyThere != already || r.Rejected != rejected {
					t.Fatalf("dry run %v: got %+v", dryRun, r)
				}
			}
			return result
		}
		file := sample("appointments-us.csv")
		first := want(file, none, "3 upcoming bookings, 1 cancelled booking and 3 new clients", 0, 2)
		want(file, none, "", 4, 2)
		want(strings.Replace(file, "416.555.0155", "", 1), none, "", 4, 2)
		mended := strings.Replace(string(first.RejectedRows()), "9:30 AM", "11:30 AM", 1)
		perm := deskapi.ImportChoices{Services: map[string]string{"perm": "Haircut"}}
		want(mended, perm, "2 upcoming bookings and 2 new clients", 0, 0)
		want(strings.Replace(file, "$95.00,Confirmed", "$95.00,Cancelled", 1), perm, "", 4, 2)

		// One who names nobody gives way to those who do, and two of one name are two if their staff differ.
		want("Name,Service,Staff,Start\nAl,cut,,2028-04-04 10:00\nBo,cut,Rose,2028-04-04 10:00\nBo,cut,Ana,2028-04-04 10:00\nBo,cut,Ana,2028-04-04 10:00", none, "3 upcoming bookings", 0, 0)
		want(sample("clients-fr.csv"), none, "2 new clients", 0, 0)
		want(sample("clients-fr.csv"), none, "", 2, 0)
		want("Name,Phone,Notes\nNora Shaw,416 555 0155,Likes tea", none, "1 addition to a client", 0, 0)

		for _, record := range must(s.desk().Imports(t.Context())) {
			must(s.desk().UndoImport(t.Context(), record.ID))
		}
		want(file, none, "3 upcoming bookings, 1 cancelled booking and 3 new clients", 0, 2)
	})
}

func TestACorrectedMatchBooksNobodyTwice(t *testing.T) {
	s := newSalon(t, sitetest.New(t))
	const file = "Name,Service,Staff,Start\nAl,Perm,Jo,2028-04-06 14:00\nBo,cut,Kit,2028-04-06 16:00"
	unread := deskapi.ImportChoices{Services: map[string]string{"Perm": "cut"}, Columns: map[string]string{"Staff": "ignore"}}
	for _, first := range []deskapi.ImportChoices{unread, {Services: unread.Services, Staff: map[string]string{"Jo": "anyone", "Kit": "rose"}}} {
		made := must(s.run(file, first, false)).Report
		for _, service := range []string{"cut", "fringe"} {
			corrected := deskapi.ImportChoices{Services: map[string]string{"Perm": service}, Staff: map[string]string{"Jo": "ben", "Kit": "ben"}}
			if again := must(s.run(file, corrected, false)).Report; made.Upcoming != 2 || again.AlreadyThere != 2 {
				t.Errorf("after %+v, %s gave %+v", first, service, again)
			}
		}
		must(s.desk().UndoImport(t.Context(), made.ID))
	}
}

func TestARestaurantsRowsNameTheirCause(t *testing.T) {
	s := salon{sitetest.New(t), t}
	s.Apply("hair", `
name: Luigi's
timezone: Europe/Berlin
currency: EUR
hours: {tue-sun: "17:00-23:30"}
policies: {retention: P30D}
resources: [{id: t1, name: Table 1, capacity: 2}, {id: t2, name: Table 2, capacity: 6}, {id: ana, name: Ana, type: staff}, {id: ben, name: Ben, type: staff}]
services:
  - {id: dinner, name: Dinner, duration: 1h, price: 10, needs: [{any_of: [t1, t2]}]}
  - {id: pasta, name: Pasta class, duration: 1h, price: 10, seats: 8, needs: [{any_of: [ana, ben]}]}
`)
	for rows, want := range map[string]string{
		"7:30,dinner,,":    "7:30 could be morning or afternoon",
		"08:00,dinner,,":   "8:00 could be morning or afternoon",
		"7:30 am,dinner,,": "07:30-08:30",
		"11:45,dinner,,":   "11:45-12:45",
		"7:30,dinner,,\nBo,2028-03-14,19:30,dinner,,":      "07:30-08:30",
		"19:00,dinner,Table 1,5":                           "Table 1 takes at most 2, and this is a party of 5",
		"19:00,pasta,Ana,\nBo,2028-03-14,19:00,pasta,Ben,": "line 3: Pasta class at that time is with Ana, for everyone in it\n",
	} {
		s.wantRead("Name,Date,Time,Service,Staff,Covers\nAl,2028-03-14,"+rows, want)
	}
}

func TestRejectedRowsGoInWithoutTheChoicesOfTheirFile(t *testing.T) {
	s := newSalon(t, sitetest.New(t))
	const file = "Who,Name,Service,Date,Time\nAl,Till 1,cut,31/02/2028,14:00\nBo,Till 1,Perm,25/04/2028,15:00"
	chosen := deskapi.ImportChoices{Columns: map[string]string{"Who": "name", "Name": "ignore"}}
	rows := string(must(s.run(file, chosen, true)).RejectedRows())
	rows = string(must(s.run(rows, deskapi.ImportChoices{}, true)).RejectedRows())
	s.wantRead(strings.NewReplacer("31/02/2028", "01/03/2028", "25/04/2028", "05/04/2028").Replace(rows), "Al Haircut Rose 2028-03-01 14:00")
}
