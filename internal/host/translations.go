package host

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/internal/text/locale"
)

// Translations are some of the host's words in other languages, by BCP 47 tag.
type Translations[T any] map[string]T

// In returns those for a language or, failing that, for the same language in another region. It is zero if there are none.
func (t Translations[T]) In(tag string) (words T) {
	if len(t) == 0 || tag == "" {
		return words
	}
	return t[locale.Nearest(slices.Sorted(maps.Keys(t)), language.Make(tag).String())]
}

func translations[F, T any](c *checker, entries *[]Entry[F], read func(*F) T) (all Translations[T]) {
	for entry := range each(c, entries, 50) {
		tag, err := language.Parse(entry.Key)
		if _, twice := all[tag.String()]; err != nil {
			c.mistake(&entry.Key, "%s is not a language tag, like fr or pt-BR", quote(entry.Key))
		} else if twice {
			c.mistake(&entry.Key, "this language is given twice")
		}
		if all == nil {
			all = Translations[T]{}
		}
		all[tag.String()] = read(&entry.Value)
	}
	return all
}

// ResourceWords are a resource's name and description in another language.
type ResourceWords struct{ Name, Description string }

// Locale is that of a reader who gave a language and a region, either of which may be empty.
// The host's own stand in for those, and for a language that it no longer offers.
func (d *Definition) Locale(tag, region string) locale.Locale {
	own := locale.Choose(d.Languages, tag, "")
	return locale.New(own.Language(), cmp.Or(region, own.Region(), d.region()))
}

// region is the host's own. Canada shares its calling code with the United States, so the currency tells them apart.
func (d *Definition) region() string {
	if d.PhoneRegion() == "US" && d.Currency == "CAD" {
		return "CA"
	}
	return d.PhoneRegion()
}

// Words gives the host's own text in one language. What it has not translated stays as it is written.
type Words struct {
	def *Definition
	// tag is empty for the host's own language.
	tag string
}

// In returns the host's words for a reader.
func (d *Definition) In(l locale.Locale) Words {
	if len(d.Languages) > 0 && d.Languages[0] == l.Language() {
		return Words{def: d}
	}
	return Words{d, l.Language()}
}

// Description is the host's.
func (w Words) Description() string { return cmp.Or(w.def.Descriptions.In(w.tag), w.def.Description) }

// Service gives a service's name, description, first category and instructions.
func (w Words) Service(s *Service) Translation {
	t := s.Translations.In(w.tag)
	if t.Category == "" && len(s.Categories) > 0 {
		t.Category = s.Categories[0].Name
	}
	return Translation{cmp.Or(t.Name, s.Name), cmp.Or(t.Description, s.Description), t.Category, cmp.Or(t.Instructions, s.Channel.Instructions)}
}

// Addon is an add-on's name.
func (w Words) Addon(addon Addon) string { return cmp.Or(addon.Translations.In(w.tag), addon.Name) }

// Booked translates the name under which a service with some add-ons was booked, unless they have been renamed since.
func (w Words) Booked(service string, addonIDs []string, name string) string {
	s := w.def.Service(service)
	if s == nil {
		return name
	}
	addons, _ := s.AddonsNamed(addonIDs)
	if s.NameWith(addons) != name {
		return name
	}
	names := []string{w.Service(s).Name}
	for _, addon := range addons {
		names = append(names, w.Addon(addon))
	}
	return strings.Join(names, " + ")
}

// Resource gives a resource's name and description.
func (w Words) Resource(r *Resource) ResourceWords {
	t := r.Translations.In(w.tag)
	return ResourceWords{cmp.Or(t.Name, r.Name), cmp.Or(t.Description, r.Description)}
}

// ResourceNamed translates the name that a resource had in a booking.
func (w Words) ResourceNamed(name string) string {
	if i := slices.IndexFunc(w.def.Resources, func(r *Resource) bool { return r.Name == name }); i >= 0 {
		return w.Resource(w.def.Resources[i]).Name
	}
	return name
}

// Question gives a question's label and options.
func (w Words) Question(q Question) QuestionWords {
	t := q.Translations.In(w.tag)
	if t.Options == nil {
		t.Options = q.Options
	}
	return QuestionWords{cmp.Or(t.Label, q.Label), t.Options}
}

// Cancellation translates the terms that were agreed for a service. If the host has changed them since, they stay as agreed.
func (w Words) Cancellation(service, terms string) string {
	if s := w.def.Service(service); s != nil && s.Cancellation.Terms == terms {
		return cmp.Or(s.Cancellation.Translations.In(w.tag), terms)
	}
	return terms
}
