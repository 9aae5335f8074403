package imports

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/sheet"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// reader turns one table's rows into a host's appointments or clients.
type reader struct {
	def                       *host.Definition
	table                     *sheet.Table
	columns                   columns
	services, staff, statuses *matcher

	// What the whole file shows of how it writes dates, times and amounts.
	order     string
	lateHours bool
	decimal   string

	// Most of these cells come many times, and are read once.
	moments  map[string]moment
	contacts map[contactKey]checked
}

func newReader(def *host.Definition, table *sheet.Table, choices deskapi.ImportChoices) (*reader, error) {
	r := &reader{
		def: def, table: table, services: serviceMatcher(def), staff: staffMatcher(def), statuses: statusMatcher(),
		moments: map[string]moment{}, contacts: map[contactKey]checked{},
	}
	var err error
	r.columns, err = matchColumns(table, choices.Columns)
	return r, cmp.Or(err, r.services.choose("services", choices.Services), r.staff.choose("staff", choices.Staff), r.statuses.choose("statuses", choices.Statuses))
}

// settle learns from the whole file what no row shows alone. It refuses a file of which no row can be read yet.
func (r *reader) settle(dates string) (err error) {
	if err := r.columns.check(); err != nil || !r.columns.listsAppointments() {
		return err
	}
	if r.order, err = dateOrder(r.table, r.columns, dates); err != nil {
		return err
	}
	r.lateHours, r.decimal = r.usesLateHours(), r.decimalMark()
	return nil
}

