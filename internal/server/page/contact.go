package page

import (
	"slices"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/schcp"
)

// line reads a field that is one line, however it was pasted.
func (v *visit) line(name string) string { return typing.Line(v.form.Get(name)) }

// text reads a field of several lines.
func (v *visit) text(name string) string { return typing.Text(v.form.Get(name)) }

func (v *visit) details() (model.Details, error) {
	contact, err := typing.Guest(schcp.Guest{Name: v.line("name"), Email: v.line("email"), Phone: v.line("phone")}, v.h.Home())
	details := model.Details{Contact: contact, Notes: v.text("notes")}
	if v.zoneName() != v.h.Timezone {
		details.Zone = v.zoneName()
	}
	switch {
	case err != nil:
		return details, err
	case contact.Name == "":
		return details, booking.Invalid("name", "please give your name")
	case contact.Email == "" && contact.Phone == "":
		return details, booking.Invalid("email", "please give an e-mail address or a phone number, so that %s can reach you", v.h.Name)
	}
	return details, nil
}

func (v *visit) noteRefused(err error) {
	if refusal := refusalIn(err); refusal != nil && refusal.Details != nil {
		v.refused = refusal.Details.Field
	}
}

// refusedContact reports whether a refusal is shown beside the contact fields, where the focus goes.
func (v *visit) refusedContact() bool {
	return slices.Contains([]string{"name", "email", "phone", "notes"}, v.refused)
}

// marked gives the attributes that mark a field and focus it, if it was refused.
func (v *visit) marked(name string) templ.Attributes {
	if name != v.refused {
		return nil
	}
	return templ.Attributes{"aria-invalid": "true", "autofocus": true}
}
