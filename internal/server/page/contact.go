package page

import (
	"slices"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/schcp"
)

func (v *visit) details() (model.Details, error) {
	contact, err := v.Guest(v.Host.Home())
	details := model.Details{Contact: contact, Notes: v.Text("notes")}
	if v.zoneName() != v.Host.Timezone {
		details.Zone = v.zoneName()
	}
	switch {
	case err != nil:
		return details, err
	case contact.Name == "":
		return details, booking.Invalid("name", "please give your name")
	case contact.Email == "" && contact.Phone == "":
		return details, booking.Invalid("email", "please give an e-mail address or a phone number, so that %s can reach you", v.Host.Name)
	}
	return details, nil
}

// refusedContact reports whether a refusal is shown beside the contact fields, where the focus goes.
func (v *visit) refusedContact() bool {
	return slices.Contains([]string{"name", "email", "phone", "notes"}, v.Problem.Field)
}

var longestText = templ.Attributes{"maxlength": schcp.MaxText}

// field gives the attributes of a field that a browser can fill in by itself.
func field(maxLength int, autocomplete string) templ.Attributes {
	return templ.Attributes{"maxlength": maxLength, "autocomplete": autocomplete}
}
