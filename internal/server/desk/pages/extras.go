package pages

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/plural"
	"github.com/pencil-scheduling/pencil/internal/text/typing"
	"github.com/pencil-scheduling/pencil/internal/web"
)

func addonsSummary(form serviceForm) string {
	var all []string
	for _, addon := range form.known.Addons {
		all = append(all, addon.Name)
	}
	return strings.Join(all, ", ")
}

func bindAddons(v *visit, form serviceForm) {
	s := form.file
	for i := range s.Addons {
		s.Addons[i].Name = cmp.Or(s.Addons[i].Name, s.Addons[i].ID)
	}
	groups, read := rowsForm[host.AddonFile]{
		key: "addons", present: s.Addons, newTitle: "New add-on",
		title: func(a host.AddonFile) string { return web.Dotted(a.Name, a.Duration, v.typedPrice(a.Price)) },
		blank: func(a *host.AddonFile) bool { return a.Name+a.Duration+a.Price == "" && len(a.Translations) == 0 },
		fields: func(a *host.AddonFile) []field {
			names := translationFields(v.otherLanguages(), "translations", &a.Translations, func(name *string) []field {
				return []field{{label: "Name", value: name}}
			})
			return append([]field{
				{name: "id", kind: "hidden", value: &a.ID},
				{label: "Name", value: &a.Name, check: mistakeIf(func() bool { return a.Name == "" }, "give it a name")},
				{name: "duration", label: "Time that it adds", hint: "At the end, such as 15m.", example: "None", value: &a.Duration},
				{name: "price", label: "Price that it adds", example: "None", value: &a.Price},
			}, names...)
		},
	}.groups(v)
	form.groups, form.another = groups, "Save and add another"
	form.finish = func() {
		had := s.Addons
		s.Addons = read()
		newID := idMaker(slices.Concat(had, s.Addons), func(a host.AddonFile) string { return a.ID }, "add-on")
		for i, a := range s.Addons {
			if a.ID == "" {
				s.Addons[i].ID = newID(a.Name)
			}
		}
	}
}

func questionsSummary(form serviceForm) string {
	if len(form.known.Questions) == 0 {
		return ""
	}
	return plural.Count(len(form.known.Questions), "question", "questions")
}

// questionRow is a question as its fields hold it.
type questionRow struct {
	id, label, kind, options, required string
	translations                       []host.Entry[host.QuestionWordsFile]
}

func (q *questionRow) file() host.QuestionFile {
	return host.QuestionFile{ID: q.id, Label: q.label, Type: q.kind, Options: optionsIn(q.options), Required: host.Bare(q.required), Translations: q.translations}
}

func optionsIn(text string) (options []string) {
	for line := range strings.Lines(text) {
		if option := typing.Line(line); option != "" {
			options = append(options, option)
		}
	}
	return options
}

// translationFields also has those for a language that is not offered, if it has a list, since that must stay as long as the question's.
func (q *questionRow) translationFields(tags []string) []field {
	for _, entry := range q.translations {
		shown := slices.ContainsFunc(tags, func(tag string) bool { return entryFor(tag, tags, q.translations).Key == entry.Key })
		if !shown && len(entry.Value.Options) > 0 {
			tags = append(tags, language.Make(entry.Key).String())
		}
	}
	return translationFields(tags, "translations", &q.translations, func(t *host.QuestionWordsFile) []field {
		options := strings.Join(t.Options, "\n")
		return []field{
			{name: "label", label: "Question", value: &t.Label},
			{name: "options", label: "The list", hint: "As many lines as above, in the same order.", kind: "lines", value: &options, filled: func() { t.Options = optionsIn(options) }},
		}
	})
}

func (q *questionRow) fields() []field {
	q.kind = cmp.Or(q.kind, string(host.TextQuestion))
	return []field{
		{name: "id", kind: "hidden", value: &q.id},
		{label: "Question", value: &q.label, check: mistakeIf(func() bool { return q.label == "" }, "write the question")},
		{name: "type", label: "Answered with", value: &q.kind,
			options: web.OptionList(string(host.TextQuestion), "Their own words", string(host.YesNoQuestion), "Yes or no", string(host.ChoiceQuestion), "One of a list")},
		{name: "required", label: "An answer is", value: &q.required, options: web.OptionList("", "Optional", "true", "Required")},
		{name: "options", label: "The list, if it has one", hint: "One to a line.", kind: "lines", value: &q.options, check: func() error {
			switch options, choice := len(q.file().Options), q.kind == string(host.ChoiceQuestion); {
			case choice && options < 2:
				return errors.New("write at least two, each on its own line")
			case !choice && options > 0:
				return errors.New("choose “One of a list” above, or empty this")
			}
			return nil
		}},
	}
}

func bindQuestions(v *visit, form serviceForm) {
	s := form.file
	var present []questionRow
	for i, q := range form.known.Questions {
		row := questionRow{id: q.ID, label: q.Label, kind: string(q.Type), options: strings.Join(q.Options, "\n"), translations: s.Questions[i].Translations}
		if q.Required {
			row.required = "true"
		}
		present = append(present, row)
	}
	groups, read := rowsForm[questionRow]{
		key: "questions", present: present, newTitle: "New question",
		fields: func(q *questionRow) []field { return append(q.fields(), q.translationFields(v.otherLanguages())...) },
		title:  func(q questionRow) string { return q.label },
		blank:  func(q *questionRow) bool { return q.label+q.options == "" && len(q.translations) == 0 },
	}.groups(v)
	groups[len(groups)-1].about = "Answers are shown at your desk, and stay out of mail and calendars."
	form.groups, form.another = groups, "Save and add another"
	form.finish = func() {
		newID := idMaker(slices.Concat(present, read()), func(q questionRow) string { return q.id }, "question")
		s.Questions = nil
		for _, q := range read() {
			if q.id == "" {
				q.id = newID(q.label)
			}
			s.Questions = append(s.Questions, q.file())
		}
	}
}
