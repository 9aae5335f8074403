package deskapi

import (
	"time"

	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// ImportsPath takes a file as its body, and is where imports are listed.
const ImportsPath = "/imports"

// ImportChoices correct how a file is read. What they leave out is matched by name.
type ImportChoices struct {
	// Dates is "dmy" or "mdy", for a file that does not show which of day and month comes first.
	Dates string `json:"dates,omitzero"`
	// Columns gives the field for a column's name. The others give, for a text in the file, the id of a
	// service, the id of a resource or "anyone", and a status.
	Columns  map[string]string `json:"columns,omitempty"`
	Services map[string]string `json:"services,omitempty"`
	Staff    map[string]string `json:"staff,omitempty"`
	Statuses map[string]string `json:"statuses,omitempty"`
}

// ImportReport says what became of a file's rows or, in a preview, what would.
type ImportReport struct {
	ID   string `json:"id"`
	File string `json:"file"`
	// Kind is "appointments" or "clients".
	Kind string `json:"kind"`
	// Refusal, in a preview, says what must be chosen before any row can go in.
	Refusal string `json:"refusal,omitzero"`
	// Dates is how dates such as 03/04/2028 were read; empty if the file has none.
	Dates string `json:"dates,omitzero"`

	Columns  []ImportColumn `json:"columns"`
	Services []ImportMatch  `json:"services,omitempty"`
	Staff    []ImportMatch  `json:"staff,omitempty"`
	Statuses []ImportMatch  `json:"statuses,omitempty"`

	// Upcoming, Past and Cancelled count the bookings made, and Clients those who are new.
	Upcoming  int `json:"upcoming"`
	Past      int `json:"past"`
	Cancelled int `json:"cancelled"`
	Clients   int `json:"clients"`
	// NoAddress counts the Upcoming that have no e-mail address, and so are sent no reminder by mail.
	NoAddress int `json:"no_address"`
	// Completed counts the rows that add notes or contact details to a client.
	Completed int `json:"completed"`
	// AlreadyThere counts the rows that add nothing.
	AlreadyThere int `json:"already_there"`
	// Rejected counts the rows that cannot go in, and PastRetention those among them that are too old to keep.
	Rejected      int `json:"rejected"`
	PastRetention int `json:"past_retention"`
	// Remarked counts the remarks, which are about what went in otherwise than it was written.
	Remarked int `json:"remarked"`

	// These have only the first few.
	Rejections []ImportLine     `json:"rejections,omitempty"`
	Remarks    []ImportLine     `json:"remarks,omitempty"`
	Examples   []ImportedSample `json:"examples,omitempty"`
}

// ImportColumn is one of a file's columns, and what it was taken for.
type ImportColumn struct {
	Name    string `json:"name"`
	Example string `json:"example,omitzero"`
	// Field is "ignore" for a column that is not read.
	Field string `json:"field"`
}

// ImportMatch is a text that some rows have, and what it was taken for.
type ImportMatch struct {
	Text string `json:"text"`
	Rows int    `json:"rows"`
	// To is as in ImportChoices, and empty if nothing matches. Name is its name.
	To   string `json:"to,omitzero"`
	Name string `json:"name,omitzero"`
}

// ImportLine says something of one row, or of the whole file if Line is 0.
type ImportLine struct {
	Line int    `json:"line,omitzero"`
	Text string `json:"text"`
}

// ImportedSample shows how a row was read. That of a client has no start.
type ImportedSample struct {
	Line    int          `json:"line"`
	Name    string       `json:"name"`
	Email   string       `json:"email,omitzero"`
	Phone   string       `json:"phone,omitzero"`
	Service string       `json:"service,omitzero"`
	With    string       `json:"with,omitzero"`
	Start   time.Time    `json:"start,omitzero"`
	End     time.Time    `json:"end,omitzero"`
	Status  schcp.Status `json:"status,omitzero"`
	Total   *schcp.Money `json:"total,omitzero"`
}

// RejectedRows is a CSV file to mend and import again.
type RejectedRows struct {
	CSV string `json:"csv"`
}

// Import is one that was carried out, and can be undone.
type Import struct {
	ID       string      `json:"id"`
	File     string      `json:"file"`
	At       time.Time   `json:"at"`
	By       model.Actor `json:"by"`
	Bookings int         `json:"bookings"`
	Clients  int         `json:"clients"`
	// Finished is false while it runs, and if it was cut short.
	Finished bool `json:"finished"`
	// Report is given for one import that was made at the desk, for a day.
	Report *ImportReport `json:"report,omitzero"`
	// ReportErased says that the report and the rejected rows went with a client whom they named.
	ReportErased bool `json:"report_erased,omitzero"`
	// Undone is set once it has been undone.
	Undone *ImportUndone `json:"undone,omitzero"`
}

// ImportUndone says what undoing an import did.
type ImportUndone struct {
	// Bookings and Clients count what was removed. Reminded counts the bookings among them whose reminder had gone.
	Bookings int `json:"bookings"`
	Clients  int `json:"clients"`
	Reminded int `json:"reminded"`
	// Kept counts the bookings that stay because they had been changed, and KeptIDs has the first of them.
	Kept    int      `json:"kept"`
	KeptIDs []string `json:"kept_ids,omitempty"`
}
