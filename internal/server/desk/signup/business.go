package signup

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/engine/booking"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/auth"
	"github.com/pencil-scheduling/pencil/internal/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
)

//go:generate go tool templ generate

var weekdays = []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}

func (d *Door) serveBusiness(w http.ResponseWriter, r *http.Request, secret string) {
	ctx := r.Context()
	if err := d.usable(ctx, secret); err != nil {
		refusal := d.site.Refusal(ctx, err)
		web.Say(w, r, refusal.Code.Status(), "This link does not work", web.Sentence(refusal.Detail))
		return
	}
	form := url.Values{"day": weekdays[:5], "opens": {"09:00"}, "closes": {"17:00"}, "duration": {"30m"}, "currency": {"USD"}}
	status, problem := http.StatusOK, ""
	if r.Method == http.MethodPost {
		form = web.Form(r)
		link, err := d.createBusiness(ctx, secret, form)
		if err == nil {
			http.Redirect(w, r, link, http.StatusSeeOther)
			return
		}
		refusal := d.site.Refusal(ctx, err)
		status, problem = refusal.Code.Status(), web.Sentence(refusal.Detail)
		if mistakes, ok := errors.AsType[host.Mistakes](err); ok {
			problem = inFormWords(mistakes)
		}
	}
	page := web.Page{Title: "Set up your business", Scripts: []web.Asset{web.Zones}}
	var operator *url.URL
	if !d.firstRun {
		operator = d.site.Operator
		page.FormTargets = []string{operator.Scheme + "://*." + operator.Host}
	}
	web.Render(w, r, status, page, businessForm(server.From(ctx), operator, r.URL.Path, form, problem))
}

// inFormWords names each mistake by the form's label, since its reader has seen no host file.
func inFormWords(mistakes host.Mistakes) string {
	labels := [][2]string{
		{"name", "Name"}, {"timezone", "Time zone"}, {"currency", "Currency"}, {"email", "E-mail"}, {"hours", "Opening hours"},
		{"services[0].duration", "Length"}, {"services[0].price", "Price"}, {"services", "Service"},
	}
	var lines []string
	for _, m := range mistakes {
		if i := slices.IndexFunc(labels, func(label [2]string) bool { return strings.HasPrefix(m.Path, label[0]) }); i >= 0 {
			m.Path = labels[i][1]
		}
		lines = append(lines, web.Sentence(m.String()))
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// createBusiness returns the link that signs its owner in.
func (d *Door) createBusiness(ctx context.Context, secret string, form url.Values) (link string, err error) {
	email, err := typing.Email(form.Get("email"))
	if err != nil {
		return "", err
	}
	file := host.File{
		URL: server.From(ctx).Origin(), Name: typing.Line(form.Get("name")), Timezone: form.Get("timezone"), Currency: form.Get("currency"), Email: email,
		Policies: host.PoliciesFile{Retention: "P365D"},
		Services: []host.ServiceFile{{
			ID: cmp.Or(host.Slug(form.Get("service")), "service"), Name: typing.Line(form.Get("service")),
			Duration: host.DurationFile{Default: form.Get("duration")}, Price: host.PriceFile{Amount: form.Get("price")},
		}},
	}
	if !d.firstRun {
		file.Operator = d.site.Operator.String()
		if file.URL, err = d.originFor(cmp.Or(form.Get("subdomain"), subdomainOf(file.Name))); err != nil {
			return "", err
		}
	}
	for _, day := range form["day"] {
		file.Hours = append(file.Hours, host.Entry[[]string]{Key: day, Value: []string{form.Get("opens") + "-" + form.Get("closes")}})
	}
	if len(file.Hours) == 0 {
		return "", booking.Invalid("day", "choose at least one day on which you are open")
	}
	def, err := file.Check()
	if err != nil {
		return "", err
	}
	password, err := auth.NewPassword(ctx, form.Get("password"))
	if err != nil {
		return "", err
	}
	if _, err := d.create(ctx, secret, "", def); err != nil {
		return "", err
	}
	ctx, keeper := context.WithoutCancel(ctx), auth.Of(d.site.Engine, def.ID())
	if err := keeper.Welcome(ctx, auth.Owner{Email: def.Email, Password: password, Admin: d.firstRun}); err != nil {
		return "", err
	}
	link, err = keeper.NewLink(ctx, false)
	return def.URL + link + "?new", err
}
