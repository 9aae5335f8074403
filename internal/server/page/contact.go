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
	details := model.Details{Contact: contact, Notes: v.Text("notes"), For: v.Line("for"), Language: v.Language(), Region: v.Region()}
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

func (v *visit) questionLabel(q host.Question) string {
	if q.Required {
		return v.words.Question(q).Label
	}
	return v.T("%s (optional)", v.words.Question(q).Label)
}

// replyOptions lists the replies that a question allows, after the one for none. What is sent is in the host's own language.
func (v *visit) replyOptions(q host.Question) []web.Option {
	options := []web.Option{{Label: v.T("No reply")}}
	if q.Required {
		options[0].Label = v.T("Choose…")
	}
	if q.Type == host.YesNoQuestion {
		return append(options, web.OptionList("yes", v.T("Yes"), "no", v.T("No"))...)
	}
	for i, label := range v.words.Question(q).Options {
		options = append(options, web.Option{Value: q.Options[i], Label: label})
	}
	return options
}

// replyWords translates a reply, if its question is still put as it was.
func (v *visit) replyWords(service string, reply model.Reply) model.Reply {
	for _, q := range questionsOf(v.Host.Service(service)) {
		if q.ID != reply.Question || q.Label != reply.Label {
			continue
		}
		reply.Label = v.words.Question(q).Label
		options := v.replyOptions(q)
		if i := slices.IndexFunc(options, func(o web.Option) bool { return o.Value == reply.Text }); i > 0 {
			reply.Text = options[i].Label
		}
	}
	return reply
}

var longestText = templ.Attributes{"maxlength": schcp.MaxText}

// field gives the attributes of a field that a browser can fill in by itself.
func field(maxLength int, autocomplete string) templ.Attributes {
	return templ.Attributes{"maxlength": maxLength, "autocomplete": autocomplete}
}
