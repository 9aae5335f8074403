package pages

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pencil-scheduling/pencil/internal/engine/caution"
	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/web"
)

// servicePart is a page of its own, for settings that few services have.
type servicePart struct {
	// name ends the page's path, and key is that of its settings in the host file.
	name, key string
	title     string
	// use says what it is for, and summary what a service has set, if anything.
	use     string
	summary func(serviceForm) string
	// hidden, if set, says that the page would have nothing to offer.
	hidden func(*visit, serviceForm) bool
	bind   func(*visit, serviceForm)
}

func serviceParts() []servicePart {
	return []servicePart{
		{
			name: "prices", key: "by", title: "Price and length by person", use: "Such as a senior stylist's price.",
			summary: levelsSummary, bind: bindLevels,
			hidden: func(v *visit, form serviceForm) bool { return len(v.Host.Resources) < 2 && len(form.file.By) == 0 },
		},
		{name: "addons", key: "addons", title: "Add-ons", use: "Extras that a guest may tick.", summary: addonsSummary, bind: bindAddons},
		{
			name: "gaps", key: "needs", title: "Gaps", use: "When someone is free, such as while colour develops.",
			summary: gapsSummary, bind: bindGaps,
			hidden: func(_ *visit, form serviceForm) bool {
				return form.known != nil && (form.known.Length.Open || form.known.Length.Overnight)
			},
		},
		{name: "timetable", key: "timetable", title: "Timetable", use: "For a class that meets at set times.", summary: timetableSummary, bind: bindTimetable},
		{
			name: "hours", key: "hours", title: "Its own hours", use: "Such as mornings only.", summary: ownHoursSummary, bind: bindOwnHours,
			hidden: func(_ *visit, form serviceForm) bool { return len(form.file.Timetable) > 0 },
		},
		{name: "parties", key: "duration_by_party", title: "Length by size of party", use: "Such as longer for a large table.", summary: partiesSummary, bind: bindParties},
		{name: "questions", key: "questions", title: "Questions", use: "What guests are asked when they book.", summary: questionsSummary, bind: bindQuestions},
	}
}

// partLink is a button that saves a form, and opens one of its parts.
type partLink struct {
	action, title, text string
	inUse               bool
}

func partLinks(v *visit, form serviceForm) (links []partLink) {
	for _, part := range serviceParts() {
		if part.hidden != nil && part.hidden(v, form) {
			continue
		}
		summary := ""
		if form.known != nil {
			summary = part.summary(form)
		}
		links = append(links, partLink{part.name, part.title, cmp.Or(summary, part.use), summary != ""})
	}
	return links
}

func servicePartPage() page {
	p := editorPage(servicePath+"/{part}", servicesPath, servicePartEditor)
	p.actions = actions{
		"save":    func(v *visit) error { return v.saveAndOpen(servicePartEditor, servicesPath, servicePath) },
		"another": func(v *visit) error { return v.saveAndOpen(servicePartEditor, servicesPath, v.here()) },
	}
	return p
}

func servicePartEditor(v *visit, f *host.File) (*fileForm, error) {
	form, err := newServiceForm(v, f)
	if err != nil {
		return nil, err
	}
	for _, part := range serviceParts() {
		if part.name == v.R.PathValue("part") && form.known != nil {
			form.title, form.back = part.title, web.Link{Label: form.known.Name, URL: at(servicePath, "id", form.known.ID)}
			form.cautions = v.cautions(form.known.ID, caution.Menu)
			part.bind(v, form)
			return form.fileForm, nil
		}
	}
	return nil, errNoPage
}

var servicesKey = regexp.MustCompile(`^services\[(\d+)\](?:\.(\w+))?`)

// inOwnersWords has a line for each mistake that no field of a form could show. It names
// a service and its page, since whoever uses the forms has seen no host file.
func inOwnersWords(def *host.Definition, mistakes host.Mistakes) string {
	var lines []string
	for _, m := range mistakes {
		if strings.Contains(m.Path, ".timetable[") && strings.Contains(m.Path, "].with") {
			m.Cause = "its classes would lose who or what they are with. Give them to another first. To add a room or a thing to them all, tick just one at first"
		}
		line := m.String()
		if where := servicesKey.FindStringSubmatch(m.Path); where != nil {
			line = serviceAndPart(def, where[1], where[2], m.Path) + ": " + web.Sentence(m.Cause)
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func serviceAndPart(def *host.Definition, index, key, path string) string {
	name := "This service"
	if i, err := strconv.Atoi(index); err == nil && i < len(def.Services) {
		name = def.Services[i].Name
	}
	for _, part := range serviceParts() {
		if part.key == key && (key != "needs" || strings.Contains(path, ".during")) {
			return name + ", under “" + part.title + "”"
		}
	}
	return name
}

func ownHoursSummary(form serviceForm) string {
	if form.known.Hours == nil {
		return ""
	}
	var days []string
	for _, day := range form.week {
		if len(form.known.Hours.Week[day]) > 0 {
			days = append(days, shortDay(day))
		}
	}
	return cmp.Or(strings.Join(days, ", "), "Closed on every day")
}

func bindOwnHours(v *visit, form serviceForm) {
	hours := cmp.Or(form.known.Hours, v.Host.Hours)
	week, read := v.weekGroup("hours", hours.Week)
	week.about += " Left as your opening hours, they follow those. It can be booked only while you, and whoever does it, are open too."
	form.groups = []group{week}
	form.finish = func() { form.file.Hours = unlessTheHosts(read(), v.Host.Hours) }
}
