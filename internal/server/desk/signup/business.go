package signup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/account"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/operator"
	"github.com/pencil-scheduling/pencil/internal/server"
	"github.com/pencil-scheduling/pencil/internal/server/desk/ops"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
	"github.com/pencil-scheduling/pencil/schcp"
)

//go:generate go tool templ generate

func (d *Door) serveBusiness(v *web.Visit) error {
	secret := path.Base(v.R.URL.Path)
	var err error
	if v.Posted() {
		var link string
		if link, err = d.signUp(v.Ctx, secret, v.Form); err == nil {
			return v.Redirect(link)
		}
	} else {
		v.Form = url.Values{
			"day": {"Mon", "Tue", "Wed", "Thu", "Fri"}, "opens": {"09:00"}, "closes": {"17:00"}, "duration": {"30m"}, "currency": {"USD"},
			formKeyField: {rand.Text()},
		}
		err = d.links.Usable(v.Ctx, secret)
	}
	if errors.Is(err, operator.ErrUsed) {
		if !d.links.FirstRun {
			v.Help = joinedAlready(d.site.Operator)
		}
		return err
	}
	if err != nil {
		v.Fail(err)
	}
	samples, err := starts()
	if err != nil {
		return err
	}
	if d.links.FirstRun {
		return v.Render("Set up your business", businessForm(v, server.From(v.Ctx), nil, samples))
	}
	v.Page.FormTargets = []string{d.site.Operator.Scheme + "://*." + d.site.Operator.Host}
	return v.Render("You are invited", businessForm(v, server.From(v.Ctx), d.site.Operator, samples))
}

// homeLink is where the same invitation makes a home.
func homeLink(at *url.URL, path string) string { return operator.HomesURL(at).String() + path }

func explain(err error) web.Problem {
	problem := web.ProblemOf(ops.AsRefusal(err))
	if mistakes, ok := errors.AsType[host.Mistakes](err); ok {
		problem.Text = inFormWords(mistakes)
	}
	if errors.Is(err, operator.ErrUsed) {
		problem.Title = "This link does not work"
	}
	return problem
}

// inFormWords names each mistake by the form's label, since its reader has seen no host file.
func inFormWords(mistakes host.Mistakes) string {
	labels := [][2]string{
		{"name", "Name"}, {"timezone", "Time zone"}, {"currency", "Currency"}, {"email", "E-mail"}, {"hours", "Opening hours"},
		{"services[0].duration", "Length"}, {"services[0].price", "Price"}, {"services", "Service"},
	}
	var lines []string
	for _, m := range mistakes {
		if strings.Contains(m.Cause, "the host's currency;") {
			m.Path, m.Cause = "currency", "prices need one, such as USD, EUR or CAD"
		}
		if i := slices.IndexFunc(labels, func(label [2]string) bool { return strings.HasPrefix(m.Path, label[0]) }); i >= 0 {
			m.Path = labels[i][1]
		}
		lines = append(lines, web.Sentence(m.String()))
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// signUp returns the link that signs the new owner in.
func (d *Door) signUp(ctx context.Context, secret string, form url.Values) (link string, err error) {
	if err := d.links.Known(ctx, secret); err != nil {
		return "", err
	}
	// The second of a double tap waits here, and then finds the business that the first made.
	d.signingUp.Lock()
	defer d.signingUp.Unlock()
	switch err := d.links.Usable(ctx, secret); {
	case errors.Is(err, operator.ErrUsed):
		return d.enterAgain(ctx, secret, form)
	case err != nil:
		return "", err
	}
	return d.createBusiness(ctx, secret, form)
}

func (d *Door) createBusiness(ctx context.Context, secret string, form url.Values) (link string, err error) {
	email, err := typing.Email(form.Get("email"))
	if err != nil {
		return "", err
	}
	name := typing.Line(form.Get("owner"))
	if name != "" && !schcp.IsLine(name) {
		return "", typing.Invalid("owner", "your name must fit on one short line")
	}
	file, err := startingFile(form)
	if err != nil {
		return "", err
	}
	file.URL, file.Name, file.Email = server.From(ctx).Origin(), typing.Line(form.Get("name")), email
	file.Timezone, file.Currency = form.Get("timezone"), form.Get("currency")
	if !d.links.FirstRun {
		file.Operator = d.site.Operator.String()
		if file.URL, err = d.names.Origin(cmp.Or(form.Get("subdomain"), operator.SubdomainOf(file.Name))); err != nil {
			return "", err
		}
	}
	def, err := file.Check()
	if err != nil {
		return "", err
	}
	password, err := account.NewPassword(ctx, form.Get("password"))
	if err != nil {
		return "", err
	}
	if _, err := d.links.Create(ctx, secret, retryKeyOf(form), def); err != nil {
		return "", err
	}
	ctx, accounts := context.WithoutCancel(ctx), ops.Accounts(d.site.Engine, def.ID())
	if err := accounts.PutUser(ctx, account.User{ID: account.Owner, Name: name, Email: def.Email, Password: password, Admin: d.links.FirstRun}); err != nil {
		return "", err
	}
	return d.firstVisit(ctx, def)
}

func (d *Door) firstVisit(ctx context.Context, def *host.Definition) (link string, err error) {
	link, err = ops.NewSignInLink(ctx, ops.Accounts(d.site.Engine, def.ID()), false)
	return def.URL + link + "?new", err
}

// formKeyField holds a secret that only the browser which was shown the form has.
const formKeyField = "key"

// retryKeyOf names a form as it was sent, or is empty. The password is left out,
// since the key's hash is a quick one.
func retryKeyOf(form url.Values) string {
	if form.Get(formKeyField) == "" {
		return ""
	}
	return web.WithoutPasswords(form).Encode()
}

// enterAgain answers the very form that used a link up as it was answered then.
func (d *Door) enterAgain(ctx context.Context, secret string, form url.Values) (link string, err error) {
	h, err := d.links.Created(ctx, secret, retryKeyOf(form))
	if err != nil {
		return "", err
	}
	return d.firstVisit(ctx, h.Definition)
}
