package pages

import (
	"errors"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// editor binds a form to part of a host file. It runs once to show the form, and
// again on a fresh file to save it, which the host file's own code then checks.
type editor func(v *visit, f *host.File) (*sheet, error)

func editorPage(path string, edit editor) page {
	change := func(said news, apply func(*visit, *sheet, *host.File) error) func(*visit) error {
		return func(v *visit) error {
			v.saveOnce()
			applied, err := v.Edit(v.ctx, v.form.Get("version"), func(f *host.File) error {
				s, err := edit(v, f)
				if err != nil {
					return err
				}
				return apply(v, s, f)
			})
			return v.applied(applied, err, tabOf(path), said)
		}
	}
	return page{path: path, show: func(v *visit) error { return showEditor(v, path, edit) }, actions: actions{
		"save": change("saved", saveSheet),
		"remove": change("removed", func(_ *visit, s *sheet, _ *host.File) error {
			if s.remove == nil {
				return errNoPage
			}
			return s.remove()
		}),
	}}
}

// tabOf gives the tab that an editor is under, to which saving leads.
func tabOf(path string) string {
	switch path {
	case "/settings/service":
		return servicesPath
	case "/settings/resource":
		return resourcesPath
	}
	return path
}

// saveOnce lets a form that arrives twice be answered twice alike. It has the
// version that it was shown with, so the same form is always the same change.
func (v *visit) saveOnce() {
	v.Records = v.Records.Once(v.r.URL.RequestURI(), []byte(v.form.Encode()))
}

func saveSheet(v *visit, s *sheet, f *host.File) error {
	mistakes := v.fill(s)
	if s.finish != nil {
		s.finish()
	}
	if len(mistakes) == 0 {
		return nil
	}
	// Every mistake is reported at once.
	_, err := f.Check()
	others, _ := errors.AsType[host.Mistakes](err)
	return append(mistakes, others...)
}

func showEditor(v *visit, path string, edit editor) error {
	s, err := edit(v, v.Host.File())
	if err != nil {
		return err
	}
	if v.form != nil {
		_ = v.fill(s) // The save has reported these mistakes already.
	}
	if len(v.mistakes) > 0 {
		elsewhere := s.mark(v.mistakes)
		v.problem = "Nothing was changed."
		if len(elsewhere) < len(v.mistakes) {
			v.problem += " Mend what is marked, and save again."
		}
		for _, m := range elsewhere {
			v.problem += "\n" + m.String()
		}
	}
	return v.settings(tabOf(path), s.title, sheetPage(v, s))
}

// settingsForm is the form of a page that saves settings.
func (v *visit) settingsForm() web.Screen {
	here := at(v.here())
	if id := v.query.Get("id"); id != "" {
		here = at(v.here(), "id", id)
	}
	return web.Screen{Action: here, Class: "stack", EnterActs: true}
}

// shownVersion is the version of the settings that a form stands on. After a
// refusal it is the present one, so that the owner can save in spite of it.
func (v *visit) shownVersion() string {
	if web.Showing(v.r) {
		return v.form.Get("version")
	}
	return v.Version()
}

func (v *visit) changedElsewhere() bool { return v.status == http.StatusConflict }

// cautions lists those of some kinds. With an id, it keeps to the ones about it.
func (v *visit) cautions(id string, kinds ...caution.Kind) []caution.Caution {
	return slices.DeleteFunc(v.Cautions(), func(c caution.Caution) bool {
		return !slices.Contains(kinds, c.Kind) || id != "" && !slices.Contains(c.About, id)
	})
}

// applied is done for a change of the definition, which first names the bookings that it leaves out.
func (v *visit) applied(applied deskapi.Applied, err error, next string, said news) error {
	if err != nil || len(applied.Uncovered) == 0 {
		return v.done(err, next, said)
	}
	return v.settings(next, "Saved", uncoveredPage(v, applied.Uncovered, next))
}

// settings shows a page among the settings, under the tab with this path.
func (v *visit) settings(path, title string, body templ.Component) error {
	var links []web.Link
	for _, tab := range []option{
		{"", "About you"}, {"/hours", "Hours"}, {"/services", "Services"}, {"/resources", "Staff and rooms"}, {"/policies", "Policies"},
		{"/calendars", "Calendars"}, {"/tokens", "Assistants"}, {"/mail", "Mail"}, {"/deliveries", "Deliveries"}, {"/file", "Host file"}, {"/account", "Signing in"},
	} {
		links = append(links, web.Link{Label: tab.label, URL: at("/settings" + tab.value)})
	}
	return v.render("/settings", title, settingsFrame(title, current(path, links), body))
}

func showFile(v *visit) error { return v.settings("/settings/file", "Host file", filePage(v)) }

func saveFile(v *visit) error {
	v.saveOnce()
	applied, err := v.Redefine(v.ctx, deskapi.Definition{Text: v.form.Get("text"), Version: v.form.Get("version")})
	return v.applied(applied, err, v.here(), "saved")
}
