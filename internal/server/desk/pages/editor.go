package pages

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// editor binds a form to part of a host file. It runs once to show the form, and
// again on a fresh file to save it, which the host file's own code then checks.
type editor func(v *visit, f *host.File) (*fileForm, error)

// editorPage serves an editor. Tab is the path of the tab that it is under, to which saving leads.
func editorPage(path, tab string, edit editor) page {
	return page{path: path, show: func(v *visit) error { return showEditor(v, tab, edit) }, actions: actions{
		"save": func(v *visit) error { return v.saveAndOpen(edit, tab, "") },
		"remove": func(v *visit) error {
			applied, err := v.editFile(edit, func(s *fileForm, _ *host.File) error {
				if s.remove == nil {
					return errNoPage
				}
				return s.remove()
			})
			return v.applied(applied, err, tab, tab, "Removed.")
		},
	}}
}

func (v *visit) editFile(edit editor, apply func(*fileForm, *host.File) error) (deskapi.Applied, error) {
	v.saveOnce()
	return v.Edit(v.Ctx, v.Form.Get("version"), func(f *host.File) error {
		s, err := edit(v, f)
		if err != nil {
			return err
		}
		return apply(s, f)
	})
}

// saveAndOpen saves an editor's form, and leads to the page at a path about the thing that was
// saved. With no path it leads to the tab, as does the repeat of a form that made something new.
func (v *visit) saveAndOpen(edit editor, tab, path string) error {
	id, note := v.Query.Get("id"), ""
	applied, err := v.editFile(edit, func(s *fileForm, f *host.File) error {
		err := saveFileForm(v, s, f)
		id, note = cmp.Or(id, s.newID), s.saved
		return err
	})
	next := tab
	if path != "" && id != "" {
		next = web.Address(path, "id", id)
	}
	return v.applied(applied, err, tab, next, strings.TrimSpace("Saved. "+note))
}

// saveOnce gives a form that arrives twice the same answer. It has the
// version that it was shown with, so the same form is always the same change.
func (v *visit) saveOnce() {
	v.Records = v.Records.Once(v.R.URL.RequestURI(), []byte(v.Form.Encode()))
}

func saveFileForm(v *visit, s *fileForm, f *host.File) error {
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

func showEditor(v *visit, tab string, edit editor) error {
	s, err := edit(v, v.Host.File())
	if err != nil {
		return err
	}
	var ownMistakes host.Mistakes
	if v.Posted() {
		ownMistakes = v.fill(s)
	}
	if len(v.mistakes) > 0 {
		elsewhere := s.mark(v.mistakes)
		v.Problem.Text = "Nothing was changed."
		if len(elsewhere) < len(v.mistakes) {
			v.Problem.Text += " Mend what is marked, and save again."
		}
		// What the form's own checks found is most often their cause, and is said in better words.
		if len(ownMistakes) == 0 && len(elsewhere) > 0 {
			v.Problem.Text += "\n" + inOwnersWords(v.Host.Definition, elsewhere)
		}
	}
	v.Page.Pictures = v.pictures(s)
	body := fileFormPage(v, s)
	if s.below != nil {
		below, err := s.below(v)
		if err != nil {
			return err
		}
		body = templ.Join(body, below)
	}
	return v.settings(tab, s.title, body)
}

// settingsScreen is the form of a page that saves settings.
func (v *visit) settingsScreen() web.Screen {
	here := at(v.here())
	if id := v.Query.Get("id"); id != "" {
		here = at(v.here(), "id", id)
	}
	return web.Screen{Action: here, Class: "stack", EnterActs: true}
}

// shownVersion is the version of the settings that the form was shown with. After a
// refusal it is the present one, so that the owner can save in spite of it.
func (v *visit) shownVersion() string {
	if web.Showing(v.R) {
		return v.Form.Get("version")
	}
	return v.Version()
}

func (v *visit) changedElsewhere() bool { return v.Problem.Status == http.StatusConflict }

// cautions lists those of some kinds. With an id, it keeps to the ones about it.
func (v *visit) cautions(id string, kinds ...caution.Kind) []caution.Caution {
	return slices.DeleteFunc(v.Cautions(), func(c caution.Caution) bool {
		return !slices.Contains(kinds, c.Kind) || id != "" && !slices.Contains(c.About, id)
	})
}

// applied is doneAt for a change of the definition, which first names the bookings that it leaves out.
func (v *visit) applied(applied deskapi.Applied, err error, tab, next, note string) error {
	if err != nil || len(applied.Uncovered) == 0 {
		return v.doneAt(err, next, note)
	}
	return v.settings(tab, "Saved", uncoveredPage(v, applied.Uncovered, next))
}

// settings shows a page among the settings, under the tab with this path.
func (v *visit) settings(path, title string, body templ.Component) error {
	return v.render(allSettingsPath, title, settingsFrame(v, path, title, body))
}

func showFile(v *visit) error { return v.settings("/settings/file", "Host file", filePage(v)) }

func saveFile(v *visit) error {
	v.saveOnce()
	applied, err := v.Redefine(v.Ctx, deskapi.Definition{Text: v.Form.Get("text"), Version: v.Form.Get("version")})
	return v.applied(applied, err, v.here(), v.here(), "Saved.")
}
