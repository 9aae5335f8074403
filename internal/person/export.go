package person

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	exportName   = "pencil export "
	exportFormat = exportName + "1"
)

// Records are all of a person's that is of use in another place.
type Records struct {
	Saved time.Time
	// From is the origin of the key app that had them, and Grant that of its passkey, if it was a home.
	From, Grant string
	Profile     Profile
	// Hours are their calendar's, as ReviewHours takes them.
	Hours    string
	History  []Signature
	Bookings []Booking
	News     []News
	// Revocations are those that their key has signed, and that a new host must still be told.
	Revocations []string
	// Skipped counts the records in a file that failed their checks.
	Skipped int
}

// An export is lines of JSON, so that a reader can bound each record. This is the first line.
type exportHeader struct {
	Format     string    `json:"format"`
	Saved      time.Time `json:"saved"`
	From       string    `json:"from"`
	Principal  string    `json:"principal"`
	Grant      string    `json:"grant,omitzero"`
	Details    Details   `json:"details"`
	Calendar   string    `json:"calendar,omitzero"`
	Hours      string    `json:"hours,omitzero"`
	Registries []string  `json:"registries,omitempty"`
	// Records is how many lines follow.
	Records int `json:"records"`
}

// exportRecord is each further line. It has one member.
type exportRecord struct {
	Contact    *Contact   `json:"contact,omitzero"`
	Host       string     `json:"host,omitzero"`
	Signature  *Signature `json:"signature,omitzero"`
	Booking    *Booking   `json:"booking,omitzero"`
	News       *News      `json:"news,omitzero"`
	Revocation string     `json:"revocation,omitzero"`
}

// Records reads them. It calls nobody, so they lack the hours.
func (p *Person) Records(ctx context.Context) (*Records, error) {
	r := &Records{Saved: p.Now(), From: p.link("")}
	var profileErr, grantErr, historyErr, bookingsErr, newsErr error
	r.Profile, profileErr = p.Profile(ctx)
	r.Grant, grantErr = grants.Get(ctx, p.Read())
	r.History, historyErr = p.History(ctx)
	r.Bookings, bookingsErr = p.Bookings(ctx, func(Entry) bool { return true })
	r.News, newsErr = p.News(ctx)
	ended, err := endings.Get(ctx, p.Read())
	r.Revocations = ended.current(p.Sure())
	return r, errors.Join(profileErr, grantErr, historyErr, bookingsErr, newsErr, err)
}

// File writes the export that ReadExport reads.
func (r *Records) File() ([]byte, error) {
	var records []exportRecord
	for _, contact := range r.Profile.Contacts {
		records = append(records, exportRecord{Contact: &contact})
	}
	for _, host := range r.Profile.Hosts {
		records = append(records, exportRecord{Host: host})
	}
	for _, signature := range r.History {
		records = append(records, exportRecord{Signature: &signature})
	}
	for _, b := range r.Bookings {
		records = append(records, exportRecord{Booking: &b})
	}
	for _, news := range r.News {
		records = append(records, exportRecord{News: &news})
	}
	for _, revocation := range r.Revocations {
		records = append(records, exportRecord{Revocation: revocation})
	}

	var file bytes.Buffer
	text := gzip.NewWriter(&file)
	writeLine := func(value any) error {
		line, err := json.Marshal(value)
		if err == nil {
			_, err = text.Write(append(line, '\n'))
		}
		return err
	}
	err := writeLine(exportHeader{
		Format: exportFormat, Saved: r.Saved, From: r.From, Principal: r.Profile.Principal, Grant: r.Grant,
		Details: Details{r.Profile.Details, r.Profile.Timezone}, Calendar: r.Profile.Calendar, Hours: r.Hours,
		Registries: r.Profile.Registries, Records: len(records),
	})
	for _, record := range records {
		err = errors.Join(err, writeLine(record))
	}
	if err := errors.Join(err, text.Close()); err != nil {
		return nil, fmt.Errorf("write the export: %w", err)
	}
	return file.Bytes(), nil
}

// ReviewExport is for writing the person's records to a file, which is the result's File.
func (p *Person) ReviewExport(ctx context.Context) (*Consent, error) {
	const text = "I save a copy of my details, contacts, history, bookings and receipts.\n" +
		"Whoever has the file can read them. It lets nobody act for me, and nothing changes here."
	return p.consentTo(ctx, "Export your records", "Continue", text, Action{SaveExport: &saveExport{}})
}

type saveExport struct{}

func (*saveExport) do(ctx context.Context, p *Person, _ Signature) (Result, error) {
	result := Result{Message: "Your export is ready."}
	syncErr := p.Sync(ctx)
	records, err := p.Records(ctx)
	if err != nil {
		return Result{}, err
	}
	settings, err := p.CalendarSettings(ctx)
	if err != nil || syncErr != nil {
		result.Message += " Your calendar did not answer, so it may lack your hours and the latest invitations."
	}
	records.Hours = settings.Hours
	for _, b := range records.Bookings {
		// Whoever has this can move or cancel the booking.
		if b.USP != nil {
			b.USP.Credential = ""
		}
	}
	result.File, err = records.File()
	return result, err
}
