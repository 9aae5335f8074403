package page

import (
	"strings"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

// line reads a field that is one line, however it was pasted.
func (v *visit) line(name string) string {
	return strings.Join(strings.Fields(strings.ToValidUTF8(v.form.Get(name), "\uFFFD")), " ")
}

// text reads a field of several lines.
func (v *visit) text(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(v.form.Get(name), "\uFFFD"), "\r\n", "\n"))
}

func (v *visit) details() (model.Details, error) {
	details := model.Details{Contact: schcp.Guest{Name: v.line("name"), Email: v.line("email"), Phone: v.line("phone")}, Notes: v.text("notes")}
	if v.zoneName() != v.h.Timezone {
		details.Zone = v.zoneName()
	}
	switch contact := details.Contact; {
	case contact.Name == "":
		return details, booking.Invalid("name", "please give your name")
	case contact.Email == "" && contact.Phone == "":
		return details, booking.Invalid("email", "please give an e-mail address or a phone number, so that %s can reach you", v.h.Name)
	}
	return details, nil
}
