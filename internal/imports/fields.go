package imports

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/pencil-scheduling/pencil/internal/text/fold"
)

// Field is what a column holds.
type Field string

// The fields.
const (
	Ignore    Field = "ignore"
	Name      Field = "name"
	FirstName Field = "first_name"
	LastName  Field = "last_name"
	Email     Field = "email"
	Phone     Field = "phone"
	Notes     Field = "notes"
	Service   Field = "service"
	Addons    Field = "addons"
	Staff     Field = "staff"
	Room      Field = "room"
	Date      Field = "date"
	Start     Field = "start"
	EndDate   Field = "end_date"
	End       Field = "end"
	Length    Field = "duration"
	Zone      Field = "timezone"
	Party     Field = "people"
	Price     Field = "price"
	Total     Field = "total"
	Currency  Field = "currency"
	Paid      Field = "paid"
	Status    Field = "status"
	Cancelled Field = "cancelled"
	Late      Field = "cancelled_late"
	NoShow    Field = "no_show"
	Place     Field = "place"
	For       Field = "for"
	Replies   Field = "replies"
	BookingID Field = "id"
)

// FieldInfo describes a field.
type FieldInfo struct {
	Field Field
	Label string
	// several says that more than one column may have it.
	several bool
	// headers are its names, as key writes them. Of two that a file has, the earlier wins.
	headers string
}

// Fields lists every field, in the order in which they are offered.
var Fields = []FieldInfo{
	{Name, "Name", false, `client name, customer name, guest name, patient name, invitee name, full name, client full name, member name, student name, contact name,
		client, customer, guest, patient, invitee, attendee, attendee name, diner, member, student, contact, name,
		nom complet, nom du client, nom client, nom et prenom, nom prenom, prenom et nom, prenom nom, nom du patient, cliente, patiente, nom,
		nombre completo, nombre del cliente, nombre cliente, nombre y apellidos, nombre y apellido, paciente, nombre,
		kundenname, kunde, kundin, kunde in, vollstandiger name, vor und nachname, gast, patientin`},
	{FirstName, "First name", false, `first name, client first name, customer first name, guest first name, patient first name, invitee first name, given name, forename, first,
		prenom, prenom du client, nombre de pila, vorname`},
	{LastName, "Last name", false, `last name, client last name, customer last name, guest last name, patient last name, invitee last name, surname, family name, last,
		nom de famille, apellidos, apellido, nachname, familienname`},
	{Email, "E-mail", true, `email, email address, client email, customer email, guest email, patient email, invitee email, contact email, mail,
		courriel, adresse courriel, adresse email, adresse mail, mel, correo, correo electronico, direccion de correo electronico, email adresse, mailadresse`},
	{Phone, "Phone", true, `mobile, mobile number, mobile phone, mobile no, cell, cell phone, cell number, client mobile, text reminder number, sms number,
		portable, telephone portable, telephone mobile, cellulaire, movil, celular, telefono movil, handy, handynummer, mobil, mobilnummer, mobiltelefon,
		phone, phone number, phone no, client phone, customer phone, guest phone, patient phone, contact number, contact phone, telephone, telephone number, tel,
		day phone, home phone, work phone, night phone, numero de telephone, telefono, numero de telefono, tfno, telefon, telefonnummer, rufnummer`},
	{Notes, "Notes", true, `notes, note, comments, comment, memo, remarks, appointment notes, appointment note, booking notes, client notes, customer notes, staff notes, internal notes,
		meeting notes, visit notes, guest notes, guest requests, special requests, general notes, note from client, note from business, allergies, staff alert,
		remarques, remarque, commentaires, commentaire, observations, notas, nota, comentarios, observaciones, notizen, notiz, bemerkungen, bemerkung, anmerkungen, kommentar`},
	{Service, "Service", false, `service, service name, services, appointment type, event type name, event type, treatment, class, class name, visit type, session type, experience,
		prestation, prestations, soin, cours, type de rendez vous, motif, servicio, servicios, tratamiento, clase, tipo de cita,
		leistung, dienstleistung, behandlung, kurs, terminart, type, description`},
	{Addons, "Add-ons", false, `add ons, add on, extras, supplements, complementos, zusatzleistungen`},
	{Staff, "Staff", false, `team member, staff, staff member, staff name, employee, employee name, service provider, provider, stylist, barber, therapist, practitioner, instructor,
		teacher, trainer, doctor, clinician, technician, professional, with, calendar, user name, assigned to,
		employe, employee e, collaborateur, collaboratrice, membre de l equipe, praticien, praticienne, coiffeur, coiffeuse, therapeute, intervenant, professionnel, avec, agenda,
		empleado, empleada, miembro del equipo, profesional, estilista, terapeuta, personal, con,
		mitarbeiter, mitarbeiterin, mitarbeiter in, teammitglied, therapeut, behandler, friseur, mit`},
	{Room, "Room or table", false, `table, tables, table number, table no, room, resource, resources, court, salle, cabine, ressource, mesa, sala, recurso, tisch, raum, zimmer`},
	{Date, "Date", false, `appointment date, appt date, scheduled date, visit date, reservation date, class date, service date, start date, date of appointment, check in date,
		date du rendez vous, date du rdv, date rdv, date de debut, fecha de la cita, fecha cita, fecha de inicio, fecha programada, termindatum, startdatum, geplantes datum,
		date, fecha, datum, booking date, check in, arrival, arrivee, llegada, anreise, day, jour, dia, tag`},
	{Start, "Start", false, `start date time, start date and time, start time, start, start at, starts, starts at, appointment time, appt time, appt slot, visit time, reservation time,
		class time, scheduled time, date time, date and time, appointment date time, time slot, time, from, when, slot,
		heure de debut, heure debut, debut, date et heure, heure du rendez vous, heure du rdv, heure, horaire, creneau,
		hora de inicio, hora inicio, inicio, fecha y hora, hora, horario, startzeit, beginn, datum und uhrzeit, uhrzeit, termin, zeit, von`},
	{EndDate, "End date", false, `end date, check out date, check out, departure, date de fin, depart, fecha de fin, salida, enddatum, abreise`},
	{End, "End", false, `end date time, end date and time, end time, end, end at, ends, ends at, finish, finish time, until, to,
		heure de fin, heure fin, fin, hora de fin, hora fin, hora de finalizacion, endzeit, ende, bis`},
	{Length, "Length", false, `duration, length, service duration, appointment duration, duration min, duration mins, duration minutes, duration in minutes, minutes, mins,
		duration hours, hours, duree, duracion, minutos, dauer, minuten`},
	{Zone, "Time zone", false, `timezone, fuseau horaire, zona horaria, zeitzone`},
	{Party, "People", false, `party size, people, size, party, covers, guests, number of guests, no of guests, pax, seats, persons,
		couverts, personnes, nombre de personnes, personas, comensales, numero de personas, personen, personenzahl, anzahl personen, gaste`},
	{Price, "Price", false, `price, appointment price, service price, event price, net sales, amount, cost, fee, prix, tarif, montant, precio, importe, preis, betrag`},
	{Total, "Total, with taxes and fees", false, `total, total price, total amount, total ttc, prix ttc, precio total, importe total, gesamt, gesamtpreis, summe`},
	{Currency, "Currency", false, `currency, payment currency, devise, moneda, wahrung`},
	{Paid, "Paid", false, `paid, payment status, paye, regle, pagado, bezahlt`},
	{Status, "Status", false, `appointment status, booking status, reservation status, visit status, status, statut, etat, estado`},
	{Cancelled, "Cancelled: yes or no", false, `cancelled, canceled, annule, cancelado, cancelada, storniert, abgesagt`},
	{Late, "Cancelled late: yes or no", false, `cancelled late, late cancel, late cancelled, late canceled`},
	{NoShow, "No-show: yes or no", false, `no show, marked as no show, missed, absent, nicht erschienen`},
	{Place, "Where, if not at yours", false, `place, service address, lieu, lugar`},
	{For, "Whom it is for", false, `for, booked for, pour, para, fur`},
	{Replies, "Replies to your questions", false, `replies`},
	{BookingID, "Pencil's reference", false, `id`},
}

