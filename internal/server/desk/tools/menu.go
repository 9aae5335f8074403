package tools

import (
	"strings"
	"time"

	"github.com/pencil-scheduling/pencil/internal/base/timeline"
	"github.com/pencil-scheduling/pencil/internal/deskapi"
	"github.com/pencil-scheduling/pencil/schcp"
)

// service is a line of the menu, in few words.
type service struct {
	schcp.Named
	Usual    string `json:"usual,omitzero"`
	Unlisted bool   `json:"unlisted,omitzero"`
	// Levels and Addons are by id.
	Levels    map[string]string         `json:"with,omitempty"`
	Addons    map[string]string         `json:"addons,omitempty"`
	Questions []deskapi.ServiceQuestion `json:"questions,omitempty"`
	Timetable []string                  `json:"timetable,omitempty"`
}

func menu(all []deskapi.Service) (lines []service) {
	for _, s := range all {
		line := service{
			Named: s.Named, Usual: cost("", s.Duration, s.Price), Unlisted: s.Unlisted, Questions: s.Questions,
			Levels: map[string]string{}, Addons: map[string]string{},
		}
		for _, level := range s.Levels {
			line.Levels[level.ID] = cost("", level.Duration, level.Price)
		}
		for _, addon := range s.Addons {
			line.Addons[addon.ID] = cost(addon.Name, addon.Duration, addon.Price)
		}
		for _, class := range s.Timetable {
			line.Timetable = append(line.Timetable, classWords(class))
		}
		lines = append(lines, line)
	}
	return lines
}

func cost(name string, length schcp.Duration, price *schcp.Money) string {
	var parts []string
	if name != "" {
		parts = append(parts, name)
	}
	if length > 0 {
		parts = append(parts, timeline.FormatDuration(time.Duration(length)))
	}
	if price != nil {
		parts = append(parts, price.String())
	}
	return strings.Join(parts, ", ")
}

func classWords(c deskapi.Class) string {
	words := c.Day + " " + c.At + " " + strings.Join(c.With, "+")
	if c.From != "" {
		words += " from " + c.From
	}
	if c.Until != "" {
		words += " until " + c.Until
	}
	return words
}

// preview is what a booking or a change would come to.
type preview struct {
	When       string        `json:"when"`
	Service    string        `json:"service,omitzero"`
	With       []schcp.Named `json:"with,omitempty"`
	Price      string        `json:"price,omitzero"`
	Difference string        `json:"difference,omitzero"`
	Warnings   []string      `json:"warnings,omitempty"`
	Later      []laterDate   `json:"later_dates,omitempty"`
}

type laterDate struct {
	When     string       `json:"when"`
	Start    deskapi.Time `json:"start"`
	NotFree  string       `json:"not_free,omitzero"`
	Warnings []string     `json:"warnings,omitempty"`
}

func (d desk) previewed(p deskapi.Preview, next string) answer {
	out := &preview{When: p.Words(d.Host.Timezone), Service: p.Service.Name, With: p.Resources, Difference: p.Difference, Warnings: texts(p.Warnings)}
	if p.Total != nil {
		out.Price = p.Total.String()
	}
	for _, date := range p.Later {
		later := laterDate{When: d.time(date.Start), Start: deskapi.At(date.Start), Warnings: texts(date.Warnings)}
		if date.Refusal != nil {
			later.NotFree = date.Refusal.Detail
		}
		out.Later = append(out.Later, later)
	}
	return answer{Preview: out, Next: next}
}
