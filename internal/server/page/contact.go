package page

import (
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// details reads what the guest tells the host. The service is nil if it is no longer offered.
func (v *visit) details(s *host.Service) (model.Details, error) {
	contact, err := v.Guest(v.Host.Home())
	details := model.Details{Contact: contact, Notes: v.Text("notes"), For: v.Line("for")}
	for _, q := range questionsOf(s) {
		details.Replies = append(details.Replies, model.Reply{Question: q.ID, Text: v.Text(booking.ReplyField(q.ID))})
	}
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
	return slices.Contains([]string{"name", "email", "phone", "notes", "for"}, v.Problem.Field) || isReplyField(v.Problem.Field)
}

func questionsOf(s *host.Service) []host.Question {
	if s == nil {
		return nil
	}
	return s.Questions
}

func isReplyField(name string) bool { return strings.HasPrefix(name, booking.ReplyField("")) }

func questionLabel(q host.Question) string {
	if q.Required {
		return q.Label
	}
	return q.Label + " (optional)"
}

// replyOptions lists the replies that a question allows, after the one for none.
func replyOptions(q host.Question) []web.Option {
	none := web.Option{Label: "No reply"}
	if q.Required {
		none.Label = "Choose…"
	}
	if q.Type == host.YesNoQuestion {
		return append([]web.Option{none}, web.OptionList("yes", "Yes", "no", "No")...)
	}
	return web.Options(q.Options, func(option string) (string, string) { return option, option }, none)
}

var longestText = templ.Attributes{"maxlength": schcp.MaxText}

// field gives the attributes of a field that a browser can fill in by itself.
func field(maxLength int, autocomplete string) templ.Attributes {
	return templ.Attributes{"maxlength": maxLength, "autocomplete": autocomplete}
}
