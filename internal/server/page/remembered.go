package page

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/model"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/internal/web/pagelink"
)

// A guest who asks for it has their details and their last choice kept in a cookie of their own. The server keeps nothing of it.
const rememberField, rememberedCookie = "remember", "pencil_remembered"

var rememberedFields = []string{"name", "email", "phone"}

// remembered has rememberedFields, the service, and the query of its choice. It is empty if the browser has none.
func (v *visit) remembered() url.Values {
	text, _ := base64.RawURLEncoding.DecodeString(v.Cookie(rememberedCookie)) // What cannot be read is forgotten.
	values, _ := url.ParseQuery(strings.ToValidUTF8(string(text), ""))
	return values
}

// rememberIfAsked keeps what a booking's form had, or forgets the guest if its box was not ticked.
func (v *visit) rememberIfAsked(b *model.Booking) {
	if !v.R.PostForm.Has(rememberField) {
		v.DeleteCookie(rememberedCookie)
		return
	}
	values := v.sameAgain(b.Terms).Query()
	values.Set("service", b.Service)
	for _, name := range rememberedFields {
		values.Set(name, v.Line(name))
	}
	v.SetCookie(rememberedCookie, base64.RawURLEncoding.EncodeToString([]byte(values.Encode())), cookieLife)
}

// loadRemembered fills in a form in which nothing has been typed.
func (v *visit) loadRemembered() {
	values := v.remembered()
	if len(values) == 0 || v.Form.Has("name") {
		return
	}
	for _, name := range rememberedFields {
		v.Form.Set(name, values.Get(name))
	}
	v.Form.Set(rememberField, "1")
}

// sameAgain is the choice of some terms without their time, with the person whom the guest had.
func (v *visit) sameAgain(terms model.Terms) pagelink.Choice {
	c := v.choiceOf(terms)
	c.Start, c.Resource = time.Time{}, ""
	s, had := v.Host.Service(terms.Service), v.Host.Resource(terms.Resource)
	if s != nil && s.Seats == 0 && slices.Contains(s.Choices(), had) && (terms.Chosen || had.Type == host.Staff) {
		c.Resource = had.ID
	}
	return c
}

// regular is a guest whom the browser remembers.
type regular struct {
	name string
	// again leads to what they had last, which title names. Both are empty if that is no longer offered.
	again, title string
}

func (v *visit) regular() *regular {
	values := v.remembered()
	if values.Get("name") == "" {
		return nil
	}
	guest := &regular{name: values.Get("name")}
	s := v.offered(values.Get("service"))
	c, err := pagelink.ParseChoice(v.Host, values.Get("service"), values)
	if s == nil || err != nil || v.Host.Suspended {
		return guest
	}
	terms := model.Terms{Service: s.ID, Addons: c.Addons, ServiceName: nameWith(s, c.Addons)}
	if with := v.Host.Resource(c.Resource); with != nil {
		terms.ResourceName = with.Name
	}
	guest.again, guest.title = c.Path(), v.titleOf(terms)
	if c.Party > 1 {
		guest.title = web.Dotted(guest.title, v.people(c.Party))
	}
	return guest
}

func (v *visit) forget() error {
	v.DeleteCookie(rememberedCookie)
	v.clearTyped()
	return v.Redirect("/")
}