var totals = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|totaux|summe|gesamt)\b`)

// isFooter reports whether a row is a report's total or closing line, or a heading between appointments.
func (r *reader) isFooter(row sheet.Row) bool {
	first := slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })
	cell := func(field Field) string { return r.columns.cell(row, field) }
	if !r.columns.listsAppointments() {
		return totals.MatchString(row.Cells[first]) && !strings.Contains(cell(Email), "@") && len(cell(Phone)) < len("555-0100")
	}
	if _, _, err := r.span(row); err == nil {
		return false
	}
	return first == len(row.Cells)-1 || totals.MatchString(row.Cells[first])
}

// checkWidth refuses a row whose cells have slipped to the right.
func (r *reader) checkWidth(row sheet.Row) error {
	if r.table.Separator != 0 && len(row.Cells) > len(r.table.Header) {
		return fmt.Errorf("it has %d cells under %d headers; put quotes around a cell that has %q in it", len(row.Cells), len(r.table.Header), r.table.Separator)
	}
	return nil
}

// appointment reads every part of a row, also after a mistake, so that all its causes are given at once.
func (r *reader) appointment(row sheet.Row) (a *booking.Appointment, remarks []string, err error) {
	if err := r.checkWidth(row); err != nil {
		return nil, nil, err
	}
	a = &booking.Appointment{For: typing.Line(r.columns.cell(row, For)), BookingID: r.ownID(row), Paid: isYes(r.columns.cell(row, Paid))}
	var errTime, errPrice, errTotal error
	p, errPerson := r.person(row)
	a.Start, a.End, errTime = r.span(row)
	a.Price, errPrice = r.money(row, Price)
	a.Total, errTotal = r.money(row, Total)
	err = errors.Join(errPerson, errTime, r.readService(row, a), r.readStaff(row, a), r.readOutcome(row, a), r.readParty(row, a), errPrice, errTotal)
	if err != nil {
		return nil, nil, err
	}
	if place := typing.Line(r.columns.cell(row, Place)); place != "" {
		a.Place = &schcp.Place{Address: typing.Clip(place, 500)}
	}
	p.notes = append(p.notes, r.readReplies(row, a)...)
	a.ServiceText = key(r.columns.cell(row, Service))
	a.WithText = strings.TrimSpace(key(r.columns.cell(row, Staff)) + " " + key(r.columns.cell(row, Room)))
	a.Contact, a.Notes = p.contact, strings.Join(p.notes, "\n")
	return a, p.remarks, nil
}

// ownID is the booking's id, in a row of Pencil's own export.
func (r *reader) ownID(row sheet.Row) string {
	if id := r.columns.cell(row, BookingID); strings.HasPrefix(id, "bkg_") {
		return id
	}
	return ""
}

// NoService stands in a report, and in choices, for the rows that name none.
const NoService = "(none given)"

// readService takes "Haircut + Gloss" for a service with its add-on.
func (r *reader) readService(row sheet.Row, a *booking.Appointment) error {
	text := cmp.Or(r.columns.cell(row, Service), NoService)
	if text == NoService && len(r.def.Services) == 1 {
		a.Service = r.def.Services[0].ID
		return r.readAddons(a, r.columns.cell(row, Addons))
	}
	if first, addons, several := strings.Cut(text, "+"); several && !r.services.knows(text) {
		if a.Service = r.services.find(first); a.Service != "" && r.readAddons(a, addons) == nil {
			text = strings.TrimSpace(first)
		} else {
			a.Addons = nil
		}
	}
	switch a.Service = r.services.match(text); {
	case a.Service != "":
		return r.readAddons(a, r.columns.cell(row, Addons))
	case text == NoService:
		return errors.New("it names no service")
	}
	return fmt.Errorf("you have no service called %s", quote(text))
}

func (r *reader) readAddons(a *booking.Appointment, list string) error {
	service := r.def.Service(a.Service)
	for _, name := range strings.FieldsFunc(list, func(r rune) bool { return r == '+' || r == ',' || r == ';' }) {
		at := slices.IndexFunc(service.Addons, func(addon host.Addon) bool { return key(addon.Name) == key(name) || key(addon.ID) == key(name) })
		if at >= 0 {
			a.Addons = append(a.Addons, service.Addons[at].ID)
		} else if !isBlank(strings.TrimSpace(name)) {
			return fmt.Errorf("%s has no add-on called %s", service.Name, quote(name))
		}
	}
	return nil
}

func (r *reader) readStaff(row sheet.Row, a *booking.Appointment) (err error) {
	// A host who works alone has nobody to tell apart.
	if len(r.def.Resources) == 1 && r.def.Resources[0].ID == host.SelfResource {
		return nil
	}
	for _, field := range []Field{Staff, Room} {
		cell := r.columns.cell(row, field)
		if isBlank(cell) {
			continue
		}
		names := []string{cell}
		if parts := strings.Split(cell, ", "); len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !r.staff.knows(part) }) {
			names = parts
		}
		for _, name := range names {
			switch id := r.staff.match(name); id {
			case "":
				err = errors.Join(err, fmt.Errorf("you have no staff or room called %s", quote(name)))
			case Anyone:
			default:
				a.With = append(a.With, id)
			}
		}
	}
	return err
}

var noWords = wordList(map[bool]string{true: "no, n, false, 0, non, faux, falso, nein, falsch"})

var yesWords = wordList(map[bool]string{true: `yes, y, true, 1, x, oui, o, vrai, sí, verdadero, ja, j, wahr, paid, fully paid, payé, réglé, pagado, bezahlt,
	cancelled, canceled, annulé, cancelado, storniert, no show`})

// isYes also takes the date on which something happened for a yes.
func isYes(cell string) bool {
	if cell == "" || noWords[key(cell)] {
		return false
	}
	if yesWords[key(cell)] || strings.ContainsAny(cell, "✓✔") {
		return true
	}
	m, ok := readMoment(inISO(cell, "", false))
	return ok && !m.date.IsZero()
}

func (r *reader) readOutcome(row sheet.Row, a *booking.Appointment) error {
	a.Outcome = booking.Booked
	if cell := r.columns.cell(row, Status); !isBlank(cell) {
		if a.Outcome = booking.Outcome(r.statuses.match(cell)); a.Outcome == "" {
			return fmt.Errorf("the status %s does not say whether it is booked, cancelled or a no-show", quote(cell))
		}
	}
	for _, flag := range []struct {
		field   Field
		outcome booking.Outcome
	}{{NoShow, booking.NoShow}, {Cancelled, booking.Cancelled}, {Late, booking.CancelledLate}} {
		switch cell := r.columns.cell(row, flag.field); {
		case isYes(cell):
			a.Outcome = flag.outcome
		case !isBlank(cell) && !noWords[key(cell)]:
			return fmt.Errorf("%s under %s is neither yes nor no", quote(cell), quote(r.columns.header(flag.field)))
		}
	}
	return nil
}

var partySyntax = regexp.MustCompile(`^(\d{1,4})(?:[.,]0+)?(?: ?\pL+\.?)?$`)

func (r *reader) readParty(row sheet.Row, a *booking.Appointment) error {
	cell := r.columns.cell(row, Party)
	if isBlank(cell) {
		return nil
	}
	found := partySyntax.FindStringSubmatch(cell)
	if found == nil {
		return fmt.Errorf("%s is not a number of people", quote(cell))
	}
	a.PartySize, _ = strconv.Atoi(found[1])
	return nil
}

// readReplies reads the lines of Pencil's export, and returns those that answer none of the service's questions.
func (r *reader) readReplies(row sheet.Row, a *booking.Appointment) (others []string) {
	service := r.def.Service(a.Service)
	for line := range strings.Lines(typing.Text(r.columns.cell(row, Replies))) {
		line = strings.TrimSpace(line)
		var replies []model.Reply
		for _, q := range service.Questions {
			if text, found := strings.CutPrefix(line, q.Label); found {
				replies, _ = booking.CheckReplies(model.DoorImport, service, []model.Reply{{Question: q.ID, Text: strings.TrimPrefix(text, ":")}})
			}
		}
		if a.Replies = append(a.Replies, replies...); replies == nil {
			others = append(others, line)
		}
	}
	return others
}

// forget frees what only made reading faster.
func (r *reader) forget() { r.moments, r.contacts = nil, nil }
