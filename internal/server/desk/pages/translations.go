package pages

import (
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"github.com/pencil-scheduling/pencil/internal/host"
	"github.com/pencil-scheduling/pencil/internal/text/locale"
)

// otherLanguages are those that the host offers beside its own.
func (v *visit) otherLanguages() []string {
	return slices.Clone(v.Host.Languages[min(1, len(v.Host.Languages)):])
}

// languageName tells the regions of one language apart.
func languageName(tag string) string {
	if name := locale.Name(tag); !strings.Contains(tag, "-") || strings.EqualFold(name, tag) {
		return name
	}
	return locale.Name(tag) + ", " + tag
}

// translationFields binds the translations at a path of the host file, for some languages.
// Those in other languages stay as they are. Each name that bind gives is a key of one
// translation, or empty if a translation is just text.
func translationFields[T any](tags []string, path string, entries *[]host.Entry[T], bind func(*T) []field) (all []field) {
	for _, tag := range tags {
		entry := entryFor(tag, tags, *entries)
		fields := bind(&entry.Value)
		for i := range fields {
			f := &fields[i]
			f.name = strings.TrimSuffix(path+"."+entry.Key+"."+f.name, ".")
			f.label += " (" + languageName(tag) + ")"
			f.translation = true
			own := f.filled
			f.filled = func() {
				if own != nil {
					own()
				}
				*entries = withEntry(*entries, entry)
			}
		}
		all = append(all, fields...)
	}
	return all
}

// entryFor finds the translation that a language's readers get, unless that belongs to another of the tags.
func entryFor[T any](tag string, tags []string, entries []host.Entry[T]) host.Entry[T] {
	var written []string
	for _, entry := range entries {
		written = append(written, language.Make(entry.Key).String())
	}
	nearest := locale.Nearest(written, tag)
	if nearest == "" || locale.Nearest(tags, nearest) != tag {
		return host.Entry[T]{Key: tag}
	}
	return entries[slices.Index(written, nearest)]
}

// withEntry replaces or adds a translation, or removes it if it is empty.
func withEntry[T any](entries []host.Entry[T], entry host.Entry[T]) []host.Entry[T] {
	entries = slices.Clone(entries)
	if i := slices.IndexFunc(entries, func(e host.Entry[T]) bool { return e.Key == entry.Key }); i >= 0 {
		entries[i] = entry
	} else {
		entries = append(entries, entry)
	}
	entries = slices.DeleteFunc(entries, func(e host.Entry[T]) bool { return reflect.ValueOf(e.Value).IsZero() })
	if len(entries) == 0 {
		return nil // An export would write an empty list out.
	}
	return entries
}

// ownFields are the group's fields but for its translations, which are folded away below them.
func (g group) ownFields() []field {
	return slices.DeleteFunc(slices.Clone(g.fields), func(f field) bool { return f.translation })
}

func (g group) translations() group {
	return group{fields: slices.DeleteFunc(slices.Clone(g.fields), func(f field) bool { return !f.translation })}
}