// naming is what a header means, and how sure a sign of that it is. Rank 0 is the surest.
type naming struct {
	field Field
	rank  int
}

var namings, fieldInfos = func() (map[string]naming, map[Field]FieldInfo) {
	names, infos := map[string]naming{}, map[Field]FieldInfo{}
	for _, info := range Fields {
		infos[info.Field] = info
		for rank, header := range strings.Split(info.headers, ",") {
			names[key(header)] = naming{info.Field, rank}
		}
	}
	return names, infos
}()

// key is the form in which names are compared: letters and digits, without case or accents.
func key(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, fold.Name(text))
}

var inBrackets = regexp.MustCompile(`[(\[].*[)\]]`)

// namingOf passes over what a header has in brackets, such as a unit.
func namingOf(header string) (naming, bool) {
	found, ok := namings[key(inBrackets.ReplaceAllString(header, ""))]
	return found, ok
}

// knownHeaders counts the fields that a row's cells name.
func knownHeaders(cells []string) int {
	named := map[Field]bool{}
	for _, cell := range cells {
		if found, ok := namingOf(cell); ok {
			named[found.field] = true
		}
	}
	return len(named)
}

// wordList gives each of some words, which commas part, a meaning.
func wordList[T comparable](words map[T]string) map[string]T {
	meanings := map[string]T{}
	for meaning, list := range words {
		for word := range strings.SplitSeq(list, ",") {
			meanings[key(word)] = meaning
		}
	}
	return meanings
}
