package pages

import (
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

// clientField has the id of the client whom a new booking is for.
const clientField = "client"

// completion is the client who was chosen for a new booking, or else those whom the typing may mean.
type completion struct {
	chosen  *deskapi.ClientFile
	offered []deskapi.ClientFile
	more    bool
}

// complete must come before the form's other fields are read, since an address that names a client fills them in.
func (v *visit) complete() (c completion, err error) {
	const most, fewestLetters = 4, 2
	if !v.HasClients() {
		return c, nil
	}
	if id := v.choice(clientField, ""); id != "" {
		chosen, err := v.Client(v.Ctx, id)
		if err == nil && !v.Posted() {
			v.Form = fieldsFor(chosen, v.Query.Has("usual"))
		}
		if !web.Refused(err, schcp.CodeNotFound) {
			return completion{chosen: &chosen}, err
		}
	}
	for _, field := range []string{"name", "phone", "email"} {
		if typed := v.Line(field); utf8.RuneCountInString(typed) >= fewestLetters && len(c.offered) == 0 && schcp.IsLine(typed) {
			if c.offered, c.more, err = v.FindClients(v.Ctx, typed, most); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

func (c completion) id() string {
	if c.chosen == nil {
		return ""
	}
	return c.chosen.ID
}

// fieldsFor fills New booking in for a client.
func fieldsFor(c deskapi.ClientFile, usual bool) url.Values {
	fields := url.Values{clientField: {c.ID}, "name": {c.Name}, "phone": {c.Phone}, "email": {c.Email}}
	if !usual || c.Usual == nil {
		return fields
	}
	fields.Set("service", c.Usual.Service.ID)
	fields.Set("party", strconv.Itoa(c.Usual.PartySize))
	fields.Set("resource", "")
	if c.Usual.With != nil {
		fields.Set("resource", c.Usual.With.ID)
	}
	// The empty one takes the place of those that are ticked.
	fields["addon"] = append([]string{""}, c.Usual.Addons...)
	return fields
}

// choosing gives the attributes of a button that sets those fields.
func choosing(c deskapi.ClientFile, usual bool) templ.Attributes {
	var pairs []string
	for name, values := range fieldsFor(c, usual) {
		for _, value := range values {
			pairs = append(pairs, name, value)
		}
	}
	return web.Show(pairs...)
}

// completing gives the attributes of a field in which typing looks for clients.
func (v *visit) completing() templ.Attributes {
	return templ.Attributes{"autocomplete": "off", "data-refresh": v.HasClients()}
}
